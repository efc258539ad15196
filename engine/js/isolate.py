"""One V8 isolate, in a process of its own, with text as the only thing that crosses over."""

import os
import select
import socket
import subprocess
import sys
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import BinaryIO, NewType

from engine import time_limit
from engine.data import room
from engine.errors import NodeError
from engine.js import crowding
from engine.js import v8_process as v8

MEMORY_LIMIT_MB = 384
"""For the heap."""
PROCESS_LIMIT_MB = 640
"""With Buffers, and what V8 allocates before it looks at the heap. Larger functions allow more."""

Function = NewType("Function", int)
Answer = Callable[[str], str]

_SETUP_SECONDS = 30
_LOOK_SECONDS = 0.005
_BUSY_SECONDS_BETWEEN_WEIGHINGS = 0.02
_ONE_WRITE_BYTES = 64 * 1024


class Aborted(NodeError):
    """A script was stopped, and its isolate closed."""


class Isolate:
    """Serves one thread at a time."""

    def __init__(self, *, asks: bool = False) -> None:
        """One that `asks` has the global `hostLine`, through which scripts ask questions."""
        self._busy_seconds = 0.0
        self._megabytes = 0
        self.meanwhile: Callable[[], bool] | None = None
        """Is called every few milliseconds while a script runs, until it gives True."""
        self._commands, commands = socket.socketpair()
        self._answers, answers = socket.socketpair()
        with commands, answers:
            self._process = _start(commands, answers, asks)
        crowding.processes.add(self._process.pid)
        self._commands.settimeout(_SETUP_SECONDS)
        self._arrivals = select.poll()
        self._arrivals.register(self._commands, select.POLLIN)
        # No reading ahead: `poll` would not see an event that had been read with the one before.
        self._events = self._commands.makefile("rb", buffering=1)
        lines = self._events, self._commands, self._answers
        self._finalizer = weakref.finalize(self, _end, self._process, lines, os.getpid())

    @property
    def closed(self) -> bool:
        return not self._finalizer.alive

    def close(self) -> None:
        self._finalizer()

    @property
    def may_have_grown(self) -> bool:
        return not self._megabytes or self._busy_seconds > _BUSY_SECONDS_BETWEEN_WEIGHINGS

    def megabytes(self) -> int:
        """Weighs again only once it has done some work."""
        if self.may_have_grown:
            self._megabytes = self._set_up(v8.WEIGH)
            self._busy_seconds = 0
        return self._megabytes

    def load(self, source: str) -> int:
        """Runs a script, and gives a handle on its value."""
        return self._set_up(v8.LOAD, source.encode())

    def function(self, source: str) -> Function:
        """The function that `source` evaluates to. It takes a text as `this` and returns a text."""
        self.begin_function(source)
        return self.finish_function()

    def begin_function(self, source: str) -> None:
        """The first half of `function`. Nothing but `finish_function` may follow."""
        _send(self._commands, v8.LOAD, 0, source.encode())

    def finish_function(self) -> Function:
        return Function(self._result_or_close(_SETUP_SECONDS, None)[0])

    def call(
        self, function: Function, request: bytes, seconds: float, answer: Answer | None = None
    ) -> bytes:
        """`answer` replies to the function's questions, on this thread. Its waits do not count."""
        self.begin(function, request)
        return self.finish(seconds, answer)

    def begin(self, function: Function, request: bytes, kind: int = v8.CALL) -> None:
        """The first half of `call`. Nothing but `finish` may follow."""
        _send(self._commands, kind, function, request)

    def finish(self, seconds: float, answer: Answer | None = None) -> bytes:
        return self._result_or_close(seconds, answer)[1]

    def _set_up(self, kind: int, body: bytes = b"") -> int:
        _send(self._commands, kind, 0, body)
        return self._result_or_close(_SETUP_SECONDS, None)[0]

    def _result_or_close(self, seconds: float, answer: Answer | None) -> tuple[int, bytes]:
        started = time.monotonic()
        try:
            return self._result(seconds, answer)
        except BaseException:
            self.close()  # The script may still be running, or have stopped half way.
            raise
        finally:
            self._busy_seconds += time.monotonic() - started

    def _result(self, seconds: float, answer: Answer | None) -> tuple[int, bytes]:
        ends = time.monotonic() + seconds
        while self._has_event_before(ends):
            kind, number, length = v8.HEADER.unpack(self._read(v8.HEADER.size))
            body = self._read(length)
            if kind == v8.RESULT:
                room.require_for_json(body, "What JavaScript gave")
                return number, body
            if kind == v8.HEAP_FULL:
                raise Aborted(f"JavaScript was stopped at its memory limit of {MEMORY_LIMIT_MB} MB")
            if kind == v8.FAILED:
                raise Aborted(f"JavaScript failed: {_reason(body)}")
            if answer is None:
                raise Aborted("JavaScript kept running after it had given its result")
            ends -= _seconds_not_computing()
            reply = answer(body.decode("utf-16-le"))
            ends += _seconds_not_computing()
            _send(self._answers, v8.ANSWER, 0, reply.encode("utf-16-le"))
            time_limit.check()
        raise Aborted(f"JavaScript was stopped at its time limit of {seconds:.3g} seconds")

    def _has_event_before(self, ends: float) -> bool:
        while time.monotonic() < ends:
            if self.meanwhile and self.meanwhile():
                self.meanwhile = None
            if self._arrivals.poll(_LOOK_SECONDS * 1000):
                return True
            time_limit.check()
            if crowding.must_stop(self._process.pid):
                raise Aborted(
                    f"JavaScript was stopped, since the function's {room.function_megabytes:,} MB "
                    "of memory were nearly full",
                    description="Work on the data in parts, or raise the stack's MemorySize.",
                )
        return False

    def _read(self, length: int) -> bytes:
        try:
            if len(data := self._events.read(length)) == length:
                return data
        except ConnectionError:
            pass
        except TimeoutError:
            raise Aborted("JavaScript stopped half way through its result") from None
        if self._process.wait() == v8.MEMORY_FULL:
            raise Aborted(f"JavaScript was stopped at its memory limit of {_process_limit()} MB")
        raise Aborted("JavaScript crashed, most likely on a value too large for its memory")


def _seconds_not_computing() -> float:
    return time.monotonic() - time.thread_time()


def _process_limit() -> int:
    return PROCESS_LIMIT_MB + max(room.function_megabytes - 1024, 0) // 2


def _start(
    commands: socket.socket, answers: socket.socket, asks: bool
) -> "subprocess.Popen[bytes]":
    # V8 takes the zone and locale of `Date` and `Intl` from the environment. These are Lambda's,
    # so that a workflow gives the same text on a laptop.
    environment = {"TZ": "UTC", "LC_ALL": "en_US.UTF-8"}
    environment |= {k: v for k, v in os.environ.items() if k.endswith("LD_LIBRARY_PATH")}
    limits = (str(megabytes << 20) for megabytes in (MEMORY_LIMIT_MB, _process_limit()))
    return subprocess.Popen(
        [sys.executable, "-I", "-S", v8.__file__, _v8_folder(), *limits, *["asks"] * asks],
        stdin=commands.fileno(),
        stdout=answers.fileno(),
        stderr=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,
    )


@cache
def _v8_folder() -> str:
    found = find_spec("py_mini_racer")
    if not (found and found.submodule_search_locations):
        raise NodeError("V8 is missing from this installation; reinstall it")
    return found.submodule_search_locations[0]


def _send(line: socket.socket, kind: int, number: int, body: bytes) -> None:
    header = v8.HEADER.pack(kind, number, len(body))
    with suppress(ConnectionError, TimeoutError):  # Reading will tell what became of the process.
        for part in [header + body] if len(body) < _ONE_WRITE_BYTES else [header, body]:
            line.sendall(part)


def _reason(error: bytes) -> str:
    """V8 puts the place first, and a stack trace on the following lines."""
    return error.decode(errors="replace").partition("\n")[0].split(": ", 1)[-1]


def _end(
    process: "subprocess.Popen[bytes]", lines: tuple[BinaryIO | socket.socket, ...], parent: int
) -> None:
    for line in lines:
        line.close()
    if parent == os.getpid():  # A forked copy of the engine leaves it to the original.
        crowding.processes.discard(process.pid)
        process.kill()
        process.wait()
