"""Filter: passes on the items that meet its conditions."""

from engine.nodes.if_ import if_, router, warnings
from engine.sdk import Action, NodeRun, Outputs, Setting, node
from engine.sdk.conditions import Conditional, matches_patterns, upgrade_conditional


def _sieve(params: Conditional, setting: Setting) -> Action:
    if setting.node.on_error != "continueErrorOutput":
        return router(params, setting)
    hold = params.conditions.tester(setting.timezone)
    return lambda row, item, _: item if hold(row) else None


@node(
    "n8n-nodes-base.filter",
    versions=[1, 2, 2.1, 2.2, 2.3],
    parameters=Conditional,
    upgrade=upgrade_conditional,
    warnings=warnings,
    quick=True,
    matches_patterns=matches_patterns,
    by_row=_sieve,
    unconnected_outputs=1,  # What it drops is recorded, unless the error output takes that place.
)
def filter_(run: NodeRun[Conditional]) -> Outputs:
    return run.each_row() if run.node.on_error == "continueErrorOutput" else if_(run)
