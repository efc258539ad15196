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
_END = rb"(?:[\s,\]}]|$)"
_EXPONENT = re.compile(rb"0e[+-]?0+(?:\.|%b)" % _END)
# The second form is for `1.5.0`, which must not become a number.
_EMPTY_FRACTION = re.compile(rb"\.(?<=[0-9]\.)(?:0++(?=%b)|[0-9]++\.(?=0+%b))" % (_END, _END))


def parse_json(text: str, *, to_send: bool = False) -> Any:
    """`JSON.parse`, where `1.0` is `1`. Raises ValueError.

    An integer that JavaScript would round becomes text, or stays exact if it is only `to_send` on.
    """
    room.require_for_json(text)
    data = (surrogates.repair_json(text) if "\\" in text else text).encode(errors="surrogatepass")
    shape = data.translate(DIGITS_AS_ZEROS)
    is_long = _LONG_NUMBER in shape
    if not (is_long or _EXPONENT.search(shape)):
        try:
            # A tab is harmless after a number, and refused within a string.
            return orjson.loads(_EMPTY_FRACTION.sub(b"\t", data))
        except orjson.JSONDecodeError:
            pass
    orjson.loads(data)  # The stricter judge of what is JSON.
    parse_int = integer_or_text if is_long and not to_send else int
    return json.loads(data, parse_int=parse_int, parse_float=_double)


def _double(digits: str) -> int | float:
    return tidy(float(digits))
