"""Node types, and the registry in which a workflow's nodes find theirs."""

import importlib
import importlib.util
import keyword
import pkgutil
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypedDict, TypeVar, Union

from engine.data.items import Outputs
from engine.http.messages import Request, Response
from engine.workflow.hooks import Accepted, Registrar, Route
from engine.workflow.model import Node, Workflow
from engine.workflow.parameters import Parameters

Raw = dict[str, Any]
"""Parameters as the file has them, expressions unevaluated."""

T = TypeVar("T")
Fact = Union[T, Callable[[Raw, float], T]]  # noqa: UP007 - mypy rejects `T | ...` in an alias
"""A constant, or a function of the upgraded raw parameters and the typeVersion."""

Run = Callable[[Any], Outputs]
"""Takes a `NodeRun`, as the hooks do. `[[]]` is a run without items, and `[]` is no run at all."""


class Setting(NamedTuple):
    """All that an action of `by_row` may depend on, besides the parameters and the item."""

    node: Node
    timezone: str
    is_manual: bool


class Traits(TypedDict, total=False):
    upgrade: Callable[[Raw, float], Raw]
    """Any version's parameters in the current model's shape. Called once, at loading, on a copy.
    It also drops parameters that the editor hides, so that their expressions are not evaluated."""
    deferred: Sequence[str]
    """Dotted paths that stay unevaluated, for the node to pass to `run.evaluate` or use as is."""
    effects: Fact[bool]
    """Whether it touches the outside world. The engine then checkpoints around it."""
    quick: Fact[bool]
    """JavaScript aside, a few items take it no time. The call before it need not be saved first."""
    matches_patterns: Fact[bool]
    """It is quick only as a rule, since a regular expression can take seconds on one item."""
    by_row: Callable[[Any, Setting], Any]
    """For a quick node that only calls `run.each_row`: makes the action from the parameters."""
    unconnected_outputs: int
    """Those that `run.each_row` records beyond the `outputs`."""
    starts_workflows: bool
    """Its effects are those of its children, so a checkpoint waits until one of them needs it."""
    inputs: Fact[int]
    required_inputs: Fact[Collection[int]]
    """Inputs without which it does not run. Otherwise any one input is enough."""
    outputs: Fact[int]
    """Those that can be connected; the error output follows them."""
    credentials: Fact[Collection[str]]
    """The credential types that these parameters really use."""
    trigger: bool
    is_app: bool
    """What it lacks is taken from the node of the same name in a package."""
    package: Any
    """For a type from a package, its `engine.packages.description.PackageNode`."""
    blanks: Fact[Iterable[str]]
    """Parameters that are needed and left blank, where the model cannot tell."""
    check: Callable[[Node, Workflow], Sequence[str]]
    """Reasons to refuse publishing that the parameter model cannot express."""
    implied: Fact[Raw]
    """Parameters that an export leaves out, and that the model lacks."""
    warnings: Callable[[Raw, Node, Workflow], Iterable[str]]
    """What `check` says without refusing, given the upgraded parameters: above all, where the
    node may act otherwise than in n8n. Asked only of a node that has passed `check`."""
    routes: Callable[[Node, Workflow], Sequence[Route]]
    receive: Callable[[Any, Request], Response | Accepted]
    """Takes a request to one of its routes or, while it waits, to the resume URL. A Response
    changes nothing. A NodeError gives 500 and, at a trigger, a failed execution."""
    registers: Registrar
    """For a trigger that has to tell a service where its `routes` are."""
    poll: Callable[[Any], Outputs]
    """Gives what is new since its cursor, at the node's `pollTimes`. See `engine.sdk.triggers`."""
    drains: bool
    """A poll that found something is followed by another as soon as that is safely stored."""
    supplies: Fact[str | None]
    """The kind of connection by which it is attached to other nodes, as in `ai_tool`."""
    supply: Callable[[Any], Any]
    """Gives those nodes what they use it for. See `engine.sdk.sub_nodes`."""
    needs: Fact[Collection[str]]
    """The kinds of sub-node without which it cannot run."""


@dataclass(frozen=True, slots=True)
class NodeType:
    name: str
    versions: tuple[float, ...]
    parameters: type[Parameters] | Callable[[Raw, float], type[Parameters]]
    """The model, or a function that picks one and raises NodeError for an unknown operation."""
    run: Run
    traits: Traits


Source = Callable[[str, Workflow], Iterable[NodeType]]
"""Gives the declarations of a type name that a workflow may use, or none."""


class Registry:
    """Built-in types come first, then those of each source in turn, and last a package's."""

    def __init__(self) -> None:
        self._built_in: dict[str, list[NodeType]] = {}
        self._sources: list[Source] = []

    def add(self, declared: NodeType) -> None:
        """A name may be declared several times, for different versions."""
        self._built_in.setdefault(declared.name, []).append(declared)

    def add_source(self, source: Source) -> None:
        """For types that are not Python modules, and may differ between workflows."""
        self._sources.append(source)

    def find(self, name: str, workflow: Workflow) -> Iterator[NodeType]:
        if module := _module_for(name):
            importlib.import_module(module)
        yield from self._built_in.get(name, [])
        for source in self._sources:
            yield from source(name, workflow)
        if workflow.packages.has("node", name):
            yield from importlib.import_module(_FROM_PACKAGES).find(name, workflow)

    def built_in(self) -> list[NodeType]:
        """Those that stand for n8n's, without any that a test has declared."""
        for module in _modules().values():
            importlib.import_module(module)
        names = (name for name in self._built_in if name.startswith(("n8n-nodes-base.", "@n8n/")))
        return [declared for name in sorted(names) for declared in self._built_in[name]]


NODE_TYPES = Registry()

_PLUGIN_PACKAGES = ["engine.nodes", "engine.ai.nodes"]
_FROM_PACKAGES = "engine.packages.node_types"
_ANY_NODE_AS_TOOL = "engine.ai.node_tool"


def _module_for(type_name: str) -> str | None:
    """`splitOut` is in `split_out`. A family shares its first words: `lmChatGroq` is in `lm`."""
    words = re.sub(r"(?<=[a-z0-9])([A-Z])", r"_\1", type_name.rpartition(".")[2]).lower().split("_")
    for length in range(len(words), 0, -1):
        module = "_".join(words[:length])
        module += "_" if keyword.iskeyword(module) else ""
        if module in _modules():
            return _modules()[module]
        if type_name.endswith("Tool"):
            return _ANY_NODE_AS_TOOL
    return None


@cache
def _modules() -> dict[str, str]:
    """A function imports only the nodes that it runs, so they are listed without being loaded."""
    return {
        module.name: f"{package}.{module.name}"
        for package in _PLUGIN_PACKAGES
        if (spec := importlib.util.find_spec(package))
        for module in pkgutil.iter_modules(spec.submodule_search_locations)
    }
