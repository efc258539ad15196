"""If: sends each item to the true output or the false one."""

from collections.abc import Iterator

from engine.sdk import (
    Action,
    Node,
    NodeRun,
    Outputs,
    Raw,
    Routed,
    Setting,
    Workflow,
    item_by_item,
    node,
)
from engine.sdk.conditions import (
    Conditional,
    condition_warnings,
    matches_patterns,
    upgrade_conditional,
)


def warnings(raw: Raw, node: Node, _workflow: Workflow) -> Iterator[str]:
    yield from condition_warnings(raw)
    if node.type_version < 2:
        yield from item_by_item(node)


def router(params: Conditional, setting: Setting) -> Action:
    hold = params.conditions.tester(setting.timezone)
    return lambda row, item, _: item if hold(row) else Routed(1, item)


@node(
    "n8n-nodes-base.if",
    versions=[1, 2, 2.1, 2.2, 2.3],
    parameters=Conditional,
    upgrade=upgrade_conditional,
    warnings=warnings,
    outputs=2,
    quick=True,
    matches_patterns=matches_patterns,
    by_row=router,
)
def if_(run: NodeRun[Conditional]) -> Outputs:
    return run.each_row(failed=lambda _, item: Routed(1, item))
