"""What expressions and Code can see of an execution while one node runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

from engine.data.items import Item, Outputs
from engine.errors import NodeError
from engine.js.realm import Realm
from engine.run.context import Context
from engine.run.lineage import Ancestry
from engine.run.state import NodeResult, Source
from engine.workflow.model import Node, Workflow


class Previous(NamedTuple):
    name: str
    output: int
    run: int


class NodeInput(NamedTuple):
    """What a node run starts from. The last four are for a node that another one runs."""

    sources: list[Source | None]
    items: Outputs
    started: int
    in_flow: str = ""
    """The outermost caller, whose place in the workflow counts for `$('Node')`."""
    origin: int | None = None
    """The input item of that node for which it runs."""
    variables: dict[str, Any] | None = None
    path: str = ""


class Scope:
    """Older results are read from storage only when a method here asks for them."""

    def __init__(self, context: Context, node: Node, given: NodeInput) -> None:
        self.context = context
        self.node = node
        self.given = given
        self.sources = list(given.sources)
        self.inputs = given.items
        """Every item, even under `executeOnce`. Their `pairedItem` refers to the node before."""
        self.log: list[str] = []

    @property
    def workflow(self) -> Workflow:
        return self.context.plan.workflow

    @property
    def in_flow(self) -> str:
        return self.given.in_flow or self.node.name

    @property
    def now_ms(self) -> int:
        """When the node run began. The same on a replay."""
        return self.given.started

    @property
    def now(self) -> datetime:
        return datetime.fromtimestamp(self.now_ms / 1000, UTC)

    @property
    def run_index(self) -> int:
        return self.run_count(self.node.name)

    @property
    def previous(self) -> Previous | None:
        source = next(filter(None, self.sources), None)
        if source is None:
            return None
        result = self.context.history.result(source)
        return Previous(result.node, source.output, result.run)

    @property
    def custom_data(self) -> dict[str, str]:
        """`$execution.customData`; change it in place."""
        return self.context.frontier.custom_data

    def origin_of(self, index: int) -> int:
        """The input item of the node in the flow, for which this node's item runs."""
        return index if self.given.origin is None else self.given.origin

    def run_count(self, name: str) -> int:
        latest = self.context.frontier.latest.get(self.node_named(name).name)
        return latest[2] + 1 if latest else 0

    def node_named(self, name: str) -> Node:
        if name not in self.workflow.nodes_by_name:
            raise NodeError(f'There is no node named "{name}"')
        return self.workflow.node(name)

    def memory_of(self, name: str) -> dict[str, Any]:
        """`$node[name].context`."""
        return self.context.frontier.memory.get(self.node_named(name).name, {})

    def output_of(self, name: str, output: int | None = None, run: int = -1) -> list[Item]:
        """By default its latest run, and the output that leads to the current node."""
        result = self._run_of(name, run)
        if output is None:
            output = self.context.plan.upstream_of(self.in_flow).get(name, 0)
        elif not 0 <= output < max(len(result.outputs), 1):
            raise NodeError(f'The node "{name}" has no output {output}')
        return result.outputs[output] if output < len(result.outputs) else []

    def connected_output_of(self, name: str) -> list[Item]:
        """`$node[name]` goes by position, which means nothing on an unrelated branch."""
        items = self.output_of(name)
        if name not in self.context.plan.upstream_of(self.in_flow):
            raise NodeError(f"\"{name}\" does not lead to this node; use $('{name}').first()")
        return items

    def paired_item(self, name: str, index: int, input_index: int = 0) -> Item | None:
        """The item of that node from which the input item at `index` descends.

        None if that node leads here, but this item came by another branch.
        """
        self._require_run(name)
        history, index = self.context.history, self.origin_of(index)
        source = self.sources[input_index] if input_index < len(self.sources) else None
        found, lost_at = self.context.tracer_to(name).trace(source, index) if source else Ancestry()
        if len(found) == 1:
            source, index = found[0]
            return history.items(source)[index]
        if not (found or lost_at) and name in self.context.plan.upstream_of(self.in_flow):
            return None
        raise NodeError(_why_unpaired(name, bool(found), lost_at))

    @contextmanager
    def realm(self) -> Iterator[Realm]:
        """Most scripts end at once, so a finished call is saved only if this one does not."""
        context = self.context
        if not context.js.is_warm:
            context.save_if_due()
        with context.js.realm_for(context.execution_id) as lent:
            lent.meanwhile(context.save_if_overdue if context.history.must_save else None)
            try:
                yield lent
            finally:
                lent.meanwhile(None)

    def variables(self) -> dict[str, str]:
        return self.context.variables()

    def static_data(self, key: str) -> dict[str, Any]:
        """`key` is "global" or "node:NAME". Change it through `set_static_data` only."""
        return self.context.static_data.read(key)

    def set_static_data(self, key: str, value: dict[str, Any]) -> None:
        self.context.static_data.write(key, value, self.context.services.now_ms())

    def resume_url(self, prefix: str = "webhook-waiting") -> str:
        """Asking issues the URL, which retires older ones. So ask only if the source reads it."""
        return self.context.issue_resume_url(prefix)

    def _require_run(self, name: str) -> int:
        count = self.run_count(name)
        if not count:
            raise NodeError(f'The node "{name}" has not run, so it has no data to read')
        return count

    def _run_of(self, name: str, run: int) -> NodeResult:
        count = self._require_run(name)
        run = count - 1 if run == -1 else run
        if not 0 <= run < count:
            raise NodeError(f'The node "{name}" has no run {run}')
        return self.context.history.run_of(name, run)


def _why_unpaired(name: str, is_ambiguous: bool, lost_at: str | None) -> str:
    instead = f"use $('{name}').first(), .last() or .all() instead of .item"
    if is_ambiguous:
        return f'This item descends from several items of "{name}"; {instead}'
    if lost_at:
        return f'"{lost_at}" did not say which input its items came from (pairedItem); {instead}'
    return f'This item does not descend from "{name}"; {instead}'
