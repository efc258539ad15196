"""API Gateway: webhooks, forms and resume URLs."""

import base64
from typing import Any

import orjson

from engine.http.messages import Response, error_response
from engine.lifecycle.webhooks import receive
from engine.services import Unfinished
from functions.http_events import head_of, request_of
from infra.aws.after_reply import AfterReply
from infra.aws.runtime import LambdaContext, services_for

_MAX_REPLY_BYTES = 6 * 1024 * 1024

_after_reply = AfterReply()


def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    unfinished: list[Unfinished] = []
    try:
        services = services_for(context)
        _after_reply.serve(services, unfinished)
        # `waittill dev` has one address, which stands for the function URL too.
        stream = getattr(context, "reply_stream", None)
        reply = _reply(receive(services, request_of(event), stream))
    finally:
        _after_reply.end_invocation(unfinished)
    if _is_too_large(reply):
        return _reply(error_response(500, "The workflow ran, but its reply is over Lambda's 6 MB"))
    return reply


def _is_too_large(reply: dict[str, Any]) -> bool:
    """Lambda counts the reply as JSON, where an escape makes a character up to six bytes long."""
    may_be = len(reply["body"]) > _MAX_REPLY_BYTES // 8
    return may_be and len(orjson.dumps(reply)) > _MAX_REPLY_BYTES


class _Reply(dict[str, Any]):
    """Lambda's runtime lets go of it, and so of what it was made from, once it has been sent."""

    made_from: object


def _reply(response: Response) -> dict[str, Any]:
    is_binary = not response.body.isascii()
    reply = _Reply(
        head_of(response.status, response.headers),
        body=(base64.b64encode(response.body) if is_binary else response.body).decode(),
        isBase64Encoded=is_binary,
    )
    reply.made_from = response.made_from
    return reply
