"""A request to a trigger's URL: find the node, let it judge the request, and start an execution."""

from dataclasses import replace

from engine.errors import NodeError, Refused
from engine.http.messages import Request, Response, error_response
from engine.lifecycle import concurrency, held_callers, release, resume_calls, starting
from engine.lifecycle.detached import TriggerRun
from engine.lifecycle.invocation import Invocation
from engine.lifecycle.owner import Owner
from engine.ports.status import Status
from engine.run import loop
from engine.run.state import QueuedNode
from engine.services import Services
from engine.workflow.hooks import Accepted, ReplyStream


def receive(services: Services, request: Request, stream: ReplyStream | None = None) -> Response:
    """If the reply has begun on `stream`, the body of the Response is the rest of it."""
    if request.prefix.endswith("-waiting"):
        response = resume_calls.receive(services, request)
    else:
        response = _trigger(services, request, stream)
    if response.status >= 400 and _is_for_a_form(request):
        from engine.sdk.forms.status import for_a_browser

        return for_a_browser(request, response)
    return response


def _is_for_a_form(request: Request) -> bool:
    return request.prefix.startswith("form") or request.path.endswith("/n8n-form")


def _trigger(services: Services, request: Request, stream: ReplyStream | None) -> Response:
    method = request.method
    if method == "OPTIONS":
        method = request.headers.get("access-control-request-method", method).upper()
    match = services.catalog.route(request.prefix, method, request.path)
    if match is None:
        return _not_found(services, request, method)
    only_id = None
    if method == "POST" and _is_for_a_form(request):
        from engine.lifecycle import link_pages  # Forms are slow to load.

        only_id = link_pages.execution_id_for(services, request)
        earlier = services.executions.get(only_id) if only_id else None
        if earlier and earlier.workflow_id == match.workflow.id:
            return link_pages.repeated(services, earlier)
    record = starting.new_record(services, match.workflow, "webhook", only_id)
    owner = Owner(services, match.workflow, record, Invocation(services))
    try:
        with TriggerRun(owner, match.node.name) as run:
            routed = replace(request, params=match.params) if match.params else request
            verdict = run.internals.bound.traits["receive"](run, routed)
    except NodeError as error:
        error.node = match.node.name
        return _could_not_start(owner, error)
    if isinstance(verdict, Response):
        if owner.context.has_static_changes:  # Such as a secret that a handshake brought.
            owner.context.share_static_changes()
        return verdict
    if verdict.forward and (
        forwarded := resume_calls.forward(services, verdict.forward, request, stream)
    ):
        return forwarded
    _begin(owner, match.node.name, verdict)
    try:
        if only_id and not owner.store_as_new():  # A double click got there first.
            return link_pages.visit(services, owner.record.id, 0)
        return _start(owner, match.node.name, verdict, request.arrived, stream)
    except Refused as refused:
        return error_response(422, str(refused))


def _begin(owner: Owner, trigger: str, accepted: Accepted) -> None:
    if accepted.runs:
        owner.frontier.stack.append(QueuedNode(trigger, given=accepted.outputs))
    else:
        starting.fire_trigger(owner, trigger, accepted.outputs)


def _could_not_start(owner: Owner, error: NodeError) -> Response:
    """The failure gets an id of its own, so that the same submission can be sent again."""
    owner.claim.record = starting.new_record(owner.services, owner.workflow, "webhook")
    loop.fail(owner.context, error)
    release.end(owner, Status.ERROR)
    # The cause may name a credential, and this caller has not been authenticated.
    return error_response(500, f"The workflow could not start; see execution {owner.record.id}")


def _not_found(services: Services, request: Request, method: str) -> Response:
    address = f"/{request.prefix}/{request.path}"
    if method != "OPTIONS" and services.catalog.route(request.prefix, "OPTIONS", request.path):
        return error_response(404, f"{address} is published, but for another method than {method}")
    return error_response(404, f"No published workflow serves {address}")


def _start(
    owner: Owner, trigger: str, accepted: Accepted, arrived: int, stream: ReplyStream | None
) -> Response:
    services, record = owner.services, owner.record
    if isinstance(accepted.reply, Response):
        owner.enqueue()
        return accepted.reply
    is_queued = owner.claim.is_stored and record.status == Status.NEW
    if is_queued or concurrency.is_limited(owner.workflow, record):
        if not is_queued:
            owner.store_as_new()
        admitted = concurrency.admit(services, owner.workflow, owner.record)
        if not (admitted and owner.claim.take(lambda r: r if r.status == Status.NEW else None)):
            owner.enqueue()
            return held_callers.answer(accepted, held_callers.still_running(owner))

    def start_over_in_a_worker() -> None:
        """Nothing saved means no effects so far. Of the two, only the first to save goes on."""
        owner.files.save()
        twin = Owner(services, owner.workflow, record, Invocation(services))
        _begin(twin, trigger, accepted)
        twin.enqueue()

    return held_callers.hold(owner, accepted, arrived, start_over_in_a_worker, stream)
