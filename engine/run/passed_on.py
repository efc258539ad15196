"""Items that a node only passed on, as If and Sort do, are stored as places in its input.

That is done for long outputs whose input is in the same checkpoint, so each can be read alone.
"""

from dataclasses import replace
from operator import is_, itemgetter
from typing import Any

from engine.data.items import Item
from engine.run.state import NodeResult

FEWEST_ITEMS = 50
_json = itemgetter("json")

Places = list[list[Any]]
"""For each such output: its result's place in the checkpoint, its number, and the items' places."""


def taken_out(results: list[NodeResult]) -> tuple[list[NodeResult], Places]:
    """The results with those outputs empty."""
    shortened = results
    found: Places = []
    for at, result in enumerate(results):
        for output, items in enumerate(result.outputs):
            if len(items) >= FEWEST_ITEMS and (places := _places(items, _input(results, at))):
                shortened = shortened if found else results.copy()
                outputs = shortened[at].outputs.copy()
                outputs[output] = []
                shortened[at] = replace(result, outputs=outputs)
                found.append([at, output, places])
    return shortened, found


def put_back(results: list[NodeResult], found: Places) -> None:
    for at, output, places in found:
        given = _input(results, at)
        items = [{"json": given[place]["json"], "pairedItem": place} for place in places]
        results[at].outputs[output] = items


def _input(results: list[NodeResult], at: int) -> list[Item]:
    """That result's first one, or nothing if it is in an earlier checkpoint."""
    source = next(iter(results[at].sources), None)
    if source is None or not 0 <= (place := source.position - results[0].index) < at:
        return []
    outputs = results[place].outputs
    return outputs[source.output] if source.output < len(outputs) else []


def _places(items: list[Item], given: list[Item]) -> list[int] | None:
    try:
        if items[0]["json"] is not given[items[0]["pairedItem"]]["json"]:
            return None
        sources, places = list(map(_json, given)), list(map(itemgetter("pairedItem"), items))
        same = all(map(is_, map(_json, items), map(sources.__getitem__, places)))
    except (LookupError, TypeError):
        return None
    return places if same and set(map(len, items)) == {2} else None
