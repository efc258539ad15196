"""Where a called workflow starts, and what it gives back to the node that called it."""

from engine.data.items import Item, Outputs
from engine.errors import NodeError
from engine.ports.record import Record
from engine.ports.status import Status
from engine.run.history import History
from engine.run.lineage import Tracer
from engine.run.state import Ref, Source
from engine.workflow.model import Node, Workflow
from engine.workflow.plan import plan_of

_MOST_LINKS_TO_REPEAT = 100
"""After Aggregate and Split Out, every item descends from every input. Past this many, one item
lists them all and the others the first and the last, or the links would outgrow any memory."""


def entry_of(workflow: Workflow) -> Node:
    if (trigger := plan_of(workflow).entry_when_called) is None:
        raise NodeError(f'The workflow "{workflow.name}" has no Execute Workflow Trigger')
    return trigger


def result_of(workflow: Workflow, child: Record, history: History) -> Outputs | NodeError:
    """Every output of the node that ran last, paired with the items that the child was given."""
    if child.status != Status.SUCCESS:
        error = history.frontier.error
        verb = "was canceled" if child.status == Status.CANCELED else "failed"
        reason = error["message"] if error else child.error
        message = f"Sub-workflow execution {child.id} {verb}: {reason}"
        return NodeError(message, item_json={"error": reason} if error else None)
    trigger = entry_of(workflow)
    all_runs = trigger.type_version >= 1.2 or trigger.parameters.get("returnOutput") == "allRuns"
    refs: list[Ref] = []
    ref = history.frontier.last
    while ref:
        refs.append(ref)
        ref = history.result(ref).previous if all_runs else None
    outputs: Outputs = []
    # A retry may run on a version whose trigger has another name.
    is_known = trigger.name in history.frontier.latest
    pairing = _Pairing(history, trigger.name if is_known else history.result(Ref(0, 0)).node)
    for ref in reversed(refs):
        for output in range(len(history.result(ref).outputs)):
            outputs += [[]] if output == len(outputs) else []
            outputs[output] += pairing.items(Source(*ref, output))
    return outputs


class _Pairing:
    """Links a child's items to those that it was given."""

    def __init__(self, history: History, trigger: str) -> None:
        self._history = history
        given = history.items(Source(*history.frontier.latest[trigger][:2], 0))
        self._tracer = None if len(given) == 1 else Tracer(history, trigger, finds_all=True)
        self._listed: set[int] = set()

    def items(self, source: Source) -> list[Item]:
        return [
            {**item, "pairedItem": self._links(source, index)}
            for index, item in enumerate(self._history.items(source))
        ]

    def _links(self, source: Source, index: int) -> int | list[int]:
        if self._tracer is None:
            return 0
        found = self._tracer.trace(source, index).found
        if len(found) > _MOST_LINKS_TO_REPEAT:
            if id(found) in self._listed:
                return [found[0][1], found[-1][1]]
            self._listed.add(id(found))
        return found[0][1] if len(found) == 1 else [origin for _, origin in found]
