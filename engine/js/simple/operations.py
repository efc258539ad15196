"""Operators and methods on plain data. The rules for values are those of `engine.data.values`."""

import math
import operator
from collections.abc import Callable
from typing import Any

from engine.data import values
from engine.data.values import UNDEFINED, is_nullish, truthy

Operation = Callable[..., Any]

_NUMBERS = (int, float)
_LARGEST_EXACT = 2.0**53


class NotSimple(Exception):
    """Only V8 can say what the result is."""


def member(value: object, key: str, forgives_missing: bool) -> object:
    """A member of anything but a dict."""
    if forgives_missing and is_nullish(value):
        return UNDEFINED
    if key == "length" and (type(value) is list or (type(value) is str and value.isascii())):
        return len(value)
    if type(value) is list and values.is_index(key):
        return value[int(key)] if int(key) < len(value) else UNDEFINED
    raise NotSimple


def _arithmetic(calculate: Callable[[float, float], float]) -> Operation:
    def operate(left: Any, right: Any) -> float:
        if type(left) not in _NUMBERS or type(right) not in _NUMBERS:
            raise NotSimple
        try:
            result = calculate(left * 1.0, right * 1.0)
        except (ArithmeticError, ValueError):
            raise NotSimple from None
        if not -_LARGEST_EXACT <= result <= _LARGEST_EXACT:
            raise NotSimple
        return int(result) if result.is_integer() else result

    return operate


_add_numbers = _arithmetic(operator.add)
_multiply = _arithmetic(operator.mul)


def _add(left: object, right: object) -> object:
    if type(left) is str or type(right) is str:
        return values.to_text(left) + values.to_text(right)
    return _add_numbers(left, right)


def _ordering(holds: Callable[[float, float], bool]) -> Operation:
    def operate(left: Any, right: Any) -> bool:
        if type(left) in _NUMBERS and type(right) in _NUMBERS:
            return holds(left, right)
        return holds(values.compare(left, right), 0)

    return operate


def _equality(equal: Callable[[object, object], bool], wanted: bool) -> Operation:
    def operate(left: object, right: object) -> bool:
        if isinstance(left, list | dict) and isinstance(right, list | dict):
            raise NotSimple  # They are equal only if they are the same object.
        return equal(left, right) is wanted

    return operate


def _on_text(method: Operation) -> Operation:
    def operate(text: object, other: object) -> object:
        if type(text) is not str or type(other) is not str:
            raise NotSimple
        return method(text, other)

    return operate


def _change_case(method: Callable[[str], str]) -> Operation:
    def operate(text: object) -> str:
        # Beyond ASCII, the two languages may follow different versions of Unicode.
        if type(text) is not str or not text.isascii():
            raise NotSimple
        return method(text)

    return operate


def _trim(text: object) -> str:
    if type(text) is not str:
        raise NotSimple
    return values.trim(text)


def _split(text: str, separator: str) -> list[str]:
    if not separator:
        raise NotSimple
    return text.split(separator)


def _join(entries: object, separator: object = ",") -> str:
    if type(entries) is not list or type(separator) is not str:
        raise NotSimple
    return values.join(entries, separator)


def _stringify(value: object = UNDEFINED, *layout: object) -> object:
    match layout:
        case _ if value is UNDEFINED:
            raise NotSimple
        case ():
            return values.stringify(value)
        case (None, 2 | 4 as indent):
            return values.stringify(value, indent)
    raise NotSimple


BINARY: list[dict[str, Operation | None]] = [
    {"??": None, "||": None},
    {"&&": None},
    {
        "===": _equality(values.strict_equal, True),
        "!==": _equality(values.strict_equal, False),
        "==": _equality(values.loose_equal, True),
        "!=": _equality(values.loose_equal, False),
    },
    {
        "<": _ordering(operator.lt),
        "<=": _ordering(operator.le),
        ">": _ordering(operator.gt),
        ">=": _ordering(operator.ge),
    },
    {"+": _add, "-": _arithmetic(operator.sub)},
    {
        "*": _multiply,
        "/": _arithmetic(operator.truediv),
        "%": _arithmetic(math.fmod),
    },
]
"""From the loosest binding to the tightest. Those without a function may skip their right side."""

UNARY: dict[str, Operation] = {
    "!": lambda value: not truthy(value),
    "-": lambda value: _multiply(value, -1),
}

METHODS: dict[tuple[str, int], Operation] = {
    ("toLowerCase", 0): _change_case(str.lower),
    ("toUpperCase", 0): _change_case(str.upper),
    ("trim", 0): _trim,
    ("includes", 1): _on_text(operator.contains),
    ("startsWith", 1): _on_text(str.startswith),
    ("endsWith", 1): _on_text(str.endswith),
    ("split", 1): _on_text(_split),
    ("join", 0): _join,
    ("join", 1): _join,
}
"""By name and number of arguments."""

FUNCTIONS: dict[str, Operation] = {"JSON.stringify": _stringify}
