"""A node's parameters with their expressions located, ready to be filled in for each item."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from engine.errors import NodeError
from engine.workflow.loose_values import validate_loosely
from engine.workflow.parameters import Hole, Parameters, as_text

P = TypeVar("P", bound=Parameters)
Row = list[Any]
"""The value of each expression, for one item."""


def is_expression(value: object) -> bool:
    return isinstance(value, str) and value.startswith("=")


class Blanks:
    """Any JSON value, split into its expressions and a way to put their results back."""

    def __init__(self, value: Any, deferred: Sequence[str] = ()) -> None:
        self.expressions: list[str] = []
        self._deferred = {tuple(path.split(".")) for path in deferred}
        self._value, self._build = self._compile(value, ())

    def fill(self, row: Row) -> Any:
        return self._build(row) if self._build else self._value

    def _compile(
        self, value: Any, path: tuple[str, ...]
    ) -> tuple[Any, Callable[[Row], Any] | None]:
        """The constant part of a value, and how to build it whole if it holds expressions."""
        if path in self._deferred:
            return value, None
        if is_expression(value):
            if "{{" not in value:
                return value[1:], None
            column = len(self.expressions)
            self.expressions.append(value[1:])
            return value, lambda row: row[column]
        if not isinstance(value, dict | list):
            return value, None
        constant: Any = value.copy()
        builders = []
        for key, entry in value.items() if isinstance(value, dict) else enumerate(value):
            constant[key], build = self._compile(entry, (*path, str(key)))
            if build:
                builders.append((key, build))

        def build_container(row: Row) -> Any:
            filled = constant.copy()
            for key, build in builders:
                filled[key] = build(row)
            return filled

        return constant, build_container if builders else None


class Template(Generic[P]):
    def __init__(self, model: type[P], raw: dict[str, Any], deferred: Sequence[str]) -> None:
        self.model = model
        self._blanks = Blanks(_known_to(model, raw), deferred)
        self.expressions = self._blanks.expressions
        self._constant: P | None = None
        self._idle_refillers: list[Callable[[Row], P]] = []

    def fill(self, row: Row) -> P:
        if self._constant is not None:
            return self._constant
        try:
            params = validate_loosely(self.model, self._blanks.fill(row))
        except ValidationError as invalid:
            raise NodeError("; ".join(map(_describe, invalid.errors()))) from None
        if not self.expressions:
            self._constant = params
        return params

    def borrow_refiller(self) -> Callable[[Row], P]:
        """Like `fill` and much quicker, but every call may return the same object, altered."""
        try:
            return self._idle_refillers.pop()
        except IndexError:
            return self._new_refiller()

    def give_back(self, refiller: Callable[[Row], P]) -> None:
        self._idle_refillers.append(refiller)

    def for_every_row(self) -> P | None:
        """Parameters that serve for all items. None unless only `PerItem` fields can vary."""
        params, slots = self._with_holes()
        return None if slots else params

    def _with_holes(self) -> tuple[P | None, list[tuple[Any, Any, int, bool]]]:
        """The model, if it takes any value of each expression, and the places to put them."""
        holes = [Hole(column) for column in range(len(self.expressions))]
        try:
            params = self.model.model_validate(self._blanks.fill(holes))
        except (ValueError, TypeError, AttributeError, NodeError):
            return None, []
        slots = [
            (holder, key, hole.column, hole.is_text) for holder, key, hole in _holes_in(params)
        ]
        unread = [hole.column for hole in holes if not hole.is_read_from_row]
        return params if sorted(slot[2] for slot in slots) == unread else None, slots

    def _new_refiller(self) -> Callable[[Row], P]:
        params, slots = self._with_holes()
        if params is None or not self.expressions:
            return self.fill

        def refill(row: Row) -> P:
            for holder, key, column, is_text in slots:
                holder[key] = as_text(row[column]) if is_text else row[column]
            return params

        return refill

    def lacks(self) -> bool:
        """Whether an option or a choice is one that the model does not have."""
        return bool(self.problems(("unsupported", "literal_error", "value_error")))

    def problems(self, kinds: Sequence[str] = ()) -> list[str]:
        """What is wrong whatever the expressions give: all, or those kinds of pydantic's errors."""
        raw = self._blanks.fill([f"={expression}" for expression in self.expressions])
        try:
            self.model.model_validate(raw)
        except ValidationError as invalid:
            return [
                _describe(error)
                for error in invalid.errors()
                if error["type"] == "unsupported" or not _is_at_expression(raw, error)
                if not kinds or error["type"] in kinds
            ]
        except NodeError as error:
            return [error.message]
        return []


def _is_at_expression(value: Any, error: ErrorDetails) -> bool:
    for key in error["loc"]:
        with suppress(LookupError, TypeError):  # A location also names the branches of unions.
            value = value if is_expression(value) else value[key]
    return is_expression(value) or is_expression(error["input"])


def _has_validators(model: type[BaseModel]) -> bool:
    decorators = model.__pydantic_decorators__
    return bool(decorators.model_validators or decorators.field_validators)


def _known_to(model: type[Parameters], raw: dict[str, Any]) -> dict[str, Any]:
    """Exports keep leftovers from other operations, whose expressions must not be evaluated."""
    if _has_validators(model) or model.model_config.get("extra") == "allow":
        return raw
    fields = model.model_fields
    aliases = [field.validation_alias for field in fields.values()]
    if not all(isinstance(alias, str) for alias in aliases):
        return raw
    return {key: value for key, value in raw.items() if key in fields or key in aliases}


def _holes_in(value: Any) -> Iterator[tuple[Any, Any, Hole]]:
    if isinstance(value, BaseModel):
        if _has_validators(type(value)):
            return
        value = value.__dict__
    if isinstance(value, dict | list):
        for key, entry in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(entry, Hole):
                yield value, key, entry
            else:
                yield from _holes_in(entry)


def _describe(error: ErrorDetails) -> str:
    reason = error["msg"].removeprefix("Value error, ")
    place = ".".join(map(str, error["loc"]))
    if not place:
        return reason
    if error["type"] == "unsupported":
        return f"the option {place} is not supported"
    if error["type"] == "missing":
        return f"the parameter {place} is missing"
    given = "" if isinstance(error["input"], dict | list) else f" is {repr(error['input'])[:80]}"
    return f"the parameter {place}{given}: {reason[0].lower()}{reason[1:]}"
