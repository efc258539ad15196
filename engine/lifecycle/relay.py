"""The parts of a streaming reply, on their way from an execution's threads to its caller."""

import queue
import time
from collections.abc import Callable
from dataclasses import replace

from engine.http.messages import Response
from engine.workflow.hooks import ReplyStream

_MAX_SILENCE_SECONDS = 20.0
"""Proxies end a connection that is silent for longer, typically after 30 s."""


class Relay:
    """A queue lies between the two, so that a slow or absent caller holds nothing up.

    Without a stream, as behind the gateway, the parts are kept and go out together.
    """

    def __init__(self, head: Response, stream: ReplyStream | None) -> None:
        self._has_begun = self._has_ended = False
        self._head = head
        self._stream = stream
        self._parts: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._kept: list[bytes] = []
        self.put = self._parts.put

    def ending_after(self, work: Callable[[], object]) -> None:
        try:
            work()
        finally:
            self._has_ended = True
            self.put(b"")

    def pass_on(self, seconds: float) -> bool:
        """Until the work has ended, or that long. Gives whether it has."""
        give_up_at = time.monotonic() + seconds
        while not self._has_ended and (left := give_up_at - time.monotonic()) > 0:
            try:
                self._send(self._parts.get(timeout=min(left, _MAX_SILENCE_SECONDS)))
            except queue.Empty:
                self._send(self._head.body if self._stream else b"")
        return self._has_ended

    def flush(self) -> bool:
        """Whether the reply has begun."""
        self._send(b"")
        return self._has_begun

    def ending_with(self, rest: bytes) -> Response:
        return replace(self._head, body=b"".join([*self._kept, rest]))

    def _send(self, first: bytes) -> None:
        """Along with all else that is ready."""
        part = b"".join([first, *(self._parts.get() for _ in range(self._parts.qsize()))])
        if not part:
            return
        if self._stream is None:
            self._kept.append(part)
        else:
            if not self._has_begun:
                self._stream.begin(self._head.status, self._head.headers)
            self._stream.write(part)
        self._has_begun = True
