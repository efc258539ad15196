"""Runs that outlast a lease, or Lambda's time limit. `benchmarks.scale` has the full sizes."""

import random
import threading
import time

from tests.support.build import chain, node
from tests.support.flows import OUTSIDE, call, hook, numbered, script, split


def test_a_node_hands_over_in_the_middle_of_its_items_and_repeats_no_call(world, go, outside):
    outside.on_call = lambda _: world.clock.sleep(10)
    calls = world.record_calls()
    run = go(chain(hook(), split(), call("A")), numbered(200))
    assert [item["n"] for item in world.finish(run).json()] == list(range(1, 201))
    assert len(outside.bodies) == 200
    assert sum(each.operation == "SendMessage" and each.function == "worker" for each in calls) >= 3


def test_long_pauses_between_batches_park(world, go, outside):
    batching = {"batching": {"batch": {"batchSize": 2, "batchInterval": 3_600_000}}}
    run = go(chain(hook(), split(), call("A", options=batching)), numbered(5))
    for sent in (2, 4):
        assert (run.status, len(outside.bodies)) == ("waiting", sent)
        world.advance(hours=1)
    assert [item["n"] for item in run.json()] == [1, 2, 3, 4, 5]


def test_slow_calls_overlap_and_their_results_keep_their_order(go, outside):
    together = threading.Barrier(4, timeout=20)
    outside.on_call = lambda _: together.wait()
    run = go(chain(hook(), split(), call("A")), numbered(4))
    assert [item["n"] for item in run.json()] == [1, 2, 3, 4]


def test_many_calls_that_are_each_brief_overlap_too(go, outside):
    flying, most = set(), []

    def take_a_moment(body):
        flying.add(body["n"])
        most.append(len(flying))
        time.sleep(0.02)
        flying.remove(body["n"])

    outside.on_call = take_a_moment
    run = go(chain(hook(), split(), call("A")), numbered(60))
    assert [item["n"] for item in run.json()] == list(range(1, 61))
    assert 3 < max(most) <= 32


def test_calls_that_end_during_a_checkpoint_share_the_next(world, go, outside):
    together, ended, writes = threading.Barrier(8, timeout=20), threading.Semaphore(0), []

    def hold_up_the_first_result(aws_call, proceed):
        if outside.bodies and aws_call.operation == "PutItem":
            writes.append(aws_call)
            if len(writes) == 1:
                assert all(ended.acquire(timeout=20) for _ in range(8))
                time.sleep(0.2)  # For the other threads to read their replies.
        return proceed()

    outside.on_call = lambda _: (together.wait(), ended.release())
    world.stack.cloud.intercept = hold_up_the_first_result
    assert len(go(chain(hook(), split(), call("A")), numbered(8)).json()) == 8
    assert len(writes) <= 3


def test_a_lease_is_renewed_while_one_call_runs_long(world, go, outside, monkeypatch):
    monkeypatch.setattr("engine.lifecycle.background._BEAT_SECONDS", 0.005)
    renewed = threading.Semaphore(0)

    def notice_renewal(aws_call, proceed):
        reply = proceed()
        if aws_call.operation == "PutItem":
            renewed.release()
        return reply

    def take_five_minutes(_body):
        world.stack.cloud.intercept = notice_renewal
        for _ in range(10):
            world.advance(seconds=30)
            assert renewed.acquire(timeout=20)

    outside.on_call = take_five_minutes
    assert (go(chain(hook(), call("A"))).status, outside.labels) == ("success", ["A "])


def test_a_workflow_and_results_too_large_for_the_table_go_to_s3(world):
    padding = node(
        "code", 2, {"jsCode": f"// {random.Random(1).randbytes(600_000).hex()}\nreturn items"}
    )
    items = [{"text": f"{n * 7919**9:x}"} for n in range(4_000)]
    run = world.through(
        padding,
        node("wait", 1.1, {"amount": 600}),
        node("limit", 1, {"keep": "lastItems"}),
        items=items,
    )
    world.restart()
    calls = world.record_calls()
    world.advance(minutes=10)
    assert run.json() == items[-1:]
    assert sum(each.operation == "GetObject" for each in calls) >= 2


def test_slow_storage_does_not_use_up_the_time_of_a_code_node(world, go, outside):
    def slowly(aws_call, proceed):
        if aws_call.params.get("Item", {}).get("sk", {}).get("S", "").startswith("log/"):
            world.clock.sleep(25)
        return proceed()

    world.stack.cloud.intercept = slowly
    request = f"{{method: 'POST', url: '{OUTSIDE}/a', body: {{label: 'A', n}}}}"
    code = f"for (let n = 0; n < 15; n++) await this.helpers.httpRequest({request}); return items"
    run = world.finish(go(chain(hook(), script(code))))
    assert (run.status, len(outside.labels)) == ("success", 15)
