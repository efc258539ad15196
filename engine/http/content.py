"""Reading a reply's bytes as text and as JSON."""

import json
import re
from typing import Any

import orjson

from engine.data import room, surrogates
from engine.data.charsets import decode_text
from engine.data.values import DIGITS_AS_ZEROS, integer_or_text, tidy

__all__ = ["decode_text", "parse_json"]

_LONG_NUMBER = b"0" * 16
_EXPONENT = re.compile(rb"0e[+-]?0+(?:[\s,\]}.]|$)")
_EMPTY_FRACTION = re.compile(rb"\.(?<=[0-9]\.)0+(?=[\s,\]}]|$)")
_TWO_POINTS = re.compile(rb"\.0+\.")


def parse_json(text: str, *, to_send: bool = False) -> Any:
    """`JSON.parse`, where `1.0` is `1`. Raises ValueError.

    An integer that JavaScript would round becomes text, or stays exact if it is only `to_send` on.
    """
    room.require_for_json(text)
    has_escapes = "\\" in text
    data = (surrogates.repair_json(text) if has_escapes else text).encode(errors="surrogatepass")
    shape, pieces = data.translate(DIGITS_AS_ZEROS), _EMPTY_FRACTION.split(data)
    is_long = _LONG_NUMBER in shape
    if is_long or _EXPONENT.search(shape) or not _meet_outside_strings(pieces, has_escapes):
        orjson.loads(data)  # The stricter judge of what is JSON.
        parse_int = integer_or_text if is_long and not to_send else int
        return json.loads(data, parse_int=parse_int, parse_float=_double)
    if len(pieces) == 1:
        return orjson.loads(data)
    if _TWO_POINTS.search(shape):
        orjson.loads(data)  # Joining would make a number of `1.5.0`.
    try:
        return orjson.loads(b"".join(pieces))
    except orjson.JSONDecodeError:
        return orjson.loads(data)  # To name the right position.


def _meet_outside_strings(pieces: list[bytes], has_escapes: bool) -> bool:
    """False too where escapes make that hard to tell."""
    for piece in pieces[:-1]:
        if piece.count(b'"') % 2 or (has_escapes and b"\\" in piece):
            return False
    return True


def _double(digits: str) -> int | float:
    return tidy(float(digits))
