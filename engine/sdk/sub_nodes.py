"""Sub-nodes: nodes that are attached to another, and supply it with a model, a tool or the like.

    MEMORY = Kind[Memory]("ai_memory")

    @MEMORY.node("@n8n/n8n-nodes-langchain.memoryExample", versions=[1], parameters=Example)
    def supply(run: SubNode[Example]) -> Memory: ...

    memory = MEMORY.optional(run, index)  # In the node that uses it, for one of its items.

Supplying makes no outside call. What is supplied makes its calls through `SubNode.traced`.
"""

from collections.abc import Callable, Sequence
from typing import Any, Generic, NoReturn, TypeVar, Unpack

from engine.data.items import Item, Outputs
from engine.errors import Halt, NodeError
from engine.limits import MAX_AGENT_DEPTH, MAX_AGENT_TURNS
from engine.run import sub_runs
from engine.run.attempt import Attempt
from engine.run.journal import Step
from engine.run.node_run import NodeRun, call_node
from engine.run.retries import try_until_done
from engine.run.scope import NodeInput
from engine.workflow.attachments import noun
from engine.workflow.model import Attachment, Node
from engine.workflow.node_types import NODE_TYPES, NodeType, Raw, Run, Traits
from engine.workflow.parameters import Parameters

__all__ = [
    "NODE_TYPES",
    "Kind",
    "NodeType",
    "SubNode",
    "Traits",
    "count_turn",
    "require_shallow",
    "variables_of",
    "with_sub_nodes",
]

P = TypeVar("P", bound=Parameters)
T = TypeVar("T")
Json = dict[str, Any]

_ITEM_DEPTH = len(["", "try 1", "items", "3"])


class SubNode(NodeRun[P]):
    """A sub-node at work for one item of its user. That is its only item, and `$json`."""

    def __init__(self, user: NodeRun[Any], attachment: Attachment, index: int, item: Item) -> None:
        outer = user.internals
        step = outer.here.next(f"sub-node {attachment.source}")
        self.depth: int = user.depth + 1 if isinstance(user, SubNode) else 0
        if self.depth + step.path.count("/try ") > MAX_AGENT_DEPTH:
            raise Halt(f'"{attachment.source}" is a sub-node more than {MAX_AGENT_DEPTH} deep')
        scope = outer.scope
        origin = scope.origin_of(index)
        given = NodeInput(
            outer.input.sources, [[item]], scope.now_ms, scope.in_flow, origin, None, step.path
        )
        bound = outer.context.plan.bound(attachment.source)
        super().__init__(Attempt(outer.context, bound, given, step))
        self.user = user
        self.attachment = attachment

    @property
    def step_key(self) -> str:
        """Names the step that is under way among all executions, and is the same on a replay."""
        position = self.internals.context.frontier.finished
        return f"{self.execution_id}.{position}{self.internals.here.path}"

    def traced(
        self, key: str, given: Json, action: Callable[[], Json], *, save_later: bool = False
    ) -> Json:
        """`once`, shown in the history as a run of this node on `given`. Neither holds secrets."""
        step, shown = self._step(key, given, lambda *_: [[{"json": action()}]])
        outputs = self.user.internals.call_once(step, shown, save_later=save_later, stay=False)
        json: Json = outputs[0][0]["json"]
        return json

    def computed(self, key: str, given: Json, action: Callable[[], Json]) -> Json:
        """As `traced`, for what is quick and changes nothing. It goes out with the next write."""
        step, shown = self._step(key, given, lambda *_: [[{"json": action()}]])
        json: Json = step.once(shown)[0][0]["json"]
        return json

    def perform(self, given: Json, variables: Json, added: Json | None = None) -> Outputs:
        """Call the type's own function, with the node's retries and waits, as a tool is called.

        `given` is what the history shows as its input. Its expressions also see `variables`, and
        its item gains the fields in `added`.
        """
        own, item = self.internals, self.given[0][0]
        items = [[item | {"json": item["json"] | added} if added else item]]

        def run(step: Step, started: int) -> Outputs:
            start = own.input._replace(
                items=items, started=started, variables=variables, path=step.path
            )
            return try_until_done(own.context, own.bound, start, step, call_node)

        # A node with effects saves before it calls, so one write holds all that came before too.
        step, shown = self._step("call", given, run)
        if not step.recorded():
            own.context.host.safe_point()
        return step.once(shown, own.context.host.save if own.bound.effects else None)

    def _step(
        self, key: str, given: Json, action: Callable[[Step, int], Outputs]
    ) -> tuple[Step, Callable[[], Outputs]]:
        name, kind, inputs = self.node.name, self.attachment.kind, [[{"json": given}]]
        user = self.user.internals
        step = user.here.next(key)
        return step, sub_runs.in_history(user, step, name, kind, inputs, action)


def variables_of(run: NodeRun[Any]) -> Json:
    """What `SubNode.perform` gave it."""
    return run.internals.input.variables or {}


def count_turn(run: NodeRun[Any]) -> None:
    """Against the ceiling of the outermost node's item, which all nested agents share."""
    here = run.internals.here
    item = Step(here.journal, "/".join(here.path.split("/")[:_ITEM_DEPTH]))
    with here.journal.history.lock:
        item.set(turns=(turns := item.get("turns", 0) + 1))
    if turns > MAX_AGENT_TURNS:
        raise Halt(f"Stopped after {MAX_AGENT_TURNS:,} turns of agents for one item")


def require_shallow(run: NodeRun[Any]) -> None:
    """Before a tool starts a sub-workflow, which may hold the same agent again."""
    if run.internals.context.depth >= MAX_AGENT_DEPTH:
        raise Halt(f'"{run.node.name}" would nest sub-workflows more than {MAX_AGENT_DEPTH} deep')


def with_sub_nodes(run: NodeRun[Any], name: str) -> list[Node]:
    """That node, and all that are attached below it."""
    return run.internals.context.plan.with_sub_nodes(name)


def _only_attached(_run: NodeRun[Any]) -> NoReturn:
    raise NodeError("This node works only when it is attached to another, and not between others")


class Kind(Generic[T]):
    """A kind of connection, and the type of what its sub-nodes supply."""

    def __init__(self, name: str) -> None:
        self.name = name

    def node(
        self,
        name: str,
        *,
        versions: Sequence[float],
        parameters: type[Parameters] | Callable[[Raw, float], type[Parameters]] = Parameters,
        run: Run = _only_attached,
        **traits: Unpack[Traits],
    ) -> Callable[[Callable[[SubNode[Any]], T]], Callable[[SubNode[Any]], T]]:
        """Declares a sub-node by its supply function. `run` is for `SubNode.perform`."""

        def declare(supply: Callable[[SubNode[Any]], T]) -> Callable[[SubNode[Any]], T]:
            own: Traits = {"effects": True, "supplies": self.name, "supply": supply}
            NODE_TYPES.add(NodeType(name, tuple(versions), parameters, run, own | traits))
            return supply

        return declare

    def attached(self, user: NodeRun[Any]) -> list[Attachment]:
        """In the order of the user's inputs, and then of the connections."""
        attached = user.internals.context.plan.attached[user.node.name]
        return [each for each in attached if each.kind == self.name]

    def all(self, user: NodeRun[Any], index: int = 0, item: Item | None = None) -> list[T]:
        """What each sub-node supplies for the user's item at `index`, or for `item` instead."""
        return [self.supplied(user, each, index, item) for each in self.attached(user)]

    def optional(self, user: NodeRun[Any], index: int = 0, item: Item | None = None) -> T | None:
        attached = self.attached(user)
        return self.supplied(user, attached[0], index, item) if attached else None

    def one(self, user: NodeRun[Any], index: int = 0, item: Item | None = None) -> T:
        if (supplied := self.optional(user, index, item)) is None:
            raise NodeError(f'No {noun(self.name)} is attached to "{user.node.name}"')
        return supplied

    def supplied(
        self, user: NodeRun[Any], attachment: Attachment, index: int = 0, item: Item | None = None
    ) -> T:
        items = user.given[0]
        item = item or (items[index] if index < len(items) else {"json": {}})
        try:
            run: SubNode[Any] = SubNode(user, attachment, index, item)
            if run.internals.bound.supplies != self.name:
                raise NodeError(f"It cannot serve as the {noun(self.name)} of another node")
            supplied: T = run.internals.bound.traits["supply"](run)
        except NodeError as error:
            raise NodeError(f'"{attachment.source}": {error.message}') from None
        return supplied
