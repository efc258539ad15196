"""A request that reached us, and our reply, free of any gateway's event shape."""

from dataclasses import dataclass, field
from typing import Any

import orjson


@dataclass(slots=True)
class Request:
    method: str
    prefix: str
    """The first path segment: `webhook`, `webhook-waiting`, `form` or `form-waiting`."""
    path: str
    """The rest, decoded, without outer slashes. For a resume URL, what follows the execution id."""
    query: str = ""
    """Still percent-encoded."""
    headers: dict[str, str] = field(default_factory=dict)
    """Lower-case names."""
    body: bytes = b""
    ip: str = ""
    arrived: int = 0
    """When the gateway took it, in epoch milliseconds. Its 30 s count from then."""
    params: dict[str, str] = field(default_factory=dict)
    """What the `:name` segments of the route matched."""


@dataclass(slots=True)
class Response:
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    """Lower-case names. Several `set-cookie` values are separated by newlines."""
    body: bytes = b""
    made_from: object = field(default=None, compare=False, repr=False)
    """Freeing an execution's items takes a tenth as long as running it. That can wait with this."""


def json_response(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    kind = {"content-type": "application/json; charset=utf-8"}
    return Response(status, kind | (headers or {}), orjson.dumps(value))


def error_response(status: int, message: str) -> Response:
    return json_response({"code": status, "message": message}, status)
