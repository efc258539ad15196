"""Threads that are kept between executions, since starting one costs as much as ten nodes."""

import os
import time
from collections.abc import Callable
from contextvars import Context
from functools import cache
from queue import SimpleQueue
from threading import Lock, Thread

Work = Callable[[], object]

_MOST_SPARE = 8
_BEAT_SECONDS = 5.0


class Job:
    """Work in another thread. Waiting for a `Future` takes three times as long."""

    def __init__(self, work: Work) -> None:
        self.is_done = False
        self._work: Work | None = work
        self._failure: list[BaseException] = []
        self._running = Lock()
        self._running.acquire()

    def wait(self, seconds: float | None = None) -> bool:
        """Whether it has ended by then, well or not."""
        if self._running.acquire(timeout=-1 if seconds is None else max(seconds, 0)):
            self._running.release()
        return self.is_done

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure.pop()

    def perform(self) -> None:
        work, self._work = self._work, None
        try:
            if work:
                Context().run(work)
        except BaseException as error:
            self._failure.append(error)
        self.is_done = True
        self._running.release()


_spare: list[SimpleQueue[Job]] = []
_first_beats: dict[Work, float] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_spare.clear)
    os.register_at_fork(after_in_child=_first_beats.clear)


def start(work: Work) -> Job:
    """Unlike a ThreadPoolExecutor's work, it never queues, and never delays the process's exit."""
    try:
        inbox = _spare.pop()
    except IndexError:
        inbox = SimpleQueue()
        Thread(target=_serve, args=[inbox], daemon=True).start()
    inbox.put(job := Job(work))
    return job


def repeat(beat: Work) -> None:
    """Call it every few seconds, until `stop_repeating`."""
    _first_beats.setdefault(beat, time.monotonic() + _BEAT_SECONDS)
    _start_beating(os.getpid(), _BEAT_SECONDS)


def stop_repeating(beat: Work) -> None:
    _first_beats.pop(beat, None)


def _serve(inbox: SimpleQueue[Job]) -> None:
    while True:
        inbox.get().perform()
        if len(_spare) >= _MOST_SPARE:
            return
        _spare.append(inbox)


@cache
def _start_beating(_process: int, seconds: float) -> None:
    Thread(target=_keep_beating, args=[seconds], name="beats", daemon=True).start()


def _keep_beating(seconds: float) -> None:
    while True:
        time.sleep(seconds)
        _start_due_beats()


def _start_due_beats() -> None:
    for beat, due in _first_beats.copy().items():
        if due <= time.monotonic():
            start(beat)
