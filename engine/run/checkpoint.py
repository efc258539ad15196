"""The stored form of a checkpoint: a format byte, then compressed JSON."""

import io
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

import orjson
import zstandard

from engine.credentials.secrets import Secrets
from engine.data.items import Item
from engine.run import format_1, pieces
from engine.run.passed_on import Places, put_back, taken_out
from engine.run.state import Frontier, NodeResult, Progress, QueuedNode, Ref, Source, SubRun, Waiter

FORMAT = b"\x03"

# Writes are billed by the kilobyte, and most checkpoints are too small to compress on their own.
# This text is part of formats 2 and 3: stored data cannot be read with any other.
_COMMON_TEXT = zstandard.ZstdCompressionDict(
    b'"binary":{"data":{"mimeType":"","fileType":"","fileExtension":"","fileName":"","fileSize":"'
    b'"statusCode":200,"statusMessage":"OK","message":"","description":null,"status":"","name":"'
    b'{"headers":{"host":".execute-api.us-east-1.amazonaws.com","user-agent":"","accept":"*/*",'
    b'"accept-encoding":"gzip, deflate","content-length":"","content-type":"application/json",'
    b'"x-amzn-trace-id":"Root=1-","x-forwarded-for":"","x-forwarded-port":"443",'
    b'"x-forwarded-proto":"https"},"params":{},"query":{},"body":{"id":},"webhookUrl":"https://'
    b'/webhook/","executionMode":"production"},"pairedItem":0}]],'
    b'"waiter":{"path":"/try 1/wait","number":0,"till":null,"data":null,"node":"","attempt":"/try 1'
    b'"/try 1/items":{"since":1,"done":1,"ahead":[]},"/try 1/wait":{"till":1'
    b'{"frontier":{"stack":[{"node":"HTTP Request","sources":[[0,0,0]],"given":null}],"joins":{},'
    b'"latest":{"Webhook":[0,0,0],"Edit Fields":[1,1,0],"Wait":[2,2,0]},"finished":1,"inherited":0,'
    b'"last":[0,0],"progress":{"started":1,"steps":{"/try 1":{"since":1,"rows":1}},"ended_steps":0,'
    b'"calling":true,"calls":[],"waiter":null},"progress":null,"memory":{},"static_changes":{},'
    b'"custom_data":{},"active_ms":0,"allowed_ms":null,'
    b'"saved_at":1,"children":0,"urls_issued":0,"calls_taken":0,"fenced":false,"pinned":false,'
    b'"error":null},"results":[{"node":"","index":1,"run":0,"started":1,"took":0,'
    b'"sources":[[0,0,0]],"outputs":[[{"json":{"":""},"pairedItem":0}]],"previous":null,'
    b'"error":null,"log":[],"calls":[]}],"sub_runs":[],'
    b'"journal":{"/try 1":{"rows":{"value":[[["json",',
    dict_type=zstandard.DICT_TYPE_RAWCONTENT,
)
_COMMON_TEXT.precompute_compress(level=1)
_DICTIONARIES = {format_1.FORMAT: format_1.COMMON_TEXT, b"\x02": _COMMON_TEXT, FORMAT: _COMMON_TEXT}

_plain = ().__add__
"""Makes a NamedTuple one that orjson can write, and refuses anything else."""
_LONG_TEXT = 64 * 1024
_codecs = threading.local()

Entries = dict[str, dict[str, dict[str, Any]]]
"""The journal's entries, by their parent's path and then by key."""


@dataclass(slots=True)
class Checkpoint:
    """The frontier, and whatever is new since the checkpoint before."""

    frontier: Frontier
    results: list[NodeResult] = field(default_factory=list)
    sub_runs: list[SubRun] = field(default_factory=list)
    journal: Entries = field(default_factory=dict)
    shortcuts: dict[str, list[Any]] | None = None
    """For a node, where long trails to it led."""


@dataclass(slots=True)
class _Shortened(Checkpoint):
    passed_on: Places = field(default_factory=list)


def pack(value: Any, secrets: Secrets | None = None) -> bytes:
    """With `secrets`, it may be sealed, and must then be unsealed before anything here reads it."""
    return pack_and_measure(value, secrets)[0]


def shortened(saved: Checkpoint, long: list[int]) -> Checkpoint:
    """For packing, given the places of the results with long outputs. `decode` undoes it."""
    results, places = taken_out(saved.results, long)
    if not places:
        return saved
    return _Shortened(
        saved.frontier, results, saved.sub_runs, saved.journal, saved.shortcuts, places
    )


def pack_and_measure(value: Any, secrets: Secrets | None) -> tuple[bytes, int]:
    text = orjson.dumps(value, default=_plain)
    data = FORMAT + _compress(text)
    return secrets.seal(data, text) if secrets else data, len(text)


def pack_in_pieces(saved: Checkpoint, secrets: Secrets) -> tuple[bytes, int]:
    """Like `pack_and_measure`, in twice the time and a fraction of the memory."""
    dump = partial(orjson.dumps, default=_plain)
    start = pieces.without(saved, "results", dump)

    def text() -> Iterator[bytes]:
        return chain([start], pieces.of_results(saved.results, dump), [b"]}"])

    size, found = 0, set()
    for piece in text():
        size += len(piece)
        found.update(secrets.found_in(piece))
    packed = io.BytesIO()
    packed.write(FORMAT)
    compressor = zstandard.ZstdCompressor(level=1, dict_data=_COMMON_TEXT).compressobj(size)
    packed.writelines(map(compressor.compress, text()))
    packed.write(compressor.flush())
    return secrets.seal_with(sorted(found), packed.getvalue()), size


def estimated_size(items: list[Item]) -> int:
    """Before compression, judging by the middle one."""
    try:
        return len(items) * len(orjson.dumps(items[len(items) // 2]))
    except orjson.JSONEncodeError:
        return 0  # Packing will say what is wrong.


def unpack(data: bytes) -> Any:
    if data[:1] not in _DICTIONARIES:
        raise ValueError(f"stored in format {data[0]}, which needs a newer release")
    decompressor = zstandard.ZstdDecompressor(dict_data=_DICTIONARIES[data[:1]])
    return orjson.loads(decompressor.decompress(memoryview(data)[1:]))


def unpacked_size(data: bytes) -> int:
    return zstandard.frame_content_size(data[1:32])


def decode(data: bytes) -> Checkpoint:
    stored = unpack(data)
    if data[:1] == format_1.FORMAT:
        stored = format_1.upgrade_checkpoint(stored)
    results = [NodeResult(**result) for result in stored["results"]]
    for result in results:
        result.sources = _sources(result.sources)
        result.previous = result.previous and Ref(*result.previous)
    put_back(results, stored.get("passed_on") or [])
    return Checkpoint(
        _frontier(stored["frontier"]),
        results,
        [SubRun(**each) for each in stored["sub_runs"]],
        stored["journal"],
        stored.get("shortcuts"),
    )


def _compress(text: bytes) -> bytes:
    if len(text) > _LONG_TEXT:  # The dictionary would only make it slower, and larger.
        return zstandard.compress(text, level=1)
    # Making one takes longer than packing a small checkpoint, and threads cannot share one.
    if not hasattr(_codecs, "compressor"):
        _codecs.compressor = zstandard.ZstdCompressor(level=1, dict_data=_COMMON_TEXT)
    packed: bytes = _codecs.compressor.compress(text)
    return packed


def _frontier(stored: dict[str, Any]) -> Frontier:
    frontier = Frontier(**stored)
    frontier.stack = [
        QueuedNode(s["node"], _sources(s["sources"]), s["given"]) for s in stored["stack"]
    ]
    frontier.joins = {
        node: [[Source(*source) for source in queue] for queue in queues]
        for node, queues in stored["joins"].items()
    }
    frontier.last = stored["last"] and Ref(*stored["last"])
    if progress := stored["progress"]:
        waiter = progress["waiter"] and Waiter(**progress["waiter"])
        frontier.progress = Progress(**progress | {"waiter": waiter})
    return frontier


def _sources(stored: list[Any]) -> list[Source | None]:
    return [source and Source(*source) for source in stored]
