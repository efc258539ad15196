"""Items that are already in a node's input are stored as their places there.

If and Sort pass items on, and Split Out makes items of the entries of a list. That is used for long
outputs whose input is in the same checkpoint, so each checkpoint can still be read alone.
"""

from dataclasses import replace
from operator import is_, itemgetter
from typing import Any

from engine.data.items import Item
from engine.run.state import NodeResult

FEWEST_ITEMS = 50
_DEEPEST_LIST = 3
_MOST_FIELDS = 100

Places = list[list[Any]]
"""For each such output: its result's place in the checkpoint, its number, and where its items are.

That is their places in the input, or `{"path": keys}` for a list in the first input item.
"""

_json, _link = itemgetter("json"), itemgetter("pairedItem")


def taken_out(results: list[NodeResult], long: list[int]) -> tuple[list[NodeResult], Places]:
    """The results with those outputs empty. Only the results at the places in `long` are tried."""
    shortened = results.copy()
    found: Places = []
    for at in long:
        for output, items in enumerate(results[at].outputs):
            if len(items) >= FEWEST_ITEMS and (where := _where(items, _input(results, at))):
                outputs = shortened[at].outputs.copy()
                outputs[output] = []
                shortened[at] = replace(results[at], outputs=outputs)
                found.append([at, output, where])
    return shortened, found


def put_back(results: list[NodeResult], found: Places) -> None:
    for at, output, where in found:
        given = _input(results, at)
        if isinstance(where, list):
            items = [{"json": given[place]["json"], "pairedItem": place} for place in where]
        else:
            entries = given[0]["json"]
            for key in where["path"]:
                entries = entries[key]
            items = [{"json": entry, "pairedItem": 0} for entry in entries]
        results[at].outputs[output] = items


def _input(results: list[NodeResult], at: int) -> list[Item]:
    """That result's first one, or nothing if it is in an earlier checkpoint."""
    source = next(iter(results[at].sources), None)
    if source is None or not 0 <= (place := source.position - results[0].index) < at:
        return []
    outputs = results[place].outputs
    return outputs[source.output] if source.output < len(outputs) else []


def _where(items: list[Item], given: list[Item]) -> list[int] | dict[str, list[str]] | None:
    where: list[int] | dict[str, list[str]]
    try:
        first, origin = items[0]["json"], given[items[0]["pairedItem"]]["json"]
        if first is origin:
            where = list(map(_link, items))
            expected = list(map(list(map(_json, given)).__getitem__, where))
        elif (found := _list_from(first, origin, [])) and set(map(_link, items)) == {0}:
            where, expected = {"path": found[0]}, found[1]
        else:
            return None
        is_same = len(expected) == len(items) and all(map(is_, map(_json, items), expected))
    except (LookupError, TypeError):
        return None
    return where if is_same and set(map(len, items)) == {2} else None


def _list_from(first: object, value: Any, path: list[str]) -> tuple[list[str], list[Any]] | None:
    """The list within the value that begins with that very entry, and the path to it."""
    if type(value) is list:
        return (path, value) if value and value[0] is first else None
    if type(value) is dict and len(path) < _DEEPEST_LIST and len(value) <= _MOST_FIELDS:
        for key, inner in value.items():
            if found := _list_from(first, inner, [*path, key]):
                return found
    return None
