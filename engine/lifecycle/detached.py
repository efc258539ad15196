"""Running a trigger's hooks, which come before any execution and must not store one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from engine.data.items import Outputs
from engine.errors import NodeError
from engine.http.messages import Response
from engine.lifecycle import starting
from engine.lifecycle.invocation import Invocation
from engine.lifecycle.owner import Owner
from engine.run.attempt import Attempt
from engine.run.journal import Journal, Step
from engine.run.node_run import NodeRun
from engine.run.scope import NodeInput
from engine.run.state import Progress
from engine.services import Services
from engine.workflow.model import Workflow

_LONGEST_SLEEP_MS = 20_000


@contextmanager
def detached_run(
    services: Services,
    workflow: Workflow,
    node: str,
    mode: str = "internal",
    execution_id: str | None = None,
) -> Iterator[NodeRun[Any]]:
    """A node's parameters and credentials, outside any execution. A failure shows no secret."""
    record = starting.new_record(services, workflow, mode, execution_id)
    with TriggerRun(Owner(services, workflow, record, Invocation(services)), node) as run:
        try:
            yield run
        except NodeError as error:
            raise NodeError(run.internals.context.history.secrets.hide(error.message)) from None


class TriggerRun:
    """A context manager that gives a run without input. It stands in as the host meanwhile."""

    def __init__(self, owner: Owner, node: str) -> None:
        self._owner = owner
        self._node = node
        self._host = owner.context.host

    def __enter__(self) -> NodeRun[Any]:
        context, started = self._owner.context, self._owner.record.created_at
        step = Step(Journal(context.history, Progress(started)))
        bound = context.plan.bound(self._node)
        context.host = self
        return NodeRun(Attempt(context, bound, NodeInput([], [[]], started), step))

    def __exit__(self, *_: object) -> None:
        self._owner.context.host = self._host
        self._owner.history.must_save = False
        self._owner.invocation.js.close()

    def save(self) -> None:
        """There is no replay, so the journal stays in memory."""

    ensure_stored = save

    def safe_point(self) -> int:
        return self._owner.services.now_ms()

    def sleep_until(self, time: int) -> None:
        services = self._owner.services
        if (left := time - services.now_ms()) > _LONGEST_SLEEP_MS:
            raise NodeError(f"It was told to wait {left // 1000} s, which a trigger cannot do")
        services.sleep_until(time)

    def calls_taken(self) -> int:
        return 0

    def last_answer(self) -> Outputs | None:
        return None

    def respond(self, node: str, response: Response) -> bool:
        return False

    def stream(self) -> None:
        return None
