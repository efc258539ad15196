"""One stretch of work in one invocation: an execution, and the children that it runs inline."""

from collections.abc import Callable
from threading import Lock
from typing import Literal

from engine.js.session import Session
from engine.ports.record import Record
from engine.services import Services
from engine.workflow.hooks import Responded

BRIEF_MS = 65_000
"""n8n sleeps through waits shorter than this, and workflows can tell."""
_CALL_ALLOWANCE_MS = 330_000
"""Left for a call that starts at the last moment. A request's default timeout is five minutes."""
_SLEEP_MS = 2_000
"""Parking costs about as much as sleeping this long."""


class Caller:
    """An HTTP client that is being held."""

    def __init__(self, let_go_at: int, until: Literal["response", "end"]) -> None:
        self.let_go_at = let_go_at
        self.responses: list[Responded] = []
        self.stream: Callable[[bytes], None] | None = None
        """Takes the parts of a streaming reply, from any thread."""
        self.is_answered = False
        self._until = until

    def take(self, responded: Responded) -> None:
        self.responses.append(responded)
        self.is_answered = self._until == "response"


class Invocation:
    def __init__(self, services: Services) -> None:
        self.js = Session()
        self.caller: Caller | None = None
        self.careful = False
        """Save before every node, to learn which one keeps killing its worker."""
        self.ended_children: list[Record] = []
        self._services = services
        self._storing = Lock()
        self._leave_at = None
        if services.deadline:
            left = services.deadline - services.now_ms()
            self._leave_at = services.deadline - min(_CALL_ALLOWANCE_MS, left * 2 // 5)

    def must_leave(self, now: int) -> bool:
        if self.caller and (self.caller.is_answered or now >= self.caller.let_go_at):
            return True
        return self._leave_at is not None and now >= self._leave_at

    def may_sleep(self, now: int, until: int) -> bool:
        if self.caller:
            return until - now < BRIEF_MS and not self.must_leave(until)
        return until - now <= _SLEEP_MS

    def store_ended_children(self, *, still_needed: bool) -> None:
        """They go before any write of a parent, which may then count on finding them."""
        with self._storing:  # A parallel step may save while a child ends.
            if records := list(self.ended_children):
                if still_needed:
                    records = [record._replace(self_contained=False) for record in records]
                self._services.executions.put_ended(records)
                del self.ended_children[: len(records)]
