"""Set's parameters, and how each version's are put in that shape."""

import re
from typing import Any, Literal

from pydantic import Field

from engine.data.values import truthy
from engine.sdk import Parameters, PerItem, Raw, Text, always, is_expression
from engine.sdk.fields import FieldNames

MAX_DUPLICATES = 10_000

_EXPRESSION = re.compile(r"(\{\{.*?\}\})", re.DOTALL)
_SAMPLE_JSON = '{"my_field_1": "value", "my_field_2": 1}'
_TYPED_DEFAULTS = {"booleanValue": "true", "objectValue": "{}"}
_UNTYPED_DEFAULTS = {"boolean": False, "number": 0, "string": ""}


class Assignment(Parameters):
    name: Text = ""
    type: str = "string"
    value: PerItem = always(None)


class Options(Parameters):
    dot_notation: bool = True
    ignore_conversion_errors: bool = False
    include_binary: bool = False
    strip_binary: bool = False


class Set(Parameters):
    mode: Literal["manual", "raw"] = "manual"
    assignments: list[Assignment] = []
    json_output: list[PerItem] = []
    """The pieces of the JSON text: each expression in it is evaluated on its own."""
    include_other_fields: Any = True
    keep_only_set: Any = False
    include: Literal["all", "none", "selected", "except"] = "all"
    include_fields: FieldNames = []
    exclude_fields: FieldNames = []
    duplicate_count: int = Field(0, le=MAX_DUPLICATES)
    options: Options = Options()

    @property
    def keeps_other_fields(self) -> bool:
        return truthy(self.include_other_fields) and not truthy(self.keep_only_set)


def upgrade(raw: Raw, version: float) -> Raw:
    if version < 3:
        return _from_untyped(raw, version)
    options = raw.get("options") or {}
    upgraded = {"mode": raw.get("mode", "manual"), "options": options, **_inclusion(raw, version)}
    if raw.get("duplicateItem"):
        upgraded["duplicateCount"] = raw.get("duplicateCount", 0)
    if upgraded["mode"] == "raw":
        upgraded["jsonOutput"] = _pieces(raw.get("jsonOutput", _SAMPLE_JSON))
    elif version >= 3.3:
        upgraded["assignments"] = raw.get("assignments", {}).get("assignments", [])
    else:
        saved = raw.get("fields", {}).get("values", ())
        upgraded["assignments"] = [_from_typed(field, version) for field in saved]
    return upgraded


def _inclusion(raw: Raw, version: float) -> Raw:
    others = raw.get("includeOtherFields", False) if version >= 3.3 else True
    include = raw.get("include", "all")
    if not others or include == "none":
        return {"includeOtherFields": False}
    lists = {"all": (), "selected": ("includeFields",), "except": ("excludeFields",)}
    shown = lists.get(include, ("includeFields", "excludeFields"))
    return {"includeOtherFields": others, "include": include} | {
        name: raw[name] for name in shown if name in raw
    }


def _pieces(template: object) -> list[object]:
    if not (isinstance(template, str) and is_expression(template)):
        return [template]
    return [f"={piece}" for piece in _EXPRESSION.split(template[1:])]


def _from_typed(field: Raw, version: float) -> Raw:
    key = field.get("type", "stringValue")
    kind, value = key.removesuffix("Value"), field.get(key, _TYPED_DEFAULTS.get(key, ""))
    if kind == "object" and is_expression(value):
        kind, value = "jsonPieces", _pieces(value)
    elif kind == "string" and version == 3:
        kind = "stringEvenIfNull"
    return {"name": field.get("name", ""), "type": kind, "value": value}


def _from_untyped(raw: Raw, version: float) -> Raw:
    kinds = {"boolean": "truthiness", "number": "numberIfNumeric" if version == 2 else "asIs"}
    assignments = [
        {"name": "propertyName", "value": blank, **field, "type": kinds.get(group, "asIs")}
        for group, blank in _UNTYPED_DEFAULTS.items()
        for field in raw.get("values", {}).get(group, ())
    ]
    return {
        "assignments": assignments,
        "keepOnlySet": raw.get("keepOnlySet", False),
        "options": raw.get("options") or {},
    }
