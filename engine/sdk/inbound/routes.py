"""Where a trigger listens."""

from engine.workflow.model import Node, Workflow


def route_path(given: object, node: Node, workflow: Workflow) -> str:
    """A path with a `:name` segment could match another's, so it goes under the node's own id."""
    path = str(given or "").removeprefix("=").strip().strip("/")
    own = node.webhook_id or node.id or workflow.id
    if "/:" in f"/{path}":
        return f"{own}/{path}"
    return path or own


def unfixed(**settings: object) -> list[str]:
    """A problem for each setting that is an expression, though it is needed before any request."""
    return [
        f"its {name} is an expression, but has to be known at publishing"
        for name, value in settings.items()
        if "{{" in str(value)
    ]
