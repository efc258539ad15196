"""One execution in memory: what the loop, the nodes and their expressions all work on."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from engine.data.items import Item, Outputs
from engine.errors import NodeError
from engine.http.messages import Response
from engine.js.session import Session
from engine.ports.record import Wait
from engine.run.files import Files
from engine.run.history import History
from engine.run.journal import Step
from engine.run.lineage import Tracer
from engine.run.resume_urls import resume_url
from engine.run.state import Frontier
from engine.run.static_data import StaticData, merge
from engine.services import Services
from engine.variables import all_variables
from engine.workflow.model import Workflow
from engine.workflow.plan import Plan

_LONGEST_DELAY_MS = 20
"""How long saving a finished call may be put off. The write itself takes about half as long."""


class Suspend(BaseException):
    """Leaves the loop with the current node unfinished: to wait, or else to go on elsewhere."""

    def __init__(self, wait: Wait | None = None) -> None:
        self.wait = wait


class Calls(NamedTuple):
    """The child executions that one node run asks for."""

    step: Step
    total: int
    prepare: Callable[[int], tuple[Workflow, list[Item]]]
    """Gives a child's workflow and input, or raises NodeError."""
    wait: bool
    stop_at_failure: bool


class Host(Protocol):
    """What the loop asks of whoever owns the execution."""

    def save(self) -> None:
        """Write a checkpoint."""

    def ensure_stored(self) -> None:
        """Write a checkpoint if there is none yet, so that a crash is followed by a replay."""

    def safe_point(self) -> int:
        """Nothing is under way. May save, or raise Suspend or Halt. Gives the time."""

    def sleep_until(self, time: int) -> None:
        """Return at that time, or raise Suspend to park until then."""

    def calls_taken(self) -> int:
        """How many of the execution's waits for a call have ended."""

    def last_answer(self) -> Outputs | None:
        """The outputs of the call that ended the last of them, or None for its time limit."""

    def respond(self, node: str, response: Response) -> bool:
        """Whether a caller was there to take it."""

    def stream(self) -> Callable[[bytes], None] | None:
        """Where to put the parts of a streaming reply, if a caller is reading one."""


class Context:
    def __init__(
        self,
        services: Services,
        plan: Plan,
        execution_id: str,
        mode: str,
        *,
        depth: int,
        history: History,
        files: Files,
        js: Session,
        host: Host,
    ) -> None:
        self.services = services
        self.plan = plan
        self.execution_id = execution_id
        self.mode = mode
        self.depth = depth
        self.history = history
        self.files = files
        self.js = js
        self.host = host
        self.frontier: Frontier = history.frontier
        self.timezone = plan.workflow.settings.timezone or services.config.timezone
        self.run_children: Callable[[Calls], list[Outputs | NodeError]] | None = None
        """Set while the loop runs. Gives each child's outputs or failure, or raises Suspend."""
        self.saving_ms = 0
        self._tracers: dict[str, Tracer] = {}
        self._static_data: StaticData | None = None
        self._variables: dict[str, str] | None = None

    def tracer_to(self, node: str) -> Tracer:
        if node not in self._tracers:
            self._tracers[node] = Tracer(self.history, node)
        return self._tracers[node]

    def working_ms(self) -> int:
        """A clock that stands still during checkpoints, so that slow storage fails no node."""
        return self.services.now_ms() - self.saving_ms

    def save_if_due(self) -> None:
        """Before anything slow, so that a crash during it does not repeat a finished call."""
        with self.history.lock:
            if self.history.must_save:
                self.host.save()

    def save_if_overdue(self) -> bool:
        """During work that should be quick enough to share a checkpoint. True once all is saved."""
        history, now = self.history, self.services.now_ms()
        with history.lock:
            if history.must_save:
                history.put_off_since = history.put_off_since or now
                if now - history.put_off_since >= _LONGEST_DELAY_MS:
                    self.host.save()
            return not history.must_save

    @property
    def static_data(self) -> StaticData:
        if self._static_data is None:
            changes = self.frontier.static_changes
            self._static_data = StaticData(
                self.services.documents, self.plan.workflow, changes, self.history.secrets
            )
        return self._static_data

    @property
    def has_static_changes(self) -> bool:
        """That others are to see. As in n8n, those of a manual run are its own."""
        return bool(self.frontier.static_changes) and self.mode != "manual"

    @property
    def is_time_to_share(self) -> bool:
        return self.has_static_changes and (
            not self._static_data or self._static_data.is_worth_sharing
        )

    def share_static_changes(self) -> None:
        """Only once a checkpoint holds them, or a replay would start from its own changes."""
        changes = self.frontier.static_changes
        merge(self.services.documents, self.plan.workflow, changes, self.history.secrets)
        if self._static_data:
            self._static_data.keep_merged()
        changes.clear()

    def variables(self) -> dict[str, str]:
        if self._variables is None:
            self._variables = all_variables(self.services)
        return self._variables

    def issue_resume_url(self, prefix: str) -> str:
        self.frontier.urls_issued = self.frontier.calls_taken
        return resume_url(self.services.keys, prefix, self.execution_id, self.frontier.calls_taken)
