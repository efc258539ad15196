"""The results so far. New ones wait here for the next checkpoint; old ones are read on demand."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Protocol

import orjson

from engine.credentials.secrets import Secrets
from engine.data.items import Item, Outputs
from engine.errors import Halt
from engine.run import checkpoint
from engine.run.checkpoint import Checkpoint, Entries
from engine.run.passed_on import FEWEST_ITEMS
from engine.run.state import Frontier, NodeResult, QueuedNode, Ref, Source, SubRun, new_tuple

_LARGE_BYTES = 16 * 1024 * 1024
_CACHED_BYTES = 32 * 1024 * 1024
"""Of JSON, besides the largest checkpoint, which a loop is likely to read on every turn."""
_MOST_WITH_SHORTCUTS = 8


class Log(Protocol):
    """An execution's stored checkpoints, unsealed."""

    secrets: Secrets

    def one(self, number: int) -> bytes: ...
    def since(self, number: int) -> Iterator[tuple[int, bytes]]: ...


class History:
    def __init__(self, log: Log, latest: tuple[int, bytes] | None = None) -> None:
        """A new history, or one that goes on from the latest checkpoint and its number."""
        self.lock = threading.RLock()
        self.next_number = 0
        self.unsaved_bytes = 0
        self.must_save = False
        """A replay would repeat a call, or change one, if what is unsaved were lost."""
        self.put_off_since = 0
        self.frontier = Frontier()
        self.secrets = log.secrets
        self._log = log
        self._encoded_size = 0
        self._long: list[int] = []
        """The places among the unsaved results of those with a long output."""
        self._newest: Outputs = []
        self._newest_at = -1
        """The position of the result that was added last, whose outputs most nodes read."""
        self._unsaved = Checkpoint(self.frontier)
        self._journal: Entries = {}
        self._journal_from = 0
        """`_journal` has the entries of the checkpoints from this one on."""
        self._cache: dict[int, tuple[Checkpoint, int]] = {}
        self._cached_bytes = 0
        self._runs: dict[str, dict[int, Ref]] = defaultdict(dict)
        if latest:
            self.frontier = self._unsaved.frontier = self._remember(*latest).frontier
            self.next_number = latest[0] + 1
            self._journal_from = self.next_number

    def result(self, ref: Ref | Source) -> NodeResult:
        position = ref.position
        number = ref.checkpoint if position >= self.frontier.inherited else 0
        results = (
            self._unsaved if number == self.next_number else self._checkpoint(number)
        ).results
        return results[position - results[0].index]

    def is_at_hand(self, source: Source) -> bool:
        """Whether its items can be had without reading from storage."""
        return source.checkpoint == self.next_number or source.checkpoint in self._cache

    def items(self, source: Source) -> list[Item]:
        _, position, output = source
        outputs = self._newest if position == self._newest_at else self.result(source).outputs
        return outputs[output] if output < len(outputs) else []

    def inputs_of(self, queued: QueuedNode) -> Outputs:
        if queued.given is not None:
            return list(queued.given)
        sources = queued.sources
        if len(sources) == 1 and sources[0]:
            return [self.items(sources[0])]
        return [self.items(source) if source else [] for source in sources]

    def run_of(self, node: str, run: int) -> NodeResult:
        """One of the runs that the node has had."""
        refs = self._runs[node]
        if run not in refs:
            number, index, latest = self.frontier.latest[node]
            refs[latest] = Ref(number, index)
            for later in range(min(known for known in refs if known >= run), run, -1):
                refs[later - 1] = self.result(refs[later]).previous or refs[later]
        return self.result(refs[run])

    def runs_of(self, node: str, first: int = 0) -> list[NodeResult]:
        """That node's runs from a run index on, oldest first."""
        count = self.frontier.latest[node][2] + 1 if node in self.frontier.latest else 0
        return [self.run_of(node, run) for run in range(first, count)]

    def last_result(self) -> NodeResult | None:
        return self.result(self.frontier.last) if self.frontier.last else None

    def add(self, result: NodeResult) -> Ref:
        """Append a node run, and fill in its place in the history."""
        frontier, node, number = self.frontier, result.node, self.next_number
        result.index = index = frontier.finished
        frontier.finished = index + 1
        frontier.last = ref = new_tuple(Ref, (number, index))
        refs, run = self._runs[node], 0
        if latest := frontier.latest.get(node):
            result.previous = refs.get(latest[2]) or Ref(latest[0], latest[1])
            result.run = run = latest[2] + 1
        refs[run] = ref
        frontier.latest[node] = number, index, run
        self._newest, self._newest_at, is_long = result.outputs, index, False
        for items in result.outputs:
            if items:
                self.unsaved_bytes += checkpoint.estimated_size(items)
                is_long = is_long or len(items) >= FEWEST_ITEMS
        if is_long:
            self._long.append(len(self._unsaved.results))
        self._unsaved.results.append(result)
        return ref

    def inherit(
        self, frontier: Frontier, results: list[NodeResult], sub_runs: list[SubRun]
    ) -> None:
        """Begin where another execution stood."""
        frontier.finished = frontier.inherited = len(results)
        self.frontier = frontier
        self._unsaved = Checkpoint(frontier, results, sub_runs)

    def add_sub_run(self, sub_run: SubRun) -> None:
        with self.lock:
            self._unsaved.sub_runs.append(sub_run)

    def add_shortcut(self, node: str, shortcut: list[Any]) -> None:
        """It is stored once. The frontier, which every checkpoint holds, only says where."""
        with self.lock:
            self._unsaved.shortcuts = added = self._unsaved.shortcuts or {}
            self.frontier.shortcuts = places = self.frontier.shortcuts or {}
            if node not in added:
                places[node] = [*places.get(node, ()), self.next_number][-_MOST_WITH_SHORTCUTS:]
            added.setdefault(node, []).append(shortcut)

    def shortcuts_in(self, number: int, node: str) -> list[Any]:
        return (self._checkpoint(number).shortcuts or {}).get(node, [])

    def add_entry(self, parent: str, key: str, entry: dict[str, Any]) -> None:
        self._unsaved.journal.setdefault(parent, {})[key] = entry
        self._journal.setdefault(parent, {})[key] = entry

    def entry_in(self, number: int, parent: str, key: str) -> dict[str, Any]:
        return self._checkpoint(number).journal[parent][key]

    def entries(self, parent: str, since: int) -> dict[str, dict[str, Any]]:
        """The journal's entries under an open step, the first of which is in that checkpoint."""
        with self.lock:
            if since < self._journal_from:
                self._read_journal(since)
            return self._journal.get(parent, {})

    def forget_entries(self, parent: str | None = None) -> None:
        """Those under a step that has ended, or all."""
        if not self._journal:  # It has all that is unsaved too.
            return
        for journal in (self._journal, self._unsaved.journal):
            if parent is None:
                journal.clear()
            else:
                journal.pop(parent, None)

    def encode(self) -> bytes:
        """The next checkpoint. Call `saved` once it is stored."""
        is_large = self.unsaved_bytes > _LARGE_BYTES
        pack = checkpoint.pack_in_pieces if is_large else checkpoint.pack_and_measure
        unsaved = checkpoint.shortened(self._unsaved, self._long) if self._long else self._unsaved
        try:
            data, self._encoded_size = pack(unsaved, self.secrets)
        except orjson.JSONEncodeError as error:
            raise Halt(f"{self._drop_unstorable()} gave data that is not JSON: {error}") from None
        return data

    def saved(self) -> None:
        self._keep(self.next_number, self._unsaved, self._encoded_size)
        self._unsaved = Checkpoint(self.frontier)
        self.unsaved_bytes, self._long = 0, []
        self.must_save, self.put_off_since = False, 0
        self.next_number += 1

    def _read_journal(self, since: int) -> None:
        steps = self.frontier.progress.steps if self.frontier.progress else {}
        for number, data in self._log.since(since):
            if number >= self._journal_from:
                break
            for parent, entries in checkpoint.decode(data).journal.items():
                # Earlier node runs used the same paths.
                if number >= steps.get(parent, {}).get("since", number + 1):
                    self._journal.setdefault(parent, {}).update(entries)
        self._journal_from = since

    def _checkpoint(self, number: int) -> Checkpoint:
        if number == self.next_number:
            return self._unsaved
        if cached := self._cache.get(number):
            return cached[0]
        return self._remember(number, self._log.one(number))

    def _remember(self, number: int, data: bytes) -> Checkpoint:
        decoded = checkpoint.decode(data)
        self._keep(number, decoded, checkpoint.unpacked_size(data))
        return decoded

    def _keep(self, number: int, kept: Checkpoint, size: int) -> None:
        with self.lock:
            self._cached_bytes += size
            if self._cached_bytes > _CACHED_BYTES and self._cache:
                largest = max(self._cache, key=lambda cached: self._cache[cached][1])
                self._cache = {largest: self._cache[largest]}
                self._cached_bytes = 0
            self._cache[number] = (kept, size)

    def _drop_unstorable(self) -> str:
        """Make room for the failure to be stored, and say whose fault it is."""
        culprit = self.frontier.stack[-1].node if self.frontier.stack else ""
        for result in reversed(self._unsaved.results):
            try:
                checkpoint.pack(result)
            except orjson.JSONEncodeError:
                result.outputs, result.log, result.error, culprit = [], [], None, result.node
        self._newest_at = -1
        self.forget_entries()
        self._unsaved.sub_runs.clear()
        self.frontier.static_changes.clear()
        for queued in self.frontier.stack:
            queued.given = queued.given and []
        return f'The node "{culprit}"'
