"""URLs and query strings, written as a browser or Node would write them."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Literal
from urllib.parse import quote, unquote_plus

from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from engine.data.values import UNDEFINED, to_text
from engine.errors import NodeError

ArrayStyle = Literal["indices", "brackets", "repeat"]

_DEFAULT_PORTS = {"http": 80, "https": 443}
_URL = re.compile(
    r"(?P<origin>https?://[^/\\?#]*)(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?", re.IGNORECASE
)
_KEPT_IN_PATH = "!$%&'()*+,/:;=@[]|"
_KEPT_IN_QUERY = "!$%&()*+,/:;=?@[\\]^`{|}"
_LINE_BREAKS = re.compile("[\t\r\n]")


class Repeated(list[object]):
    """The values of a name that was given several times. Each is sent under that name."""


@lru_cache(maxsize=32)  # A call's URL is parsed on several layers.
def parse(url: str) -> Url:
    """Escapes only what a browser would, since a signed URL must reach its server unchanged.

    Errors leave the URL out, because its path or query may hold a key.
    """
    if not (text := _LINE_BREAKS.sub("", url.strip())):
        raise NodeError("The URL is empty")
    if not (found := _URL.match(text)):
        raise NodeError("The URL must start with http:// or https://")
    scheme, auth, host, port, *_ = _origin(found["origin"])
    path = quote(_without_dots(found["path"]), safe=_KEPT_IN_PATH, errors="replace")
    query = quote(found["query"] or "", safe=_KEPT_IN_QUERY, errors="replace")
    return Url(scheme, auth, host, port, path, query or None)


@lru_cache(maxsize=256)
def _origin(text: str) -> Url:
    try:
        origin = parse_url(text)
    except LocationParseError:
        raise NodeError("The URL's host or port is not valid") from None
    if not origin.host:
        raise NodeError("The URL has no host")
    return origin


def _without_dots(path: str) -> str:
    if "/." not in path and "\\" not in path:
        return path or "/"
    kept: list[str] = []
    steps = path.replace("\\", "/").split("/")[1:]
    for step in steps:
        if step == "..":
            del kept[-1:]
        elif step != ".":
            kept.append(step)
    return "/" + "/".join([*kept, ""] if steps[-1:] in (["."], [".."]) else kept)


def port_of(url: Url) -> int:
    return url.port or _DEFAULT_PORTS[url.scheme or "http"]


def host_header(url: Url) -> str:
    is_usual = url.port in (None, _DEFAULT_PORTS[url.scheme or "http"])
    return url.host or "" if is_usual else f"{url.host}:{url.port}"


def same_party(first: Url, second: Url) -> bool:
    """Whether a secret meant for `first` may go to `second`: the same origin, or its https form."""
    ends = [(url.scheme, port_of(url)) for url in (first, second)]
    upgrade = ends == [("http", 80), ("https", 443)]
    return first.host == second.host and (ends[0] == ends[1] or upgrade)


def segment(value: object) -> str:
    """A value as one step of a path, so that an id from an item cannot lead somewhere else."""
    text = to_text(value)
    if text in ("", ".", ".."):
        raise NodeError(f'"{text}" is not an id' if text else "An id is needed, and it is empty")
    return escape(text)


def encode_query(fields: Mapping[str, object], arrays: ArrayStyle = "indices") -> str:
    return "&".join(
        f"{escape(name)}={escape(text)}"
        for field, value in fields.items()
        for name, text in _flatten(field, value, arrays)
    )


def without_parameters(url: str, names: Collection[str]) -> str:
    """The others stay as they were written."""
    start, _, query = url.partition("#")[0].partition("?")
    pairs = query.split("&")
    kept = [pair for pair in pairs if unquote_plus(pair.partition("=")[0]) not in names]
    return url if kept == pairs else f"{start}?{'&'.join(kept)}"


def escape(text: str) -> str:
    return quote(text, safe="", errors="replace")


def _flatten(name: str, value: object, arrays: ArrayStyle) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, entry in value.items():
            yield from _flatten(f"{name}[{key}]", entry, arrays)
    elif isinstance(value, Repeated):
        for entry in value:
            yield from _flatten(name, entry, arrays)
    elif isinstance(value, list):
        for index, entry in enumerate(value):
            suffix = {"indices": f"[{index}]", "brackets": "[]", "repeat": ""}[arrays]
            yield from _flatten(name + suffix, entry, arrays)
    elif value is not UNDEFINED:
        yield name, "" if value is None else to_text(value)
