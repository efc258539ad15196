from typing import Any, Literal

from engine.data.loose_json import parse_loose
from engine.sdk import Item, NodeError, NodeRun, Outputs, Parameters, Raw, Text, node
from engine.sdk.fields import fields_of

UNSET = "unset"
"""A key of the items that a caller gives: the inputs that it left undefined, rather than null."""

_EXAMPLE = '{"aField": "", "aNumber": 0, "thisFieldAcceptsAnyType": null, "anArray": []}'


class Input(Parameters):
    name: Text = ""


class Inputs(Parameters):
    values: list[Input] = []


class Trigger(Parameters):
    input_source: Literal["workflowInputs", "jsonExample", "passthrough"] = "workflowInputs"
    workflow_inputs: Inputs = Inputs()
    json_example: Any = _EXAMPLE

    def names(self) -> list[str]:
        if self.input_source == "workflowInputs":
            if not self.workflow_inputs.values:
                raise NodeError("No input fields are declared; add one, or accept all data")
            return [declared.name for declared in self.workflow_inputs.values]
        given = self.json_example
        example = parse_loose(given) if isinstance(given, str) else given
        example = example[0] if isinstance(example, list) and example else example
        if not isinstance(example, dict):
            raise NodeError("The JSON example must be an object")
        return list(example)


def _upgrade(raw: Raw, version: float) -> Raw:
    return {"inputSource": "passthrough"} if version == 1 else raw


@node(
    "n8n-nodes-base.executeWorkflowTrigger",
    versions=[1, 1.1, 1.2],
    parameters=Trigger,
    upgrade=_upgrade,
    trigger=True,
    quick=True,
)
def execute_workflow_trigger(run: NodeRun[Trigger]) -> Outputs:
    items = [as_given(item, index) for index, item in enumerate(run.given[0])]
    if run.params.input_source == "passthrough":
        return [items]
    names = run.params.names()
    for item, given in zip(items, run.given[0], strict=True):
        fields, unset = fields_of(item["json"]), given.get(UNSET, ())
        item["json"] = {name: fields.get(name) for name in names if name not in unset}
    return [items]


def as_given(item: Item, index: int) -> Item:
    given = {**item, "pairedItem": index}
    given.pop(UNSET, None)
    return given
