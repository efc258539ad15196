"""Running an owned execution until it ends, parks or is handed over."""

from _thread import LockType
from functools import partial
from threading import Lock

from engine.credentials.needs import require_all
from engine.data.items import Outputs
from engine.errors import Halt, NodeError, Unavailable
from engine.lifecycle import release, storage_failures
from engine.lifecycle.children import Children
from engine.lifecycle.owner import Owner
from engine.ports.status import Status
from engine.run import loop
from engine.run.context import Calls, Suspend


def run(owner: Owner, answer_by: int | None = None) -> bool:
    """Raises LostClaim.

    `answer_by` is for an instant plan. JavaScript that is still running then starts again in a
    worker. It gives False before a large input, and must then be called again.
    """
    if owner.claim.is_stored:
        owner.claim.keep_in_background()
    owner.context.run_children = partial(_run_children, owner, Lock())
    try:
        return _run_and_release(owner, answer_by)
    except Unavailable:
        storage_failures.note_outage(owner.services, owner.claim)
        raise
    finally:
        owner.context.run_children = None
        owner.claim.stop_keeping()


def _run_children(owner: Owner, turn: LockType, calls: Calls) -> list[Outputs | NodeError]:
    """Parallel steps take turns, since inline children share their parent's invocation."""
    with turn:
        return Children(owner, calls, run).run()


def _run_and_release(owner: Owner, answer_by: int | None) -> bool:
    try:
        try:
            _check_before_running(owner)
            with owner.stopwatch.applied(answer_by):
                if not loop.run_to_end(owner.context, while_instant=bool(answer_by)):
                    return False
            if not owner.inline_parent:
                owner.invocation.js.begin_closing()
        except Suspend as suspend:
            release.suspend(owner, suspend.wait)
        else:
            release.end(owner, Status.ERROR if owner.frontier.error else Status.SUCCESS)
    except Halt as halt:
        if halt.status == Status.CANCELED:  # Interrupted from outside, as by a stop.
            owner.frontier.error = {"message": halt.message}
        else:
            loop.fail(owner.context, NodeError(halt.message))
        release.end(owner, Status(halt.status))
    return True


def _check_before_running(owner: Owner) -> None:
    frontier, progress = owner.frontier, owner.frontier.progress
    try:
        if progress is None and frontier.finished <= frontier.inherited + 1:
            require_all(owner.services, owner.workflow)
        if progress and progress.calling and owner.workflow.settings.on_interrupted_call == "fail":
            raise NodeError("A crash interrupted this node's call, which may have gone through")
    except NodeError as error:
        loop.fail(owner.context, error)
