"""Outbound HTTP for every node: `send(services.http, Call("GET", url))`."""

import re
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from string import punctuation
from urllib.parse import quote, unquote, urljoin

from urllib3.util import Url

from engine.data.values import is_nullish, to_text
from engine.errors import NodeError
from engine.http import urls
from engine.http.bodies import Body, Fields, Multipart, utf8
from engine.http.errors import HttpError
from engine.http.transport import DEFAULT_TIMEOUT, Outgoing, Reply, Tls, Transport
from engine.http.wire import FRAMING

MAX_REDIRECTS = 100

_DEFAULT_HEADERS = {
    "accept": "application/json, text/*;q=0.9, */*;q=0.8",
    "accept-encoding": "gzip, deflate, br",
    "user-agent": "waittill",
}
_REDIRECTS = {301, 302, 303, 307, 308}
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_LOOKS_SECRET = re.compile("auth|cookie|key|token|secret|password|signature|^host$")


@dataclass(slots=True, repr=False)
class Call:
    method: str
    url: str
    query: Fields = field(default_factory=dict)
    """Added to the URL's own query."""
    headers: Fields = field(default_factory=dict)
    """Of names that differ only in case the last counts. Null and undefined are left out."""
    body: Body | None = None
    arrays: urls.ArrayStyle = "indices"
    timeout: float = DEFAULT_TIMEOUT
    """Seconds."""
    max_redirects: int = 21
    """With 0, a redirect is the reply."""
    proxy: str = ""
    tls: Tls = field(default_factory=Tls)
    secret_headers: frozenset[str] = frozenset()
    """Lower-case names that a credential set, which a redirect must not carry elsewhere."""
    secret_body: bool = False
    trusts_redirects: bool = False
    """Whether secrets follow a redirect to another host."""
    on_part: Callable[[bytes], None] | None = None
    """Is given all the body of a 2xx reply, in parts as they come. Raising ends the call."""

    def full_url(self) -> str:
        return self.parsed_url().url

    def parsed_url(self) -> Url:
        url = urls.parse(self.url)
        if not self.query:
            return url
        query = "&".join(filter(None, [url.query, urls.encode_query(self.query, self.arrays)]))
        return url._replace(query=query or None)


def send(transport: Transport, call: Call) -> Reply:
    """Any status is a reply; see `require_ok`. Raises NodeError if the call cannot be made."""
    request = _prepare(call)
    for _ in range(min(call.max_redirects, MAX_REDIRECTS) + 1):
        reply = _exchange(transport, request, call.on_part)
        if not (call.max_redirects and reply.status in _REDIRECTS and "location" in reply.headers):
            return reply if reply.url == request.url else replace(reply, url=request.url)
        request = _redirected(call, request, reply)
    limit = min(call.max_redirects, MAX_REDIRECTS)
    raise HttpError(f"There were more than {limit} redirects", "ERR_FR_TOO_MANY_REDIRECTS")


def require_ok(reply: Reply, hide: Callable[[str], str] = str) -> Reply:
    if not reply.ok:
        raise HttpError.from_reply(reply, hide)
    return reply


def basic_auth(user: str, password: str) -> str:
    return "Basic " + b64encode(utf8(f"{user}:{password}")).decode()


def _exchange(
    transport: Transport, request: Outgoing, on_part: Callable[[bytes], None] | None
) -> Reply:
    if on_part is None:
        return transport.send(request)
    shown = 0

    def show(part: bytes) -> None:
        nonlocal shown
        shown += len(part)
        on_part(part)

    reply = transport.send(replace(request, on_part=show))
    if reply.ok and len(reply.body) > shown:  # A canned reply comes whole.
        on_part(reply.body[shown:])
    return reply


def _prepare(call: Call) -> Outgoing:
    if not _HEADER_NAME.fullmatch(call.method):
        raise NodeError(f'"{call.method}" is not an HTTP method')
    url = call.parsed_url()
    login = {}
    if url.auth:
        user, _, password = url.auth.partition(":")
        login["authorization"] = basic_auth(unquote(user), unquote(password))
        url = url._replace(auth=None)
    body = call.body.encode() if call.body else None
    content_type = {"content-type": body.content_type} if body and body.content_type else {}
    # Only the encoder knows a multipart body's boundary, so there its content type wins.
    fixed = content_type if isinstance(call.body, Multipart) else {}
    headers = _checked_headers(login, content_type, call.headers, fixed)
    content = body.content if body else None
    return Outgoing(call.method, url.url, headers, content, call.timeout, call.proxy, call.tls)


def _checked_headers(*layers: Mapping[str, object]) -> dict[str, str]:
    headers = {name: (name, value) for name, value in _DEFAULT_HEADERS.items()}
    for layer in layers:
        for given, value in layer.items():
            name = given.strip()
            if name and not is_nullish(value) and name.lower() not in FRAMING:
                headers[name.lower()] = (name, _header_value(name, value))
    return dict(headers.values())


def _header_value(name: str, value: object) -> str:
    if not _HEADER_NAME.fullmatch(name):
        raise NodeError(f"{name[:80]!r} cannot be the name of a header")
    text = _CONTROL.sub("", to_text(value)).strip()
    # Headers are written as Latin-1. Other text goes as UTF-8, which most servers expect.
    return text if text.isascii() or max(text) <= "\xff" else utf8(text).decode("latin-1")


def _redirected(call: Call, request: Outgoing, reply: Reply) -> Outgoing:
    try:
        location = quote(reply.headers["location"], safe=punctuation, encoding="latin-1")
        target = urls.parse(urljoin(request.url, location))._replace(auth=None)
    except (NodeError, ValueError):
        raise HttpError("A redirect leads to something other than an http or https URL") from None
    headers, method, body = request.headers, request.method, request.body
    becomes_get = method != "HEAD" if reply.status == 303 else method == "POST"
    if becomes_get and reply.status <= 303:
        method, body = "GET", None
        headers = {k: v for k, v in headers.items() if not k.lower().startswith("content-")}
    request = replace(request, method=method, url=target.url, headers=headers, body=body)
    if call.trusts_redirects or urls.same_party(urls.parse(call.url), target):
        return request
    if body and call.secret_body:
        raise HttpError(
            f"A redirect to {target.host} was not followed: the body holds a credential"
        )
    return replace(
        request,
        headers={k: v for k, v in headers.items() if not _is_secret(call, k.lower())},
        tls=Tls(call.tls.verify, call.tls.authority),
    )


def _is_secret(call: Call, header: str) -> bool:
    """Many workflows have a key typed straight into a header, so the name counts too."""
    return header in call.secret_headers or bool(_LOOKS_SECRET.search(header))
