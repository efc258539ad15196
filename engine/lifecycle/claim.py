"""Owning an execution: a lease on its record, and writes that only the owner can make."""

import threading
from collections.abc import Callable
from contextlib import suppress

from engine.errors import Conflict, LostClaim, Unavailable
from engine.ids import is_random
from engine.lifecycle import background, transitions
from engine.lifecycle.stored import amend
from engine.lifecycle.transitions import LEASE_MS
from engine.ports.record import Record
from engine.ports.status import Status
from engine.services import Services

_RENEW_AFTER_MS = 20_000


class IdTaken(Unavailable):
    """By chance. Nothing was stored or acknowledged."""


class Claim:
    def __init__(self, services: Services, record: Record) -> None:
        self.record = record
        self._token = ""
        self.lost = False
        self._services = services
        self._lock = threading.RLock()

    @property
    def token(self) -> str:
        """Most executions that are written only once never need one."""
        self._token = self._token or self._services.token()
        return self._token

    @property
    def is_stored(self) -> bool:
        return bool(self.record.revision)

    def take(self, prepare: Callable[[Record], Record | None]) -> bool:
        """Become the owner, unless `prepare` declines the record as it then stands."""

        def change(record: Record) -> Record | None:
            if self._holds(record):  # Our write landed, though we never heard.
                return record
            prepared = prepare(record)
            return prepared and transitions.claimed(prepared, self.token, self._services.now_ms())

        taken = amend(self._services, self.record, change)
        self.record = taken or self.record
        return taken is not None

    def write(self, change: Callable[[Record], Record]) -> Record:
        """Create the record, or change it on condition that it is still ours."""
        with self._lock:
            written = None
            if self.is_stored:
                written = amend(self._services, self.record, lambda r: self._if_held(r, change))
            else:
                try:
                    written = self._services.executions.put(change(self.record))
                except Conflict:
                    self._refuse_a_stranger()
            if written is None:
                self.lost = True
                raise LostClaim
            self.record = written
            return written

    def renew(self) -> None:
        now = self._services.now_ms()
        self.write(lambda record: transitions.renewed(record, now))

    def keep(self) -> None:
        """Renew the lease if that is due. Raises LostClaim once it is known to be gone."""
        if self.lost:
            raise LostClaim
        if not self.record.revision:
            return
        with self._lock:
            left = self.record.lease_until - self._services.now_ms()
            if self._holds(self.record) and left < LEASE_MS - _RENEW_AFTER_MS:
                self.renew()

    def keep_in_background(self) -> None:
        """For nodes that run long without coming back to the loop."""
        background.repeat(self._beat)

    def stop_keeping(self) -> None:
        background.stop_repeating(self._beat)

    def _beat(self) -> None:
        with suppress(LostClaim, Unavailable):
            self.keep()
        if self.lost or not self._holds(self.record):
            self.stop_keeping()

    def _refuse_a_stranger(self) -> None:
        """The id is in use, normally by this same execution, which someone else stored first."""
        own, other = self.record, self._services.executions.get(self.record.id)
        if other is None:
            return
        same_start = own.created_at == other.created_at or not is_random(own.id)
        if not same_start or (own.workflow_id, own.mode) != (other.workflow_id, other.mode):
            raise IdTaken(f"another execution has the id {own.id}")

    def _holds(self, record: Record) -> bool:
        return record.claim == self.token and record.status == Status.RUNNING

    def _if_held(self, record: Record, change: Callable[[Record], Record]) -> Record | None:
        return change(record) if self._holds(record) else None
