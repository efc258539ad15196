"""The one DynamoDB table, in DynamoDB's own item format.

| pk             | sk            | Holds                      |
| -------------- | ------------- | -------------------------- |
| execution id   | record        | Status, claim and due time |
| execution id   | log/00000001  | A checkpoint               |
| execution id   | blob/NAME     | A small blob               |
| execution id   | blob/s3       | That it has blobs in S3    |
| doc/COLLECTION | key           | A document                 |
| stack          | shards        | How many were ever used    |
"""

import heapq
import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from engine.errors import Conflict, Unavailable
from engine.ports import Clock
from infra.aws.client import AwsError, Client

Item = dict[str, Any]

_SHARDS = "stack", "shards"
_MOST_SHARDS = 64
_BATCH_TRIES = 8
_CONFLICTS = {"ConditionalCheckFailedException", "TransactionConflictException"}


class Index(NamedTuple):
    name: str
    partition: str
    time: str


BY_STATE = Index("byState", "state", "stateAt")
BY_TIME = Index("byTime", "timeline", "createdAt")
BY_WORKFLOW = Index("byWorkflow", "workflowShard", "createdAt")


class Entry(NamedTuple):
    at: int
    pk: str
    sk: str


def key(pk: str, sk: str) -> Item:
    return {"pk": {"S": pk}, "sk": {"S": sk}}


def shards_item(setting: int, used: int) -> Item:
    return key(*_SHARDS) | {"setting": {"N": str(setting)}, "used": {"N": str(used)}}


def if_revision(expected: str | None, written: str) -> dict[str, Any]:
    """Finding our own revision means that an earlier try landed, and only its reply was lost."""
    values = {":written": {"S": written}} | ({":expected": {"S": expected}} if expected else {})
    before = "rev = :expected" if expected else "attribute_not_exists(pk)"
    return {
        "ConditionExpression": f"{before} OR rev = :written",
        "ExpressionAttributeValues": values,
    }


class Table:
    def __init__(self, dynamodb: Client, name: str, shards: int, clock: Clock) -> None:
        self.name = name
        self.call = dynamodb
        self._shards = shards
        self._shards_to_read = 0
        self._clock = clock

    def indexed(self, index: Index, group: str, shard_by: str, at: int) -> Item:
        """The attributes that put an item in an index, spread so that no partition is hot."""
        shard = zlib.crc32(shard_by.encode()) % self._shards
        return {index.partition: {"S": f"{group}#{shard}"}, index.time: {"N": str(at)}}

    def get(self, pk: str, sk: str) -> Item | None:
        return self.call("get_item", TableName=self.name, Key=key(pk, sk), ConsistentRead=True).get(
            "Item"
        )

    def write(self, operation: str, **parameters: Any) -> None:
        try:
            self.call(operation, TableName=self.name, **parameters)
        except AwsError as error:
            if error.code in _CONFLICTS:
                raise Conflict from None
            raise

    def get_many(self, keys: Sequence[Item]) -> Iterator[Item]:
        for start in range(0, len(keys), 100):
            request = {self.name: {"Keys": keys[start : start + 100], "ConsistentRead": True}}
            for reply in self._batch("batch_get_item", request, "UnprocessedKeys"):
                yield from reply["Responses"].get(self.name, [])

    def write_many(self, requests: Sequence[Item]) -> None:
        for start in range(0, len(requests), 25):
            request = {self.name: requests[start : start + 25]}
            list(self._batch("batch_write_item", request, "UnprocessedItems"))

    def partition(
        self, pk: str, condition: str = "", *bounds: str, **options: Any
    ) -> Iterator[Item]:
        """`condition` is on `sk`, with the bounds as `:0` and `:1`."""
        values = {":pk": {"S": pk}} | {f":{i}": {"S": bound} for i, bound in enumerate(bounds)}
        return self._query(
            KeyConditionExpression=f"pk = :pk AND {condition}" if condition else "pk = :pk",
            ExpressionAttributeValues=values,
            ConsistentRead=True,
            **options,
        )

    def entries(
        self,
        index: Index,
        group: str,
        low: int = 0,
        high: int = 10**15,
        *,
        descending: bool = False,
    ) -> Iterator[Entry]:
        """A group's entries between two times, merged from all of its shards."""
        if low > high:
            return iter(())
        # Not `cached_property`, which on Python 3.11 would hold a shared lock during the read.
        self._shards_to_read = self._shards_to_read or self._count_used_shards()
        shards = [
            self._shard(index, f"{group}#{shard}", low, high, descending)
            for shard in range(self._shards_to_read)
        ]
        return heapq.merge(*shards, reverse=descending)

    def _count_used_shards(self) -> int:
        """The setting may once have been higher, and entries stay in their shard."""
        noted = self.get(*_SHARDS) or shards_item(0, 0)
        setting, used = int(noted["setting"]["N"]), int(noted["used"]["N"])
        if setting != self._shards:
            unknown = range(max(used, self._shards), _MOST_SHARDS)
            used = max(used, self._shards, *(n + 1 for n in unknown if self._holds_entries(n)))
            self.write("put_item", Item=shards_item(self._shards, used))
        return used

    def _holds_entries(self, shard: int) -> bool:
        """Every execution is in the index by time. Documents are only ever due."""
        groups = (BY_TIME, f"all#{shard}"), (BY_STATE, f"due#{shard}")
        return any(any(self._shard(index, name, 0, 10**15, False)) for index, name in groups)

    def _shard(
        self, index: Index, shard: str, low: int, high: int, descending: bool
    ) -> Iterator[Entry]:
        items = self._query(
            IndexName=index.name,
            KeyConditionExpression="#shard = :shard AND #at BETWEEN :low AND :high",
            ExpressionAttributeNames={"#shard": index.partition, "#at": index.time},
            ExpressionAttributeValues={
                ":shard": {"S": shard},
                ":low": {"N": str(low)},
                ":high": {"N": str(high)},
            },
            ScanIndexForward=not descending,
            Limit=100,
        )
        entries = (Entry(int(i[index.time]["N"]), i["pk"]["S"], i["sk"]["S"]) for i in items)
        # An index keeps no order within one millisecond, and a cursor needs one.
        for _, tied in groupby(entries, key=lambda entry: entry.at):
            yield from sorted(tied, reverse=descending)

    def _query(self, **parameters: Any) -> Iterator[Item]:
        while True:
            reply = self.call("query", TableName=self.name, **parameters)
            yield from reply["Items"]
            if "LastEvaluatedKey" not in reply:
                return
            parameters["ExclusiveStartKey"] = reply["LastEvaluatedKey"]

    def _batch(self, operation: str, request: Item, unprocessed: str) -> Iterator[Item]:
        for attempt in range(_BATCH_TRIES):
            reply = self.call(operation, RequestItems=request)
            yield reply
            if not (request := reply.get(unprocessed, {})):
                return
            self._clock.sleep(0.02 * 2**attempt)
        raise Unavailable(f"{operation} was throttled")
