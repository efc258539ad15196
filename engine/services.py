"""Everything that one invocation is given: the ports, the stack's settings and its deadline."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

from engine.catalog import Catalog
from engine.ports import Blobs, Clock, Documents, Executions, Keys, Observer, Transport, Wakeups
from engine.ports.aws import AwsCalls
from engine.ports.folder import Folder

_SPARE_MS = 5_000

Unfinished = Callable[[], object]
"""Work under way, as a function that waits for its end."""


@dataclass(frozen=True, slots=True)
class Config:
    timezone: str = "UTC"
    retention_days: int = 30
    max_execution_seconds: int = 86_400
    assumable_roles: tuple[str, ...] = ()
    local: bool = False
    """On a developer's machine, where workflows may reach loopback and read workflow files."""

    @property
    def retention_ms(self) -> int:
        return self.retention_days * 86_400_000


@dataclass
class Services:
    executions: Executions
    blobs: Blobs
    documents: Documents
    catalog: Catalog
    folder: Folder
    wakeups: Wakeups
    keys: Keys
    clock: Clock
    http: Transport
    aws: AwsCalls
    """For the AWS nodes."""
    config: Config = field(default_factory=Config)
    observer: Observer = field(default_factory=Observer)
    random_bits: Callable[[int], int] = secrets.randbits
    deadline: int | None = None
    """When this invocation will be killed."""
    outlive_reply: Callable[[Unfinished], None] = lambda _wait: None
    """Keeps the process running after the handler has returned, until that work ends."""

    def __post_init__(self) -> None:
        self.now_ms = self.clock.now_ms

    def until(self, deadline: int) -> "Services":
        """For one invocation. `dataclasses.replace` takes as long as running three nodes."""
        twin = object.__new__(Services)
        vars(twin).update(vars(self), deadline=deadline)
        return twin

    def sleep_until(self, time: int) -> None:
        while (left := time - self.now_ms()) > 0:
            self.clock.sleep(left / 1000)

    def is_out_of_time(self) -> bool:
        """For work that a later invocation can take up."""
        return self.deadline is not None and self.now_ms() > self.deadline - _SPARE_MS

    def token(self) -> str:
        return f"{self.random_bits(64):016x}"
