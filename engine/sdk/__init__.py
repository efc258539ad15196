"""What nodes stand on. They import this package, `engine.data` and `engine.http`, and no more.

Most nodes need only the names here. The modules below are kits for one kind of node each.
"""

from engine.data.items import File, Item, Outputs, Routed
from engine.errors import MISSHAPEN, NodeError
from engine.js.dates import DateText
from engine.js.template import Code, split
from engine.run.by_row import Action
from engine.run.custom_data import set_custom_data
from engine.run.files import Files, type_for
from engine.run.node_run import NodeRun
from engine.run.series import Batches
from engine.run.state import Source
from engine.sdk.declaring import node
from engine.workflow.differences import item_by_item, varies_by_item
from engine.workflow.hooks import Accepted, Forward, Outcome, Route
from engine.workflow.model import Node, Workflow
from engine.workflow.node_types import Raw, Setting
from engine.workflow.parameters import (
    Locator,
    Parameters,
    PerItem,
    Text,
    Unsupported,
    always,
    as_text,
)
from engine.workflow.plan import BoundNode, plan_of
from engine.workflow.template import Row, Template, is_expression

__all__ = [
    "MISSHAPEN",
    "Accepted",
    "Action",
    "Batches",
    "BoundNode",
    "Code",
    "DateText",
    "File",
    "Files",
    "Forward",
    "Item",
    "Locator",
    "Node",
    "NodeError",
    "NodeRun",
    "Outcome",
    "Outputs",
    "Parameters",
    "PerItem",
    "Raw",
    "Route",
    "Routed",
    "Row",
    "Setting",
    "Source",
    "Template",
    "Text",
    "Unsupported",
    "Workflow",
    "always",
    "as_text",
    "is_expression",
    "item_by_item",
    "node",
    "plan_of",
    "set_custom_data",
    "split",
    "type_for",
    "varies_by_item",
]
