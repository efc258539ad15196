"""The time that counts towards an execution's timeout: not long waits, and not outages."""

from engine import time_limit
from engine.errors import Halt
from engine.ports.record import Record
from engine.ports.status import Status
from engine.run.context import Suspend
from engine.run.state import Frontier
from engine.services import Services
from engine.workflow.model import Workflow


class Stopwatch:
    def __init__(
        self, services: Services, workflow: Workflow, record: Record, frontier: Frontier
    ) -> None:
        longest = services.config.max_execution_seconds
        self._own_ms = round(min(workflow.settings.execution_timeout or longest, longest) * 1000)
        self._frontier = frontier
        self._now = services.now_ms
        was_brief = record.wait is not None and record.wait.brief
        self._counted_to = frontier.saved_at if was_brief else services.now_ms()

    @property
    def runs_out_at(self) -> int:
        return self._counted_to + self._limit_ms - self._frontier.active_ms

    @property
    def _limit_ms(self) -> int:
        return min(self._own_ms, self._frontier.allowed_ms or self._own_ms)

    def applied(self, hand_over_at: int | None = None) -> time_limit.Limit:
        """Within this, the limit also interrupts a node. So does a hand-over that comes first."""
        runs_out_at = self.runs_out_at
        if hand_over_at and hand_over_at < runs_out_at:
            return time_limit.Limit(hand_over_at, self._now, Suspend)
        return time_limit.Limit(runs_out_at, self._now, self._failure)

    def check(self, now: int) -> None:
        if now >= self.runs_out_at:
            raise self._failure()

    def _failure(self) -> Halt:
        node = self._frontier.stack[-1].node
        whose = "its" if self._limit_ms == self._own_ms else "its parent's remaining"
        message = f'Reached {whose} time limit of {self._limit_ms / 1000:g} s at "{node}"'
        return Halt(message, Status.CANCELED)

    def count(self, now: int) -> None:
        """Bring the frontier up to date, before it is saved."""
        self._frontier.active_ms += max(now - self._counted_to, 0)
        self._frontier.saved_at = self._counted_to = now
