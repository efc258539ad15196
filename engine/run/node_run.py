"""All that a node's function can see and do."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextvars import ContextVar
from datetime import datetime
from itertools import chain
from typing import Any, Generic, TypeVar, cast

from engine.data.items import Item, Outputs, paired_with_themselves
from engine.errors import NodeError
from engine.http.messages import Response
from engine.http.transport import Transport
from engine.ports import documents
from engine.run import by_row, pages, sub_runs, waits
from engine.run.attempt import Attempt
from engine.run.context import Calls
from engine.run.each import Each, Result
from engine.run.files import Files
from engine.run.journal import value_of
from engine.run.packing import unpack_error
from engine.run.series import Batches, Series
from engine.run.state import Source
from engine.workflow.model import Node, Workflow
from engine.workflow.node_types import Raw
from engine.workflow.parameters import Parameters
from engine.workflow.template import Blanks, Row

P = TypeVar("P", bound=Parameters)
T = TypeVar("T")

_MAX_LOG_LINES = 1000
_MAX_LOG_LINE = 10_000

running_node: ContextVar[str | None] = ContextVar("running node", default=None)
"""The name of the innermost node that is running, also in the threads that it starts."""


def call_node(attempt: Attempt) -> Outputs:
    outer = running_node.set(attempt.bound.name)
    try:
        return attempt.bound.type.run(NodeRun(attempt))
    finally:
        running_node.reset(outer)


class NodeRun(Generic[P]):
    """One run of one node.

    After a wait or a crash the function is called again from its start. What it did through the
    journal (`each`, `once`, `pages`, waits, children, `run_node`) is then not repeated. These nest
    and may each be used many times, provided that a replay comes to them in the same order.
    """

    def __init__(self, attempt: Attempt) -> None:
        self.internals = attempt
        """For the engine and `engine.sdk`. Nodes do not touch it."""
        self._context = attempt.context
        self.given = attempt.items
        """The inputs without fresh `pairedItem`s: cheaper, for a node that builds new items."""
        self.is_replay = attempt.is_replay
        """Whether an earlier call of the function left progress behind."""
        # Not `cached_property`, which on Python 3.11 holds one lock across all executions.
        self._inputs: Outputs | None = None

    # The node

    @property
    def node(self) -> Node:
        return self.internals.bound.node

    @property
    def version(self) -> float:
        return self.internals.bound.node.type_version

    @property
    def raw(self) -> Raw:
        """The upgraded parameters, unevaluated."""
        return self.internals.bound.raw

    @property
    def credential_types(self) -> Collection[str]:
        return self.internals.bound.credentials

    @property
    def output_count(self) -> int:
        return self.internals.bound.outputs

    @property
    def continues_on_error(self) -> bool:
        return self.internals.bound.continues_on_error

    # Input and parameters

    @property
    def inputs(self) -> Outputs:
        """The items on each input, each paired with its own place there."""
        if self._inputs is None:
            self._inputs = [paired_with_themselves(items, n) for n, items in enumerate(self.given)]
        return self._inputs

    @property
    def items(self) -> list[Item]:
        return self.inputs[0]

    @property
    def params(self) -> P:
        """The parameters as evaluated for the first item."""
        params: P = self.internals.first_params()
        return params

    def params_for(self, index: int) -> P:
        params: P = self.internals.params_for(index)
        return params

    @property
    def rows(self) -> list[Row | NodeError]:
        """The values of the parameters' expressions for each item of the first input."""
        return self.internals.rows

    def evaluate(self, value: Any, index: int = 0, extra: Mapping[str, Any] | None = None) -> Any:
        """Any JSON value with its `=` expressions evaluated for one item."""
        result = self.evaluate_each(value, [index], extra)[0]
        if isinstance(result, NodeError):
            raise result
        return result

    def evaluate_each(
        self, value: Any, indexes: Sequence[int], extra: Mapping[str, Any] | None = None
    ) -> list[Any]:
        """As `evaluate`, in one batch. An item that fails has its NodeError in its place."""
        blanks = Blanks(value)
        evaluated = self.internals.evaluate(blanks.expressions, indexes, extra)
        return [row if isinstance(row, NodeError) else blanks.fill(row) for row in evaluated]

    # The execution

    @property
    def workflow(self) -> Workflow:
        return self._context.plan.workflow

    @property
    def execution_id(self) -> str:
        return self._context.execution_id

    @property
    def mode(self) -> str:
        return self._context.mode

    @property
    def files(self) -> Files:
        return self._context.files

    @property
    def timezone(self) -> str:
        return self._context.timezone

    @property
    def now(self) -> datetime:
        """When the node run began. The same on a replay."""
        return self.internals.scope.now

    @property
    def key(self) -> str:
        """Names this node run among all executions, and is the same on a replay."""
        return f"{self.execution_id}.{self._context.frontier.finished}{self.internals.input.path}"

    @property
    def memory(self) -> dict[str, Any]:
        """A little JSON that the node keeps for its next run in this execution."""
        return self._context.frontier.memory.setdefault(self.internals.bound.name, {})

    @property
    def custom_data(self) -> dict[str, str]:
        return self.internals.scope.custom_data

    def run_count(self, name: str | None = None) -> int:
        """How many runs of that node, or of this one, have ended."""
        return self.internals.scope.run_count(name or self.node.name)

    def latest_output(self, name: str) -> list[Item]:
        return self.internals.scope.output_of(name)

    @property
    def source(self) -> Source | None:
        """Where the first input came from."""
        return next(iter(self.internals.scope.sources), None)

    def earlier_inputs(self, first_run: int) -> list[Item]:
        """As `earlier_items`, all that came to the first input in the node's runs from that on."""
        self._context.save_if_due()
        history, sources, found = self._context.history, self.internals.scope.sources, []
        # Only the sources are kept, or all the node's own outputs would stay in memory meanwhile.
        earlier = [run.sources[:1] for run in history.runs_of(self.node.name, first_run)]
        for source in filter(None, chain.from_iterable(earlier)):
            place = len(sources)
            sources.append(source)
            for index, item in enumerate(history.items(source)):
                found.append({**item, "pairedItem": {"item": index, "input": place}})
        return found

    def earlier_items(self, source: Source, start: int = 0, stop: int | None = None) -> list[Item]:
        """Items from another delivery than this run's input, paired with their place in it."""
        sources, history = self.internals.scope.sources, self._context.history
        sources.append(source)
        if history.must_save and not history.is_at_hand(source):
            self._context.save_if_due()
        return paired_with_themselves(history.items(source)[start:stop], len(sources) - 1, start)

    def resume_url(self, prefix: str = "webhook-waiting") -> str:
        return self.internals.scope.resume_url(prefix)

    def respond(self, response: Response) -> bool:
        """Offer the HTTP caller a reply. False if there is no caller, or no longer."""
        return self._context.host.respond(self.node.name, response)

    @property
    def stream(self) -> Callable[[bytes], None] | None:
        """Sends bytes to a caller who reads a streaming reply. See `sdk.inbound.streaming`."""
        return self._context.host.stream()

    def shared(self, key: str, change: Callable[[Any], Any]) -> Any:
        """Change a JSON value that this workflow's executions share. See `documents.update`."""
        self._context.host.ensure_stored()
        store = self._context.services.documents
        return documents.update(store, f"shared/{self.workflow.id}", key, change)

    def log(self, line: str) -> None:
        if len(lines := self.internals.scope.log) < _MAX_LOG_LINES:
            lines.append(line[:_MAX_LOG_LINE])

    # The stack

    @property
    def http(self) -> Transport:
        return self._context.services.http

    @property
    def is_local(self) -> bool:
        return self._context.services.config.local

    def clock(self) -> datetime:
        """The time at this moment, which a replay sees differently unless it is remembered."""
        return self._context.services.clock.now()

    def token(self) -> str:
        """Sixteen random hexadecimal digits."""
        return self._context.services.token()

    def public_url(self) -> str:
        return self._context.services.keys.public_url()

    def streaming_url(self) -> str:
        return self._context.services.keys.streaming_url()

    def secret(self, name: str) -> bytes:
        return self._context.services.keys.secret(name)

    # The journal

    def each(
        self,
        action: Callable[[P, Item, int], Result],
        *,
        outputs: int | None = None,
        failed: Callable[[NodeError, Item], Result] | None = None,
        concurrency: int = 1,
        batches: Batches | None = None,
        finish_after_failure: bool = False,
    ) -> Outputs:
        """Call `action(params, item, index)` for each item, and pair its result with that item.

        It returns an item, a Routed item, a list of either, or None. A NodeError fails the node
        or, if that continues on error, becomes an error item; `failed` can shape that item
        instead, pairing included. The last three options are for nodes with effects.
        """
        loop = Each(
            self.internals, action, failed, self.output_count if outputs is None else outputs
        )
        if self.internals.bound.effects:
            return loop.with_effects(concurrency, batches, finish_after_failure)
        template = self.internals.bound.template
        fill = template.borrow_refiller()
        made = loop.pure(fill)
        template.give_back(fill)
        return made

    def each_row(self, failed: Callable[[NodeError, Item], Result] | None = None) -> Outputs:
        """`each`, with the action that the type's `by_row` makes. See `engine.run.by_row`."""
        attempt = self.internals
        prepared = by_row.prepared(self._context, attempt.bound)
        if prepared.action:
            return Each(attempt, prepared.action, failed, prepared.outputs).pure(None)

        def prepare_and_act(params: P, item: Item, index: int) -> Result:
            return prepared.action_for(params)(cast(Row, attempt.rows[index]), item, index)

        return self.each(prepare_and_act, outputs=prepared.outputs, failed=failed)

    def once(
        self, key: str, action: Callable[[], T], *, save_later: bool = False, stay: bool = False
    ) -> T:
        """Make an outside call and save its JSON result or its NodeError, for a replay to get.

        `save_later` spares a write if nothing slow follows: the result is then saved before the
        next call, sleep or JavaScript, or with the node's. `stay` rules out a hand-over first.
        """
        step = self.internals.here.next(key)
        return self.internals.call_once(step, action, save_later=save_later, stay=stay)

    def remember(self, key: str, make: Callable[[], T]) -> T:
        """A time, a random value or the like, which is saved before the next call is made."""
        history = self._context.history
        return self.internals.here.next(key).once(make, lambda: setattr(history, "must_save", True))

    def recall(self, key: str) -> Any:
        """What the first use of that key recorded, or None."""
        entry = self.internals.here.at(key).recorded()
        return entry and value_of(entry)

    def together(
        self, key: str, actions: Sequence[Callable[[], T]], concurrency: int
    ) -> list[T | NodeError]:
        """`once` for each action, overlapping. One that waits does not hold up the others."""
        series = Series(self.internals, key, len(actions), lambda index: actions[index]())
        return [
            unpack_error(entry["error"]) if "error" in entry else entry["value"]
            for entry in filter(None, series.run(concurrency))
        ]

    def pages(
        self, first: Any, fetch: pages.Fetch, *, interval: float = 0, most: int | None = None
    ) -> list[Any]:
        """The entries of a list that comes in pages, from the JSON cursor `first` on."""
        return pages.fetch_all(self.internals, first, fetch, interval, most)

    def pause(self, key: str, seconds: float) -> None:
        """Let time pass between calls, parked if it is long."""
        waits.until(self.internals, key, self._context.services.now_ms() + round(seconds * 1000))

    def wait_until(self, time: datetime) -> None:
        """Park until then. When the function runs again, the time given first still holds."""
        waits.until(self.internals, "wait", round(time.timestamp() * 1000))

    def wait_for_call(
        self,
        limit: datetime | None = None,
        data: Any = None,
        invite: Callable[[], None] | None = None,
    ) -> Outputs | None:
        """Park until the type's `receive` accepts a call, and give the outputs that it accepted.

        Gives None at the time limit. `receive` finds the JSON `data` in `run.wait_data`.
        `invite` sends out the question, once, when it is this node's turn to wait.
        """
        till = None if limit is None else round(limit.timestamp() * 1000)
        return waits.for_call(self.internals, till, data, invite)

    @property
    def wait_data(self) -> Any:
        waiter = self.internals.progress.waiter
        return waiter and waiter.data

    def call_workflows(
        self, count: int, prepare: Callable[[int], tuple[Workflow, list[Item]]], *, wait: bool
    ) -> list[Outputs | NodeError]:
        """Start that many child executions, and give each one's outputs or failure, in order."""
        if self._context.run_children is None:
            raise NodeError("A sub-workflow can only be called within an execution")
        step = self.internals.here.next("children")
        self._context.save_if_due()
        return self._context.run_children(
            Calls(step, count, prepare, wait, not self.continues_on_error)
        )

    def run_node(
        self,
        key: str,
        name: str,
        items: list[Item],
        *,
        connection: str = "main",
        index: int = 0,
        variables: dict[str, Any] | None = None,
    ) -> Outputs:
        """Run another node of the workflow on these items, once. Raises its NodeError.

        Its expressions also see the JSON `variables`, and trace `.item` from our item at `index`.
        """
        return sub_runs.run_node(
            self.internals,
            key,
            name,
            items,
            call_node,
            connection=connection,
            index=index,
            variables=variables,
        )
