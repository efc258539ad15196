"""The state machine: every change to an execution's status, claim, wait, due time or failures.

Each transition is a pure function from a record to a record, and `_checked` holds the rules that
all of them keep. Callers decide whether one applies, and store its result with a conditional write.
"""

from dataclasses import replace
from typing import Any

from engine.ports.record import ANSWERED, ASKED_AGAIN, EXPIRED, Record, Wait
from engine.ports.status import Status

LEASE_MS = 60_000
"""How long a claim lasts, and how late a lost wakeup may be before the sweeper sends another."""
_LONGEST_PAUSE_MS = 3_600_000
_CALL_ENDS_KEPT = 200

_ENDS_FROM_OUTSIDE = {Status.CANCELED, Status.CRASHED}
_NEXT_STATUSES = {
    Status.NEW: {Status.RUNNING, *_ENDS_FROM_OUTSIDE},
    Status.RUNNING: {Status.WAITING, Status.SUCCESS, Status.ERROR, *_ENDS_FROM_OUTSIDE},
    Status.WAITING: {Status.RUNNING, *_ENDS_FROM_OUTSIDE},
}


def _checked(before: Record, **changes: Any) -> Record:
    after = before._replace(**changes)
    # An execution may run for a while before it is first stored.
    status = before.status if before.revision else Status.RUNNING
    if after.status not in {before.status, status, *_NEXT_STATUSES.get(status, ())}:
        raise ValueError(f"a {before.status} execution cannot become {after.status}")
    if after.status.ended:
        return after
    if after.due is None:
        raise ValueError("an unfinished execution must be due, or it could be forgotten")
    if (after.status == Status.WAITING) != (after.wait is not None):
        raise ValueError("an execution has a wait exactly while it is waiting")
    if after.claim and after.status != Status.RUNNING:
        raise ValueError("only a running execution has an owner")
    return after


# Starting and owning


def queued(record: Record, now: int) -> Record:
    return _checked(record, due=now + LEASE_MS)


def deferred(record: Record, until: int) -> Record:
    """Its workflow has no free slot."""
    return _checked(record, deferred_until=until, due=until + LEASE_MS, storage_failures=0)


def claimed(record: Record, token: str, now: int) -> Record:
    lease_until = now + LEASE_MS
    # A due time that is a little early is left alone, since moving it costs two index writes.
    due = record.due if record.due and now < record.due <= lease_until else lease_until
    return _checked(
        record,
        status=Status.RUNNING,
        claim=token,
        lease_until=lease_until,
        due=due,
        wait=None,
        deferred_until=0,
    )


def renewed(record: Record, now: int) -> Record:
    return _checked(record, lease_until=now + LEASE_MS, due=now + LEASE_MS)


def recovered(record: Record, reached: str) -> Record:
    """Its owner went silent at that point. Crashes are counted while they get no further."""
    if reached == record.recovered_at:
        return _checked(record, recoveries=record.recoveries + 1)
    return _checked(record, recoveries=1, recovered_at=reached, storage_failures=0)


def released(record: Record, wait: Wait | None, urls_issued: int, now: int) -> Record:
    """Parked or, with nothing to wait for, handed over to a worker."""
    look_at = now
    # Children and early calls may have ended the wait already.
    if wait and wait.kind != "children" and not (wait.kind == "call" and record.early_calls):
        look_at = max(wait.till, now)
    return _checked(
        record,
        status=Status.WAITING if wait else Status.RUNNING,
        claim=None,
        lease_until=0,
        storage_failures=0,
        due=look_at + LEASE_MS,
        wait=wait,
        urls_issued=urls_issued,
    )


# Waiting


def cut_short(record: Record, wait: Wait, now: int) -> Record:
    return _checked(record, wait=replace(wait, till=now), cut_short=wait.till, due=now + LEASE_MS)


def watching(record: Record, wait: Wait, child: int, due: int) -> Record:
    """The children before that index have ended."""
    return _checked(record, wait=replace(wait, first=child), due=due, storage_failures=0)


def call_kept(record: Record, blob: str) -> Record:
    return _checked(record, early_calls=[*record.early_calls, blob])


def early_calls_refused(record: Record, wait: Wait) -> Record:
    return _checked(record, early_calls=[], due=wait.till + LEASE_MS)


def answered(record: Record, answer: bytes | str | None, now: int) -> Record:
    """Its wait for a call has ended: with an answer, or with none at the time limit."""
    return _checked(
        record,
        status=Status.RUNNING,
        wait=None,
        due=now + LEASE_MS,
        calls_taken=record.calls_taken + 1,
        call_ends=(record.call_ends + (ANSWERED if answer else EXPIRED))[-_CALL_ENDS_KEPT:],
        expired_at=record.wait.node if record.wait and not answer else None,
        answer=answer,
        early_calls=[],
    )


def asked_again(record: Record) -> Record:
    """The links of the wait that ran out last are good for the next one."""
    return record._replace(call_ends=record.call_ends[:-1] + ASKED_AGAIN, expired_at=None)


# Failures of our own storage


def storage_failed(record: Record, now: int) -> Record:
    """The owner holds on until the next try. No node is to blame, so it counts as no crash."""
    again, count = now + _pause(record), record.storage_failures or 1
    return _checked(record, storage_failures=count, recoveries=0, lease_until=again, due=again)


def tried_again(record: Record, now: int) -> Record:
    """Counted beforehand, since the attempt may not live to say that it failed."""
    return _checked(record, storage_failures=record.storage_failures + 1, due=now + _pause(record))


def given_up(record: Record, error: str, now: int) -> Record:
    node = record.wait.node if record.wait else None
    return _checked(record, status=Status.CRASHED, stopped_at=now, error=error, last_node=node)


def _pause(record: Record) -> int:
    return min(LEASE_MS << record.storage_failures, _LONGEST_PAUSE_MS)


# Ending


def ended(
    record: Record, status: Status, now: int, *, has_follow_ups: bool, **results: Any
) -> Record:
    return _checked(
        record,
        status=status,
        stopped_at=now,
        claim=None,
        due=now + LEASE_MS if has_follow_ups else None,
        storage_failures=0,
        answer=None,
        early_calls=[],
        **results,
    )


def stopped(record: Record, reason: str, now: int) -> Record:
    """It keeps its claim and its wait, which tell the follow-ups what there is to tidy up."""
    return _checked(
        record,
        status=Status.CANCELED,
        stopped_at=now,
        due=now + LEASE_MS,
        error=reason,
        storage_failures=0,
    )


def followed_up(record: Record) -> Record:
    return _checked(record, due=None)


def put_off(record: Record, now: int) -> Record:
    """A follow-up has to wait. The longer it has, the less often we look."""
    pause = min(max(now - (record.stopped_at or now), LEASE_MS), _LONGEST_PAUSE_MS)
    return _checked(record, due=now + pause, storage_failures=0)
