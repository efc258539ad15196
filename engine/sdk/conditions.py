"""The conditions of If, Filter and Switch, and whether they hold."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal
from zoneinfo import ZoneInfo

from engine.data.dates import milliseconds, parse_date
from engine.data.operators import OPERATORS
from engine.data.types import convert, wrong_type
from engine.data.values import (
    TYPE_NAMES,
    UNDEFINED,
    is_long_integer,
    is_nullish,
    is_number,
    trim,
    truthy,
)
from engine.errors import NodeError
from engine.workflow.parameters import Parameters, PerItem, always
from engine.workflow.template import is_expression

RowTest = Callable[[Sequence[Any]], bool]

_SETTLED_BY = {"and": False, "or": True}
_UNTYPED_DEFAULTS = {
    "boolean": (False, "equal"),
    "dateTime": ("", "after"),
    "number": (0, "smaller"),
    "string": ("", "equal"),
}


class Operator(Parameters):
    type: str
    operation: str
    single_value: bool = False
    right_type: str | None = None


class Condition(Parameters):
    left_value: PerItem = always(UNDEFINED)
    right_value: PerItem = always(UNDEFINED)
    operator: Operator


class Typing(Parameters):
    """The editor copies the node's options to here, and only these copies count."""

    case_sensitive: bool = True
    type_validation: Literal["strict", "loose"] = "strict"
    version: int = 1

    def operand(self, value: Any, kind: str, zone: str) -> Any:
        if kind == "untyped" or (kind == "timestamp" and is_number(value)):
            return value
        if kind == "timestamp" or (kind == "dateTime" and not is_nullish(value)):
            if not (moment := parse_date(value, ZoneInfo(zone))):
                raise wrong_type(value, "dateTime")
            return milliseconds(moment)
        if is_nullish(value):
            return value
        if kind == "number" and self.version >= 3 and _is_blank(value):
            return None
        if kind == "number" and is_long_integer(value):
            return int(value)
        if kind == "boolean" and self.type_validation == "loose":
            return self._loose_boolean(value)
        return convert(value, kind, strict=self.type_validation == "strict")

    def _loose_boolean(self, value: object) -> object:
        try:
            return convert(value, "boolean", strict=False) if self.version > 1 else truthy(value)
        except NodeError:
            return truthy(value)


class Conditions(Parameters):
    conditions: list[Condition] = []
    combinator: str = "and"
    options: Typing = Typing()

    def tester(self, zone: str) -> RowTest:
        """Stops at the first condition that settles it, so a later one's types do not matter."""
        settles = _SETTLED_BY.get(self.combinator)
        tests = [_tester(condition, self.options, zone) for condition in self.conditions]
        if settles is None:
            return always(False)

        def hold(row: Sequence[Any]) -> bool:
            for test in tests:
                if test(row) == settles:
                    return settles
            return not settles

        return tests[0] if len(tests) == 1 else hold


def _tester(condition: Condition, options: Typing, zone: str) -> RowTest:
    read_left, read_right = condition.left_value, condition.right_value
    operator, ignores_case = condition.operator, not options.case_sensitive
    kind, is_pattern = operator.type, operator.operation in ("regex", "notRegex")
    right_kind = None if operator.single_value else operator.right_type or kind
    test = OPERATORS.get(kind, {}).get(operator.operation)
    left_classes = [each for each, name in TYPE_NAMES.items() if name == kind]
    right_classes = [each for each, name in TYPE_NAMES.items() if name == right_kind]

    def holds(row: Sequence[Any]) -> bool:
        left, right = read_left(row), read_right(row)
        if type(left) not in left_classes:
            left = options.operand(left, kind, zone)
        if right_kind is not None and type(right) not in right_classes:
            right = options.operand(right, right_kind, zone)
        if ignores_case:
            left, right = _lowered(left), right if is_pattern else _lowered(right)
        return test is not None and test(left, right)

    return holds


class Conditional(Parameters):
    """The parameters of If and of Filter."""

    conditions: Conditions = Conditions()


def upgrade_conditional(raw: dict[str, Any], version: float) -> dict[str, Any]:
    saved = raw.get("conditions") or {}
    if version >= 2:
        return {"conditions": saved}
    either = raw.get("combineOperation") == "any" or raw.get("combineConditions") == "OR"
    conditions = [
        untyped_condition(kind, entry)
        for kind in _UNTYPED_DEFAULTS
        for entry in saved.get(kind, ())
    ]
    return {"conditions": {"conditions": conditions, "combinator": "or" if either else "and"}}


def condition_warnings(raw: dict[str, Any], *_: object) -> Iterator[str]:
    """n8n runs conditions that its editor could not have made, and so do we."""
    for holder in raw.get("rules", [raw]):
        saved = holder.get("conditions") or {}
        if any(saved.get(kind) for kind in _UNTYPED_DEFAULTS) and "conditions" not in saved:
            yield "its conditions are of an older version, so as in n8n every item meets them"
        combinator = saved.get("combinator", "and")
        if combinator not in _SETTLED_BY and not is_expression(combinator):
            yield f"its conditions are joined by {combinator!r}, so as in n8n no item meets them"
        for condition in saved.get("conditions", ()):
            kind, name = (str(condition["operator"][key]) for key in ("type", "operation"))
            if name not in OPERATORS.get(kind, ()) and not is_expression(name):
                yield f"a {kind} has no comparison {name!r}, so as in n8n it is always false"


def matches_patterns(raw: dict[str, Any], _version: float) -> bool:
    """Judged by the text, since an expression may give the operation or a whole condition."""
    return "regex" in str(raw).lower()


def untyped_condition(kind: str, saved: dict[str, Any]) -> dict[str, Any]:
    """A `{value1, operation, value2}` of the nodes' first versions, in the shape of a Condition."""
    if kind not in _UNTYPED_DEFAULTS:
        raise NodeError(f"the data type {kind!r} is not supported")
    blank, operation = _UNTYPED_DEFAULTS[kind]
    return {
        "leftValue": saved.get("value1", blank),
        "rightValue": saved.get("value2", blank),
        "operator": {
            "type": "timestamp" if kind == "dateTime" else "untyped",
            "operation": saved.get("operation", operation),
        },
    }


def _is_blank(value: object) -> bool:
    return not trim(value) if isinstance(value, str) else value == []


def _lowered(value: object) -> object:
    if isinstance(value, list):
        return [_lowered(entry) for entry in value]
    return value.lower() if isinstance(value, str) else value
