"""Which published node serves a URL.

All routes that share a first path segment are one document, so finding one costs a single read even
when it has `:name` segments.
"""

from collections.abc import Iterator
from typing import NamedTuple

from engine.errors import Refused
from engine.ports import Document, Documents
from engine.workflow.hooks import Route, shape
from engine.workflow.model import Workflow
from engine.workflow.plan import plan_of

_KEY = "routes"
_SEGMENT_CHARACTERS = 200


class Target(NamedTuple):
    method: str
    path: str
    workflow_id: str
    version_id: str
    node: str


def routes_of(workflow: Workflow) -> Iterator[tuple[str, Route]]:
    """Each route with the name of its node."""
    plan = plan_of(workflow)
    for node in workflow.nodes:
        bound = None if node.disabled else plan.try_bound(node.name)
        if bound and (routes := bound.traits.get("routes")):
            yield from ((node.name, route) for route in routes(node, workflow))


def kept_at(prefix: str, path: str) -> tuple[str, str]:
    return _collection(prefix, path), _KEY


def find(
    stored: list[list[str]] | None, method: str, path: str
) -> tuple[Target, dict[str, str]] | None:
    """Of several that fit, the one with the fewest parameters. OPTIONS fits any method."""
    for each in stored or ():  # Most are asked for just as they are stored.
        if each[:2] == [method, path] and ":" not in path:
            return Target(*each), {}
    segments = path.split("/")
    fitting = [
        (target, params)
        for target in map(Target._make, stored or ())
        if method in (target.method, "OPTIONS")
        and (params := _match(target.path.split("/"), segments)) is not None
    ]
    return min(fitting, key=lambda fit: (len(fit[1]), fit[0].method != method), default=None)


def collections_of(workflow: Workflow) -> list[str]:
    return sorted({_collection(route.prefix, route.path) for _, route in routes_of(workflow)})


def swap(
    documents: Documents, workflow_id: str, held: list[str], workflow: Workflow | None
) -> Iterator[Document]:
    """The route documents once the workflow has left those that it held and taken its new routes.

    Raises Refused if another workflow has one of them.
    """
    wanted: dict[str, list[tuple[str, Target]]] = {collection: [] for collection in held}
    if workflow:
        for node, (prefix, method, path) in routes_of(workflow):
            target = Target(method, path, workflow_id, workflow.version_id, node)
            wanted.setdefault(_collection(prefix, path), []).append((prefix, target))
    for collection, mine in wanted.items():
        found = documents.get(collection, _KEY) or Document(collection, _KEY, [])
        others = [
            each for each in map(Target._make, found.value) if each.workflow_id != workflow_id
        ]
        for each in mine:
            _require_free(*each, others)
        targets = [*others, *(target for _, target in mine)]
        yield Document(collection, _KEY, [list(target) for target in targets], found.revision)


def _require_free(prefix: str, target: Target, others: list[Target]) -> None:
    for other in others:
        if other.method == target.method and shape(other.path) == shape(target.path):
            raise Refused(
                f'Node "{target.node}" cannot have {target.method} /{prefix}/{target.path}: '
                f'workflow "{other.workflow_id}" is published there'
            )


def _collection(prefix: str, path: str) -> str:
    return f"routes/{prefix}/{path.partition('/')[0][:_SEGMENT_CHARACTERS]}"


def _match(pattern: list[str], segments: list[str]) -> dict[str, str] | None:
    if len(pattern) != len(segments):
        return None
    params = {}
    for expected, segment in zip(pattern, segments, strict=True):
        if expected.startswith(":") and segment:
            params[expected[1:]] = segment
        elif expected != segment:
            return None
    return params
