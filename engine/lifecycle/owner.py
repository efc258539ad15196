"""The owner of an execution: its state in memory, and when to save it or to stop working."""

import weakref
from collections.abc import Callable

from engine.data.items import Outputs
from engine.errors import Conflict, Halt, LostClaim, Refused
from engine.http.messages import Response
from engine.ids import next_id
from engine.lifecycle import child_waits, transitions
from engine.lifecycle.claim import Claim, IdTaken
from engine.lifecycle.invocation import BRIEF_MS, Invocation
from engine.lifecycle.stopwatch import Stopwatch
from engine.lifecycle.stored import LARGE, SMALL, StoredLog, fetch, stow
from engine.ports import Wakeup
from engine.ports.record import WAITS_FOR_CHILDREN, Record, Wait
from engine.run import checkpoint
from engine.run.context import Context, Suspend
from engine.run.files import Files
from engine.run.history import History
from engine.services import Services
from engine.workflow.hooks import Responded
from engine.workflow.model import Workflow
from engine.workflow.plan import plan_of

_LATEST_TIMER = WAITS_FOR_CHILDREN - 1
_SAVE_AFTER_MS = 20_000
_SAVE_AFTER_BYTES = 32 * 2**20
"""A checkpoint is written and read whole, so it must stay well within memory."""


class Owner:
    def __init__(
        self,
        services: Services,
        workflow: Workflow,
        record: Record,
        invocation: Invocation,
        *,
        inline_parent: "Owner | None" = None,
        history: History | None = None,
    ) -> None:
        """Of a record that is not stored yet, or else at its latest checkpoint."""
        self.services = services
        self.workflow = workflow
        self.invocation = invocation
        self.inline_parent = inline_parent
        self.claim = Claim(services, record)
        # With a cycle, a warm function would hold its items until the next full collection.
        me = weakref.proxy(self)
        secrets = inline_parent.history.secrets if inline_parent else None
        log = StoredLog(services, lambda: me.claim.record, secrets)
        self.history: History = history or History(log, log.latest() if record.revision else None)
        self.frontier = self.history.frontier
        self.files: Files = Files(services.blobs, record.files_owner, self.history.secrets)
        if inline_parent and record.awaited:
            self.files = inline_parent.files
        self.context = Context(
            services,
            plan_of(workflow),
            record.id,
            record.mode,
            depth=record.depth,
            history=self.history,
            files=self.files,
            js=invocation.js,
            host=me,
        )
        self.waiting_items: Outputs = []
        """What entered the node in which it, or its child, parked."""
        self.calls_saved = False
        """Whether the current node's children can be found again from what is stored."""
        self._saved_at = services.now_ms()
        self._checked_at = 0
        self.stopwatch = Stopwatch(services, workflow, record, self.frontier)

    @property
    def record(self) -> Record:
        return self.claim.record

    def store_as_new(self) -> bool:
        """Save it without running it. False if an execution of this id exists."""
        try:
            self.save(
                lambda record: transitions.queued(record, self.services.now_ms()), queues=True
            )
        except LostClaim:
            return False
        except IdTaken:
            if self.record.parent:
                raise
            self.claim.record = self.record._replace(id=next_id(self.record.id))
            self.context.execution_id = self.record.id
            return self.store_as_new()
        except Halt as halt:
            raise Refused(halt.message) from None
        return True

    def enqueue(self) -> None:
        """Save it if it is new, and have a worker run it."""
        if self.claim.is_stored or self.store_as_new():
            self.wake_at(self.services.now_ms())

    def wake_at(self, time: int) -> None:
        self.services.wakeups.at(Wakeup("execution", self.record.id, time))

    def save(
        self, change: Callable[[Record], Record] | None = None, *, queues: bool = False
    ) -> None:
        """Write a checkpoint, and any change to the record. The first creates the record.

        One that `queues` it takes no claim: the worker shares its static data if we cannot.
        """
        with self.history.lock:
            if change and self.context.has_static_changes and not queues:
                self.save()  # They must be shared before the claim is given up.
                if self.context.has_static_changes:
                    self.context.share_static_changes()
            started = self.services.now_ms()
            data, number = self.encode(), self.history.next_number
            if self.claim.is_stored:
                self._append(number, data)
                if change:
                    self.claim.write(lambda record: change(record)._replace(checkpoints=number + 1))
            else:
                self._create(data, change)
            if self.context.is_time_to_share:
                self.context.share_static_changes()
            self.context.saving_ms += self.services.now_ms() - started

    def ensure_stored(self) -> None:
        if not self.claim.is_stored:
            self.save()

    def encode(self, *, final: bool = False) -> bytes:
        """The next checkpoint, once all that it refers to is stored."""
        if self.inline_parent and not self.inline_parent.calls_saved:
            self.inline_parent.save()
        self._saved_at = self.services.now_ms()
        self.stopwatch.count(self._saved_at)
        data = self.history.encode()
        self.files.save()
        self.keep_claims()  # The next write is unconditional.
        self.invocation.store_ended_children(still_needed=not final or self.record.awaited)
        self.calls_saved = True
        return data

    def safe_point(self) -> int:
        now, invocation = self.services.now_ms(), self.invocation
        if now != self._checked_at or self.claim.lost:  # Dozens of nodes may run in a millisecond.
            self.keep_claims()
            self.stopwatch.check(now)
            self._checked_at = now
        if invocation.must_leave(now):
            raise Suspend
        overdue = now - self._saved_at > _SAVE_AFTER_MS
        if overdue or invocation.careful or self.history.unsaved_bytes > _SAVE_AFTER_BYTES:
            self.save()
            return self.services.now_ms()
        return now

    def keep_claims(self) -> None:
        self.claim.keep()
        if self.inline_parent:
            self.inline_parent.keep_claims()

    def sleep_until(self, time: int) -> None:
        now, time = self.services.now_ms(), min(time, _LATEST_TIMER)
        if time <= now or time == self.record.cut_short:
            return
        brief = time - now < BRIEF_MS
        until = min(time, self.stopwatch.runs_out_at) if brief else time
        if not self.invocation.may_sleep(now, until):
            raise Suspend(Wait("time", self.frontier.stack[-1].node, until, brief))
        self.context.save_if_due()
        self.services.sleep_until(until)
        self.safe_point()

    def calls_taken(self) -> int:
        return self.record.calls_taken

    def last_answer(self) -> Outputs | None:
        answer = self.record.answer
        return checkpoint.unpack(fetch(self.services, answer)) if answer else None

    def respond(self, node: str, response: Response) -> bool:
        caller = self.invocation.caller
        if caller is None or caller.is_answered or self.inline_parent:
            return False
        caller.take(Responded(node, response))
        return True

    def stream(self) -> Callable[[bytes], None] | None:
        caller = self.invocation.caller
        return caller.stream if caller and not self.inline_parent else None

    def _create(self, data: bytes, change: Callable[[Record], Record] | None) -> None:
        opening = stow(self.services, self.record.id, data, SMALL)
        now = self.services.now_ms()
        record = (
            change(self.record)
            if change
            else transitions.claimed(self.record, self.claim.token, now)
        )
        self.claim.write(lambda _: record._replace(opening=opening, checkpoints=1))
        self.history.saved()
        if record.claim:
            self.claim.keep_in_background()
        child_waits.require_live_parent(self.services, self.record)

    def _append(self, number: int, data: bytes) -> None:
        stowed = stow(self.services, self.record.id, data, LARGE)
        try:
            self.services.executions.append(self.record.id, number, stowed, self.claim.token)
        except Conflict:
            raise LostClaim from None
        self.history.saved()
