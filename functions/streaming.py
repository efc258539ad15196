"""The function URL: the same webhooks as at the gateway, but a reply can go out in parts."""

import logging
from dataclasses import replace
from typing import Any, NoReturn
from urllib.parse import unquote

from engine.http.messages import Response, error_response
from engine.lifecycle.webhooks import receive
from engine.services import Services, Unfinished
from functions.http_events import head_of, request_of
from infra.aws.runtime import LambdaContext, services_for
from infra.aws.runtime_api import StreamedReply, invocations_from

_PREFIXES = {"webhook", "mcp"}

log = logging.getLogger(__name__)


def handler(event: dict[str, Any], context: LambdaContext) -> NoReturn:
    """Python's runtime cannot stream, so this keeps the first invocation and fetches the rest."""
    invocations = invocations_from(event, context)
    while True:
        invocation = next(invocations)
        unfinished: list[Unfinished] = []
        services = replace(services_for(invocation), outlive_reply=unfinished.append)
        _answer(services, invocation.event, _Reply(invocation.aws_request_id))
        for wait in unfinished:  # Lambda freezes the process only when it asks for the next.
            wait()


class _Reply(StreamedReply):
    def begin(self, status: int, headers: dict[str, str]) -> None:
        self.open(head_of(status, headers))


def _answer(services: Services, event: dict[str, Any], reply: _Reply) -> None:
    try:
        response = _response(services, event, reply)
    except Exception:
        log.exception("The request failed")
        if reply.is_open:
            reply.close(failed=True)
            return
        response = error_response(500, "Internal Server Error")
    if reply.is_open:
        reply.write(response.body)
    else:
        # A function URL never ends a streamed reply that has no body.
        reply.begin(200 if response.status == 204 else response.status, response.headers)
        reply.write(response.body or b"\n")
    reply.close()


def _response(services: Services, event: dict[str, Any], reply: _Reply) -> Response:
    request = request_of(event | {"rawPath": unquote(event["rawPath"])})  # As the gateway does.
    if request.prefix not in _PREFIXES:
        return error_response(404, "This address serves only /webhook/ and /mcp/")
    return receive(services, request, reply)
