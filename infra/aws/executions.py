"""Execution records and their checkpoints in DynamoDB."""

import heapq
import os
from collections.abc import Iterator, Sequence
from itertools import compress
from operator import ne

import orjson

from engine.ports import Listed, Wakeup
from engine.ports.record import Parent, Record, Wait
from engine.ports.status import Status
from engine.run import format_1
from infra.aws.blobs import HAS_OBJECTS, Bucket
from infra.aws.table import BY_STATE, BY_TIME, BY_WORKFLOW, Entry, Item, Table, if_revision, key

_FORMAT = 2
_RECORD = "record"
_STOWED = ("opening", "closing", "answer")
_LEFT_OUT = {"id", "revision", *_STOWED}
_DEFAULTS = [Record._field_defaults.get(name, object()) for name in Record._fields]
_FOREVER = 10**15


class StoredExecutions:
    def __init__(self, table: Table, bucket: Bucket, retention_days: int) -> None:
        self._table = table
        self._bucket = bucket
        self._retention_seconds = retention_days * 86_400

    def get(self, execution_id: str) -> Record | None:
        item = self._table.get(execution_id, _RECORD)
        return _record(item) if item else None

    def get_many(self, execution_ids: Sequence[str]) -> dict[str, Record]:
        items = self._table.get_many([key(id_, _RECORD) for id_ in dict.fromkeys(execution_ids)])
        return {item["pk"]["S"]: _record(item) for item in items}

    def put(self, record: Record) -> Record:
        revision = os.urandom(8).hex()
        condition = if_revision(record.revision, revision)
        self._table.write("put_item", Item=self._item(record, revision), **condition)
        return record._replace(revision=revision)

    def put_ended(self, records: Sequence[Record]) -> None:
        revision = os.urandom(8).hex()
        self._table.write_many([{"PutRequest": {"Item": self._item(r, revision)}} for r in records])

    def append(self, execution_id: str, number: int, data: bytes | str, writer: str) -> None:
        item = key(execution_id, _log_key(number)) | {"rev": {"S": writer}, "data": _stowed(data)}
        self._table.write("put_item", Item=item, **if_revision(None, writer))

    def checkpoint(self, execution_id: str, number: int) -> bytes | str | None:
        item = self._table.get(execution_id, _log_key(number))
        return _unstowed(item["data"]) if item else None

    def checkpoints(self, execution_id: str, start: int) -> Iterator[tuple[int, bytes | str]]:
        for item in self._table.partition(
            execution_id, "sk BETWEEN :0 AND :1", _log_key(start), "log/~"
        ):
            yield int(item["sk"]["S"].removeprefix("log/")), _unstowed(item["data"])

    def delete(self, execution_id: str) -> None:
        self.delete_parts(execution_id)
        self._table.write("delete_item", Key=key(execution_id, _RECORD))

    def delete_parts(self, execution_id: str) -> None:
        self._delete_parts(execution_id, self._keys_of(execution_id))

    def delete_remains(self, execution_id: str) -> None:
        keys = self._keys_of(execution_id)
        if key(execution_id, _RECORD) not in keys:
            self._delete_parts(execution_id, keys)

    def newest(self, workflow_id: str | None, before: Listed | None) -> Iterator[Listed]:
        index, group = (BY_WORKFLOW, workflow_id) if workflow_id else (BY_TIME, "all")
        high = before.at if before else _FOREVER
        return _before(self._table.entries(index, group, high=high, descending=True), before)

    def failed(self, before: Listed | None) -> Iterator[Listed]:
        high = before.at if before else _FOREVER
        return _before(self._table.entries(BY_STATE, "failed", high=high, descending=True), before)

    def unfinished(self, after: Listed | None, due_by: int | None = None) -> Iterator[Listed]:
        for entry in self._table.entries(
            BY_STATE, "due", after.at if after else 0, due_by or _FOREVER
        ):
            if not entry.pk.startswith("doc/") and (after is None or entry[:2] > after):
                yield Listed(entry.at, entry.pk)

    def overdue(self, by: int) -> Iterator[Wakeup]:
        for at, pk, sk in self._table.entries(BY_STATE, "due", high=by):
            yield (
                Wakeup("schedule", sk, at) if pk.startswith("doc/") else Wakeup("execution", pk, at)
            )

    def ended_between(self, start: int, end: int) -> Iterator[Listed]:
        groups = (self._table.entries(BY_STATE, group, start, end) for group in ("failed", "done"))
        return (Listed(entry.at, entry.pk) for entry in heapq.merge(*groups))

    def _keys_of(self, execution_id: str) -> list[Item]:
        return list(self._table.partition(execution_id, ProjectionExpression="pk, sk"))

    def _delete_parts(self, execution_id: str, keys: list[Item]) -> None:
        if key(execution_id, HAS_OBJECTS) in keys:
            self._bucket.delete_under(f"executions/{execution_id}/")
        parts = [each for each in keys if each["sk"]["S"] != _RECORD]
        self._table.write_many([{"DeleteRequest": {"Key": part}} for part in parts])

    def _item(self, record: Record, revision: str) -> Item:
        changed = compress(Record._fields, map(ne, record, _DEFAULTS))
        facts = {name: getattr(record, name) for name in changed if name not in _LEFT_OUT}
        return {
            **key(record.id, _RECORD),
            "rev": {"S": revision},
            "data": {"S": orjson.dumps({"format": _FORMAT, **facts}).decode()},
            **{name: _stowed(value) for name in _STOWED if (value := getattr(record, name))},
            **self._table.indexed(BY_TIME, "all", record.id, record.created_at),
            **self._table.indexed(BY_WORKFLOW, record.workflow_id, record.id, record.created_at),
            **self._afterlife(record),
        }

    def _afterlife(self, record: Record) -> Item:
        """Who looks at it next: the sweeper when it is due or expired, or DynamoDB's free TTL."""
        if record.due is not None:
            return self._table.indexed(BY_STATE, "due", record.id, record.due)
        ended = record.kept_from or record.stopped_at or record.created_at
        if record.status == Status.SUCCESS and (record.self_contained or record.stands_alone):
            expiry = {"expiresAt": {"N": str(ended // 1000 + self._retention_seconds)}}
            # The table's stream passes on the expiry of records with this mark; see template.yaml.
            return expiry if record.self_contained else expiry | {"hasParts": {"S": "yes"}}
        group = "done" if record.status == Status.SUCCESS else "failed"
        return self._table.indexed(BY_STATE, group, record.id, ended)


def _record(item: Item) -> Record:
    facts = orjson.loads(item["data"]["S"])
    if (stored_format := facts.pop("format")) == 1:
        facts = format_1.upgrade_record(facts)
    elif stored_format != _FORMAT:
        raise ValueError(f"stored in format {stored_format}, which needs a newer release")
    facts["status"] = Status(facts["status"])
    facts |= {
        name: kind(**facts[name])
        for name, kind in (("wait", Wait), ("parent", Parent))
        if name in facts
    }
    facts |= {name: _unstowed(item[name]) for name in _STOWED if name in item}
    return Record(id=item["pk"]["S"], revision=item["rev"]["S"], **facts)


def _before(entries: Iterator[Entry], position: Listed | None) -> Iterator[Listed]:
    return (Listed(e.at, e.pk) for e in entries if position is None or e[:2] < position)


def _log_key(number: int) -> str:
    return f"log/{number:08}"


def _stowed(value: bytes | str) -> Item:
    return {"B": value} if isinstance(value, bytes) else {"S": value}


def _unstowed(attribute: Item) -> bytes | str:
    value: bytes | str = attribute["B"] if "B" in attribute else attribute["S"]
    return value
