"""The base of every node's parameter model, and the field types that recur.

A model describes the parameters after their expressions are evaluated. As in n8n, keys that it
does not know are ignored. Fields typed `Any` get an expression's value untouched, UNDEFINED too.

In `run.each` the engine validates once, and then refills the `Any` and `Text` fields in place.
So a step must not keep its `params`, and a model must not cache what it derives from them. An
expression in a field of another type, or in a model with a validator, costs a validation an item.
In `run.each_row`, `PerItem` fields cost not even the refilling.
"""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainValidator
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticCustomError

from engine.data.values import UNDEFINED, to_text


class Parameters(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, defer_build=True)


class Hole:
    """Stands in for an expression, to find out which field its value lands in."""

    def __init__(self, column: int) -> None:
        self.column = column
        self.is_text = False
        self.is_read_from_row = False

    def __bool__(self) -> bool:
        raise TypeError("a validator looked at the value")


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None or value is UNDEFINED else to_text(value)


def _text(value: Any) -> Any:
    if isinstance(value, Hole):
        value.is_text = True
        return value
    return as_text(value)


def always(value: Any) -> Callable[[Sequence[Any]], Any]:
    """For the default of a `PerItem` field."""
    return lambda _row: value


def _per_item(value: Any) -> Callable[[Sequence[Any]], Any]:
    if isinstance(value, Hole):
        value.is_read_from_row = True
        return itemgetter(value.column)
    return always(value)


def _located(value: Any) -> Any:
    return _text(value.get("value") if isinstance(value, dict) else value)


def _refuse(value: Any) -> None:
    if value:
        raise PydanticCustomError("unsupported", "this option is not supported")


Text = Annotated[str, PlainValidator(_text)]
"""Any value as JavaScript would print it; null and undefined are empty."""

Locator = Annotated[str, PlainValidator(_located)]
"""The value of one of n8n's pick-from-a-list fields, or plain text in its place."""

PerItem = Annotated[Callable[[Sequence[Any]], Any], PlainValidator(_per_item)]
"""Any value, as a function of the row that `run.each_row` gives. In `run.params`, of any row."""

Unsupported = Annotated[None, BeforeValidator(_refuse)]
"""An option that we lack. Setting it is refused at publishing, by name."""
