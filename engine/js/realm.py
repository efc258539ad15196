"""An isolate with the prelude or a library loaded, and the pool that keeps idle ones."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from engine import time_limit
from engine.data import surrogates
from engine.errors import NodeError
from engine.js import idle
from engine.js.isolate import Aborted, Isolate
from engine.js.v8_process import START, TURN

COMPUTE_SECONDS = 60.0
"""How long JavaScript may run without a pause."""

_RESTORING, _STARTING = object(), object()
_RESTORE_SECONDS = 2.0
_MOST_MEGABYTES_TO_KEEP = 80
"""V8 is slow to give memory back, so a realm that has grown is not kept."""
_LONGEST_REPLY_TO_OUTLIVE = 16 * 2**20
"""V8 holds several copies of a reply, and that memory is needed to decode a long one."""
_BUNDLES = Path(__file__).with_name("bundles")
_LIBRARIES = Path(__file__).with_name("libraries")

Respond = Callable[..., Any]
"""Takes a question's name and details. A NodeError that it raises is thrown in the script."""


class Realm:
    """Runs workflows' code, or one `library` of js/libraries/, which that code must not reach."""

    def __init__(self, library: str | None = None, prelude: str = "core") -> None:
        self._library = library
        self._kind: object = library
        if library:
            self._isolate = Isolate()
            self._isolate.load((_LIBRARIES / f"{library}.js").read_text("utf-8"))
            self._isolate.begin_function("(function () { return library.dispatch(this); })")
        else:
            self._isolate = idle.take((_STARTING, prelude)) or _starting(prelude)
        self._handle = self._isolate.finish_function()
        self.user: object = None
        """Whose code has run here since the realm was last shown to be clean."""

    @property
    def closed(self) -> bool:
        return self._isolate.closed

    def meanwhile(self, action: Callable[[], bool] | None) -> None:
        self._isolate.meanwhile = action

    def request(self, request: dict[str, Any], respond: Respond) -> Any:
        return self._call(_encode(request), respond)

    def turn(self, respond: Respond) -> Any:
        """The next piece of a large result."""
        return self._call(TURN, respond)

    def dispatch(self, calls: bytes, seconds: float) -> Any:
        """Calls functions of the library, which asks no questions."""
        return self._read(self._isolate.call(self._handle, calls, seconds))

    def close(self) -> None:
        self._isolate.close()

    def begin_restoring(self) -> None:
        """So that `restore` has little left to wait for."""
        if self.user not in (None, _RESTORING) and not self.closed:
            self.user = _RESTORING
            self._isolate.begin(self._handle, b"restore")

    def restore(self) -> bool:
        """Removes what its user left. If that cannot be done and shown, the realm closes."""
        self.begin_restoring()
        if self.user is _RESTORING and not self.closed:
            self.user = None
            with suppress(Aborted), time_limit.lifted():
                if self._isolate.finish(_RESTORE_SECONDS) != b"clean":
                    self._isolate.close()
        return not self.closed

    def release(self) -> None:
        """Unless it must be weighed, it cleans up unwatched, and `acquire` learns the outcome."""
        self.begin_restoring()
        with suppress(Aborted), time_limit.lifted():
            if self.restore() if self._isolate.may_have_grown else not self.closed:
                megabytes = self._isolate.megabytes()
                # Loading a library again costs over half as much as reading a 1 MB page with it.
                if self._library or megabytes < _MOST_MEGABYTES_TO_KEEP:
                    idle.keep(self._kind, self, megabytes)
                    return
        self.close()

    def _call(self, request: bytes, respond: Respond) -> Any:
        def answer(question: str) -> str:
            try:
                reply = _encode([None, respond(*_decode(question.encode()))])
            except NodeError as error:
                reply = _encode([str(error), None])
            return reply.decode()

        self._isolate.begin(self._handle, request, START)
        return self._read(self._isolate.finish(COMPUTE_SECONDS, answer))

    def _read(self, reply: bytes) -> Any:
        if len(reply) > _LONGEST_REPLY_TO_OUTLIVE:
            self._isolate.close()
        return _decode(reply) if reply else None


class PrivateRealm(Realm):
    """Runs a package's code. It cannot be cleaned, so it only ever serves one `owner`."""

    def __init__(self, owner: str) -> None:
        super().__init__(prelude="package")
        self._kind = "package", owner

    def restore(self) -> bool:
        return not self.closed


def _starting(prelude: str) -> Isolate:
    source = f'(() => {{"use strict";{bundle(prelude)};return library.handle}})()'
    isolate = Isolate(asks=True)
    isolate.begin_function(source)
    return isolate


def start_ahead() -> None:
    """A realm takes 50 ms to start, in its own process. The engine can go on meanwhile."""
    if not (any_idle() or idle.has((_STARTING, "core"))):
        with suppress(NodeError):  # Whoever needs the realm will be told.
            idle.keep((_STARTING, "core"), _starting("core"), 0)


def any_idle() -> bool:
    return idle.has(None)


def acquire_private(owner: str) -> Realm:
    return idle.take(("package", owner)) or PrivateRealm(owner)


def acquire(library: str | None = None) -> Realm:
    kept: Realm | None = idle.take(library)
    while kept and not kept.restore():
        kept = idle.take(library)
    return kept or Realm(library)


def bundle(name: str, *, folder: str = "bundles") -> str:
    path = _BUNDLES.with_name(folder) / f"{name}.js"
    if not name.isidentifier() or not path.is_file():
        raise NodeError(f'The script "{name}" is missing from this installation; reinstall it')
    return path.read_text("utf-8")


def _encode(value: object) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError as error:
        raise NodeError(f"The data cannot be passed to JavaScript: {error}") from None


def _decode(text: bytes) -> Any:
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)
    try:
        return orjson.loads(surrogates.repair_json(text.decode(errors="replace")))
    except orjson.JSONDecodeError as error:
        raise NodeError(f"What JavaScript gave cannot be stored: {error.msg}") from None
