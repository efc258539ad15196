"""One HTTP/1.1 request and its reply on an open socket, read with Node's parser, llhttp."""

import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import BufferedReader, RawIOBase
from ssl import SSLEOFError
from typing import Any

import httptools
import urllib3

from engine import time_limit
from engine.errors import NodeError

FRAMING = {"content-length", "transfer-encoding"}
_PART_BYTES = 64 * 1024
_MAX_HEAD_BYTES = 256 * 1024
_WITHOUT_BODY = {"GET", "HEAD", "DELETE", "OPTIONS", "TRACE", "CONNECT"}
_UNPACKED = {"gzip", "x-gzip", "deflate", "br"}


class BadReply(Exception):
    """It is not HTTP, or it ended too soon."""


class TooSlow(Exception):
    """The body kept coming, but did not end in time."""


class Exchange:
    """`ask`, then read the `body`. The `on_` methods are the parser's callbacks."""

    def __init__(self, connection: socket.socket, timeout: float) -> None:
        self.status = 0
        self.reason = ""
        self.headers: dict[str, str] = {}
        self.cookies: list[str] = []
        self._keeps_alive = False
        self._connection = connection
        self._timeout = timeout
        self._method = ""
        self._parts: list[bytes] = []
        self._has_ended = False
        self._parser = httptools.HttpResponseParser(self)
        self._parser.set_dangerous_leniencies(
            lenient_headers=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )

    @property
    def is_reusable(self) -> bool:
        """Whether the connection can carry another request."""
        return self._has_ended and self._keeps_alive and self._method != "CONNECT"

    def ask(self, method: str, target: str, headers: Mapping[str, str], body: bytes | None) -> None:
        """Returns once the reply's headers are in. Raises BadReply or OSError."""
        self._method = method
        # A server may answer and hang up before it has taken the whole body.
        with suppress(BrokenPipeError, ConnectionResetError, SSLEOFError):
            self._write(_head(method, target, headers, body), memoryview(body or b""))
        ends, size = time.monotonic() + self._timeout, 0
        while not self.status:
            size += self._receive(ends - time.monotonic())
            if not self.status and size > _MAX_HEAD_BYTES:
                raise BadReply

    def body(self, seconds: float) -> Iterator[bytes]:
        """Unpacked, in parts as they come. Raises TooSlow too."""
        parts = self._raw_body(time.monotonic() + seconds)
        encoding = self.headers.get("content-encoding", "").lower()
        if encoding in _UNPACKED:
            del self.headers["content-encoding"]
        return _unpacked(parts, encoding) if encoding else parts

    def on_message_begin(self) -> None:
        if self.status:
            raise BadReply
        self.reason, self.headers, self.cookies = "", {}, []

    def on_status(self, part: bytes) -> None:
        self.reason += part.decode("latin-1")

    def on_header(self, raw_name: bytes, raw_value: bytes) -> None:
        if self.status:  # A trailer.
            return
        name, value = raw_name.decode("latin-1").lower(), raw_value.strip().decode("latin-1")
        earlier = self.headers.get(name)
        self.headers[name] = value if earlier is None else f"{earlier}, {value}"
        if name == "set-cookie":
            self.cookies.append(value)

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) >= 200:
            self.status, self._keeps_alive = status, self._parser.should_keep_alive()
            self._has_ended = self._method in ("HEAD", "CONNECT")

    def on_body(self, part: bytes) -> None:
        if self._has_ended:
            raise BadReply
        self._parts.append(part)

    def on_message_complete(self) -> None:
        self._has_ended = bool(self.status)

    def _write(self, head: bytes, body: memoryview) -> None:
        self._allow(self._timeout)
        self._connection.sendall(head + body[:_PART_BYTES])
        for start in range(_PART_BYTES, len(body), _PART_BYTES):
            self._allow(self._timeout)
            self._connection.sendall(body[start : start + _PART_BYTES])

    def _raw_body(self, ends: float) -> Iterator[bytes]:
        while self._parts or not self._has_ended:
            if self._parts:
                parts, self._parts = self._parts, []
                yield b"".join(parts)
                continue
            try:
                self._receive(min(self._timeout, ends - time.monotonic()))
            except TimeoutError:
                if time.monotonic() >= ends:
                    raise TooSlow from None
                raise

    def _receive(self, seconds: float) -> int:
        self._allow(seconds)
        if not (data := self._connection.recv(_PART_BYTES)):
            self._end_by_closing()
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            if not self._has_ended:
                raise BadReply from None
            self._keeps_alive = False  # The reply is whole, and something more came after it.
        return len(data)

    def _end_by_closing(self) -> None:
        if not self.status:
            raise ConnectionResetError("it was closed with no reply")
        is_chunked = "chunked" in self.headers.get("transfer-encoding", "").lower()
        if is_chunked or "content-length" in self.headers:
            raise BadReply
        self._has_ended, self._keeps_alive = True, False

    def _allow(self, seconds: float) -> None:
        allowed = time_limit.cap(seconds)
        if allowed < seconds or seconds < 1:  # Else the execution has time left.
            time_limit.check()
        if seconds <= 0:
            raise TimeoutError
        self._connection.settimeout(allowed)


def _head(method: str, target: str, headers: Mapping[str, str], body: bytes | None) -> bytes:
    lines = [f"{method} {target} HTTP/1.1"]
    lines += [f"{name}: {value}" for name, value in headers.items() if name.lower() not in FRAMING]
    if body is not None or method not in _WITHOUT_BODY:
        lines.append(f"Content-Length: {len(body or b'')}")
    text = "\r\n".join(lines)
    if not text.count("\r") == text.count("\n") == len(lines) - 1:
        raise NodeError("A header cannot hold a line break")
    return text.encode("latin-1", "replace") + b"\r\n\r\n"


class _Stream(RawIOBase):
    def __init__(self, parts: Iterator[bytes]) -> None:
        self._parts = parts
        self._left = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        left = self._left or next(self._parts, b"")
        part, self._left = left[: len(buffer)], left[len(buffer) :]
        buffer[: len(part)] = part
        return len(part)


def _unpacked(parts: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    """A little at a time, so that a compression bomb can be stopped."""
    packed = BufferedReader(_Stream(parts), _PART_BYTES)
    reader = urllib3.HTTPResponse(packed, {"content-encoding": encoding}, preload_content=False)
    while part := reader.read1(4 * _PART_BYTES):
        yield part
