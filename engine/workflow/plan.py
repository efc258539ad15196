"""A workflow prepared for running: each node bound to its type, and the graph indexed."""

import copy
import weakref
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from engine.errors import NodeError
from engine.workflow import misshapen
from engine.workflow.model import Attachment, Edge, Node, Workflow
from engine.workflow.node_types import NODE_TYPES, NodeType
from engine.workflow.refusals import REFUSALS
from engine.workflow.template import Template


class BoundNode:
    """A node with its type. Raises NodeError if the type lacks the operation."""

    def __init__(self, node: Node, declared: NodeType) -> None:
        self.type = declared
        self.traits = self.type.traits
        try:
            self._read(node)
        except misshapen.SLIPS as error:
            raise NodeError(misshapen.explain(node, self._read)) from error

    def _read(self, node: Node) -> None:
        self.node = node
        self.name = node.name
        self.continues_on_error = node.on_error != "stopWorkflow"
        self.raw = node.parameters
        if upgrade := self.traits.get("upgrade"):
            self.raw = upgrade(copy.deepcopy(self.raw), node.type_version)
        model = self.type.parameters
        model = model if isinstance(model, type) else model(self.raw, node.type_version)
        self.template: Template[Any] = Template(model, self.raw, self.traits.get("deferred", ()))
        self.effects: bool = self.fact("effects", False)
        self.checkpoints_first = self.effects and not self.traits.get("starts_workflows")
        self.quick: bool = self.fact("quick", False)
        self.is_plain = self.quick and not (
            self.effects or node.retry_on_fail or "deferred" in self.traits
        )
        """It runs once, straight through, and evaluates only its template's expressions."""
        self.goes_by_row = "by_row" in self.traits
        self.by_row: dict[tuple[str, bool], Any] = {}
        """What `engine.run.by_row` has prepared, for a time zone and whether a run is manual."""
        self.inputs: int = self.fact("inputs", 1)
        self.required_inputs: Collection[int] = self.fact("required_inputs", ())
        self.outputs: int = self.fact("outputs", 1)
        self.credentials: Collection[str] = self.fact("credentials", ())
        self.supplies: str | None = self.fact("supplies", None)
        self.needs: Collection[str] = self.fact("needs", ())

    def fact(self, name: str, default: Any) -> Any:
        fact = self.traits.get(name, default)
        return fact(self.raw, self.node.type_version) if callable(fact) else fact

    def problems(self, workflow: Workflow) -> list[str]:
        """Why it must not be published."""
        check = self.traits.get("check")
        return self.template.problems() or list(check(self.node, workflow) if check else ())


def _bind(node: Node, workflow: Workflow) -> BoundNode:
    """An operation or option that a built-in app lacks comes from its package, if that has it."""
    if node.type in REFUSALS:
        raise NodeError(REFUSALS[node.type])
    candidates = NODE_TYPES.find(node.type, workflow)
    declared = _type_of(node, workflow, candidates)
    if not declared.traits.get("is_app"):
        return BoundNode(node, declared)
    try:
        bound = BoundNode(node, declared)
    except NodeError as error:
        if other := _from_package(node, workflow, candidates):
            return other
        raise NodeError(error.message + workflow.packages.how_to_add(node.type)) from error
    lacks = workflow.packages.has("node", node.type.removesuffix("Tool")) and bound.template.lacks()
    return (_from_package(node, workflow, candidates) if lacks else None) or bound


def _from_package(node: Node, workflow: Workflow, rest: Iterator[NodeType]) -> BoundNode | None:
    with suppress(NodeError):
        bound = BoundNode(node, _type_of(node, workflow, rest))
        return None if bound.problems(workflow) else bound
    return None


def _type_of(node: Node, workflow: Workflow, candidates: Iterator[NodeType]) -> NodeType:
    versions: set[float] = set()
    for declared in candidates:
        if node.type_version in declared.versions:
            return declared
        versions.update(declared.versions)
    hint = workflow.packages.how_to_add(node.type)
    if not versions:
        raise NodeError(f"the node type {node.type} is not supported{hint}")
    known = ", ".join(f"{version:g}" for version in sorted(versions))
    problem = f"version {node.type_version:g} of {node.type} is not supported"
    raise NodeError(f"{problem}, only {known}{hint}")


class Plan:
    def __init__(self, workflow: Workflow) -> None:
        # A copy, since the cache below must not keep the original alive.
        self.workflow = workflow.model_copy()
        self.depth_first = workflow.settings.execution_order == "v1"
        self.leaving: dict[str, list[Edge]] = defaultdict(list)
        """In the order in which their targets are queued."""
        self.entering: dict[str, list[Edge]] = defaultdict(list)
        for edge in workflow.edges:
            self.leaving[edge.source].append(edge)
            self.entering[edge.target].append(edge)
        if self.depth_first:
            # The stack reverses this, so siblings run top to bottom, then left to right.
            for edges in self.leaving.values():
                edges.sort(key=lambda edge: workflow.node(edge.target).position[::-1], reverse=True)
        self.width = {
            name: max(edge.input for edge in edges) + 1 for name, edges in self.entering.items()
        }
        """How many of a node's inputs take part, up to the last that is connected."""
        self.attached: dict[str, list[Attachment]] = defaultdict(list)
        """For a node, its enabled sub-nodes."""
        for attachment in sorted(workflow.attachments, key=lambda each: each.input):
            if not workflow.node(attachment.source).disabled:
                self.attached[attachment.target].append(attachment)
        self.of_type: dict[str, list[Node]] = {}
        for node in workflow.nodes:
            self.of_type.setdefault(node.type, []).append(node)
        self._bound: dict[str, BoundNode] = {}
        self._upstream: dict[str, dict[str, int]] = {}

    def with_sub_nodes(self, name: str) -> list[Node]:
        """That node, and all that are attached below it."""
        names = [name]
        for user in names:
            names += [each.source for each in self.attached[user] if each.source not in names]
        return list(map(self.workflow.node, names))

    def bound(self, name: str) -> BoundNode:
        if name not in self._bound:
            self._bound[name] = _bind(self.workflow.node(name), self.workflow)
        return self._bound[name]

    def try_bound(self, name: str) -> BoundNode | None:
        """None for a type that we lack, which is only a failure if the node has to run."""
        try:
            return self.bound(name)
        except NodeError:
            return None

    def upstream_of(self, name: str) -> dict[str, int]:
        """Every node that leads to this one, with the output by which it does so most directly."""
        if name not in self._upstream:
            found: dict[str, int] = {}
            queue = deque([name])
            while queue:
                for edge in sorted(self.entering[queue.popleft()], key=lambda edge: edge.input):
                    if edge.source not in found:
                        found[edge.source] = edge.output
                        queue.append(edge.source)
            self._upstream[name] = found
        return self._upstream[name]

    def enabled(self, *types: str) -> list[Node]:
        """The nodes of these built-in types that are not disabled."""
        found = (self.of_type.get(f"n8n-nodes-base.{name}", ()) for name in types)
        return [node for nodes in found for node in nodes if not node.disabled]

    def with_trait(self, name: str) -> list[BoundNode]:
        """The nodes that are not disabled, and whose type declares that trait."""
        return [each for each in self._runnable() if name in each.traits]

    @cached_property
    def with_credentials(self) -> list[BoundNode]:
        return [each for each in self._runnable() if each.credentials]

    @cached_property
    def entry_when_called(self) -> Node | None:
        triggers = self.enabled("executeWorkflowTrigger") or self.enabled("manualTrigger")
        return triggers[0] if triggers else None

    @cached_property
    def is_pure(self) -> bool:
        """Whether nothing in it can have an effect, wait, or start another workflow."""
        return not (self.enabled("wait", "form") or any(b.effects for b in self._runnable()))

    @cached_property
    def is_instant(self) -> bool:
        """Whether, triggers aside, only JavaScript can be slow, and no node has an effect."""
        return all(
            each.quick and not (each.effects or each.fact("matches_patterns", False))
            for each in self._runnable()
            if not each.traits.get("trigger")
        )

    def _runnable(self) -> Iterator[BoundNode]:
        names = (node.name for node in self.workflow.nodes if not node.disabled)
        return filter(None, map(self.try_bound, names))


_plans: dict[int, Plan] = {}


def plan_of(workflow: Workflow) -> Plan:
    """Made once for each Workflow object, and dropped with it."""
    plan = _plans.get(id(workflow))
    if plan is None:
        plan = _plans[id(workflow)] = Plan(workflow)
        weakref.finalize(workflow, _plans.pop, id(workflow), None)
    return plan
