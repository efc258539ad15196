"""The process in which one V8 isolate runs. `engine/js/isolate.py` starts it and is the other end.

V8 ends its whole process on some allocations, such as an array that is too long, and does not
count Buffers. Here neither can harm the engine. To start quickly, this imports little, and drives
mini-racer's C library directly. Standard input is a socket that brings commands and takes events.
Standard output is one that brings the answers to the script's questions.
"""

import ctypes
import os
import resource
import select
import signal
import struct
import sys
from ctypes import c_bool, c_char_p, c_size_t, c_uint8, c_uint64, c_void_p

HEADER = struct.Struct("<BIQ")
"""Of every message: its kind, a number, and the length of its body."""
LOAD, CALL, START, WEIGH, RESULT, QUESTION, ANSWER, FAILED, HEAP_FULL = range(9)
"""START is a CALL that, if it gives no text, is followed by one with TURN. V8 runs promise
callbacks only between two calls."""
TURN = b"turn"
MEMORY_FULL = 86
"""An exit code."""

_COMMANDS, _ANSWERS = 0, 1
# By default V8 lets new objects, most of them garbage, take over 100 MB.
_FLAGS = b"--single-threaded --max-semi-space-size=8"
_WATCH_SECONDS = 0.005
# mini-racer's numbers for the types of values.
_STRING, _FIRST_ERROR = 5, 200
# The shared buffer starts with two 32-bit numbers: the UTF-16 units that follow, and whether more
# are to come. js/core/host.js is the other end.
_SHARED_HEADER_BYTES, _CHUNK_BYTES = 8, 256 * 1024
_SETTING_UP = 99


class _Value(ctypes.Structure):
    _pack_ = 1
    _layout_ = "ms"
    _fields_ = (("address", c_void_p), ("length", c_size_t), ("type", c_uint8))


_Memory = c_uint8 * 2**40
_Callback = ctypes.CFUNCTYPE(None, c_uint64, c_void_p)
_SIGNATURES: dict[str, tuple[type | None, list[type]]] = {
    "init_v8": (None, [c_char_p, c_char_p]),
    "init_context": (c_uint64, [_Callback]),
    "set_hard_memory_limit": (None, [c_uint64, c_size_t]),
    "hard_memory_limit_reached": (c_bool, [c_uint64]),
    "alloc_string_val": (c_void_p, [c_uint64, c_char_p, c_uint64, c_uint8]),
    "free_value": (None, [c_uint64, c_void_p]),
    "eval": (c_uint64, [c_uint64, c_void_p, c_uint64]),
    "call_function": (c_uint64, [c_uint64, c_void_p, c_void_p, c_void_p, c_uint64]),
    "make_js_callback": (c_void_p, [c_uint64, c_uint64]),
    "set_object_item": (c_void_p, [c_uint64, c_void_p, c_void_p, c_void_p]),
}


class _Server:
    """V8's thread calls `_called`, and takes the next command there. The main one keeps watch."""

    def __init__(self, folder: str, heap_bytes: int) -> None:
        name = next(name for name in os.listdir(folder) if name.startswith("libmini_racer."))  # noqa: PTH208
        self._v8 = ctypes.CDLL(f"{folder}/{name}")
        for function, (result, arguments) in _SIGNATURES.items():
            declared = getattr(self._v8, f"mr_{function}")
            declared.restype, declared.argtypes = result, arguments
        self._v8.mr_init_v8(_FLAGS, os.fsencode(f"{folder}/icudtl.dat"))
        self._callback = _Callback(self._called)
        self._id = self._v8.mr_init_context(self._callback)
        self._v8.mr_set_hard_memory_limit(self._id, heap_bytes)
        self._set_up = os.pipe()
        self._kept: list[int] = []
        self._request = 0
        """The text of the latest command."""
        self._function = 0
        self._question = bytearray()
        self._answer = memoryview(b"")
        self._shared = 0
        self._no_arguments = self._evaluate("[]")

    def connect(self) -> None:
        """Defines the global `hostLine`, through which scripts ask questions."""
        size = _SHARED_HEADER_BYTES + _CHUNK_BYTES
        line = self._evaluate(f"globalThis.hostLine = {{buffer: new SharedArrayBuffer({size})}}")
        self._shared = _Value.from_address(self._evaluate("hostLine.buffer")).address
        ring = self._v8.mr_make_js_callback(self._id, QUESTION)
        self._v8.mr_set_object_item(self._id, line, self._string(b"ring"), ring)

    def serve(self, most_bytes: int) -> None:
        engine = select.poll()
        engine.register(_COMMANDS, select.POLLHUP)
        self._take_command()
        while signal.sigwait([signal.SIGALRM]) and not engine.poll(0):
            if resident_bytes() > most_bytes:
                os._exit(MEMORY_FULL)
        os._exit(0)

    def _take_command(self) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        kind, number, body = _receive(_COMMANDS)
        while kind == WEIGH:
            _send(RESULT, resident_bytes() >> 20)
            kind, number, body = _receive(_COMMANDS)
        signal.setitimer(signal.ITIMER_REAL, _WATCH_SECONDS, _WATCH_SECONDS)
        self._function = number
        self._begin(kind, body)

    def _begin(self, kind: int, body: bytes) -> None:
        self._request = text = self._string(body)
        if kind == LOAD:
            self._v8.mr_eval(self._id, text, LOAD)
        else:
            function = self._kept[self._function]
            self._v8.mr_call_function(self._id, function, text, self._no_arguments, kind)

    def _string(self, text: bytes) -> int:
        handle: int = self._v8.mr_alloc_string_val(self._id, text, len(text), _STRING)
        return handle

    def _evaluate(self, source: str) -> int:
        self._v8.mr_eval(self._id, self._string(source.encode()), _SETTING_UP)
        return int(os.read(self._set_up[0], 32))

    def _called(self, reason: int, handle: int) -> None:
        if reason == _SETTING_UP:
            # Or Python would make and drop its state for V8's thread around every callback.
            ctypes.pythonapi.PyGILState_Ensure()
            os.write(self._set_up[1], b"%d" % handle)
            return
        if reason == QUESTION:
            self._converse()
            self._v8.mr_free_value(self._id, handle)
            return
        self._v8.mr_free_value(self._id, self._request)
        has_ended = self._finish(reason, handle)
        if reason != LOAD:
            self._v8.mr_free_value(self._id, handle)
        if has_ended:
            self._take_command()
        else:
            self._begin(CALL, TURN)

    def _finish(self, command: int, handle: int) -> bool:
        """Sends the outcome, unless there is none yet."""
        value = _Value.from_address(handle)
        # Running out of memory after an `await` gives no error, and shows only here.
        if self._v8.mr_hard_memory_limit_reached(self._id):
            _send(HEAP_FULL)
        elif value.type >= _FIRST_ERROR:
            _send(FAILED, 0, _text_of(value))
        elif command == LOAD:
            self._kept.append(handle)
            _send(RESULT, len(self._kept) - 1)
        elif command == START and not value.length:
            return False
        else:
            _send(RESULT, 0, _text_of(value))
        return True

    def _converse(self) -> None:
        """Moves a question or its answer through the shared buffer, a chunk for each ring."""
        header = (ctypes.c_int32 * 2).from_address(self._shared)
        body = self._shared + _SHARED_HEADER_BYTES
        if not self._answer:
            self._question += ctypes.string_at(body, min(max(header[0], 0) * 2, _CHUNK_BYTES))
            if header[1]:
                return
            _send(QUESTION, 0, self._question)
            self._question = bytearray()
            self._answer = memoryview(_receive(_ANSWERS)[2])
        chunk, rest = bytes(self._answer[:_CHUNK_BYTES]), self._answer[_CHUNK_BYTES:]
        self._answer = rest or memoryview(b"")
        ctypes.memmove(body, chunk, len(chunk))
        header[:] = [len(chunk) // 2, bool(rest)]


def _text_of(value: _Value) -> memoryview | bytes:
    if not value.length:
        return b""
    return memoryview(_Memory.from_address(value.address)).cast("B")[: value.length]


def _send(kind: int, number: int = 0, body: bytes | bytearray | memoryview = b"") -> None:
    try:
        sent = os.writev(_COMMANDS, [HEADER.pack(kind, number, len(body)), body]) - HEADER.size
        while sent < len(body):
            sent += os.write(_COMMANDS, memoryview(body)[sent:])
    except OSError:
        os._exit(0)


def _receive(line: int) -> tuple[int, int, bytes]:
    kind, number, length = HEADER.unpack(_read(line, HEADER.size))
    return kind, number, _read(line, length)


def _read(line: int, length: int) -> bytes:
    """Ends the process once the engine has gone."""
    parts = []
    while length:
        try:
            parts.append(os.read(line, min(length, _CHUNK_BYTES)) or os._exit(0))
        except OSError:
            os._exit(0)
        length -= len(parts[-1])
    return b"".join(parts)


def resident_bytes(process: int | str = "self") -> int:
    """macOS tells only our own."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    try:
        with open(f"/proc/{process}/statm", "rb") as figures:  # noqa: PTH123
            _, resident, shared, *_ = map(int, figures.read().split())
    except OSError:  # It has just ended.
        return 0
    return (resident - shared) * resource.getpagesize()


def _yield_to_the_engine() -> None:
    """Or Linux would stop the engine to run each command, even one that it is not waiting for."""
    if sys.platform == "linux":
        try:  # noqa: SIM105 - importing contextlib would slow the start
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        except OSError:
            pass


def main(folder: str, heap_bytes: str, most_bytes: str, *asks: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])  # V8's thread inherits this.
    _yield_to_the_engine()
    try:
        server = _Server(folder, int(heap_bytes))
        if asks:
            server.connect()
        server.serve(int(most_bytes))
    except Exception as error:
        _send(FAILED, 0, f"V8: {error!r}".encode())
        os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
