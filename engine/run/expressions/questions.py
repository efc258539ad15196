"""What a running script may ask the engine. Nothing else of the outside is within its reach."""

from base64 import b64encode
from collections.abc import Callable
from functools import partial
from typing import Any

from engine.errors import NodeError
from engine.js.realm import bundle
from engine.js.template import for_script, split
from engine.run.custom_data import set_custom_data
from engine.run.expressions.lookups import ITEM_LOOKUPS
from engine.run.expressions.outlines import Outlines
from engine.run.scope import Scope
from engine.workflow.defaults import with_defaults


def opening(kind: str, scope: Scope, count: int) -> dict[str, Any]:
    """What every request to the prelude starts with."""
    when = {"now": scope.now_ms, "zone": scope.context.timezone, "inLoop": scope.run_index > 0}
    return {"kind": kind, "count": count, **when}


class Answers:
    """Answers the questions of one call to the prelude."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._open_file = ("", b"")
        self._outlines = Outlines()

    def __call__(self, question: str, *details: Any) -> Any:
        match question:
            case "filePiece":
                return self._file_piece(*details)
            case "outline":
                return self._outlines.of(self(*details[1:]), depth=details[0])
            case "entryOfPart":
                return self._outlines.entry(*details)
            case "wholePart":
                return self._outlines.whole(*details)
        if question not in _ANSWERS:
            raise NodeError(f"{question} is not available here")
        return _ANSWERS[question](self._scope, *details)

    def _file_piece(self, name: str, start: int, size: int) -> str:
        if self._open_file[0] != name:
            self._open_file = name, self._scope.context.files.read({"data": "stored", "id": name})
        return b64encode(self._open_file[1][start : start + size]).decode()


def _items(lookup: str, scope: Scope, indexes: list[int], name: str) -> list[Any]:
    """The distinct items, and for each index the place of its item or why it has none."""
    items: list[Any] = []
    known: dict[int, int] = {}
    places: list[int | str] = []
    for found in ITEM_LOOKUPS[lookup](scope, indexes, name):
        if isinstance(found, NodeError):
            places.append(found.message)
            continue
        if id(found) not in known:
            known[id(found)] = len(items)
            items.append(found)
        places.append(known[id(found)])
    return [items, places]


def _output(scope: Scope, name: str, output: object, run: object) -> list[Any]:
    if not isinstance(output, int | None) or not isinstance(run, int | None):
        raise NodeError(f'The output and the run to read from "{name}" must be whole numbers')
    return scope.output_of(name, output, -1 if run is None else run)


def _output_end(scope: Scope, name: str, output: object, run: object, end: int) -> list[Any]:
    items = _output(scope, name, output, run)
    return [items[end]] if items else []


def _context(scope: Scope, name: str) -> dict[str, Any]:
    """A node's counters and flags, without its references into the history."""
    return {key: value for key, value in scope.memory_of(name).items() if isinstance(value, int)}


def _facts(scope: Scope) -> dict[str, Any]:
    workflow, node = scope.workflow, scope.node
    return {
        "workflow": {
            "id": workflow.id,
            "name": workflow.name,
            "active": scope.context.mode != "manual",
        },
        "executionId": scope.context.execution_id,
        "mode": scope.context.mode,
        "runIndex": scope.run_index,
        "nodeName": node.name,
        "nodeId": node.id,
        "nodeVersion": node.type_version,
        "webhookId": node.webhook_id,
    }


def _previous_node(scope: Scope) -> dict[str, Any]:
    return dict(zip(("name", "outputIndex", "runIndex"), scope.previous or (), strict=False))


_ANSWERS: dict[str, Callable[..., Any]] = {
    **{lookup: partial(_items, lookup) for lookup in ITEM_LOOKUPS},
    "input": lambda scope: scope.inputs[0],
    "output": _output,
    "outputEnd": _output_end,
    "outputSize": lambda *where: len(_output(*where)),
    "lastRun": lambda scope, name: scope.run_count(name) - 1,
    "parameters": lambda scope, name: with_defaults(
        scope.context.plan, scope.node_named(name).name
    ),
    "context": _context,
    "facts": _facts,
    "previousNode": _previous_node,
    "variables": lambda scope: scope.variables(),
    "resumeUrl": lambda scope, prefix: scope.resume_url(prefix),
    "customData": lambda scope: scope.custom_data,
    "setCustomData": lambda scope, values: set_custom_data(scope.custom_data, values),
    "template": lambda _, text: for_script(split(text)),
    "bundle": lambda _, name: bundle(name),
}
