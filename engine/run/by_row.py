"""Nodes such as Set and If, whose result for an item depends only on it and on its row of values.

The type's `by_row` makes an action from the parameters, which reads `PerItem` fields from the row.
If no other field has an expression, one action serves every item of every execution. And if the
expressions read only `$json`, the node needs nothing of the execution at all.
"""

from collections.abc import Callable
from typing import Any

from engine.data.items import Item, Outputs, Routed
from engine.run.context import Context
from engine.run.each import Result, emit, routed_items
from engine.run.expressions.evaluation import row_maker
from engine.workflow.node_types import Setting
from engine.workflow.plan import BoundNode
from engine.workflow.template import Row

Action = Callable[[Row, Item, int], Result]
"""If it gives a single item, that is the one it was given, or else a new one."""


class Prepared:
    def __init__(self, bound: BoundNode, timezone: str, is_manual: bool) -> None:
        node = bound.node
        self._make, self._setting = bound.traits["by_row"], Setting(node, timezone, is_manual)
        self._name = bound.name
        params = bound.template.for_every_row()
        self.action = None if params is None else self.action_for(params)
        has_error_output = node.on_error == "continueErrorOutput"
        unconnected = 0 if has_error_output else bound.traits.get("unconnected_outputs", 0)
        self.outputs = bound.outputs + unconnected
        has_settings = bound.continues_on_error or node.execute_once or node.always_output_data
        is_usual = bound.is_plain and not has_settings
        self._row_of = row_maker(bound.template.expressions) if is_usual else None

    def action_for(self, params: Any) -> Action:
        action: Action = self._make(params, self._setting)
        return action

    def straight_through(self, items: list[Item]) -> Outputs | None:
        """None if it takes more, or anything fails. The node is then run like any other."""
        action, row_of, name = self.action, self._row_of, self._name
        if action is None or row_of is None:
            return None
        outputs: Outputs = [[]] if self.outputs == 1 else [[] for _ in range(self.outputs)]
        try:
            for index, item in enumerate(items):
                result = action(row_of(item["json"]), item, index)
                if type(result) is dict:
                    result = result.copy() if result is item else result
                    result["pairedItem"] = index
                    outputs[0].append(result)
                elif type(result) is Routed:
                    outputs[result.output].append({**result.item, "pairedItem": index})
                else:
                    emit(outputs, routed_items(result), index, name)
        except Exception:
            return None
        return outputs


def prepared(context: Context, bound: BoundNode) -> Prepared:
    key = context.timezone, context.mode == "manual"
    if (found := bound.by_row.get(key)) is None:
        found = bound.by_row[key] = Prepared(bound, *key)
    kept: Prepared = found
    return kept
