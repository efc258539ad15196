"""Sort: orders the items by their fields, at random, or by a JavaScript comparison."""

import random
from typing import Literal

from engine.data.ordering import sort_keys
from engine.sdk import Item, NodeError, NodeRun, Outputs, Parameters, Raw, Text, node
from engine.sdk.code.sorting import sort_order
from engine.sdk.fields import FieldOptions, drop


class SortField(Parameters):
    field_name: Text = ""
    order: Literal["ascending", "descending", "desc", "DESC"] = "ascending"


class SortFields(Parameters):
    sort_field: list[SortField] = []


class Sort(Parameters):
    type: Literal["simple", "random", "code"] = "simple"
    sort_fields_ui: SortFields = SortFields()
    code: Text = "return a.json.myField < b.json.myField ? -1 : +(a.json.myField > b.json.myField)"
    options: FieldOptions = FieldOptions()


def upgrade(raw: Raw, _: float) -> Raw:
    if raw.get("type") in ("random", "code"):
        drop(raw, "sortFieldsUi", "options")
    return raw


@node("n8n-nodes-base.sort", versions=[1], parameters=Sort, upgrade=upgrade)
def sort(run: NodeRun[Sort]) -> Outputs:
    params, items = run.params, run.given[0]
    if params.type == "code":
        if "return" not in params.code:
            raise NodeError("The code that compares `a` and `b` has no return statement")
        order = sort_order(run, params.code)
    elif params.type == "random":
        # Seeded so that a replay gives the same order.
        order = random.Random(run.key).sample(range(len(items)), len(items))
    else:
        order = _by_fields(params, items)
    if any("binary" in item for item in items):
        return [[{**items[index], "pairedItem": index} for index in order]]
    # Reaching into many items out of their order is slow, so each is opened beforehand.
    fields = [item["json"] for item in items]
    return [[{"json": fields[index], "pairedItem": index} for index in order]]


def _by_fields(params: Sort, items: list[Item]) -> list[int]:
    fields = params.sort_fields_ui.sort_field
    if not fields:
        raise NodeError("Add a field to sort by")
    order = list(range(len(items)))
    # Each pass is stable, so the first field, sorted last, counts most.
    for field in reversed(fields):
        keys = sort_keys(params.options.column(items, field.field_name, required=True))
        order.sort(key=keys.__getitem__, reverse=field.order != "ascending")
    return order
