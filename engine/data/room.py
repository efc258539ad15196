"""Refusing data that would not fit in the function's memory, before that memory is spent.

The sizes are estimates of what Python takes for values, with their copies on the way to storage.
"""

import gc
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any

import orjson

from engine.errors import NodeError

ITEM_BYTES = 520
VALUE_BYTES = 90

function_megabytes = 1024
"""On Lambda, set once to what the function has."""
has_function_to_itself = False
"""Locally, one process stands for all the functions, so its size says nothing about any one."""

_SHARE = 0.6
_SAMPLE = 32
_ALWAYS_FITS = 4 * 2**20
_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')


def collect_garbage_seldom() -> None:
    """Items are many small dicts without cycles, which Python would examine over and over."""
    gc.set_threshold(250_000, 20, 100)
    gc.freeze()  # What has been imported stays, and need never be examined.


def available() -> int:
    return int(function_megabytes * 2**20 * _SHARE)


def require(size: float, what: str) -> None:
    if size > available():
        raise too_large(what)


def too_large(what: str) -> NodeError:
    return NodeError(
        f"{what} is too large for {function_megabytes:,} MB of memory",
        description="Work on it in parts, or raise the stack's MemorySize.",
        whole_node=True,
    )


def require_for_json(text: str | bytes, what: str = "The JSON") -> None:
    """Before parsing it: `[{},{},…]` grows thirtyfold."""
    if len(text) > _ALWAYS_FITS:
        require(needed_for_json(text, exact_above=available()), what)


def needed_for_json(text: str | bytes, exact_above: int = 0) -> int:
    """A quick count takes marks within strings for structure, so a high one is made again."""
    if (size := _parsed_size(text) + len(text)) <= (exact_above or 2 * len(text)):
        return size
    text = text if isinstance(text, str) else text.decode("latin-1")
    return _parsed_size(_STRING.sub("", text)) + len(text)


def require_for_storing(values: list[Any], what: str) -> None:
    """Values that share a large part take little memory, until each is written out."""
    if len(values) <= _SAMPLE:
        return
    most, sample = available() // 2, values[:: len(values) // _SAMPLE]
    with suppress(orjson.JSONEncodeError):  # Storing will say what is wrong.
        if sum(_stored_sizes(sample)) * len(values) / len(sample) > most and any(
            size > most for size in accumulate(_stored_sizes(values))
        ):
            raise too_large(what)


def _stored_sizes(values: list[Any]) -> Iterator[int]:
    return map(len, map(orjson.dumps, values))


def _parsed_size(text: str | bytes) -> int:
    objects, lists, commas = (
        text.count(mark) if isinstance(text, str) else text.count(mark.encode()) for mark in "{[,"
    )
    return objects * 150 + lists * 70 + commas * 45
