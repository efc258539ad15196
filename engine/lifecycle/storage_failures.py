"""Storage that is down, or state that cannot be loaded. No node is to blame for these.

They may pass, so the execution is tried again at growing intervals, for about a day.
"""

from contextlib import suppress

from engine.errors import LostClaim, Unavailable
from engine.lifecycle import transitions
from engine.lifecycle.claim import Claim
from engine.lifecycle.stored import LARGE, amend, stow
from engine.lifecycle.transitions import LEASE_MS
from engine.limits import MAX_STORAGE_FAILURES
from engine.ports.record import Record
from engine.services import Services

_EARLY_MS = 2_000
_UNANSWERED_MS = 2 * LEASE_MS
"""If a record is this long overdue, an earlier worker most likely crashed while loading it."""


def note_outage(services: Services, claim: Claim) -> None:
    """If the owner's storage fails, its node is not to blame, and no recovery is counted."""
    if claim.is_stored:
        with suppress(Unavailable, LostClaim):
            claim.write(lambda record: transitions.storage_failed(record, services.now_ms()))


def probe_storage(services: Services, record: Record) -> None:
    """Raises while S3 is down, so that no call is made whose result could not be saved."""
    stow(services, record.id, bytes(LARGE + 1), LARGE)


def before_loading(services: Services, record: Record) -> Record | None:
    """Count an attempt that follows failed ones, or give up. None if it is too soon for one."""
    now = services.now_ms()
    if record.storage_failures and record.due and record.due > now + _EARLY_MS:
        return None

    def change(current: Record) -> Record | None:
        if current.storage_failures >= MAX_STORAGE_FAILURES and not current.status.ended:
            error = "Its stored state could not be read or written for a day; see the logs"
            return transitions.given_up(current, error, now)
        if current.due is None or not (
            current.storage_failures or now - current.due > _UNANSWERED_MS
        ):
            return None
        if current.claim and current.lease_until > now + _EARLY_MS:
            return None
        return transitions.tried_again(current, now)

    changed = amend(services, record, change)
    if changed and changed.status != record.status:
        services.observer.ended(changed)
    return changed or record
