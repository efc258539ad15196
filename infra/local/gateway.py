"""API Gateway's HTTP API: a request becomes an event of payload format 2.0, and back."""

import base64
import re
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote

import orjson

from engine.ports import Clock
from engine.workflow.hooks import ReplyStream
from infra.local.lambdas import MAX_PAYLOAD_BYTES, InvocationFailed, Lambdas, payload_size
from infra.local.template import ACCOUNT, Template

MAX_BODY_BYTES = 10 * 1024 * 1024
MAX_HEAD_BYTES = 10_240
TIMEOUT_SECONDS = 30

Headers = Iterable[tuple[str, str]]

_TEXT = re.compile(r"text/|application/(json|xml|javascript)\b", re.IGNORECASE)
_LINE_BREAK = re.compile(r"[\r\n\0]")
_WORST_JSON_GROWTH = 7


@dataclass(frozen=True)
class Response:
    status: int
    header_lines: list[tuple[str, str]]
    body: bytes
    result: object = field(default=None, compare=False, repr=False)
    """The function's own. As on Lambda, it lives until the reply has been sent."""

    @property
    def headers(self) -> dict[str, str]:
        return _joined(self.header_lines)

    @property
    def text(self) -> str:
        return self.body.decode()

    def json(self) -> Any:
        return orjson.loads(self.body)


def refused(status: int, message: str) -> Response:
    """An answer from the gateway itself."""
    body = orjson.dumps({"message": message})
    return Response(status, [("content-type", "application/json")], body)


TOO_LARGE = refused(413, "The request is over Lambda's limit of 6 MB (4.5 MB for files).")
HEAD_TOO_LARGE = refused(431, "The request line and headers are over the limit of 10,240 bytes.")


class Gateway:
    def __init__(self, template: Template, lambdas: Lambdas, clock: Clock) -> None:
        self._lambdas = lambdas
        self._clock = clock
        self._routes = {
            route.get("Path", "$default"): function.name
            for function in template.functions.values()
            for route in function.triggers("HttpApi")
        }

    def request(
        self,
        method: str,
        target: str,
        headers: Headers,
        body: bytes,
        source_ip: str,
        stream: ReplyStream | None = None,
    ) -> Response:
        """With a stream it also plays the function URL, which has no limit of 30 s."""
        lines = list(headers)
        if len(target) + sum(len(name) + len(value) for name, value in lines) > MAX_HEAD_BYTES:
            return HEAD_TOO_LARGE
        started = self._clock.now()
        event = _event(method, target, lines, body, source_ip)
        route = self._route(event["rawPath"])
        event["routeKey"] = route if route == "$default" else f"ANY {route}"
        event["requestContext"] |= {
            "routeKey": event["routeKey"],
            "timeEpoch": int(started.timestamp() * 1000),
        }
        may_be_large = len(body) * _WORST_JSON_GROWTH > MAX_PAYLOAD_BYTES
        if may_be_large and payload_size(event) > MAX_PAYLOAD_BYTES:
            return TOO_LARGE
        try:
            response = _response(self._lambdas.invoke(self._routes[route], event, stream), stream)
        except InvocationFailed:
            return refused(500, "Internal Server Error")
        if not stream and (self._clock.now() - started).total_seconds() > TIMEOUT_SECONDS:
            return refused(503, "Service Unavailable")
        return response

    def _route(self, path: str) -> str:
        first, _, rest = path[1:].partition("/")
        route = f"/{first}/{{proxy+}}"
        return route if rest and route in self._routes else "$default"


def _event(method: str, target: str, lines: Headers, body: bytes, source_ip: str) -> dict[str, Any]:
    encoded_path, _, query = target.partition("?")
    path = unquote(encoded_path).partition("?")[0]
    headers = _joined(lines)
    cookies = headers.pop("cookie", None)
    event: dict[str, Any] = {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": query,
        "headers": headers,
        "requestContext": {
            "accountId": ACCOUNT,
            "apiId": "local",
            "domainName": headers.get("host", ""),
            "http": {
                "method": method,
                "path": path,
                "protocol": "HTTP/1.1",
                "sourceIp": source_ip,
                "userAgent": headers.get("user-agent", ""),
            },
            "requestId": uuid.uuid4().hex,
            "stage": "$default",
        },
        "isBase64Encoded": False,
    }
    if cookies:
        event["cookies"] = [cookie.strip() for cookie in cookies.split(";")]
    if query:
        values: dict[str, list[str]] = {}
        for name, value in parse_qsl(query, keep_blank_values=True):
            values.setdefault(name, []).append(value)
        event["queryStringParameters"] = {name: ",".join(each) for name, each in values.items()}
    return event | _body_fields(body, headers) if body else event


def _body_fields(body: bytes, headers: dict[str, str]) -> dict[str, Any]:
    if _TEXT.match(headers.get("content-type", "")) and "content-encoding" not in headers:
        try:
            return {"body": body.decode()}
        except UnicodeDecodeError:
            pass
    return {"body": base64.b64encode(body).decode(), "isBase64Encoded": True}


def _response(result: dict[str, Any], stream: ReplyStream | None) -> Response:
    lines = [(name.lower(), str(value)) for name, value in (result.get("headers") or {}).items()]
    lines += [("set-cookie", cookie) for cookie in result.get("cookies") or ()]
    if any(_LINE_BREAK.search(name + value) for name, value in lines):
        raise InvocationFailed("A header of the reply has a line break in it.")
    body = result.get("body") or ""
    decoded = base64.b64decode(body) if result.get("isBase64Encoded") else body.encode()
    return Response(int(result["statusCode"]), lines, decoded, result if stream else None)


def _joined(lines: Headers) -> dict[str, str]:
    headers: dict[str, str] = {}
    for given, value in lines:
        name = given.lower()
        separator = "; " if name == "cookie" else ","
        headers[name] = headers[name] + separator + value if name in headers else value
    return headers
