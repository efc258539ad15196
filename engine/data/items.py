"""Items, the unit of data between nodes: plain dicts in n8n's shape, never changed in place.

An item has `json`, and may have `binary` (name to File) and `pairedItem`. `pairedItem` names the
input items that it came from: an index into input 0, `{"item": i, "input": n}`, or a list of these.
"""

from typing import Any, NamedTuple

Item = dict[str, Any]
File = dict[str, Any]
Outputs = list[list[Item]]
"""A list of items for each of a node's outputs, or inputs."""

_MOST_REPEATED_LINKS = 100_000


class Routed(NamedTuple):
    """An item bound for a particular output."""

    output: int
    item: Item


def links_of(item: Item) -> list[tuple[int, int]]:
    """The (input, index) of each item that this one came from."""
    paired = item.get("pairedItem")
    if paired is None:
        return []
    return [
        (link.get("input") or 0, link.get("item") or 0) if isinstance(link, dict) else (0, link)
        for link in (paired if isinstance(paired, list) else [paired])
        if isinstance(link, dict | int)
    ]


def repeated_links(links: list[Any], times: int) -> list[Any]:
    """For that many items that each descend from all these. If too many, from the outer two."""
    return links if len(links) * times <= _MOST_REPEATED_LINKS else links[:1] + links[1:][-1:]


def paired_with_themselves(items: list[Item], input_index: int = 0, start: int = 0) -> list[Item]:
    """Copies that point back at their own place, so that passing one on keeps its lineage."""
    if input_index:
        return [
            {**item, "pairedItem": {"item": index, "input": input_index}}
            for index, item in enumerate(items, start)
        ]
    return [{**item, "pairedItem": index} for index, item in enumerate(items, start)]
