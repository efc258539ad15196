"""Filter: passes on the items that meet its conditions."""

from engine.nodes.if_ import if_, router, warnings
from engine.sdk import NodeRun, Outputs, node
from engine.sdk.conditions import Conditional, upgrade_conditional


@node(
    "n8n-nodes-base.filter",
    versions=[1, 2, 2.1, 2.2, 2.3],
    parameters=Conditional,
    upgrade=upgrade_conditional,
    warnings=warnings,
    quick=True,
)
def filter_(run: NodeRun[Conditional]) -> Outputs:
    if run.node.on_error != "continueErrorOutput":
        return if_(run)  # What it drops is recorded, on an output that cannot be connected.
    return run.each_row(router, run.timezone, False)
