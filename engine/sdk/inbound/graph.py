"""What follows a listening node, since that decides how its caller is answered."""

from typing import Any

from engine.errors import NodeError
from engine.run.node_run import NodeRun
from engine.workflow.model import Node


def following(run: NodeRun[Any], kind: str) -> list[Node]:
    """The nodes of a built-in type that this one leads to."""
    plan = run.internals.context.plan
    found = plan.of_type.get(f"n8n-nodes-base.{kind}", ())
    return [node for node in found if run.node.name in plan.upstream_of(node.name)]


def own_responders(run: NodeRun[Any]) -> list[Node]:
    """The Respond to Webhook nodes that follow, except those that answer for a Wait."""
    responders = following(run, "respondToWebhook")
    if not responders:
        return []
    waits = _waits(run, "responseMode", "responseNode")
    upstream_of = run.internals.context.plan.upstream_of
    return [node for node in responders if waits.isdisjoint(upstream_of(node.name))]


def has_later_pages(run: NodeRun[Any]) -> bool:
    return bool(following(run, "form") or _waits(run, "resume", "form"))


def _waits(run: NodeRun[Any], parameter: str, value: str) -> set[str]:
    return {wait.name for wait in following(run, "wait") if wait.parameters.get(parameter) == value}


def check_responders(run: NodeRun[Any], response_mode: str) -> None:
    if response_mode == "responseNode":
        if not following(run, "respondToWebhook"):
            raise NodeError(
                "It is set to answer through a Respond to Webhook node, but none follows"
            )
    elif response_mode != "streaming" and (unused := own_responders(run)):
        raise NodeError(
            f'The node "{unused[0].name}" can never answer. Set Respond to'
            ' "Using Respond to Webhook Node" here, or remove that node'
        )
