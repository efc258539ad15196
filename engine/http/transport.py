"""One request and its reply, with no redirects. `engine.http.client` is what nodes call."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from engine.http.content import decode_text, parse_json

DEFAULT_TIMEOUT = 300.0


@dataclass(frozen=True, slots=True)
class Tls:
    """Certificates and keys are PEM text."""

    verify: bool = True
    authority: str = ""
    certificate: str = ""
    key: str = field(default="", repr=False)
    passphrase: str = field(default="", repr=False)


@dataclass(slots=True, repr=False)
class Outgoing:
    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    timeout: float = DEFAULT_TIMEOUT
    """Seconds to connect, to wait for the reply to start, and between its parts."""
    proxy: str = ""
    tls: Tls = Tls()
    on_part: Callable[[bytes], None] | None = None
    """A transport may show it the body of a 2xx reply in parts, as they come."""


@dataclass(repr=False)
class Reply:
    status: int
    headers: Mapping[str, str] = field(default_factory=dict)
    """Names are in lower case, and repeated headers are joined."""
    body: bytes = b""
    """Already decompressed."""
    reason: str = ""
    cookies: tuple[str, ...] = ()
    """Each Set-Cookie header, since those cannot be joined."""
    url: str = ""
    """Where the reply came from, after any redirects."""

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @cached_property
    def text(self) -> str:
        return decode_text(self.body, self.headers.get("content-type", ""))

    def json(self) -> Any:
        """Raises ValueError if the body is not JSON."""
        return parse_json(self.text)

    def json_or_text(self) -> Any:
        with contextlib.suppress(ValueError):
            return self.json()
        return self.text

    def node_headers(self) -> dict[str, Any]:
        """The headers as workflows see them."""
        return {**self.headers, **({"set-cookie": list(self.cookies)} if self.cookies else {})}


class Transport(Protocol):
    @property
    def allow_loopback(self) -> bool:
        """Also what other protocols pass to `engine.http.guard.connect`."""

    def send(self, request: Outgoing) -> Reply:
        """Any status is a reply. Raises NodeError if none came. Called from several threads."""
