"""The run loop: take a node, run it, record its output, and queue what follows."""

from functools import partial
from typing import Any

from engine.data import room
from engine.data.items import Outputs, paired_with_themselves
from engine.errors import Halt, NodeError
from engine.limits import MAX_ITEMS, MAX_NODE_RUNS
from engine.ports import NodeEvent
from engine.run import by_row, routing
from engine.run.attempt import Attempt
from engine.run.context import Context
from engine.run.journal import Journal, Step
from engine.run.node_run import call_node
from engine.run.outputs import complete, placeholder
from engine.run.retries import explain, try_until_done
from engine.run.scope import NodeInput
from engine.run.showing import masked_error
from engine.run.state import Frontier, NodeResult, Progress, QueuedNode
from engine.workflow.model import Node
from engine.workflow.plan import BoundNode

_FEW_ITEMS = 20
_FEW_BYTES = 256 * 1024
"""So few that a quick node takes no longer over them than a write would."""
_INSTANT_ITEMS = 1000
_INSTANT_BYTES = 1024 * 1024
"""Up to these, a quick node takes milliseconds, JavaScript aside. It has one input."""


def run_to_end(context: Context, *, while_instant: bool = False) -> bool:
    """Go on until nothing is left or `frontier.error` is set. May raise Suspend or Halt.

    `while_instant` stops before a node whose input is large, and then gives False.
    """
    frontier, plan, history = context.frontier, context.plan, context.history
    nodes, safe_point = plan.workflow.nodes_by_name, context.host.safe_point
    stack = frontier.stack
    while not frontier.error:
        if not (queued := stack[-1] if stack else routing.next_join(plan, frontier)):
            break
        if frontier.finished >= MAX_NODE_RUNS:
            raise Halt(
                f'Stopped at "{queued.node}" after {MAX_NODE_RUNS:,} node runs: an endless loop?'
            )
        node = nodes[queued.node]
        if history.must_save:
            bound = None if node.disabled else plan.try_bound(queued.node)
            if bound and _is_quick(context, bound, queued):
                context.save_if_overdue()
            else:
                context.host.save()
        now = safe_point()
        inputs = history.inputs_of(queued)
        if while_instant and (
            history.unsaved_bytes > _INSTANT_BYTES or (inputs and len(inputs[0]) > _INSTANT_ITEMS)
        ):
            return False
        _turn(context, node, queued, inputs, now)
    return True


def record(context: Context, result: NodeResult) -> None:
    """Add a node run to the history and, unless it ended the execution, queue what follows."""
    history, frontier = context.history, context.frontier
    ref = history.add(result)
    if not frontier.error:  # Else its journal says what a retry need not do again.
        history.forget_entries()
        routing.deliver(context.plan, history, result, ref)
    frontier.progress = None
    if node_finished := context.services.observer.node_finished:
        message = (result.error and result.error["message"]) or None
        counts = [len(items) for items in result.outputs]
        where = context.execution_id, context.depth, result.node
        node_finished(NodeEvent(*where, counts, result.took, message))


def fail(context: Context, error: NodeError, result: NodeResult | None = None) -> None:
    """End the execution at a node. The node stays on the stack, for a retry to go on from."""
    frontier = context.frontier
    queued = frontier.stack[-1] if frontier.stack else None
    if result is None and (name := error.node or (queued and queued.node)):
        queued = queued if queued and queued.node == name else QueuedNode(name)
        result = _begin_result(frontier, queued, context.services.now_ms())
    frontier.error = _described(context, error, result.node if result else None)
    if result:
        result.error, result.outputs = frontier.error, []
        record(context, result)


def _described(context: Context, error: NodeError, node: str | None) -> dict[str, Any] | None:
    return masked_error(error.describe(node), context.history.secrets)


def _is_quick(context: Context, bound: BoundNode, queued: QueuedNode) -> bool:
    """Whether the node ends, or writes a checkpoint, so soon that a finished call can wait."""
    history = context.history
    return (
        (bound.checkpoints_first or bound.quick)
        and context.plan.workflow.settings.on_interrupted_call == "repeat"
        and sum(map(len, history.inputs_of(queued))) <= _FEW_ITEMS
        and history.unsaved_bytes <= _FEW_BYTES
    )


def _begin_result(frontier: Frontier, queued: QueuedNode, now: int) -> NodeResult:
    progress = frontier.progress
    started, calls = (progress.started, progress.calls) if progress else (now, [])
    return NodeResult(queued.node, 0, 0, started, 0, queued.sources, [], None, None, [], calls)


def _turn(context: Context, node: Node, queued: QueuedNode, inputs: Outputs, now: int) -> None:
    frontier, plan, is_fed = context.frontier, context.plan, queued.given is None
    if is_fed and not any(inputs):
        frontier.stack.pop()
        return
    result = _begin_result(frontier, queued, now)
    try:
        if node.disabled:
            outputs = _passed_through(context, queued)
        elif is_fed and not inputs[0] and routing.is_starved(plan, context.history, queued):
            outputs = [[placeholder(inputs)]] if node.always_output_data else []
        elif frontier.pinned and node.name in plan.workflow.pin_data:
            outputs = [paired_with_themselves(plan.workflow.pin_data[node.name])]
        else:
            outputs = _run(context, queued, inputs, result)
    except NodeError as error:
        result.took = context.services.now_ms() - result.started
        if node.on_error == "stopWorkflow":
            fail(context, error, result)
            return
        result.error = _described(context, error, node.name)
        outputs = _passed_through(context, queued)
    if not outputs:
        context.history.forget_entries()
        routing.skip(frontier)
        return
    result.outputs, result.took = outputs, context.services.now_ms() - result.started
    frontier.stack.pop()
    record(context, result)


def _run(context: Context, queued: QueuedNode, inputs: Outputs, result: NodeResult) -> Outputs:
    bound, outputs = context.plan.bound(queued.node), None
    if bound.goes_by_row and len(inputs) == 1:
        outputs = by_row.prepared(context, bound).straight_through(inputs[0])
    if outputs is None:
        given = NodeInput(queued.sources, inputs, result.started)
        if bound.is_plain and not context.frontier.progress:
            outputs = _run_plain(Attempt(context, bound, given), result)
        else:
            outputs = _run_journalled(context, bound, given, result)
    for items in outputs:
        if len(items) > _FEW_ITEMS:
            _require_room(queued.node, outputs)
            break
    return outputs


def _run_plain(attempt: Attempt, result: NodeResult) -> Outputs:
    try:
        outputs = _call(result, attempt)
    except Exception as error:
        explain(attempt.bound, error)
        raise
    return complete(attempt, outputs)


def _run_journalled(
    context: Context, bound: BoundNode, given: NodeInput, result: NodeResult
) -> Outputs:
    frontier = context.frontier
    frontier.progress = frontier.progress or Progress(result.started, calls=result.calls)
    root = Step(Journal(context.history, frontier.progress))
    try:
        return try_until_done(context, bound, given, root, partial(_call, result))
    finally:
        context.history.must_save |= bound.checkpoints_first


def _call(result: NodeResult, attempt: Attempt) -> Outputs:
    result.sources, result.log = attempt.scope.sources, attempt.scope.log
    outputs = call_node(attempt)
    result.unpaired = bool(outputs and outputs[0]) and "pairedItem" not in outputs[0][-1]
    return outputs


def _require_room(node: str, outputs: Outputs) -> None:
    for items in outputs:
        room.require_for_storing(items, "The node's output")
    if sum(map(len, outputs)) > MAX_ITEMS:
        raise Halt(f'"{node}" gave more than {MAX_ITEMS:,} items')


def _passed_through(context: Context, queued: QueuedNode) -> Outputs:
    return [paired_with_themselves(next(iter(context.history.inputs_of(queued)), []))]
