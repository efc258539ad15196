"""One node running another, which has its own retries and waits, and a run in the history."""

from collections.abc import Callable
from typing import Any

from engine.data.items import Item, Outputs
from engine.errors import Halt, NodeError
from engine.limits import MAX_DEPTH
from engine.run import kept
from engine.run.attempt import Attempt
from engine.run.journal import Step
from engine.run.retries import Function, try_until_done
from engine.run.scope import NodeInput
from engine.run.state import SubRun


def run_node(
    caller: Attempt,
    key: str,
    name: str,
    items: list[Item],
    function: Function,
    *,
    connection: str,
    index: int,
    variables: dict[str, Any] | None,
) -> Outputs:
    context, scope = caller.context, caller.scope

    def run(step: Step, started: int) -> Outputs:
        if step.path.count("/try ") > MAX_DEPTH:
            raise Halt(f'"{name}" would nest nodes more than {MAX_DEPTH} deep')
        bound = context.plan.bound(scope.node_named(name).name)
        origin = scope.origin_of(index)
        given = NodeInput(
            caller.input.sources, [items], started, scope.in_flow, origin, variables, step.path
        )
        return try_until_done(context, bound, given, step, function)

    step = caller.here.next(key)
    shown = in_history(caller, step, name, connection, [items], run)
    return caller.call_once(step, shown, save_later=False, stay=False)


def in_history(
    caller: Attempt,
    step: Step,
    name: str,
    connection: str,
    inputs: Outputs,
    action: Callable[[Step, int], Outputs],
) -> Callable[[], Outputs]:
    """The step's action: `action(step, started)`, shown in the history as a run of that node."""
    context = caller.context

    def run() -> Outputs:
        now = context.services.now_ms
        started, outputs, failure = step.keep("started", now()), [], None
        step.set(running=name)  # For the console.
        try:
            earlier = _kept_outputs(step, name, inputs) if context.frontier.kept else None
            outputs = action(step, started) if earlier is None else earlier
        except NodeError as error:
            failure = error
        context.history.add_sub_run(
            SubRun(
                node=name,
                position=context.frontier.finished,
                path=step.path,
                caller=caller.bound.node.name,
                connection=connection,
                started=started,
                took=now() - started,
                inputs=inputs,
                outputs=outputs,
                error=failure.describe(name) if failure else None,
            )
        )
        if failure:
            raise failure
        return outputs

    return run


def _kept_outputs(step: Step, name: str, inputs: Outputs) -> Outputs | None:
    """What the sub-run gave before an operator's retry, if that keeps it. Raises its failure."""
    journal, history = step.journal, step.journal.history
    if not (found := kept.WITHIN_AN_ITEM.fullmatch(step.path)):
        return None
    with history.lock:
        if journal.kept_turns is None:
            queued = history.frontier.stack[-1]
            items = next(iter(history.inputs_of(queued)), [])
            journal.kept_turns = kept.for_run(history, queued.node, "turns", items, len(items))
    earlier = journal.kept_turns.get(int(found["item"]), {}).get(found["place"])
    if earlier is None or earlier["node"] != name or earlier["inputs"] not in (None, inputs):
        return None
    if earlier["error"] is not None:
        raise NodeError(earlier["error"])
    outputs: Outputs = earlier["outputs"]
    return outputs
