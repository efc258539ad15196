"""Working through a node's items: pairing and failures."""

from collections.abc import Callable, Iterable
from typing import Any

from engine.data.items import Item, Outputs, Routed
from engine.errors import MISSHAPEN, Halt, NodeError, misshapen
from engine.limits import MAX_ITEMS
from engine.run import kept
from engine.run.attempt import Attempt
from engine.run.journal import Entry, value_of
from engine.run.series import Batches, Series
from engine.workflow.template import Row

Result = Item | Routed | Iterable[Item | Routed] | None


class Each:
    def __init__(
        self,
        attempt: Attempt,
        action: Callable[[Any, Item, int], Result],
        failed: Callable[[NodeError, Item], Result] | None,
        outputs: int,
    ) -> None:
        self._attempt = attempt
        self._action = action
        self._failed = failed
        self._items = attempt.items[0]
        self._outputs: Outputs = [[]] if outputs == 1 else [[] for _ in range(outputs)]

    def pure(self, fill: Callable[[Row], Any] | None) -> Outputs:
        """The action is given what `fill` makes of an item's row, or else the row itself."""
        action, outputs, items = self._action, self._outputs, self._items
        for index, row in enumerate(self._attempt.rows if items else ()):
            if isinstance(row, NodeError):
                self._fail(row, index)
                continue
            try:
                result = action(fill(row) if fill else row, items[index], index)
                if type(result) is dict and outputs:
                    outputs[0].append({**result, "pairedItem": index})
                else:
                    self._emit(routed_items(result), index)
            except NodeError as error:
                self._fail(error, index)
        return outputs

    def with_effects(self, concurrency: int, batches: Batches | None, persist: bool) -> Outputs:
        """`persist` goes on through the other items after one has failed the node."""
        stops_at = None if persist else self._fails_the_node
        series = Series(self._attempt, "items", len(self._items), self._call, stops_at)
        if self._attempt.context.frontier.kept and series.is_the_nodes_own:
            history, node = self._attempt.context.history, self._attempt.bound.node.name
            done = kept.for_run(history, node, "items", self._items, len(self._items))
            series.finish({index: {"value": routed} for index, routed in done.items()})
        for index, entry in enumerate(series.run(concurrency, batches)):
            try:
                self._emit(value_of(entry) if entry else [], index)
            except NodeError as error:
                self._fail(error, index)
        return self._outputs

    def _call(self, index: int) -> list[tuple[int, Item]]:
        try:
            return routed_items(
                self._action(self._attempt.params_for(index), self._items[index], index)
            )
        except MISSHAPEN as error:  # Only this item fails, so those that have acted are not lost.
            raise misshapen(error) from error

    def _fails_the_node(self, entry: Entry) -> bool:
        error = entry.get("error")
        return bool(error and (error["whole_node"] or not self._attempt.bound.continues_on_error))

    def _emit(self, routed: list[tuple[int, Item]], index: int | None) -> None:
        emit(self._outputs, routed, index, self._attempt.bound.name)

    def _fail(self, error: NodeError, index: int) -> None:
        if error.whole_node or not self._attempt.bound.continues_on_error:
            error.item_index = index
            raise error
        if self._failed:
            item = {**self._items[index], "pairedItem": index}
            self._emit(routed_items(self._failed(error, item)), None)
        else:
            secrets = self._attempt.context.history.secrets
            json = secrets.hide(error.item_json or {"error": error.message})
            self._emit([(0, {"json": json, "error": True})], index)


def emit(outputs: Outputs, routed: list[tuple[int, Item]], index: int | None, node: str) -> None:
    """Add the items, paired with that input item."""
    for output, item in routed:
        while output >= len(outputs):
            outputs.append([])
        outputs[output].append(item if index is None else {**item, "pairedItem": index})
        if len(outputs[output]) > MAX_ITEMS:
            raise Halt(f'"{node}" gave more than {MAX_ITEMS:,} items')


def routed_items(result: Result) -> list[tuple[int, Item]]:
    if result is None:
        return []
    if isinstance(result, Routed):
        return [result]
    if isinstance(result, dict):
        return [(0, result)]
    return [entry if isinstance(entry, Routed) else (0, entry) for entry in result]
