"""Starting a node's child executions, and collecting their results in input order.

A child's id derives from the node run and the item, and its result stays in its own record. So a
replay finds its children again, and the parent stores nothing for each.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NoReturn

from engine.data.items import Item, Outputs
from engine.errors import Halt, LostClaim, NodeError, Refused
from engine.ids import calls_key, child_id_of
from engine.lifecycle import child_waits, concurrency, starting
from engine.lifecycle.owner import Owner
from engine.lifecycle.results import entry_of, result_of
from engine.lifecycle.retrying import Retry
from engine.lifecycle.stopping import stop
from engine.lifecycle.stored import read_history
from engine.limits import MAX_CHILDREN, MAX_DEPTH
from engine.ports import documents
from engine.ports.record import WAITS_FOR_CHILDREN, Parent, Record, Wait
from engine.ports.status import Status
from engine.run import kept, packing
from engine.run.context import Calls, Suspend
from engine.run.state import QueuedNode
from engine.time_limit import Threads
from engine.workflow.model import Workflow

_FAMILY_MEMORY_MS = 30 * 86_400_000
_UNSTORED_CHILDREN = 1_000
_LEVELS_A_THREAD = 10
"""Each level takes some 20 frames, and Python allows a thread 1,000."""
_OWN_DEPTH = 2
"""That of `/try 1/children`, where a node asks for children outside any other step."""


class Children:
    def __init__(self, parent: Owner, calls: Calls, run_child: Callable[[Owner], object]) -> None:
        self._parent = parent
        self._services = parent.services
        self._calls = calls
        self._run_child = run_child
        self._step = calls.step
        self._progress = calls.step.journal.progress
        self._node = parent.frontier.stack[-1].node
        self._results: dict[int, Outputs | NodeError] = {}
        held = concurrency.held_for_children(parent.workflow, parent.record) if calls.wait else []
        files = parent.record.files_owner
        self._link = Parent(parent.record.id, parent.workflow.id, calls.wait, files, held)
        self._may_exist = self._step.get("group") is not None
        if not self._may_exist:
            self._begin_group()
        self._key = calls_key(parent.record.id, parent.frontier.finished, self._step.get("group"))
        self._kept: dict[int, list[Any]] = {}
        """Those that a retry took over: each one's id, and the key and index that made it."""
        self._failed: dict[int, list[Any]] = {}
        """Likewise, those that it continues."""
        if parent.frontier.kept and self._step.path.count("/") == _OWN_DEPTH:
            items = next(iter(parent.history.inputs_of(parent.frontier.stack[-1])), [])
            self._kept = kept.for_run(parent.history, self._node, "children", items, calls.total)
            self._failed = kept.for_run(parent.history, self._node, "failed", items, calls.total)

    def run(self) -> list[Outputs | NodeError]:
        step, done = self._step, self._step.get("done", 0)
        for index in range(max(done - step.get("paced", False), 0), self._calls.total):
            if index in self._kept:
                continue
            self._parent.safe_point()
            step.set(done=index, paced=False)
            self._start_or_find(index)
            step.set(done=index + 1)
            self._progress.ended_steps += 1
            result = self._results.get(index)
            if isinstance(result, NodeError) and self._calls.stop_at_failure:
                self._fail_early(index, result)
        return self._collect()

    def _begin_group(self) -> None:
        parent, groups = self._parent, self._progress.calls
        with parent.history.lock:
            self._check_ceilings()
            groups.append(self._calls.total)
            self._step.set(group=len(groups))
            parent.calls_saved = False
            if self._step.path.count("/") > _OWN_DEPTH:
                parent.save()  # Parallel steps could come in another order on a replay.

    def _fail_early(self, index: int, failure: NodeError) -> NoReturn:
        parent = self._parent
        parent.stopwatch.check(self._services.now_ms())  # The child may have used it up.
        self._progress.calls[self._step.get("group") - 1] = self._count_begun(index)
        if self._calls.wait and len(self._results) < self._step.get("done"):
            child_waits.abandon(
                self._services, parent.record, parent.frontier.finished, self._progress.calls
            )
        raise self._blamed(index, failure)

    def _count_begun(self, index: int) -> int:
        """Before a crash, it may have come further than that child."""
        later = {child_id_of(self._key, n): n for n in range(index + 1, self._calls.total)}
        found = self._services.executions.get_many(list(later)) if self._may_exist else {}
        return max((later[child_id] for child_id in found), default=index) + 1

    def _blamed(self, index: int, failure: NodeError) -> NodeError:
        failure.item_index = index if self._calls.total > 1 else None
        return failure if self._step.at(index).recorded() else failure.at(child=self._id_of(index))

    def _id_of(self, index: int) -> str:
        return self._kept[index][0] if index in self._kept else child_id_of(self._key, index)

    def _start_or_find(self, index: int) -> None:
        child_id = child_id_of(self._key, index)
        child = self._services.executions.get(child_id) if self._may_exist else None
        if child is None:
            try:
                workflow, items = self._calls.prepare(index)
                self._may_exist = False
                child = self._start(index, child_id, workflow, items)
            except NodeError as error:
                self._results[index] = error
                self._step.at(index).end({"error": packing.pack_error(error)})
                return
        if not self._calls.wait or index in self._results:
            return
        if child.status.ended:
            self._results[index] = self._stored_result(child)
        elif not child_waits.is_parked(child):
            # People pace requests with a short wait in the child, so the next one must not start.
            self._step.set(done=index + 1, paced=True)
            raise Suspend(self._wait(index, index + 1, brief=True))

    def _start(self, index: int, child_id: str, workflow: Workflow, items: list[Item]) -> Record:
        parent, services, wait = self._parent, self._services, self._calls.wait
        trigger = entry_of(workflow)
        record = starting.new_record(
            services, workflow, "integrated", child_id, cause=parent.record, parent=self._link
        )
        continued = self._continue(index, workflow, record)
        child = continued or Owner(
            services, workflow, record, parent.invocation, inline_parent=parent
        )
        if wait:
            child.frontier.allowed_ms = max(parent.stopwatch.runs_out_at - services.now_ms(), 1)
        if not continued:
            items = items if wait else child.files.adopt(items, parent.files)
            child.frontier.stack.append(QueuedNode(trigger.name, given=[items]))
        if continued or not wait or concurrency.is_limited(workflow, record):
            child.enqueue()
            return child.record
        try:
            if record.depth % _LEVELS_A_THREAD:
                self._run_child(child)
            else:
                with Threads(1) as fresh:
                    fresh.submit(self._run_child, child).result()
        except LostClaim:
            parent.claim.renew()  # Raises in turn if it was the parent's claim that was lost.
            return services.executions.get(child_id) or record
        if child.record.status.ended:
            self._results[index] = result_of(workflow, child.record, child.history)
        parent.waiting_items = parent.waiting_items or child.waiting_items
        if len(parent.invocation.ended_children) >= _UNSTORED_CHILDREN:
            parent.save()
        return child.record

    def _continue(self, index: int, workflow: Workflow, record: Record) -> Owner | None:
        """As a retry of the item's failed child. It has a new child's id, so a replay finds it."""
        services, parent = self._services, self._parent
        failed = services.executions.get(self._failed[index][0]) if index in self._failed else None
        if failed and not failed.status.ended:
            stop(services, failed, "Its parent was stopped, and then retried")
            failed = services.executions.get(failed.id)
        if failed is None:
            return None
        if failed.status == Status.SUCCESS:
            raise NodeError(f"Sub-workflow execution {failed.id} has succeeded since. Retry again")
        retry = Retry.of_child(services, failed, workflow, parent.history.secrets)
        try:
            return retry.take_over(record, parent) if retry else None
        except Refused as refusal:  # Someone has retried the child in the meantime.
            raise NodeError(str(refusal)) from None

    def _collect(self) -> list[Outputs | NodeError]:
        total = self._calls.total
        missing = {self._id_of(i): i for i in range(total) if i not in self._results}
        found = self._services.executions.get_many(list(missing)) if self._calls.wait else {}
        unfinished = [missing[child.id] for child in found.values() if not child.status.ended]
        if own := [index for index in unfinished if index not in self._kept]:
            raise Suspend(self._wait(min(own), total, brief=False))
        if unfinished:
            _, key, index = self._kept[min(unfinished)]
            raise Suspend(replace(self._wait(index, index + 1, brief=False), calls=key))
        for child_id, index in missing.items():
            if child_id in found:
                self._results[index] = self._stored_result(found[child_id])
            elif refusal := self._step.at(index).recorded():
                self._results[index] = packing.unpack_error(refusal["error"])
            elif self._calls.wait:
                self._results[index] = NodeError(f"Sub-workflow execution {child_id} is gone")
        results = [self._results.get(index, []) for index in range(total)]
        for index, result in enumerate(results):
            if isinstance(result, NodeError) and self._calls.stop_at_failure:
                raise self._blamed(index, result)
        return results

    def _stored_result(self, child: Record) -> Outputs | NodeError:
        workflow = self._services.catalog.version(child.workflow_id, child.version_id)
        history = read_history(self._services, child, self._parent.history.secrets)
        result, files = result_of(workflow, child, history), self._parent.files
        if isinstance(result, NodeError) or child.files_owner == files.owner:
            return result
        return [files.adopt(items, files) for items in result]  # They may expire before ours.

    def _wait(self, first: int, count: int, *, brief: bool) -> Wait:
        wait = Wait("children", self._node, WAITS_FOR_CHILDREN, brief, self._key, first, count)
        return replace(wait, times_out=self._parent.stopwatch.runs_out_at) if brief else wait

    def _check_ceilings(self) -> None:
        record, frontier, total = self._parent.record, self._parent.frontier, self._calls.total
        if record.depth >= MAX_DEPTH:
            raise Halt(f'"{self._node}" would nest sub-workflows more than {MAX_DEPTH} deep')
        frontier.children += total
        started = frontier.children
        # No one execution sees descendants multiply, so those that could are counted together.
        if record.depth and frontier.children > 1:
            started = documents.update(
                self._services.documents,
                f"family/{record.root}",
                "descendants",
                lambda count: (count or 0) + total,
                expires=self._services.now_ms() + _FAMILY_MEMORY_MS,
            )
        if max(started, frontier.children) > MAX_CHILDREN:
            raise Halt(f'"{self._node}" would start more than {MAX_CHILDREN:,} sub-workflows')
