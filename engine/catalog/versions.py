"""Immutable versions, named by their content. They outlive their workflow, as a wait may.

`engine.lifecycle.unused_versions` removes those that nothing refers to.
"""

import contextlib
import hashlib
import threading
import uuid
import weakref
from collections import OrderedDict
from dataclasses import replace

import orjson

from engine.catalog.packages import StoredFiles
from engine.errors import Conflict, NotFound
from engine.ports import Clock, Document, Documents
from engine.workflow.loading import parse_workflow
from engine.workflow.model import Workflow
from engine.workflow.packages import Packages

CONTENT = (
    *("name", "description", "nodes", "connections", "settings", "pinData", "staticData"),
    "packages",
)
CLEAN_UP_PREFIX = "versions/"
"""Of the key of a workflow's clean-up. No workflow's id has a slash, so a wakeup can tell."""
DAY_MS = 86_400_000

_CACHED_VERSIONS = 256
_FIRST_CLEAN_UP_MS = 30 * DAY_MS
_TRUSTED_MS = 3_600_000
"""A version is removed a day after it was found unused, so one that was kept lately is safe."""

_kept_at: dict[int, int] = {}
"""By the `id` of a cached workflow."""
_lock = threading.Lock()


def clean_up_at(workflow_id: str) -> tuple[str, str]:
    return f"clean-up/{workflow_id}", CLEAN_UP_PREFIX + workflow_id


class Versions:
    def __init__(self, documents: Documents, clock: Clock) -> None:
        self._clock = clock
        self._package_files = StoredFiles(documents)
        self._documents = documents
        self._cache: OrderedDict[tuple[str, str], Workflow] = OrderedDict()

    def get(self, workflow_id: str, version_id: str) -> Workflow:
        if cached := self._cached(workflow_id, version_id):
            return cached
        found = self._documents.get(f"versions/{workflow_id}", version_id)
        if found is None:
            raise NotFound(f'Workflow "{workflow_id}" has no version "{version_id}"')
        return self._remember(workflow_id, version_id, found.value)

    def keep(self, workflow: Workflow) -> Workflow:
        source = workflow.source
        content = {key: source[key] for key in CONTENT if source.get(key) is not None}
        if "packages" not in content and (types := self._package_files.take_from_lock(workflow)):
            content["packages"] = types
        digest = hashlib.sha256(orjson.dumps(content)).digest()
        version_id = str(uuid.UUID(bytes=digest[:16], version=4))
        kept = self._cached(workflow.id, version_id) or self._remember(
            workflow.id, version_id, content
        )
        self.retain(kept)
        return kept

    def retain(self, version: Workflow) -> None:
        """See that it is stored, and stays for a day at least."""
        now = self._clock.now_ms()
        if _kept_at.get(id(version), 0) > now - _TRUSTED_MS:
            return
        self.plan_clean_up(version.id, sparing=version.version_id)
        content = {key: version.source[key] for key in CONTENT if key in version.source}
        with contextlib.suppress(Conflict):
            self._documents.put(Document(f"versions/{version.id}", version.version_id, content))
        if id(version) not in _kept_at:
            weakref.finalize(version, _kept_at.pop, id(version), None)
        _kept_at[id(version)] = now

    def plan_clean_up(self, workflow_id: str, sparing: str = "") -> None:
        where = clean_up_at(workflow_id)
        due = self._clock.now_ms() + _FIRST_CLEAN_UP_MS
        while True:
            found = self._documents.get(*where) or Document(*where, {}, due=due)
            if found.revision and sparing not in found.value.get("unused", ()):
                return
            unused = [each for each in found.value.get("unused", ()) if each != sparing]
            with contextlib.suppress(Conflict):
                self._documents.put(replace(found, value=found.value | {"unused": unused}))
                return

    def _cached(self, workflow_id: str, version_id: str) -> Workflow | None:
        with _lock:
            if workflow := self._cache.get((workflow_id, version_id)):
                self._cache.move_to_end((workflow_id, version_id))
        return workflow

    def _remember(self, workflow_id: str, version_id: str, content: dict[str, object]) -> Workflow:
        workflow = parse_workflow(content | {"id": workflow_id, "versionId": version_id})
        pinned = Packages(workflow.source.get("packages") or {}, self._package_files.read)
        workflow = workflow.model_copy(update={"pinned_packages": pinned})
        with _lock:
            self._cache[workflow_id, version_id] = workflow
            if len(self._cache) > _CACHED_VERSIONS:
                self._cache.popitem(last=False)
        return workflow
