"""The fields of an item, and the parameters that name them."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BeforeValidator

from engine.data.items import Item
from engine.data.paths import get_key, get_path
from engine.data.values import UNDEFINED
from engine.errors import NodeError
from engine.workflow.parameters import Parameters, Text, as_text


def fields_of(json: object) -> dict[str, Any]:
    """JavaScript's `{...json}`, without the copy. An HTTP response can make any JSON an item."""
    if isinstance(json, dict):
        return json
    return {str(at): entry for at, entry in enumerate(json)} if isinstance(json, list) else {}


def _names(value: object) -> list[str]:
    if isinstance(value, dict):  # How Item Lists saved them before version 3.
        value = [entry.get("fieldName") for entry in value.get("fields", ())]
    entries = value if isinstance(value, list) else as_text(value).split(",")
    return [name for entry in entries if (name := as_text(entry).strip())]


FieldNames = Annotated[list[str], BeforeValidator(_names)]
"""Names separated by commas, or a list of them."""


class FieldOptions(Parameters):
    disable_dot_notation: bool = False

    @property
    def dots(self) -> bool:
        return not self.disable_dot_notation

    @property
    def read(self) -> Callable[[Any, str], Any]:
        return get_key if self.disable_dot_notation else get_path

    def column(self, items: list[Item], name: str, *, required: bool = False) -> list[Any]:
        """One field of each item, UNDEFINED where missing. If `required`, one must have it."""
        try:
            values = [item["json"][name] for item in items]
        except (KeyError, TypeError):  # It is a path, or not every item has it.
            read = self.read
            values = [read(item["json"], name) for item in items]
        if required and all(value is UNDEFINED for value in values):
            raise NodeError(f"No input item has the field {name!r}", whole_node=True)
        return values


class FieldPair(Parameters):
    field1: Text = ""
    field2: Text = ""


class FieldPairs(Parameters):
    """The fields by which the items of two inputs are matched."""

    values: list[FieldPair] = []

    def keys(
        self, first: list[Item], second: list[Item], options: FieldOptions, *, required: bool
    ) -> tuple[list[tuple[Any, ...]], list[tuple[Any, ...]]]:
        """The values of those fields, for each item of either input."""
        if not (self.values and all(pair.field1 and pair.field2 for pair in self.values)):
            raise NodeError("Name the fields to match on, for both inputs", whole_node=True)
        left = [options.column(first, pair.field1, required=required) for pair in self.values]
        right = [options.column(second, pair.field2, required=required) for pair in self.values]
        return list(zip(*left, strict=True)), list(zip(*right, strict=True))


def drop(raw: dict[str, Any], *names: str) -> None:
    """Remove parameters that the editor hides, which n8n then ignores."""
    for name in names:
        raw.pop(name, None)
