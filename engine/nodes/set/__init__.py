"""Set (Edit Fields): gives each item new fields, beside all, some or none of its own."""

import math
from typing import Any

from engine.data.paths import get_key, get_path, put, without_path
from engine.data.values import UNDEFINED, tidy, to_json
from engine.nodes.set.conversion import field_value, json_object
from engine.nodes.set.parameters import Assignment, Set, upgrade
from engine.sdk import (
    Action,
    File,
    Item,
    NodeError,
    NodeRun,
    Outputs,
    Row,
    Setting,
    item_by_item,
    node,
)
from engine.sdk.fields import fields_of

_STORED_AS_IS = {"string": str, "number": int, "boolean": bool}


def _editor(params: Set, setting: Setting) -> Action:
    version, zone = setting.node.type_version, setting.timezone
    dots, keeps_files = params.options.dot_notation, _keeps_files(params, version)
    keeps_all = params.include == "all" and params.keeps_other_fields
    pieces = params.json_output if params.mode == "raw" else None
    fields = [
        (field, field.name, field.value, _simply_set(field, dots))
        for field in (params.assignments if pieces is None else ())
    ]
    # Duplicating is a way to make test data, which n8n leaves out in production.
    duplicates = params.duplicate_count if setting.is_manual else 0

    def edit(row: Row, item: Item, _: int) -> Item | list[Item]:
        json = item["json"]
        json = json.copy() if keeps_all and type(json) is dict else _kept_fields(params, json, dots)
        files = item.get("binary") if keeps_files else None
        for field, name, read, as_is in fields:
            if type(value := read(row)) is as_is:
                json[name] = value
            elif as_is is int and type(value) is float and math.isfinite(value):
                json[name] = tidy(value) if value.is_integer() else value
            elif field.type == "binary":
                files = (files or {}) | {name: _file(name, value, item)}
            else:
                json = _assigned(json, name, _converted(field, value, params, zone), dots)
        if pieces is not None:
            for name, value in to_json(json_object([read(row) for read in pieces])).items():
                put(json, name, value, dots=dots)
        edited = {"json": json} if files is None else {"json": json, "binary": files}
        return [edited] * (duplicates + 1) if duplicates > 0 else edited

    return edit


@node(
    "n8n-nodes-base.set",
    versions=[1, 2, 3, 3.1, 3.2, 3.3, 3.4, 3.5],
    parameters=Set,
    upgrade=upgrade,
    warnings=lambda _raw, node, _workflow: item_by_item(node) if node.type_version < 3 else (),
    quick=True,
    by_row=_editor,
)
def set_fields(run: NodeRun[Set]) -> Outputs:
    return run.each_row()


def _simply_set(field: Assignment, dots: bool) -> type | None:
    """The class of the values that need no conversion, if the name is not a path either."""
    return _STORED_AS_IS.get(field.type) if not dots or field.name.isidentifier() else None


def _kept_fields(params: Set, given: object, dots: bool) -> dict[str, Any]:
    include = params.include
    if include == "none" or not params.keeps_other_fields:
        return {}
    json = fields_of(given)
    if include == "selected":
        kept: dict[str, Any] = {}
        for name in params.include_fields:
            if (value := (get_path if dots else get_key)(json, name)) is not UNDEFINED:
                is_path = dots and name not in json
                put(kept, name.rpartition(".")[2] if is_path else name, value, dots=is_path)
        return kept
    if include == "except":
        for name in params.exclude_fields:
            json = without_path(json, name, dots=dots)
    return json.copy()


def _keeps_files(params: Set, version: float) -> bool:
    if 3 <= version < 3.4:
        return params.options.include_binary
    return params.keeps_other_fields and not params.options.strip_binary


def _assigned(json: dict[str, Any], name: str, value: Any, dots: bool) -> dict[str, Any]:
    put(json, name, None if value is UNDEFINED else value, dots=dots)
    return without_path(json, name, dots=dots) if value is UNDEFINED else json


def _converted(field: Assignment, value: Any, params: Set, zone: str) -> Any:
    if type(value) is _STORED_AS_IS.get(field.type):
        return value
    try:
        return field_value(value, field.type, zone)
    except NodeError as error:
        if params.options.ignore_conversion_errors:
            return to_json(value)
        raise NodeError(
            f"Cannot set the field {field.name!r}. {error.message}",
            description="Change the field's type, or turn on Ignore Type Conversion Errors.",
        ) from None


def _file(name: str, value: Any, item: Item) -> File:
    """The value is the name of one of the item's files, or a file itself."""
    file = item.get("binary", {}).get(value) if isinstance(value, str) else value
    if not (isinstance(file, dict) and "mimeType" in file and "data" in file):
        raise NodeError(f"Cannot set the field {name!r}: its value does not name a file")
    return file
