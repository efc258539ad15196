"""Packages' files in a stack's storage, and the list of them that a version keeps."""

import contextlib
import weakref
from collections.abc import Mapping

from engine.errors import Conflict, NodeError
from engine.ports import Document, Documents
from engine.workflow.model import Workflow
from engine.workflow.packages import File, Kind, Packages, copy_files, locked

_KEY = "file"
_MOST_CACHED = 256

_caches: weakref.WeakKeyDictionary[Documents, dict[str, File]] = weakref.WeakKeyDictionary()


class StoredFiles:
    """They are never removed: they are small, and workflows share them."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._cache = _caches.setdefault(documents, {})

    def find(self, digest: str) -> File | None:
        if (file := self._cache.get(digest)) is None:
            found = self._documents.get(f"packages/{digest}", _KEY)
            if file := found.value if found else None:
                self._remember(digest, file)
        return file

    def read(self, digest: str) -> File:
        if (file := self.find(digest)) is None:
            raise NodeError("its package is not on this stack; publish it with `waittill push`")
        return file

    def put(self, digest: str, file: File) -> None:
        with contextlib.suppress(Conflict):
            self._documents.put(Document(f"packages/{digest}", _KEY, file))
        self._remember(digest, file)

    def take_from_lock(self, workflow: Workflow) -> Mapping[str, str]:
        """On a local stack: store the locked types that the workflow uses, and give their list."""
        types = types_used(workflow)
        for digest in types.values():
            copy_files(digest, locked().read, lambda each: bool(self.find(each)), self.put)
        return types

    def _remember(self, digest: str, file: File) -> None:
        if len(self._cache) >= _MOST_CACHED:
            self._cache.clear()
        self._cache[digest] = file


class _Watched(Packages):
    def __init__(self, packages: Packages) -> None:
        super().__init__(packages.types, packages.read)
        self.used: dict[str, str] = {}

    def find(self, kind: Kind, name: str) -> File | None:
        if file := super().find(kind, name):
            self.used[f"{kind} {name}"] = self.types[f"{kind} {name}"]
        return file


def types_used(workflow: Workflow) -> dict[str, str]:
    """The locked types that the check comes to ask for, since nothing built in will do."""
    if not locked().types:
        return {}
    from engine.workflow.check import check_workflow

    watched = _Watched(locked())
    check_workflow(workflow.model_copy(update={"pinned_packages": watched}))
    return dict(sorted(watched.used.items()))
