"""A checkpoint reads back the same, however it was packed."""

import random

import pytest

from engine.credentials.secrets import Secrets
from engine.lifecycle.stored import StoredLog
from engine.run import checkpoint
from engine.run.state import Frontier, NodeResult, Source
from tests.support.build import node
from tests.support.flows import assign, wait


def test_pieces_make_the_same_checkpoint_and_a_secret_in_any_seals_it(world):
    items = [{"json": {"n": n, "text": "é" * 1000}} for n in range(3000)]
    results = [
        NodeResult("Many", 0, 0, 1, 2, [], [items, [], items[:1]]),
        NodeResult("None", 1, 0, 1, 2, [Source(0, 0, 0), None], []),
        NodeResult("Echo", 2, 0, 1, 2, [], [[{"json": {"echo": "open-sesame-42"}}]]),
    ]
    saved = checkpoint.Checkpoint(Frontier(finished=3), results, journal={"/try 1": {}})
    secrets = Secrets(world.services.keys)
    plain, size = checkpoint.pack_in_pieces(saved, secrets)
    assert checkpoint.decode(plain) == saved
    assert checkpoint.unpacked_size(plain) == size

    secrets.add(["open-sesame-42"])
    sealed, _ = checkpoint.pack_in_pieces(saved, secrets)
    assert sealed != plain == secrets.unseal(sealed)


def test_items_that_are_only_passed_on_are_stored_once_and_keep_their_lineage(world):
    draw = random.Random(1)
    items = [{"n": n, "text": draw.randbytes(200).hex()} for n in range(200)]
    odd = {"leftValue": "={{ $json.n % 2 }}", "rightValue": 1}
    odd["operator"] = {"type": "number", "operation": "equals"}
    descending = {"sortField": [{"fieldName": "n", "order": "descending"}]}
    passing = [
        node("filter", 2.2, {"conditions": {"conditions": [odd]}}),
        node("sort", 1, {"sortFieldsUi": descending}),
        node("noOp"),
    ]
    run = world.through(
        assign("First", "-$json.n"),
        *passing,
        wait(600),
        assign("Origin", "$('First').item.json.first"),
        items=items,
    )
    _, parked = StoredLog(world.services, lambda: world.services.executions.get(run.id)).latest()
    assert checkpoint.unpacked_size(parked) < 2.5 * len(str(items))  # Those of Start and First.

    world.restart()
    expected = [each | {"first": -each["n"], "origin": -each["n"]} for each in items[::-2]]
    assert world.finish(run).json() == expected
    assert [each["n"] for each in run.json("Filter", output=1)] == list(range(0, 200, 2))


@pytest.mark.parametrize(
    ("last", "options", "copies"),
    [({"n": 99}, {}, 1), (99, {}, 2), ({"n": 99}, {"destinationFieldName": "to"}, 2)],
)
def test_the_entries_of_a_list_that_is_split_out_are_stored_once(world, last, options, copies):
    entries = [{"n": n, "text": "x" * 1000} for n in range(99)] + [last]
    parting = node("splitOut", 1, {"fieldToSplitOut": "a.list", "options": options}, name="Split")
    given = [{"first": [{"n": 0}], "a": {"list": entries}}]
    expected = world.through(parting, items=given).json()
    run = world.through(parting, wait(600), items=given)
    _, parked = StoredLog(world.services, lambda: world.services.executions.get(run.id)).latest()
    assert checkpoint.unpacked_size(parked) // 99_000 == copies

    world.restart()
    assert world.finish(run).json() == expected
    assert [each.get("to", each) for each in expected[:99]] == entries[:99]


def test_items_that_differ_from_their_input_are_never_taken_for_it(world):
    draw, file = random.Random(2), {"data": {"data": "eA=="}}
    changes = [
        lambda item, at: {**item, "pairedItem": at},
        lambda item, at: {**item, "pairedItem": {"item": at}},
        lambda item, at: {**item, "pairedItem": at + 1},
        lambda item, at: {**item, "pairedItem": at, "binary": file},
        lambda item, at: {"json": {"n": True}, "pairedItem": at},
        lambda item, at: {"json": item["json"], "pairedItem": at},
        lambda item, _: {"json": item["json"], "binary": file},
    ]
    shortened = 0
    for _ in range(100):
        results = [NodeResult("N", 7, 0, 1, 2, [], [[{"json": {"n": 1}} for _ in range(60)]])]
        for index in range(8, 12):
            position = draw.randrange(6, index)
            given = results[position - 7].outputs[0]
            usual, odd_one = draw.choice(changes[:1] * 6 + changes), draw.choice(changes)
            made = [(odd_one if at == 59 else usual)(given[at], at) for at in range(60)]
            results.append(NodeResult("N", index, 0, 1, 2, [Source(1, position, 0)], [made]))
        saved = checkpoint.Checkpoint(Frontier(), results)
        short = checkpoint.shortened(saved, list(range(len(results))))
        whole, packed = checkpoint.pack(saved), checkpoint.pack(short)
        assert checkpoint.pack(checkpoint.decode(packed)) == whole == checkpoint.pack(saved)
        in_pieces, _ = checkpoint.pack_in_pieces(short, Secrets(world.services.keys))
        assert checkpoint.pack(checkpoint.decode(in_pieces)) == whole
        shortened += packed != whole
    assert shortened > 20
