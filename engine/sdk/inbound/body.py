"""A request's body, parsed by its Content-Type."""

from typing import Any, NamedTuple

import orjson

from engine.errors import NodeError
from engine.http.content import decode_text, parse_json
from engine.sdk.inbound.content import Upload, split_header
from engine.sdk.inbound.query import collapsed, parse_form
from engine.sdk.inbound.refusal import Refusal

MAX_DEPTH = 100
_DEEPEST_FOR_ORJSON = 254
_SHORT_TEXT = 10_000
"""Counting the brackets of a longer one seldom spares the check."""
MULTIPART = "multipart/form-data"
URL_ENCODED = "application/x-www-form-urlencoded"


class Fields(NamedTuple):
    values: dict[str, list[str]]
    uploads: dict[str, list[Upload]]


def read_fields(body: bytes, content_type: str) -> Fields:
    kind, parameters = split_header(content_type)
    if kind == URL_ENCODED:
        return Fields(parse_form(body, content_type), {})
    if kind != MULTIPART:
        raise Refusal(415, f"A form is sent as {MULTIPART} or {URL_ENCODED}")
    from engine.sdk.inbound.multipart import parse_multipart

    return Fields(*parse_multipart(body, parameters.get("boundary", "")))


def parse_body(body: bytes, kind: str, content_type: str) -> Any:
    """The value of a body that holds no files, or None if empty or of a type not parsed."""
    if not body:
        return None
    if kind == "application/json":
        return _json(decode_text(body, content_type))
    if kind == "text/plain":
        return decode_text(body, content_type)
    if kind == URL_ENCODED:
        return collapsed(parse_form(body, content_type))
    if kind.endswith(("/xml", "+xml")):
        return _xml(decode_text(body, content_type))
    return None


def _json(text: str) -> Any:
    try:
        value = parse_json(text)
    except (ValueError, RecursionError) as error:
        raise Refusal(422, f"The body is not valid JSON: {error}") from None
    if len(text) > _SHORT_TEXT or text.count("{") + text.count("[") > MAX_DEPTH:
        _limit_depth(value)
    return {} if value is None else value


def _xml(text: str) -> Any:
    from engine.sdk.formats.xml import XmlOptions, parse_xml

    options = XmlOptions(merge_attrs=False, normalize=True, normalize_tags=True, trim=True)
    try:
        value = parse_xml(text, options)
    except NodeError as error:
        raise Refusal(422, error.message) from None
    _limit_depth(value)
    return value or {}


def _limit_depth(value: Any) -> None:
    """orjson has a limit of its own, and finds it many times as fast as a walk in Python."""
    for _ in range(_DEEPEST_FOR_ORJSON - MAX_DEPTH):
        value = [value]
    try:
        orjson.dumps(value)
    except orjson.JSONEncodeError:
        raise Refusal(422, f"The body is nested more than {MAX_DEPTH} levels deep") from None
