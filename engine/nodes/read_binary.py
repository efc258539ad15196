"""Read Binary File and Read Binary Files, which Read/Write Files has replaced."""

from engine.data.items import repeated_links
from engine.sdk import Item, NodeError, NodeRun, Outputs, Parameters, Text, node
from engine.sdk.apps.fields import Needed
from engine.sdk.folder import WorkflowFolder


class One(Parameters):
    file_path: Needed
    data_property_name: Text = "data"


class Several(Parameters):
    file_selector: Needed
    data_property_name: Text = "data"


@node("n8n-nodes-base.readBinaryFile", versions=[1], parameters=One)
def read_one(run: NodeRun[One]) -> Outputs:
    def step(params: One, item: Item, _index: int) -> Item:
        if not (file := WorkflowFolder(run).file(params.file_path)):
            raise NodeError(f'There is no file "{params.file_path}"')
        return {**item, "binary": {**item.get("binary", {}), params.data_property_name: file}}

    return run.each(step)


@node("n8n-nodes-base.readBinaryFiles", versions=[1], parameters=Several)
def read_several(run: NodeRun[Several]) -> Outputs:
    name = run.params.data_property_name
    files = list(WorkflowFolder(run).matching(run.params.file_selector, literal_brackets=False))
    everyone = repeated_links([{"item": at} for at in range(len(run.items))], len(files))
    return [[{"json": {}, "binary": {name: file}, "pairedItem": everyone} for file in files]]
