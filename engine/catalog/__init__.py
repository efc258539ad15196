"""What a running execution asks about workflows. Changes are made in `engine.publishing`."""

from typing import NamedTuple

from engine.catalog import routes
from engine.catalog.recent import Recent
from engine.catalog.versions import Versions
from engine.errors import NotFound
from engine.ports import Clock, Document, Documents
from engine.workflow.model import Node, Workflow, is_id

ENTRIES = "workflows"


class Match(NamedTuple):
    workflow: Workflow
    node: Node
    params: dict[str, str]


def published_at(workflow_id: str) -> tuple[str, str]:
    """The document that names the published version. It is read often, so it is a partition."""
    return f"published/{workflow_id}", "version"


class Catalog:
    def __init__(self, documents: Documents, clock: Clock) -> None:
        self._documents = documents
        self.versions = Versions(documents, clock)
        self.recent = Recent(documents, clock)

    def version(self, workflow_id: str, version_id: str) -> Workflow:
        """Raises NotFound."""
        return self.versions.get(workflow_id, version_id)

    def keep(self, workflow: Workflow) -> Workflow:
        """Store it as a version under its id, and give it back with its `version_id`."""
        return self.versions.keep(workflow)

    def entry(self, workflow_id: str) -> Document:
        """Raises NotFound."""
        found = self._documents.get(ENTRIES, workflow_id) if is_id(workflow_id) else None
        if found is None:
            raise NotFound(f'There is no workflow with the id "{workflow_id}"')
        return found

    def current(self, workflow_id: str) -> Workflow:
        """The version that was saved last, published or not. Raises NotFound."""
        return self.version(workflow_id, self.entry(workflow_id).value["version_id"])

    def published(self, workflow_id: str) -> Workflow | None:
        if not is_id(workflow_id):
            return None
        where = published_at(workflow_id)
        version_id = self.recent.kept(where) or self.recent.read(where)
        return self.version(workflow_id, version_id) if version_id else None

    def route(self, prefix: str, method: str, path: str) -> Match | None:
        where = routes.kept_at(prefix, path)
        found = routes.find(self.recent.kept(where), method, path)
        found = found or routes.find(self.recent.read(where), method, path)
        if found is None:
            return None
        target, params = found
        workflow = self.version(target.workflow_id, target.version_id)
        return Match(workflow, workflow.node(target.node), params)
