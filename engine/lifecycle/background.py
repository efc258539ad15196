"""Threads that are kept between executions, since starting one costs as much as ten nodes."""

import os
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import Context
from functools import cache
from queue import SimpleQueue
from threading import Thread

Work = Callable[[], object]

_MOST_SPARE = 8
_BEAT_SECONDS = 5.0

_spare: list[SimpleQueue[tuple[Work, Future[None]]]] = []
_first_beats: dict[Work, float] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_spare.clear)
    os.register_at_fork(after_in_child=_first_beats.clear)


def start(work: Work) -> Future[None]:
    """Unlike a ThreadPoolExecutor's work, it never queues, and never delays the process's exit."""
    try:
        inbox = _spare.pop()
    except IndexError:
        inbox = SimpleQueue()
        Thread(target=_serve, args=[inbox], daemon=True).start()
    done: Future[None] = Future()
    inbox.put((work, done))
    return done


def repeat(beat: Work) -> None:
    """Call it every few seconds, until `stop_repeating`."""
    _first_beats.setdefault(beat, time.monotonic() + _BEAT_SECONDS)
    _start_beating(os.getpid(), _BEAT_SECONDS)


def stop_repeating(beat: Work) -> None:
    _first_beats.pop(beat, None)


def _serve(inbox: SimpleQueue[tuple[Work, Future[None]]]) -> None:
    while True:
        _perform(*inbox.get())
        if len(_spare) >= _MOST_SPARE:
            return
        _spare.append(inbox)


def _perform(work: Work, done: Future[None]) -> None:
    try:
        Context().run(work)
    except BaseException as error:
        done.set_exception(error)
    else:
        done.set_result(None)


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
