"""Many like steps below one: in turn or overlapping, each saved as it ends.

The series' state says which have ended, so a resume reads no entry until all of them have.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, wait
from functools import partial
from typing import NamedTuple

from engine.run.attempt import Attempt
from engine.run.context import Suspend
from engine.run.journal import Entry
from engine.run.pace import Pace
from engine.run.waits import AnotherWaits
from engine.time_limit import Threads


class Batches(NamedTuple):
    size: int
    pause: float
    """Seconds between batches."""


class Series:
    def __init__(
        self,
        attempt: Attempt,
        key: str,
        count: int,
        action: Callable[[int], object],
        stops_at: Callable[[Entry], bool] | None = None,
    ) -> None:
        """No further step begins after one whose entry `stops_at` accepts."""
        self._attempt = attempt
        self._context = attempt.context
        self._step = attempt.here.next(key)
        self._count = count
        self._action = action
        self._stops_at = stops_at
        self._pace = Pace()
        self._landed: dict[int, Entry] = {}
        self._suspended: dict[int, Suspend] = {}

    @property
    def is_the_nodes_own(self) -> bool:
        """Whether it is the first series of a node in the flow, and has not begun."""
        attempt, parent = self._attempt, self._step.path.rpartition("/")[0]
        is_first = parent == attempt.step.path and "#" not in self._step.path
        return is_first and not attempt.input.path and self._step.get("done") is None

    def run(self, concurrency: int = 1, batches: Batches | None = None) -> list[Entry | None]:
        """Each step's entry, or None if it never began."""
        step, count = self._step, self._count
        size = batches.size if batches and batches.size > 0 else max(count, 1)
        while (done := step.get("done", 0)) < count and not self._is_stopped:
            self._context.host.sleep_until(step.get("not_before", 0))
            end, ahead = min(count, (done // size + 1) * size), set(step.get("ahead", ()))
            queue = deque(index for index in range(done, end) if index not in ahead)
            if concurrency > 1 and len(queue) > 1:
                self._overlapping(queue, concurrency)
            else:
                self._in_turn(queue)
            if batches and batches.pause > 0 and end < count:
                step.set(not_before=self._context.services.now_ms() + round(batches.pause * 1000))
        return [step.at(index).recorded() for index in range(count)]

    @property
    def _is_stopped(self) -> bool:
        return bool(self._stops_at and self._step.get("stopped"))

    def _in_turn(self, queue: deque[int]) -> None:
        while (index := self._take(queue)) is not None:
            self.finish({index: self._perform(index)})

    def _overlapping(self, queue: deque[int], concurrency: int) -> None:
        """A step that waits does not hold up the others. The series then parks for the soonest."""
        while queue:
            with Threads(concurrency) as pool:  # Even a hand-over waits for the calls in flight.
                lanes = [pool.submit(self._lane, queue)]
                while len(lanes) < concurrency and queue:
                    if wait(lanes, self._pace.interval, FIRST_COMPLETED).done:
                        break
                    if (left := len(queue)) and self._pace.needs_a_lane(len(lanes), left):
                        lanes.append(pool.submit(self._lane, queue))
            if failures := [failure for lane in lanes if (failure := lane.exception())]:
                raise min(failures, key=lambda failure: isinstance(failure, Suspend))
            queue = self._unblocked()
        if self._suspended and not self._is_stopped:
            raise min(self._suspended.values(), key=lambda each: each.wait.till if each.wait else 0)

    def _lane(self, queue: deque[int]) -> None:
        """One thread's share. The steps that end during a checkpoint share the next."""
        try:
            while (index := self._take(queue)) is not None:
                self._pace.began(index)
                try:
                    self._landed[index] = self._perform(index)
                except Suspend as suspend:
                    self._suspended[index] = suspend
                self._pace.ended(index)
                with self._context.history.lock:
                    self.finish({each: self._landed.pop(each) for each in list(self._landed)})
        finally:
            with self._context.history.lock:
                queue.clear()  # After a failure, the other lanes begin nothing more.

    def _unblocked(self) -> deque[int]:
        """The steps that stood back for another's wait for a call, if that has ended since."""
        waiter = self._attempt.progress.waiter
        ready = [
            index
            for index, suspend in self._suspended.items()
            if isinstance(suspend, AnotherWaits) and suspend.waiter is not waiter
        ]
        for index in ready:
            del self._suspended[index]
        return deque(() if self._is_stopped else sorted(ready))

    def _take(self, queue: deque[int]) -> int | None:
        """The next step, once it may begin."""
        with self._context.history.lock:
            if not queue or self._is_stopped:
                return None
            self._context.host.safe_point()
            self._attempt.begin_calls()
            return queue.popleft()

    def _perform(self, index: int) -> Entry:
        return self._step.at(index).perform(partial(self._action, index))

    def finish(self, entries: dict[int, Entry]) -> None:
        """Record how these steps ended."""
        if not entries:
            return
        step, history = self._step, self._context.history
        with history.lock:
            done, ahead = step.get("done", 0), {*step.get("ahead", ()), *entries}
            for index, entry in entries.items():
                step.at(index).end(entry)
                if self._stops_at and self._stops_at(entry):
                    step.set(stopped=True)
            while done in ahead:
                ahead.remove(done)
                done += 1
            step.set(done=done, ahead=sorted(ahead))
            history.must_save = True
            # The last entry mostly goes out with the checkpoint that ends the node.
            if done < self._count:
                self._context.host.save()
