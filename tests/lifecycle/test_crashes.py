import threading

import pytest

from engine.lifecycle.wakeups import child_finished, wake
from engine.ports import Wakeup
from infra.local.lambdas import Crash
from tests.support.build import chain, node, workflow
from tests.support.flows import assign, call, hook, looping, numbered, paging, script, split, wait


def die(times=1, when=lambda _body: True):
    left = [times]

    def on_call(body):
        if when(body) and left[0]:
            left[0] -= 1
            raise Crash("by the test")

    return on_call


def test_only_the_call_in_flight_is_repeated_and_with_the_same_inputs(world, go, outside):
    outside.on_call = die(when=lambda body: body["label"] == "B 2")
    run = go(chain(hook(), split(), call("A"), call("B", extra=", at: $now")), numbered(3))
    assert run.status == "running"

    world.advance(minutes=2)
    assert run.status == "success"
    assert outside.labels == ["A 1", "A 2", "A 3", "B 1", "B 2", "B 2", "B 3"]
    assert outside.bodies[4] == outside.bodies[5]


@pytest.mark.parametrize("writes", range(1, 11))
def test_a_crash_does_not_make_a_loop_miscount_its_turns(world, go, outside, writes):
    counted = call("A", extra=", turn: $('Loop').context.currentRunIndex")
    run, left = go(looping(wait(600), counted), numbered(3)), [writes]

    def crash_after_a_write(made, proceed):
        reply = proceed()
        left[0] -= made.operation == "PutItem"
        if not left[0]:
            world.stack.cloud.intercept = None
            raise Crash("by the test")
        return reply

    world.stack.cloud.intercept = crash_after_a_write
    assert (world.finish(run).status, left) == ("success", [0])
    turns = {body["label"]: body["turn"] for body in outside.bodies}
    assert turns == {
        "A 1": 0,
        "A 2": 1,
        "A 3": 2,
    }


def test_a_setting_fails_the_execution_instead_of_repeating_the_call(world, go, outside):
    outside.on_call = die()
    run = world.finish(go(chain(hook(), call("Charge"), settings={"onInterruptedCall": "fail"})))
    assert (run.status, outside.labels) == ("error", ["Charge "])
    assert run.result["error"]["node"] == {"name": "Charge"}


def test_a_node_that_keeps_killing_its_worker_ends_the_execution_by_name(
    world, go, outside, monkeypatch
):
    def explode(*_arguments):
        raise Crash("out of memory")

    monkeypatch.setattr("engine.nodes.rename_keys._rename", explode)
    world.publish(chain(node("errorTrigger"), id="handler"))
    nodes = hook(), call("A"), assign("Before", "1"), node("renameKeys", name="Glutton")
    run = world.finish(go(chain(*nodes, settings={"errorWorkflow": "handler"})))
    assert (run.status, outside.labels) == ("crashed", ["A "])
    assert 'died 5 times at "Glutton"' in run.error
    world.stack.drain()
    assert world.executions("handler")[0].json()[0]["execution"]["lastNodeExecuted"] == "Glutton"


def test_replaying_every_message_after_the_end_changes_nothing(world, go):
    run = world.finish(go(chain(hook(), call("A"), wait(600))))
    before, calls = run.view, world.record_calls()
    wake(world.services, Wakeup("execution", run.id, 0))
    child_finished(world.services, run.id)
    world.advance(hours=1)
    assert run.view == before
    assert {c.operation for c in calls} <= {"GetItem", "BatchGetItem", "Query"}


def test_an_endless_loop_ends_with_the_name_of_its_node(world, monkeypatch):
    monkeypatch.setattr("engine.run.loop.MAX_NODE_RUNS", 500)
    nodes = [node("manualTrigger", name="Start"), node("noOp", name="Spin")]
    run = world.run(workflow(nodes, [("Start", "Spin"), ("Spin", "Spin")]))
    assert run.error == 'Stopped at "Spin" after 500 node runs: an endless loop?'


def test_a_loop_that_feeds_on_its_own_results_ends_before_memory_does(world, monkeypatch):
    monkeypatch.setattr("engine.run.loop.MAX_ITEMS", 1000)
    nodes = [node("manualTrigger", name="Start"), node("splitInBatches", 3, name="Loop")]
    run = world.run(workflow(nodes, [("Start", "Loop"), ("Loop", 0, "Loop"), ("Loop", 1, "Loop")]))
    assert (run.status, run.error) == ("error", '"Loop" gave more than 1,000 items')


def test_data_that_cannot_be_stored_fails_the_execution_and_not_the_worker(world):
    run = world.through(
        script("let a = {}; for (let i = 0; i < 300; i++) a = {a}; return [a]", "Deep")
    )
    assert run.status == "error"
    assert "Deep" in str(run.result["error"])


@pytest.mark.parametrize("slow", ["call", "pure node"])
def test_a_caller_gets_202_in_time_while_a_slow_node_goes_on(world, go, outside, monkeypatch, slow):
    monkeypatch.setattr("engine.lifecycle.held_callers.ANSWER_WITHIN_MS", 300)
    release = threading.Event()
    if slow == "call":
        outside.on_call = lambda _: release.wait()
    else:
        monkeypatch.setattr("engine.lifecycle.running.require_all", lambda *_: release.wait())
    run = go(chain(hook("lastNode"), call("Slow")), drain=False)
    assert (go.reply.status, go.reply.json()["executionId"]) == (202, run.id)

    release.set()
    assert (world.finish(run).status, outside.labels) == ("success", ["Slow "])


@pytest.mark.parametrize(
    ("slow", "operator", "count"),
    [
        ("engine.data.patterns.matches", {"type": "string", "operation": "regex"}, 1),
        ("engine.sdk.conditions.convert", {"type": "boolean", "operation": "equals"}, 1001),
    ],
)
def test_a_caller_gets_202_in_time_while_a_pattern_or_many_items_slow_a_simple_node(
    world, go, monkeypatch, slow, operator, count
):
    monkeypatch.setattr("engine.lifecycle.held_callers.ANSWER_WITHIN_MS", 300)
    release = threading.Event()
    monkeypatch.setattr(slow, lambda *_, **__: release.wait(20))
    rule = {"leftValue": "a", "rightValue": "a", "operator": operator}
    sieve = node("filter", 2.2, {"conditions": {"conditions": [rule]}})
    run = go(chain(hook("lastNode"), split(), sieve), numbered(count), drain=False)
    assert (go.reply.status, go.reply.json()["executionId"]) == (202, run.id)

    release.set()
    assert world.finish(run).json() == numbered(count)["items"]


def test_javascript_that_outlasts_its_caller_starts_again_in_a_worker(world, go):
    slow = script("await new Promise((done) => setTimeout(done, 40_000)); return [{ ok: true }]")
    began = world.clock.now()
    run = go(chain(hook("lastNode"), assign("N", "1"), slow), drain=False)
    assert (go.reply.status, go.reply.json()["executionId"]) == (202, run.id)
    assert (world.clock.now() - began).total_seconds() < 29
    assert world.finish(run).json() == [{"ok": True}]


def test_a_caller_gets_202_in_time_while_an_expression_computes(world, go, monkeypatch):
    monkeypatch.setattr("engine.lifecycle.held_callers.ANSWER_WITHIN_MS", 300)
    run = go(chain(hook("lastNode"), assign("N", "(() => { for (;;); })()")), drain=False)
    assert (go.reply.status, go.reply.json()["executionId"]) == (202, run.id)
    assert run.status == "running"


def test_crashes_on_different_pages_of_one_node_do_not_add_up(make_world, upstream):
    world, crashed_at = make_world(), set()

    def crash_now_and_then(aws_call, proceed):
        reply, pages = proceed(), len(upstream.requests)
        if aws_call.operation == "PutItem" and pages % 3 == 2 and pages not in crashed_at:
            crashed_at.add(pages)
            raise Crash("by the test")
        return reply

    world.stack.cloud.intercept = crash_now_and_then
    run = world.finish(world.through(paging(upstream, 20)))
    assert (len(crashed_at), len(upstream.requests), len(run.json())) == (7, 20, 20)


def test_a_key_is_not_marked_as_seen_by_an_execution_that_a_crash_would_lose(world, go, outside):
    def crash_once_it_is_marked(aws_call, proceed):
        reply = proceed()
        if "shared/" in str(aws_call.params.get("Item", {}).get("pk")):
            world.stack.cloud.intercept = None
            raise Crash("by the test")
        return reply

    by_id = {
        "operation": "removeItemsSeenInPreviousExecutions",
        "dedupeValue": "={{ $json.body.id }}",
    }
    world.publish(chain(hook("lastNode"), node("removeDuplicates", 2, by_id), call("Ship")))
    world.stack.cloud.intercept = crash_once_it_is_marked
    assert world.request("POST", "/webhook/go", {"id": 1}).status >= 500
    world.request("POST", "/webhook/go", {"id": 1})
    world.advance(minutes=2)
    assert outside.labels == ["Ship "]
