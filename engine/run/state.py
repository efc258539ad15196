"""The whole state of a run, as plain data: what is still to do, and what each node run gave."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from engine.data.items import Outputs

new_tuple = tuple.__new__
"""Makes a NamedTuple in half the time, for the few that every node run makes."""


class Ref(NamedTuple):
    """Where to find a node run."""

    checkpoint: int
    position: int


class Source(NamedTuple):
    """One delivery of items: an output of an earlier node run."""

    checkpoint: int
    position: int
    output: int


@dataclass  # With slots, orjson takes twice as long over it.
class NodeResult:
    """One finished run of one node."""

    node: str
    index: int
    """Its place among all the runs of the execution."""
    run: int
    """Its place among the runs of its node."""
    started: int
    took: int
    sources: list[Source | None]
    outputs: Outputs
    previous: Ref | None = None
    """The node's run before this one."""
    error: dict[str, Any] | None = None
    log: list[str] = field(default_factory=list)
    calls: list[int] = field(default_factory=list)
    """How many child executions it started, for each time that it asked for some."""
    unpaired: bool = False
    """The node did not say where its items came from, so any links are by position."""


@dataclass(slots=True)
class QueuedNode:
    """A node that is due to run, and where its inputs come from."""

    node: str
    sources: list[Source | None] = field(default_factory=list)
    given: Outputs | None = None
    """The inputs themselves, when they are not what the sources gave."""


@dataclass(slots=True)
class SubRun:
    """One finished run of a node that another node ran, such as an agent's tool."""

    node: str
    position: int
    """That of the node run, in the history, within which it ran."""
    path: str
    """Its place in that node run's journal."""
    caller: str
    connection: str
    """How it is attached to its caller, as in `ai_tool`."""
    started: int
    took: int
    inputs: Outputs
    outputs: Outputs
    error: dict[str, Any] | None = None


@dataclass(slots=True)
class Waiter:
    """The step that waits for a call to the resume URL. There is one at a time."""

    path: str
    number: int
    """Which of the execution's waits for a call this is."""
    till: int | None
    data: Any
    node: str
    attempt: str
    """The path of the waiting node's attempt."""
    given: dict[str, Any] | None = None
    """If another node runs it, the `NodeInput` that it was given."""


@dataclass(slots=True)
class Progress:
    """How far the node on top of the stack has come. See `engine.run.journal`."""

    started: int
    steps: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By path, the small state of each step that has begun and not ended."""
    ended_steps: int = 0
    """Tells whether a recovery got further than the one before."""
    calling: bool = False
    """Whether an outside call may be under way."""
    calls: list[int] = field(default_factory=list)
    """For each group of child executions, how many it may have started."""
    waiter: Waiter | None = None


@dataclass(slots=True)
class Frontier:
    """All that is needed to go on. It refers to results, and does not grow with them."""

    stack: list[QueuedNode] = field(default_factory=list)
    """The next to run is last."""
    joins: dict[str, list[list[Source]]] = field(default_factory=dict)
    """For a node with several inputs, the deliveries that wait at each."""
    latest: dict[str, tuple[int, int, int]] = field(default_factory=dict)
    """For a node, the checkpoint, position and run index of its latest run."""
    finished: int = 0
    """How many node runs have ended."""
    inherited: int = 0
    """A retry takes over that many node runs. They are in checkpoint 0, whatever their refs say."""
    kept: dict[str, int] | None = None
    """For a node, its run for which a retry keeps something. See `engine.run.kept`."""
    last: Ref | None = None
    progress: Progress | None = None
    memory: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What a node keeps from one of its runs to the next."""
    shortcuts: dict[str, list[int]] | None = None
    """For a node, the latest checkpoints that hold shortcuts to it. See `engine.run.lineage`."""
    static_changes: dict[str, Any] = field(default_factory=dict)
    custom_data: dict[str, str] = field(default_factory=dict)
    active_ms: int = 0
    """Time that counts towards the timeout."""
    allowed_ms: int | None = None
    """What its waiting parent had left of its own timeout."""
    saved_at: int = 0
    children: int = 0
    urls_issued: int = 0
    calls_taken: int = 0
    last_page: dict[str, Any] | None = None
    """What its form ends on. See `engine.sdk.forms.last_page`."""
    fenced: bool = False
    """Set by a stop, in a checkpoint that only serves to shut the owner out."""
    pinned: bool = False
    """Whether pinned data stands in for the nodes that have some."""
    error: dict[str, Any] | None = None
