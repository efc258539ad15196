"""Operators and methods on plain data. The rules for values are those of `engine.data.values`."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from engine.data import values
from engine.data.values import UNDEFINED, is_nullish, truthy

Function = Callable[..., Any]

_NUMBERS = (int, float)
_LARGEST_EXACT = 2.0**53


class NotSimple(Exception):
    """Only V8 can say what the result is."""


def _give_up(*_: object) -> object:
    raise NotSimple


class Inline(NamedTuple):
    """An operation whose usual case is written into the formula, since a call takes longer.

    In its sources, `{0}` and `{1}` are the operands.
    """

    classes: tuple[type, ...]
    """Of the usual operands."""
    value: str
    provided: str = "True"
    otherwise: Function = _give_up


Operation = Function | Inline


def member(value: object, key: str, forgives_missing: bool) -> object:
    """A member of anything but a dict."""
    if forgives_missing and is_nullish(value):
        return UNDEFINED
    if key == "length" and (type(value) is list or (type(value) is str and value.isascii())):
        return len(value)
    if type(value) is list and values.is_index(key):
        return value[int(key)] if int(key) < len(value) else UNDEFINED
    raise NotSimple


def _arithmetic(on_doubles: str, otherwise: Function = _give_up) -> Inline:
    is_exact = f"{-_LARGEST_EXACT} <= (v := {on_doubles}) <= {_LARGEST_EXACT}"
    return Inline(_NUMBERS, "int(v) if v.is_integer() else v", is_exact, otherwise)


def _concatenate(left: object, right: object) -> str:
    if type(left) is not str and type(right) is not str:
        raise NotSimple
    return values.to_text(left) + values.to_text(right)


def _ordering(sign: str, holds: Callable[[float, float], bool]) -> Inline:
    def of_others(left: object, right: object) -> bool:
        return holds(values.compare(left, right), 0)

    return Inline(_NUMBERS, f"{{0}} {sign} {{1}}", otherwise=of_others)


def _equality(equal: Callable[[object, object], bool], wanted: bool) -> Operation:
    def operate(left: object, right: object) -> bool:
        if isinstance(left, list | dict) and isinstance(right, list | dict):
            raise NotSimple  # They are equal only if they are the same object.
        return equal(left, right) is wanted

    return operate


def _on_text(method: Function) -> Operation:
    def operate(text: object, other: object) -> object:
        if type(text) is not str or type(other) is not str:
            raise NotSimple
        return method(text, other)

    return operate


def _change_case(method: str) -> Inline:
    """Beyond ASCII, the two languages may follow different versions of Unicode."""
    return Inline((str,), f"{{0}}.{method}()", "{0}.isascii()")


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
        "<": _ordering("<", operator.lt),
        "<=": _ordering("<=", operator.le),
        ">": _ordering(">", operator.gt),
        ">=": _ordering(">=", operator.ge),
    },
    {"+": _arithmetic("1.0 * {0} + {1}", _concatenate), "-": _arithmetic("1.0 * {0} - {1}")},
    {
        "*": _arithmetic("1.0 * {0} * {1}"),
        "/": _arithmetic("1.0 * {0} / {1}"),
        "%": _arithmetic("fmod({0}, {1})"),
    },
]
"""From the loosest binding to the tightest. Those without a function may skip their right side."""

UNARY: dict[str, Operation] = {
    "!": lambda value: not truthy(value),
    "-": _arithmetic("-1.0 * {0}"),
}

METHODS: dict[tuple[str, int], Operation] = {
    ("toLowerCase", 0): _change_case("lower"),
    ("toUpperCase", 0): _change_case("upper"),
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
