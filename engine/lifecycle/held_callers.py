"""Running an execution while its HTTP caller waits, and answering before the gateway gives up."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from engine.errors import LostClaim, NodeError
from engine.http.messages import Response, error_response
from engine.lifecycle import background, child_waits, running
from engine.lifecycle.invocation import Caller
from engine.lifecycle.owner import Owner
from engine.lifecycle.relay import Relay
from engine.run.resume_urls import resume_url
from engine.workflow.hooks import Accepted, Outcome, ReplyStream

_LET_GO_AFTER_MS = 25_000
"""No node or sleep starts that would end after this."""
ANSWER_WITHIN_MS = 28_000
"""The gateway allows 30 s."""
_PATIENT_MS = 540_000, 870_000
"""The same two times for a caller at the function URL, which allows 15 minutes."""


def hold(
    owner: Owner,
    accepted: Accepted,
    arrived: int,
    make_durable: Callable[[], None],
    stream: ReplyStream | None = None,
) -> Response:
    """`make_durable` is called if a node outlasts the caller before anything was saved."""
    patient = stream is not None and accepted.patient
    let_go, answer_within = _PATIENT_MS if patient else (_LET_GO_AFTER_MS, ANSWER_WITHIN_MS)
    caller = owner.invocation.caller = Caller(arrived + let_go, accepted.until)
    relay = Relay(accepted.streaming, stream) if accepted.streaming else None
    caller.stream = relay.put if relay else None
    answer_by = arrived + answer_within
    # Changing threads takes longer than a few simple nodes, and those can be cut short.
    is_instant = owner.context.plan.is_instant and not (relay or accepted.runs)
    if (is_instant and _run(owner, answer_by)) or _ends_in_time(owner, relay, answer_by):
        outcome = _outcome(owner)
    else:
        if not owner.claim.is_stored:
            make_durable()
        outcome = still_running(owner)
    if relay and relay.flush():
        return relay.ending_with(answer(accepted, replace(outcome, has_streamed=True)).body)
    response = answer(accepted, outcome)
    return Response(response.status, response.headers, response.body, made_from=owner)


def answer(accepted: Accepted, outcome: Outcome) -> Response:
    try:
        return accepted.reply if isinstance(accepted.reply, Response) else accepted.reply(outcome)
    except NodeError as error:
        return error_response(500, error.message)


def still_running(owner: Owner) -> Outcome:
    caller = owner.invocation.caller
    responses = caller.responses if caller else []
    return Outcome(owner.record.id, "running", responses=responses, resume_url=_next_url(owner))


def _ends_in_time(owner: Owner, relay: Relay | None, limit: int) -> bool:
    """Run it in another thread, and wait for that until the limit."""
    seconds_left = (limit - owner.services.now_ms()) / 1000
    if relay:
        job = background.start(partial(relay.ending_after, partial(_run, owner)))
        is_done = relay.pass_on(seconds_left) and job.wait()
    else:
        job = background.start(partial(_run, owner))
        is_done = job.wait(seconds_left)
    if is_done:
        job.raise_failure()
    else:  # A call in flight cannot be moved, so it ends here, after the reply.
        owner.services.outlive_reply(job.wait)
    return is_done


def _run(owner: Owner, answer_by: int | None = None) -> bool:
    try:
        return running.run(owner, answer_by)
    except LostClaim:
        return True
    finally:
        owner.invocation.js.close()


def _outcome(owner: Owner) -> Outcome:
    record, caller = owner.record, owner.invocation.caller
    outcome = partial(
        Outcome,
        record.id,
        responses=caller.responses if caller else [],
        resume_url=_next_url(owner),
    )
    if record.status.ended:
        last, error = owner.history.last_result(), owner.frontier.error
        message = error["message"] if error else None
        return outcome(record.status, outputs=last.outputs if last else [], error=message)
    if record.wait and child_waits.is_parked(record):
        return outcome("waiting", outputs=owner.waiting_items, waiting_node=record.wait.node)
    return still_running(owner)


def _next_url(owner: Owner) -> Callable[[str], str]:
    keys = owner.services.keys
    return lambda prefix: resume_url(keys, prefix, owner.record.id, owner.record.calls_taken)
