"""If: sends each item to the true output or the false one."""

from collections.abc import Callable, Iterator

from engine.sdk import Item, Node, NodeRun, Outputs, Raw, Routed, Row, Workflow, item_by_item, node
from engine.sdk.conditions import Conditional, condition_warnings, upgrade_conditional


def warnings(raw: Raw, node: Node, _workflow: Workflow) -> Iterator[str]:
    yield from condition_warnings(raw)
    if node.type_version < 2:
        yield from item_by_item(node)


@node(
    "n8n-nodes-base.if",
    versions=[1, 2, 2.1, 2.2, 2.3],
    parameters=Conditional,
    upgrade=upgrade_conditional,
    warnings=warnings,
    outputs=2,
    quick=True,
)
def if_(run: NodeRun[Conditional]) -> Outputs:
    return run.each_row(router, run.timezone, outputs=2, failed=lambda _, item: Routed(1, item))


def router(
    params: Conditional, zone: str, keeps_others: bool = True
) -> Callable[[Row, Item, int], Item | Routed | None]:
    hold = params.conditions.tester(zone)
    return lambda row, item, _: item if hold(row) else Routed(1, item) if keeps_others else None
