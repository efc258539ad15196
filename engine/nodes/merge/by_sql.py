"""Merge's mode SQL Query, in which the inputs are the tables input1, input2 and so on."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field, field_validator

from engine.data.items import repeated_links
from engine.nodes.merge.parameters import Merge
from engine.sdk import Item, NodeRun, Outputs, Parameters, Raw
from engine.sdk.sql import in_memory
from engine.sdk.sql.parameters import Script, Scripted, replacements
from engine.sdk.sql.review import query_warnings
from engine.sdk.sql.script import with_holes

_USUAL_QUERY = "SELECT * FROM input1 LEFT JOIN input2 ON input1.name = input2.id"


class Options(Parameters):
    empty_query_result: Literal["success", "empty"] = "empty"


class BySql(Merge, Scripted):
    options: Options = Field(default_factory=Options)

    @field_validator("script")
    @classmethod
    def _says_something(cls, script: Script) -> Script:
        return script.checked(in_memory.ALASQL)


def upgrade(raw: Raw) -> Raw:
    given = replacements(raw.get("options", {}).pop("queryParameters", ""))
    return raw | with_holes(raw.get("query", _USUAL_QUERY)) | {"replacements": given}


def warnings(raw: Raw) -> Iterator[str]:
    return query_warnings(raw["script"]["text"], raw["script"]["sources"], in_memory.ALASQL)


def merge(run: NodeRun[Any], inputs: Outputs) -> list[Item]:
    params: BySql = run.params
    rows = in_memory.select(run, params, [[item["json"] for item in items] for items in inputs])
    everyone = [
        {"item": at, "input": n} for n, items in enumerate(inputs) for at in range(len(items))
    ]
    if not rows and (run.version < 3.2 or params.options.empty_query_result == "success"):
        return [{"json": {"success": True}, "pairedItem": everyone}]
    untraced = repeated_links(everyone, len(rows))
    # Where the columns of all tables are merged, n8n traces a row to the last of them.
    only_last = run.version > 3 and re.match(r"(?i)\s*select\s+\*", params.script.text)
    return [
        {
            "json": row,
            "pairedItem": untraced if places is None else places[-1 if only_last else 0 :],
        }
        for row, places in rows
    ]
