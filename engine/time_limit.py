"""The running execution's time limit, for whatever can block: sockets, V8 and sleeps.

It travels with the thread, so that no node has to pass it on. Threads that a node starts get it
through `Threads`.
"""

import math
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache
from io import FileIO
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_MARGIN_SECONDS = 0.01
"""Whatever was given the time that is left comes back after the limit, and not just before."""
_WATCH_SECONDS = 0.1


class Limit:
    """Applies within a `with`. Sockets and V8 take real time, which counts even where the engine's
    clock is simulated."""

    def __init__(
        self, ends_ms: int, now_ms: Callable[[], int], failure: Callable[[], BaseException]
    ) -> None:
        self.failure = failure
        self.watches: dict[int, Watch] = {}
        self._ends_ms, self._now_ms = ends_ms, now_ms
        self._really_ends = time.monotonic() + (ends_ms - now_ms()) / 1000

    def seconds_left(self) -> float:
        return min((self._ends_ms - self._now_ms()) / 1000, self._really_ends - time.monotonic())

    def __enter__(self) -> None:
        self._outer = _current.set(self)

    def __exit__(self, *_: object) -> None:
        _current.reset(self._outer)
        if self.watches:
            _watches.difference_update(self.watches.values())


_current: ContextVar[Limit | None] = ContextVar("time limit", default=None)
_watches: set["Watch"] = set()
_any_watch = threading.Event()


@contextmanager
def lifted() -> Iterator[None]:
    """For something brief that must not be left half done."""
    outer = _current.set(None)
    try:
        yield
    finally:
        _current.reset(outer)


def check() -> None:
    """Raises the limit's failure, which is mostly a Halt, once it is reached."""
    if (limit := _current.get()) and limit.seconds_left() <= 0:
        raise limit.failure() from None


def check_connections() -> None:
    """Raises Halt if the limit has cut one. What was read from it may look whole, and is not."""
    limit = _current.get()
    if limit and limit.watches and any(each.has_cut for each in list(limit.watches.values())):
        raise limit.failure()


def cap(seconds: float | None = None) -> float:
    """How long something may block that would wait this long. Call `check` if it then times out."""
    limit = _current.get()
    left = max(limit.seconds_left(), 0) + _MARGIN_SECONDS if limit else math.inf
    return left if seconds is None else min(seconds, left)


def sleep(clock_sleep: Callable[[float], None], seconds: float) -> None:
    allowed = cap(seconds)
    clock_sleep(allowed)
    if allowed < seconds and (limit := _current.get()):
        raise limit.failure()


def watch(connection: socket.socket) -> None:
    """Cut this connection at the limit, if the execution is still running here then."""
    if limit := _current.get():
        descriptor = connection.fileno()
        _watches.discard(limit.watches.get(descriptor))
        limit.watches[descriptor] = Watch(descriptor)


class Watch:
    """Cuts a connection at the limit, however its peer drips bytes."""

    def __init__(self, descriptor: int) -> None:
        self.ends = time.monotonic() + cap()
        self._descriptor = descriptor
        self._inode = os.fstat(descriptor).st_ino
        self.has_cut = False
        _watches.add(self)
        _start_watching(os.getpid())
        if not _any_watch.is_set():
            _any_watch.set()

    def cut(self) -> None:
        _watches.discard(self)
        # TLS replaces the socket object, so we go by number. A closed one's is soon used again.
        with suppress(OSError), FileIO(os.dup(self._descriptor)) as held:
            if os.fstat(held.fileno()).st_ino == self._inode:
                self.has_cut = True
                with socket.socket(fileno=os.dup(held.fileno())) as twin:
                    twin.shutdown(socket.SHUT_RDWR)


class Threads(ThreadPoolExecutor):
    """A pool whose work has the time limit of whoever submits it."""

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        context = copy_context()
        return super().submit(lambda: context.run(fn, *args, **kwargs))


@cache
def _start_watching(_process: int) -> None:
    threading.Thread(target=_keep_watch, name="time limits", daemon=True).start()


def _keep_watch() -> None:
    while _any_watch.wait():
        time.sleep(_WATCH_SECONDS)
        _any_watch.clear()
        for each in _watches.copy():
            if each.ends <= time.monotonic():
                each.cut()
        if _watches:
            _any_watch.set()
