"""How a node takes HTTP requests: as a trigger, or while it waits for a call to its resume URL."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from engine.data.items import Outputs
from engine.http.messages import Response


class Route(NamedTuple):
    prefix: Literal["webhook", "form", "mcp"]
    method: str
    path: str
    """Without outer slashes; a `:name` segment matches anything."""


class Registrar(NamedTuple):
    """How a trigger tells a service where to call. Each takes a `NodeRun`, and raises NodeError."""

    create: Callable[[Any], str | None]
    """May give a warning."""
    remove: Callable[[Any], None]
    exists: Callable[[Any], bool] | None = None
    """Leave it out if the other two are safe to repeat."""


class Responded(NamedTuple):
    node: str
    response: Response


@dataclass(slots=True)
class Outcome:
    """Where an execution stands at the moment when its caller has to be answered."""

    execution_id: str
    status: str
    """An end, `waiting` in a long wait, or `running` if it goes on without the caller."""
    outputs: Outputs = field(default_factory=list)
    """Of the last node that ran. While waiting, what entered the waiting node."""
    error: str | None = None
    responses: list[Responded] = field(default_factory=list)
    """What nodes gave to `run.respond`, in order."""
    waiting_node: str | None = None
    has_streamed: bool = False
    """Whether the answer has begun, so that only the body of the rest counts."""
    resume_url: Callable[[str], str] = str
    """From a prefix to the URL of the callback wait that the execution is in, or meets next."""


@dataclass(slots=True)
class Accepted:
    """A node's `receive` took the request, and these are the node's outputs.

    With a Response as `reply`, the caller gets it as soon as the execution is saved. With a
    function, the caller is held while the workflow runs, and the function shapes the answer.
    """

    outputs: Outputs
    reply: Response | Callable[[Outcome], Response]
    until: Literal["response", "end"] = "end"
    """Whether the first `run.respond` already lets a held caller go."""
    streaming: Response | None = None
    """The status and headers of a reply that nodes may stream. Its body is sent during silences."""
    patient: bool = False
    """Hold the caller for minutes, if it did not come through the gateway."""
    runs: bool = False
    """The trigger has work of its own, so the outputs are the input of its function."""
    forward: "Forward | None" = None


class Forward(NamedTuple):
    """A wait that gets the request instead of a new execution, unless it is over."""

    resume_url: str
    headers: dict[str, str]
    """Added to its reply."""


class ReplyStream(Protocol):
    """A connection on which a reply can go out in parts. A caller's leaving is not an error."""

    def begin(self, status: int, headers: dict[str, str]) -> None: ...

    def write(self, part: bytes) -> None: ...


def shape(path: str) -> list[str]:
    """Paths that differ only in the names of their parameters are the same path."""
    return [":" if segment.startswith(":") else segment for segment in path.split("/")]
