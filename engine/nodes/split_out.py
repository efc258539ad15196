"""Split Out: makes an item of each entry of a list."""

from typing import Any, Literal

from pydantic import Field

from engine.data.paths import without_path
from engine.data.values import UNDEFINED, keys
from engine.sdk import Item, NodeError, NodeRun, Outputs, Parameters, Raw, node
from engine.sdk.fields import FieldNames, FieldOptions, drop, fields_of

_FILES = "$binary"


class Options(FieldOptions):
    destination_field_name: FieldNames = []
    include_binary: bool = False


class SplitOut(Parameters):
    field_to_split_out: FieldNames = Field(min_length=1)
    include: Literal["noOtherFields", "allOtherFields", "selectedOtherFields", ""] = "noOtherFields"
    """Left blank, it adds no other field, and keeps each entry under its list's name."""
    fields_to_include: FieldNames = []
    options: Options = Options()
    lists_only: bool = False
    """The first Item Lists fails on any other value."""


def upgrade(raw: Raw, _: float) -> Raw:
    if raw.get("include") != "selectedOtherFields":
        drop(raw, "fieldsToInclude")
    return raw


@node("n8n-nodes-base.splitOut", versions=[1], parameters=SplitOut, upgrade=upgrade, quick=True)
def split_out(run: NodeRun[SplitOut]) -> Outputs:
    found = []
    for index, item in enumerate(run.given[0]):
        found += _split(run.params_for(index), item, index)
    return [found]


def _split(params: SplitOut, item: Item, index: int) -> list[Item]:
    names = [name.removeprefix("$json.") for name in params.field_to_split_out]
    parts = [{"json": json, "pairedItem": index} for json in _rows(params, item["json"], names)]
    files = item.get("binary") or {}
    if _FILES in names:
        parts += [{"json": {}, "pairedItem": index} for _ in range(len(files) - len(parts))]
        for part, (name, file) in zip(parts, files.items(), strict=False):
            part["binary"] = {name: file}
    elif files and params.options.include_binary:
        for part in parts:
            part["binary"] = files
    if others := _other_fields(params, fields_of(item["json"]), names):
        named = params.include == "selectedOtherFields"
        for part in parts:
            part["json"] = part["json"] | others if named else others | part["json"]
    return parts


def _rows(params: SplitOut, json: object, names: list[str]) -> list[Any]:
    """The JSON of each new item. Several lists are split side by side."""
    renamed = params.options.destination_field_name
    if renamed and len(renamed) != len(names):
        raise NodeError("Give as many destination fields as there are fields to split out")
    if len(names) == 1 and not renamed and params.include == "noOtherFields":
        return [
            entry if type(entry) is dict else _as_fields(entry, names[0])
            for entry in _entries(params, json, names[0])
        ]
    rows: list[dict[str, Any]] = []
    for name, destination in zip(names, renamed or names, strict=True):
        entries = _entries(params, json, name)
        rows += [{} for _ in range(len(entries) - len(rows))]
        for row, entry in zip(rows, entries, strict=False):
            row[destination] = entry
    return rows


def _as_fields(entry: object, name: str) -> dict[str, Any]:
    return fields_of(entry) if isinstance(entry, dict | list) else {name: entry}


def _entries(params: SplitOut, json: object, name: str) -> list[Any]:
    value = params.options.read(json, name)
    if isinstance(value, list):
        return value
    if params.lists_only:
        raise NodeError(f"The field {name!r} is missing or is not a list")
    if isinstance(value, dict):
        return [value[key] for key in keys(value)]
    return [] if value is UNDEFINED else [value]


def _other_fields(params: SplitOut, json: dict[str, Any], names: list[str]) -> dict[str, Any]:
    if params.include == "allOtherFields":
        for name in names:
            json = without_path(json, name, dots=params.options.dots)
        return json
    if params.include == "selectedOtherFields" and not params.fields_to_include:
        raise NodeError("Name the other fields to include")
    selected = {name: params.options.read(json, name) for name in params.fields_to_include}
    return {name: value for name, value in selected.items() if value is not UNDEFINED}
