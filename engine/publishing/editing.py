"""Saving, publishing and deleting workflows.

Publishing changes a workflow's entry, its routes and its triggers in one transaction, so callers
meet the old version or the new one and never a mixture. Triggers register with their services
after that, so that a test call is answered, and a refusal brings the old version back.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from engine.catalog import ENTRIES, published_at, routes
from engine.errors import Conflict, InvalidWorkflow, NotFound, Problem, Refused
from engine.ports import Document
from engine.publishing.trigger_changes import TriggerChanges, forget_cursors, need_attention
from engine.run import static_data
from engine.services import Services
from engine.triggers.status import triggers_of
from engine.workflow.check import check_workflow
from engine.workflow.model import Workflow

_LISTED_VERSIONS = 100
_TRIES = 20
_MAX_TRANSACTION = 100


@dataclass(frozen=True)
class Entry:
    id: str
    created_at: int
    updated_at: int = 0
    name: str = ""
    version_id: str = ""
    """The latest that was saved."""
    active_version_id: str | None = None
    version_counter: int = 0
    archived: bool = False
    history: list[tuple[str, int]] = field(default_factory=list)
    """Version ids with the time of saving, newest first."""
    route_collections: list[str] = field(default_factory=list)
    has_trigger_status: bool = False
    """Whether `engine.triggers.status` may have something to say, which spares lists a read."""


class Workflows:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._documents = services.documents

    def get(self, workflow_id: str) -> Entry:
        return Entry(**self._read(workflow_id).value)

    def entries(self, after: str | None = None) -> Iterator[Entry]:
        return (Entry(**found.value) for found in self._documents.list(ENTRIES, after))

    def triggers(self, entry: Entry) -> list[dict[str, Any]]:
        """How those that poll or register are doing."""
        return list(triggers_of(self._services, entry.id)) if entry.has_trigger_status else []

    def save(self, workflow: Workflow, *, must_be_new: bool = False) -> Entry:
        """Creates it if need be. If it is published, so is the new version, or nothing changes."""
        version_id = self._services.catalog.keep(workflow).version_id
        now = self._services.now_ms()

        def saved(entry: Entry) -> Entry:
            if must_be_new and entry.version_id:
                raise Refused(f'There is already a workflow with the id "{entry.id}"')
            if not entry.version_id:  # What a deleted one of this id left would override its own.
                static_data.forget(self._documents, entry.id)
            if version_id == entry.version_id:
                return entry
            earlier = [each for each in entry.history if each[0] != version_id]
            return replace(
                entry,
                name=workflow.name,
                version_id=version_id,
                active_version_id=version_id if entry.active_version_id else None,
                version_counter=entry.version_counter + 1,
                history=[(version_id, now), *earlier][:_LISTED_VERSIONS],
            )

        return self._change(workflow.id, saved, Entry(workflow.id, now))

    def publish(self, workflow_id: str, version_id: str | None = None) -> Entry:
        """Raises InvalidWorkflow if it fails the check, and Refused if a path is taken.

        Publishing the same version again retries failing triggers, and follows a new public URL.
        """

        def published(entry: Entry) -> Entry:
            if entry.archived:
                raise Refused(f'Workflow "{workflow_id}" is archived: unarchive it first')
            return replace(entry, active_version_id=version_id or entry.version_id)

        found = self._read(workflow_id)
        entry = Entry(**found.value)
        active = self._active(entry) if published(entry) == entry else None
        if active and entry.has_trigger_status and need_attention(self._services, active):
            return self._switch(found, entry, entry, may_fail=False)
        return self._change(workflow_id, published)

    def unpublish(self, workflow_id: str) -> Entry:
        return self._change(workflow_id, lambda entry: replace(entry, active_version_id=None))

    def archive(self, workflow_id: str) -> Entry:
        return self._change(
            workflow_id, lambda entry: replace(entry, active_version_id=None, archived=True)
        )

    def unarchive(self, workflow_id: str) -> Entry:
        return self._change(workflow_id, lambda entry: replace(entry, archived=False))

    def delete(self, workflow_id: str) -> Entry:
        """Its executions go on to their end, on the versions that they started with."""
        for _ in range(_TRIES):
            found = self._read(workflow_id)
            entry = Entry(**found.value)
            if entry.active_version_id:
                self.unpublish(workflow_id)
                continue
            with contextlib.suppress(Conflict):
                self._services.catalog.versions.plan_clean_up(workflow_id)
                self._documents.delete(found)
                forget_cursors(self._services, workflow_id)
                return entry
        raise _busy(workflow_id)

    def _read(self, workflow_id: str, new: Entry | None = None) -> Document:
        try:
            return self._services.catalog.entry(workflow_id)
        except NotFound:
            if new is None:
                raise
            return Document(ENTRIES, workflow_id, asdict(new))

    def _change(
        self,
        workflow_id: str,
        change: Callable[[Entry], Entry],
        new: Entry | None = None,
        *,
        may_fail: bool = True,
    ) -> Entry:
        """With `may_fail`, a service that refuses a trigger undoes the change."""
        for _ in range(_TRIES):
            found = self._read(workflow_id, new)
            before = Entry(**found.value)
            after = change(before)
            if after == before:
                return after
            after = replace(after, updated_at=self._services.now_ms())
            with contextlib.suppress(Conflict):
                if after.active_version_id != before.active_version_id:
                    return self._switch(found, before, after, may_fail=may_fail)
                self._documents.put(replace(found, value=asdict(after)))
                return after
        raise _busy(workflow_id)

    def _switch(self, found: Document, before: Entry, after: Entry, *, may_fail: bool) -> Entry:
        old, new = self._active(before), self._active(after)
        if new and (problems := check_workflow(new).problems):
            raise InvalidWorkflow(problems)
        if new:
            self._services.catalog.versions.retain(new)
        after = replace(after, route_collections=routes.collections_of(new) if new else [])
        where = published_at(after.id)
        pointer = self._documents.get(*where) or Document(*where, None)
        triggers = TriggerChanges(self._services, after.id, old, new)
        after = replace(after, has_trigger_status=triggers.has_status)
        signposts = [
            replace(pointer, value=after.active_version_id),
            *routes.swap(self._documents, after.id, before.route_collections, new),
        ]
        changes = [replace(found, value=asdict(after)), *triggers.documents, *signposts]
        if len(changes) > _MAX_TRANSACTION:
            message = (
                "Old and new together, it has over 97 polling triggers and first words of paths"
            )
            raise InvalidWorkflow([Problem(None, message)])
        self._documents.commit(
            [each for each in changes if each.value],
            [each for each in changes if not each.value and each.revision],
        )
        if any(each.revision for each in signposts):
            self._services.catalog.recent.outwait()
        if problems := triggers.carry_out(may_fail=may_fail):
            self._undo(before, after)
            raise InvalidWorkflow(problems)
        return after

    def _undo(self, before: Entry, failed: Entry) -> None:
        def back_to(earlier: Entry) -> None:
            def undone(entry: Entry) -> Entry:
                is_ours = entry.active_version_id == failed.active_version_id
                return earlier if is_ours and entry.version_id == failed.version_id else entry

            self._change(before.id, undone, may_fail=False)

        try:
            back_to(before)
        except (Refused, InvalidWorkflow):  # Another workflow has taken one of its paths.
            back_to(replace(before, active_version_id=None))

    def _active(self, entry: Entry) -> Workflow | None:
        if entry.active_version_id is None:
            return None
        return self._services.catalog.version(entry.id, entry.active_version_id)


def _busy(workflow_id: str) -> Refused:
    return Refused(f'Workflow "{workflow_id}" is being changed by someone else: try again')
