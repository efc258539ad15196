"""Running a node until it succeeds or has used its tries."""

from collections.abc import Callable
from functools import partial

from engine import time_limit
from engine.data.items import Outputs
from engine.errors import MISSHAPEN, NodeError, Unavailable, misshapen
from engine.run.attempt import Attempt
from engine.run.context import Context
from engine.run.journal import Step
from engine.run.outputs import complete, is_failure
from engine.run.scope import NodeInput
from engine.workflow.plan import BoundNode

_MAX_TRIES = 5
_MAX_RETRY_PAUSE_MS = 5000

Function = Callable[[Attempt], Outputs]
"""Calls the node's own function."""


def try_until_done(
    context: Context, bound: BoundNode, given: NodeInput, step: Step, function: Function
) -> Outputs:
    node = bound.node
    tries = min(max(node.max_tries, 2), _MAX_TRIES) if node.retry_on_fail else 1
    while True:
        if not_before := step.get("not_before"):
            context.host.sleep_until(not_before)
            step.set(not_before=None)
        number = step.get("attempt", 1)
        attempt = Attempt(context, bound, given, Step(step.journal, f"{step.path}/try {number}"))
        try:
            outputs = attempt.step.within(partial(_try, attempt, function))
            if number >= tries or not (outputs and outputs[0] and is_failure(outputs[0][0])):
                return complete(attempt, outputs)
        except NodeError:
            if number >= tries:
                raise
        pause = min(max(node.wait_between_tries, 0), _MAX_RETRY_PAUSE_MS)
        with context.history.lock:
            attempt.step.end()
            step.set(attempt=number + 1, not_before=context.services.now_ms() + pause)
            if not given.path:
                attempt.progress.calling = False


def _try(attempt: Attempt, function: Function) -> Outputs:
    try:
        # A node that comes back from waiting for a call may well make no further one.
        if attempt.bound.checkpoints_first and not attempt.progress.waiter:
            attempt.begin_calls()
        outputs = function(attempt)
        time_limit.check_connections()
        return outputs
    except Exception as error:
        explain(attempt.bound, error)
        raise


def explain(bound: BoundNode, error: Exception) -> None:
    """Raises a better error than the one that a node raised, if there is one."""
    if isinstance(error, Unavailable):
        return
    time_limit.check()
    if isinstance(error, NodeError):
        return
    # Data that the node did not foresee would do the same on every recovery.
    if bound.effects and isinstance(error, MISSHAPEN):
        raise misshapen(error) from error
    raise NodeError(f"Unexpected {type(error).__name__}: {str(error)[:200]}") from error
