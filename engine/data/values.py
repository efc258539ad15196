"""JavaScript's rules for values, on JSON held in Python.

Workflows were written against JavaScript, where `[]` is true, `1.0` prints as `1`, `true` is not
equal to `1` and text sorts by UTF-16 unit. Python differs on each, so nodes ask here.
"""

import json
import math
import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from typing import Any, Final, TypeGuard

import orjson


class Undefined(Enum):
    """The type of `UNDEFINED`: what a missing field or an expression without a result gives."""

    UNDEFINED = "undefined"

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "UNDEFINED"


UNDEFINED: Final = Undefined.UNDEFINED
Number = int | float

DIGITS_AS_ZEROS = bytes.maketrans(b"123456789E", b"000000000e")
"""After this, a search for numbers starts with fixed text, which is many times as quick."""
_INDEX_OR_EXPONENT = re.compile(rb'0(?:":|e[+-]?0)')
_WHOLE_FLOAT = re.compile(rb"\.0(?:[,\]}]|$)")
_MAX_EXACT_INTEGER = 2**53
_MAX_ARRAY_INDEX = 2**32 - 2
_SPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
_DECIMAL = re.compile(r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|Infinity)")
_LONG_INTEGER = re.compile(r"-?[1-9][0-9]{15,307}")
_RADIX = re.compile(r"0(?:[xX][0-9a-fA-F]{1,255}|[oO][0-7]{1,340}|[bB][01]{1,1023})")
_COMPARED_AS_TEXT = (str, list, dict)
TYPE_NAMES: dict[type, str] = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    list: "array",
    type(None): "null",
    Undefined: "undefined",
}


def type_name(value: object) -> str:
    """`typeof`, except that it tells "array" and "null" from "object"."""
    return TYPE_NAMES.get(type(value)) or ("string" if isinstance(value, str) else "object")


def is_number(value: object) -> TypeGuard[Number]:
    """True for numbers, NaN included, and not for booleans."""
    return type(value) is int or type(value) is float


def is_nullish(value: object) -> bool:
    return value is None or value is UNDEFINED


def truthy(value: object) -> bool:
    """`Boolean(value)`: unlike in Python, NaN is false and empty containers are true."""
    return value == value if value else isinstance(value, (list, dict))


def trim(text: str) -> str:
    return text.strip(_SPACE)


def tidy(number: Number) -> Number:
    """A whole number as an int, so that it is written as `2` and not as `2.0`."""
    if isinstance(number, float) and number.is_integer() and abs(number) <= _MAX_EXACT_INTEGER:
        return int(number)
    return number


def integer_or_text(digits: str) -> Number | str:
    """An id such as 7615917337495251299 stays text, since as a double it would be another id."""
    if len(digits) < len(str(_MAX_EXACT_INTEGER)):
        return int(digits)
    number = tidy(float(digits))
    return number if math.isfinite(number) and Decimal(repr(number)) == Decimal(digits) else digits


def is_long_integer(value: object) -> TypeGuard[str]:
    """Whether it is text that `integer_or_text` leaves as it is."""
    if not (isinstance(value, str) and _LONG_INTEGER.fullmatch(value)):
        return False
    return isinstance(integer_or_text(value), str)


def to_number(value: object) -> Number:
    """`Number(value)`: NaN where there is none."""
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return tidy(value)
    if value is None:
        return 0
    if not isinstance(value, str | list):
        return math.nan
    text = trim(to_text(value))
    if _DECIMAL.fullmatch(text):
        return tidy(float(text))
    if _RADIX.fullmatch(text):
        return int(text, 0)
    return math.nan if text else 0


def to_text(value: object) -> str:
    """`String(value)`."""
    if type(value) is int and abs(value) <= _MAX_EXACT_INTEGER:
        return f"{value}"
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return _number_text(value)
    if isinstance(value, list):
        return join(value, ",")
    if is_nullish(value):
        return type_name(value)
    return "[object Object]"


def join(values: Iterable[object], separator: str) -> str:
    """`Array.prototype.join`, which writes nothing for null and undefined."""
    return separator.join("" if is_nullish(value) else to_text(value) for value in values)


def _number_text(number: Number) -> str:
    if isinstance(number, int) and (abs(number) < 1e21 or float(number) != number):
        return str(number)
    if 1e-4 <= abs(number) < 1e16:  # Where Python writes no exponent either.
        return repr(number).removesuffix(".0")
    if math.isnan(number):
        return "NaN"
    if math.isinf(number):
        return "Infinity" if number > 0 else "-Infinity"
    if number == 0:
        return "0"
    # Both languages print the fewest digits that read back; they differ on when to use exponents.
    digits = Decimal(repr(float(number))).normalize()
    return format(digits, "f" if 1e-6 <= abs(number) < 1e21 else "e")


def keys(mapping: dict[str, Any]) -> list[str]:
    """`Object.keys`: keys that are array indexes come first, in numeric order."""
    indexes = {key for key in mapping if key.isdigit() and is_index(key)}
    if not indexes:
        return list(mapping)
    return sorted(indexes, key=int) + [key for key in mapping if key not in indexes]


def is_index(key: str) -> bool:
    """Whether the text is how JavaScript writes a position in an array."""
    plain = key.isascii() and key.isdigit() and (key == "0" or key[0] != "0")
    return plain and len(key) <= 10 and int(key) <= _MAX_ARRAY_INDEX


def stringify(value: object, indent: int | None = None) -> str:
    """`JSON.stringify`. Undefined, which has no text there, is written as null."""
    if not indent:
        with suppress(orjson.JSONEncodeError):
            data = orjson.dumps(value)
            if not _may_differ_from_javascript(data):
                return data.decode()
    return _json_text(value, "\n" if indent else "", " " * (indent or 0))


def _may_differ_from_javascript(data: bytes) -> bool:
    """orjson writes undefined and some floats otherwise, and does not put index keys first."""
    shape = data.translate(DIGITS_AS_ZEROS)
    return b'"undefined"' in data or bool(
        _WHOLE_FLOAT.search(data) or _INDEX_OR_EXPONENT.search(shape)
    )


def _json_text(value: object, margin: str, step: str) -> str:
    if isinstance(value, str):
        return json.encoder.encode_basestring(value)
    inner = margin + step
    if isinstance(value, list):
        brackets, parts = "[]", [_json_text(entry, inner, step) for entry in value]
    elif isinstance(value, dict):
        colon = ": " if step else ":"
        brackets, parts = "{}", [
            json.encoder.encode_basestring(key) + colon + _json_text(value[key], inner, step)
            for key in keys(value)
            if value[key] is not UNDEFINED
        ]  # fmt: skip
    else:
        return to_text(to_json(value))
    if not parts:
        return brackets
    return f"{brackets[0]}{inner}{f',{inner}'.join(parts)}{margin}{brackets[1]}"


def to_json(value: Any) -> Any:
    """The value as JSON holds it: undefined fields vanish; NaN and other undefineds become null."""
    if isinstance(value, dict):
        return {key: to_json(entry) for key, entry in value.items() if entry is not UNDEFINED}
    if isinstance(value, list):
        return [to_json(entry) for entry in value]
    if isinstance(value, float):
        return tidy(value) if math.isfinite(value) else None
    if isinstance(value, str):
        return str(value)  # The result of an expression may be a subclass that marks a date.
    return None if value is UNDEFINED else value


def strict_equal(left: object, right: object) -> bool:
    """`===`. Two arrays or objects are never equal, as those from two expressions are not there."""
    if isinstance(left, list | dict):
        return False
    return left == right and isinstance(left, bool) == isinstance(right, bool)


def loose_equal(left: object, right: object) -> bool:
    """`==`."""
    if is_nullish(left) or is_nullish(right):
        return is_nullish(left) and is_nullish(right)
    if isinstance(left, list | dict) and isinstance(right, list | dict):
        return False
    return compare(left, right) == 0


def deep_equal(left: object, right: object) -> bool:
    """Equal in type and content, whatever the order of keys."""
    return left == right and fingerprint(left) == fingerprint(right)


def fingerprint(value: Any) -> Hashable:
    """A key for a set or dict: the same for two values exactly when they are deeply equal."""
    kind = type(value)
    if kind is dict:
        return frozenset([(key, fingerprint(entry)) for key, entry in value.items()])
    if kind is list:
        return (list, *map(fingerprint, value))
    scalar: Hashable = (bool, value) if kind is bool else value
    return scalar


def compare(left: object, right: object) -> float:
    """The order behind `<` and `>`: negative, zero or positive, or NaN if there is none."""
    if isinstance(left, _COMPARED_AS_TEXT) and isinstance(right, _COMPARED_AS_TEXT):
        first, second = text_order(to_text(left)), text_order(to_text(right))
        return (first > second) - (first < second)
    one, other = to_number(left), to_number(right)
    return 0 if one == other else one - other


def text_order(text: str) -> bytes:
    """A sort key for text. By UTF-16 unit, emoji come before some letters that they follow here."""
    return text.encode("utf-16-be", "surrogatepass")
