"""One try at running one node: its input, its parameters, and its place in the journal."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from engine.data import room
from engine.errors import NodeError
from engine.run import packing
from engine.run.context import Context
from engine.run.expressions.evaluation import evaluate
from engine.run.journal import Journal, Step
from engine.run.scope import NodeInput, Scope
from engine.run.state import Progress
from engine.workflow.plan import BoundNode
from engine.workflow.template import Row

T = TypeVar("T")

_ONLY_TRY = "/try 1"


class Attempt:
    def __init__(
        self, context: Context, bound: BoundNode, given: NodeInput, step: Step | None = None
    ) -> None:
        """Without a step it is the node's only try, and opens the journal on demand."""
        self.context = context
        self.bound = bound
        self._step = step
        self.is_replay = step is not None and bool(step.journal.progress.steps) and step.has_begun
        items = given.items
        if not items or len(items) < bound.inputs:
            items = items + [[] for _ in range(max(bound.inputs, 1) - len(items))]
            given = given._replace(items=items)
        self.input = given
        self.scope = Scope(context, bound.node, given)
        self.items = [each[:1] for each in items] if bound.node.execute_once else items
        self._rows: list[Row | NodeError] | None = None
        self._first_params: Any = None

    @property
    def step(self) -> Step:
        if self._step is None:
            frontier = self.context.frontier
            frontier.progress = frontier.progress or Progress(self.input.started)
            self._step = Step(Journal(self.context.history, frontier.progress), _ONLY_TRY)
        return self._step

    @property
    def progress(self) -> Progress:
        return self.step.journal.progress

    @property
    def here(self) -> Step:
        """The step below which new ones begin."""
        return self.step.journal.current or self.step

    @property
    def rows(self) -> list[Row | NodeError]:
        """The values of the parameters' expressions for each item of the first input."""
        if self._rows is None:
            expressions, indexes = self.bound.template.expressions, range(len(self.items[0]) or 1)
            work_out = self._kept_rows if expressions and self.bound.effects else self.evaluate
            self._rows = work_out(expressions, indexes)
        return self._rows

    def first_params(self) -> Any:
        """Without evaluating the other items' expressions, unless those are needed anyway."""
        template = self.bound.template
        if not template.expressions:
            return template.fill([])
        if self._first_params is None:
            if self.bound.effects or self._rows:
                row = self.rows[0]
            else:
                row = self.evaluate(template.expressions, [0])[0]
            self._first_params = self._filled(row)
        return self._first_params

    def params_for(self, index: int) -> Any:
        if not self.bound.template.expressions:
            return self.bound.template.fill([])
        row = self.rows[index]
        return self._filled(row) if index else self.first_params()

    def evaluate(
        self, expressions: list[str], indexes: Sequence[int], extra: Mapping[str, Any] | None = None
    ) -> list[Row | NodeError]:
        if self.input.variables:
            extra = {**self.input.variables, **(extra or {})}
        return evaluate(expressions, self.scope, indexes, extra)

    def begin_calls(self) -> None:
        """Save the evaluated parameters, any finished call, and that calls are about to start."""
        if not self.bound.effects:
            raise NodeError("This node was not expected to make outside calls")
        history = self.context.history
        with history.lock:
            if self.bound.template.expressions and self.step.get("rows") is None:
                self.rows  # noqa: B018 - evaluating them records them
                history.must_save = True
            history.must_save |= not self.progress.calling
            self.progress.calling = True
            self.context.save_if_due()

    def call_once(self, step: Step, action: Callable[[], T], *, save_later: bool, stay: bool) -> T:
        """`Step.once` for an outside call. See `NodeRun.once`."""
        context = self.context

        def call() -> T:
            if not stay:
                context.host.safe_point()
            self.begin_calls()
            return action()

        def save() -> None:
            context.history.must_save = True
            # Telling "between calls" from "in a call" costs a write, and only this setting asks.
            asks = context.plan.workflow.settings.on_interrupted_call == "fail"
            if asks and not stay and self.here is self.step and not self.input.path:
                self.progress.calling = False
            if not save_later:
                context.host.save()

        return step.once(call, save)

    def _kept_rows(self, expressions: list[str], indexes: Sequence[int]) -> list[Row | NodeError]:
        fresh: list[Row | NodeError] = []

        def packed() -> list[Any]:
            fresh.extend(self.evaluate(expressions, indexes))
            rows = packing.pack_rows(fresh)
            room.require_for_storing(rows, "What the node would send")
            return rows

        kept = self.step.keep_large("rows", packed)
        return fresh or packing.unpack_rows(kept)

    def _filled(self, row: Row | NodeError) -> Any:
        if isinstance(row, NodeError):
            raise row
        return self.bound.template.fill(row)
