"""The two ways in which an owner gives up its claim: suspending the execution, or ending it."""

from engine.lifecycle import child_waits, erasing, follow_ups, links, transitions
from engine.lifecycle.owner import Owner
from engine.lifecycle.stored import LARGE, NOTHING, stow
from engine.ports.record import Record, Wait
from engine.ports.status import Status

_MAX_ERROR_LENGTH = 300
_WHOLE_RUN = 2 * LARGE
"""A run that fits its record expires for nothing, so it is worth a larger write."""


def suspend(owner: Owner, wait: Wait | None) -> None:
    """Park it or, with nothing to wait for, hand it over to a worker."""
    frontier = owner.frontier
    if frontier.progress:
        frontier.progress.calling = False
    if wait and not wait.brief:
        frontier.allowed_ms = None  # Its parent parks too, and stops counting.
    if wait and wait.kind != "children":
        owner.waiting_items = owner.history.inputs_of(frontier.stack[-1])
    is_reminder = links.asks_again(owner, wait)

    def released(record: Record) -> Record:
        record = transitions.asked_again(record) if is_reminder else record
        return transitions.released(record, wait, frontier.urls_issued, owner.services.now_ms())

    owner.save(released)
    if wait:
        _after_parking(owner, wait)
    else:
        owner.wake_at(owner.services.now_ms())


def end(owner: Owner, status: Status) -> None:
    services, error = owner.services, owner.frontier.error
    owes = follow_ups.is_owed(owner, status)
    is_saved = owner.record.is_saved_as(status)
    spared = not (is_saved or owes) and erasing.can_be_spared(owner)
    owes = owes or not (is_saved or spared)
    never_stored = not owner.claim.is_stored
    # A child without effects may safely run twice, so it needs no conditional write of its own.
    batched = never_stored and not owes and bool(owner.inline_parent) and owner.context.plan.is_pure
    if spared:
        data, error = NOTHING, None
    else:
        data = owner.history.encode() if batched else owner.encode(final=True)
    closing = stow(services, owner.record.id, data, _WHOLE_RUN if never_stored else LARGE)
    in_one_piece = never_stored and closing is data and not owner.files.any_stored
    now, last = services.now_ms(), owner.history.last_result()

    def ended(record: Record) -> Record:
        return transitions.ended(
            record,
            status,
            now,
            has_follow_ups=owes,
            checkpoints=owner.history.next_number + 1,
            closing=closing,
            stands_alone=not (in_one_piece or record.parent or owner.frontier.children),
            self_contained=in_one_piece and (batched or record.parent is None),
            error=error["message"][:_MAX_ERROR_LENGTH] if error else None,
            last_node=last.node if last else None,
        )

    if batched:
        owner.claim.record = ended(owner.record)
        owner.invocation.ended_children.append(owner.record)
    else:
        owner.claim.write(ended)
    services.observer.ended(owner.record)
    if owes:
        follow_ups.begin(owner)


def _after_parking(owner: Owner, wait: Wait) -> None:
    services, record = owner.services, owner.record
    services.observer.parked(record)
    if wait.has_timer:
        owner.wake_at(wait.till)
    if (wait.kind == "call" and record.early_calls) or child_waits.is_over(services, record):
        owner.wake_at(services.now_ms())
    if not wait.brief and follow_ups.must_tell_parent(owner):
        services.wakeups.child_finished(record.id)  # It may be pacing its children by this one.
