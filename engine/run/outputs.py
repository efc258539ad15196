"""What the engine does to every node's outputs: lineage, the error output, `alwaysOutputData`."""

from typing import Any

from engine.data.items import Item, Outputs, links_of
from engine.run.attempt import Attempt

AS_IS = "as is"
"""As an item's `error`, marks a failure that does not gain the fields of its input."""


def complete(attempt: Attempt, outputs: Outputs) -> Outputs:
    bound = attempt.bound
    if _lacks_lineage(outputs):
        outputs = [_with_lineage(items, attempt.items, len(outputs)) for items in outputs]
    if bound.continues_on_error:
        if outputs and bound.node.on_error == "continueErrorOutput":
            outputs = _with_error_output(attempt, outputs)
        outputs = [[_unmarked(item) for item in items] for items in outputs]
    if not (outputs and outputs[0]) and bound.node.always_output_data:
        outputs = [[placeholder(attempt.items)], *outputs[1:]]
    return outputs


def placeholder(inputs: Outputs) -> Item:
    """The empty item of a node that always outputs data. It descends from every input item."""
    links = [
        {"item": index, "input": place}
        for place, items in enumerate(inputs)
        for index in range(len(items))
    ]
    return {"json": {}, "pairedItem": links}


def is_failure(item: Item) -> bool:
    json = item["json"]
    if "error" in item:
        return True
    return (
        isinstance(json, dict)
        and bool(json.get("error"))
        and json.keys() <= {"error", "message", "details"}
    )


def _lacks_lineage(outputs: Outputs) -> bool:
    for items in outputs:
        for item in items:
            if "pairedItem" not in item:
                return True
    return False


def _with_lineage(items: list[Item], inputs: Outputs, output_count: int) -> list[Item]:
    """Pair new items where that is beyond doubt."""
    if any(inputs[1:]) or not _lacks_lineage([items]):
        return items
    count = len(inputs[0])
    if count == 1 or (count and len(items) == 1 and output_count == 1):
        return [{"pairedItem": 0, **item} for item in items]
    if count == len(items) and output_count == 1:
        return [{"pairedItem": index, **item} for index, item in enumerate(items)]
    return items


def _with_error_output(attempt: Attempt, outputs: Outputs) -> Outputs:
    regular: Outputs = [[] for _ in range(attempt.bound.outputs)]
    failures = []
    for output, items in enumerate(outputs):
        for item in items:
            if output < len(regular) and is_failure(item):
                failures.append({**item, "json": {**_origin(attempt, item), **item["json"]}})
            elif output < len(regular):
                regular[output].append(item)
    return [*regular, failures]


def _origin(attempt: Attempt, item: Item) -> dict[str, Any]:
    if item.get("error") == AS_IS:
        return {}
    for place, index in links_of(item)[:1]:
        if place < len(attempt.items) and 0 <= index < len(attempt.items[place]):
            json = attempt.items[place][index]["json"]
            return json if isinstance(json, dict) else {}
    return {}


def _unmarked(item: Item) -> Item:
    return (
        {key: value for key, value in item.items() if key != "error"} if "error" in item else item
    )
