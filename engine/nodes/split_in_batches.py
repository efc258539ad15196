"""Loop Over Items. It remembers where its items are, not the items, so a turn's state is small."""

import math
from typing import Any

from pydantic import PositiveInt

from engine.data.values import truthy
from engine.sdk import NodeRun, Outputs, Parameters, Raw, Source, node


class Options(Parameters):
    reset: Any = False


class Loop(Parameters):
    batch_size: PositiveInt = 1
    options: Options = Options()


def _upgrade(raw: Raw, version: float) -> Raw:
    return raw if version >= 3 else {"batchSize": 10} | raw


@node(
    "n8n-nodes-base.splitInBatches",
    versions=[1, 2, 3],
    parameters=Loop,
    upgrade=_upgrade,
    outputs=lambda _raw, version: 1 if version == 1 else 2,
    quick=True,
)
def loop_over_items(run: NodeRun[Loop]) -> Outputs:
    state, params, version = run.memory, run.params, run.version
    size = params.batch_size
    if not state or truthy(params.options.reset):
        count, batch = len(run.given[0]), run.items[:size]
        state.update(source=run.source, count=count, taken=0)
        state.update(firstRun=run.run_count(), maxRunIndex=math.ceil(count / size))
        turn = 0
    else:
        start, turn = state["taken"], state["currentRunIndex"] + 1
        stop = min(start + size, state["count"])
        batch = run.earlier_items(Source(*state["source"]), start, stop) if start < stop else []
    # What came back round the loop is the input of all runs but the first.
    done = [] if batch or version == 1 else run.earlier_inputs(state["firstRun"] + 1) + run.items
    # Reading earlier items may write a checkpoint, from which this turn would be taken again.
    state["currentRunIndex"] = turn
    state["taken"] += len(batch)
    state["noItemsLeft"] = state["taken"] >= state["count"]
    if version == 1:
        return [batch] if batch else []
    state["done"] = not batch
    return [batch, done] if version == 2 else [done, batch]
