"""Looking at an execution and doing whatever is due. Every message, timer and sweep ends here.

The record alone decides, so a wakeup that is stale, early or doubled does no harm.
"""

from contextlib import closing, suppress

from engine.errors import LostClaim, NodeError, Unavailable
from engine.lifecycle import (
    child_waits,
    concurrency,
    follow_ups,
    release,
    resume_calls,
    running,
    storage_failures,
    transitions,
)
from engine.lifecycle.invocation import Invocation
from engine.lifecycle.owner import Owner
from engine.lifecycle.retry_chain import latest_try
from engine.limits import MAX_RECOVERIES
from engine.ports import Wakeup
from engine.ports.record import Record, Wait
from engine.ports.status import Status
from engine.run import loop
from engine.run.history import History
from engine.services import Services

_LAST_STRETCH_MS = 2_000
_CAREFUL_FROM = 2
"""Crashes in one place after which we save before every node."""


def wake(services: Services, wakeup: Wakeup) -> None:
    record = services.executions.get(wakeup.id)
    if record := record and storage_failures.before_loading(services, record):
        _do_what_is_due(services, record, wakeup)


def child_finished(services: Services, child_id: str) -> None:
    """Resume the child's parent, if it waits for this child and for no other."""
    if child := services.executions.get(child_id):
        _settle(services, child)


def _do_what_is_due(services: Services, record: Record, wakeup: Wakeup) -> None:
    now = services.now_ms()
    if record.status.ended:
        if record.due:
            _settle(services, record)
    elif record.wait:
        if _wait_is_over(services, record, record.wait, wakeup):
            _run(services, record)
    elif record.status == Status.NEW:
        _start_if_admitted(services, record)
    elif record.lease_until <= now:
        _run(services, record)
    elif record.lease_until - now <= _LAST_STRETCH_MS:
        services.sleep_until(record.lease_until)
        wake(services, wakeup)
    elif record.due and record.due - now <= _LAST_STRETCH_MS:
        services.wakeups.at(wakeup._replace(at=record.lease_until))


def _wait_is_over(services: Services, record: Record, wait: Wait, wakeup: Wakeup) -> bool:
    if wait.kind == "children":
        return child_waits.is_over(services, record)
    if wait.kind == "call" and record.early_calls:
        resume_calls.use_early_calls(services, record)
        wake(services, wakeup)
        return False
    if wait.till - services.now_ms() <= _LAST_STRETCH_MS:
        services.sleep_until(wait.till)
        return True
    if wakeup.at == wait.till:  # A coarse timer, which fired early on purpose.
        services.wakeups.at(wakeup)
    return False


def _settle(services: Services, record: Record) -> None:
    owes = record.status.ended and record.due
    if owes:
        follow_ups.repeat(services, record)
    parent = services.executions.get(record.parent.id) if record.parent and record.awaited else None
    parent = parent and latest_try(services, parent)  # A retry takes over the children under way.
    if parent and child_waits.is_over(services, parent):
        # The child stays due until the parent has an owner, whose lease then takes over.
        _run(services, parent, told_by=record if owes else None)
    elif owes:
        follow_ups.mark_done(services, record)


def _start_if_admitted(services: Services, record: Record) -> None:
    workflow = services.catalog.version(record.workflow_id, record.version_id)
    if concurrency.admit(services, workflow, record):
        _run(services, record)
    else:
        concurrency.defer(services, record)


def _run(services: Services, record: Record, told_by: Record | None = None) -> None:
    workflow = services.catalog.version(record.workflow_id, record.version_id)
    invocation = Invocation(services)
    with closing(invocation.js), suppress(LostClaim):
        # The log is read before claiming: a slow claimant then cannot shut out a later one.
        owner = Owner(services, workflow, record, invocation)
        taken = owner.claim.take(
            lambda current: _prepared(current, record, owner.history, services.now_ms())
        )
        if told_by:
            follow_ups.mark_done(services, told_by)
        if not taken:
            return
        child_waits.require_live_parent(services, owner.record)
        if record.claim:
            try:
                if record.storage_failures:
                    storage_failures.probe_storage(services, record)
                owner = _shut_out_predecessor(owner)
            except Unavailable:
                storage_failures.note_outage(services, owner.claim)
                raise
            _recover(owner)
        else:
            running.run(owner)


def _prepared(current: Record, seen: Record, history: History, now: int) -> Record | None:
    """The record to claim, provided that it is still where it was seen to be."""
    if _position(current) != _position(seen):
        return None
    if current.wait and current.wait.kind == "call":
        return None if current.early_calls else transitions.answered(current, None, now)
    if not current.claim:
        return current
    progress = history.frontier.progress
    reached = f"{history.frontier.finished}.{progress.ended_steps if progress else 0}"
    return transitions.recovered(current, reached)


def _position(record: Record) -> tuple[object, ...]:
    lease = record.lease_until if record.claim else 0
    return record.status, record.claim, lease, record.checkpoints, record.calls_taken


def _shut_out_predecessor(owner: Owner) -> Owner:
    """It went silent, but may yet wake up. Taking its next checkpoint's number stops it."""
    claim = owner.claim
    while True:
        try:
            owner.save()
        except LostClaim:
            owner = Owner(owner.services, owner.workflow, claim.record, owner.invocation)
            owner.claim = claim
            claim.renew()  # After reading the log again, for the same reason as in `_run`.
        else:
            return owner


def _recover(owner: Owner) -> None:
    services = owner.services
    services.observer.recovered(owner.record)
    recoveries = owner.record.recoveries
    owner.invocation.careful = recoveries >= _CAREFUL_FROM
    if recoveries <= MAX_RECOVERIES or not owner.frontier.stack:
        running.run(owner)
        return
    if progress := owner.frontier.progress:
        child_waits.abandon(services, owner.record, owner.frontier.finished, progress.calls)
    node = owner.frontier.stack[-1].node
    cause = "most likely it ran out of memory or time"
    loop.fail(owner.context, NodeError(f'Its worker died {recoveries} times at "{node}": {cause}'))
    release.end(owner, Status.CRASHED)
