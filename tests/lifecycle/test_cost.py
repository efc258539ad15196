"""Request counts. Every one is on the bill, so a change here needs a reason."""

import random

import pytest

from tests.support.billing import Bill
from tests.support.build import chain, node
from tests.support.flows import (
    OUTSIDE,
    assign,
    call,
    called,
    execute,
    hook,
    looping,
    numbered,
    paging,
    script,
    split,
    wait,
)
from tests.support.reference_run import bill_reference_run


def bill_warm_request(world, workflow, body):
    world.publish(workflow)
    world.request("POST", "/webhook/go", body)
    world.advance(seconds=1)
    world.stack.cloud.intercept = (bill := Bill()).intercept
    assert world.request("POST", "/webhook/go", body).status == 200
    return bill


def test_a_pure_workflow_with_a_held_caller_makes_one_read_and_one_write(world):
    flow = chain(hook("lastNode"), split(), *[assign("N", "$json.n + 1")] * 20)
    assert bill_warm_request(world, flow, numbered(3)).requests == {"GetItem": 1, "PutItem": 1}


def test_a_busy_function_reads_what_is_published_four_times_a_second(world):
    world.publish(called(assign("N", "1"), id="child"))
    world.publish(chain(hook("lastNode"), execute("child")))
    world.request("POST", "/webhook/go", {})
    world.stack.cloud.intercept = (bill := Bill()).intercept
    for _ in range(20):
        world.clock.sleep(0.05)
        assert world.request("POST", "/webhook/go", {}).status == 200
    assert bill.requests["GetItem"] == 2 * 4


def test_calls_with_only_quick_nodes_between_them_share_their_checkpoints(world):
    flow = chain(hook("lastNode"), call("A"), node("noOp"), call("B"), call("C"))
    assert bill_warm_request(world, flow, {}).requests == {"GetItem": 1, "PutItem": 4}


def test_a_loop_writes_once_for_each_call(world):
    flow = looping(call("A")) | {"id": "loop"}
    writes = [
        bill_warm_request(world, flow, numbered(turns)).requests["PutItem"] for turns in (5, 15)
    ]
    assert writes[1] - writes[0] == 10


def test_a_call_is_saved_before_a_node_that_may_be_slow(world):
    flow = chain(hook("lastNode"), call("A"), node("markdown"), call("B"))
    assert bill_warm_request(world, flow, {}).requests == {"GetItem": 1, "PutItem": 4}


@pytest.mark.parametrize(
    ("then", "writes"),
    [
        ("", 2),
        ("await new Promise(done => setTimeout(done, 50));", 3),
        ("for (let turns = 0; turns < 4e8; turns++);", 3),
    ],
)
def test_the_last_reply_to_code_is_saved_apart_only_before_something_slow(
    world, monkeypatch, then, writes
):
    now = world.clock.now
    if "turns" in then:
        monkeypatch.setattr(world.clock, "now", lambda: world.clock.sleep(0.005) or now())
    request = f"{{method: 'POST', url: '{OUTSIDE}/a', body: {{label: 'A'}}}}"
    code = f"await this.helpers.httpRequest({request}); {then} return items"
    flow = chain(hook("lastNode"), script(code))
    assert bill_warm_request(world, flow, {}).requests["PutItem"] == writes


def test_children_without_effects_are_written_in_batches(world):
    world.publish(called(assign("N", "$json.n + 1"), id="child"))
    flow = chain(hook("lastNode"), split(), execute("child", "each"))
    requests = bill_warm_request(world, flow, numbered(50)).requests
    assert requests == {"GetItem": 2, "BatchWriteItem": 2, "PutItem": 1}


def test_the_reference_run_costs_under_fifteen_dollars_a_million_before_its_expiry(world):
    bill = bill_reference_run(world)
    assert bill.dollars_a_million <= 15
    assert (bill.requests["SendMessage"], bill.requests["CreateSchedule"]) == (2, 1)


def test_a_parked_execution_costs_nothing_while_it_waits(world):
    world.publish(called(wait(30 * 86_400), id="child"))
    world.through(execute("child"))
    world.advance(minutes=2)  # The sweeper starts up.
    world.stack.cloud.intercept = (bill := Bill()).intercept
    for _ in range(20):
        world.advance(days=1)
    assert not bill.requests


def test_a_parked_loop_costs_the_same_on_its_last_turn_as_on_its_first(world, go):
    run = go(looping(wait(600), assign("Seen", "$('Loop').item.json.n")), numbered(120))
    bills = []
    for _ in range(118):
        world.stack.cloud.intercept = (bill := Bill()).intercept
        world.advance(seconds=600)
        bills.append(bill)
    assert bills[-1].units == bills[2].units
    assert len(world.finish(run).json("Done")) == 120


def test_the_cost_of_waiting_children_grows_in_step_with_their_number(world):
    world.publish(called(wait("={{ 600 + $json.n * 7 % 50 }}"), id="child"))
    bills = []
    for count in (10, 100):
        world.stack.cloud.intercept = (bill := Bill()).intercept
        run = world.through(execute("child", "each"), items=numbered(count)["items"])
        world.advance(minutes=15)
        assert run.json() == numbered(count)["items"]
        bills.append(bill.dollars_a_million)
    assert bills[1] < 11 * bills[0]


def test_no_item_or_index_partition_is_written_by_every_execution(world):
    world.publish(chain(hook(), call("A"), wait(600)))
    calls = world.record_calls()
    for _ in range(60):
        world.request("POST", "/webhook/go", {})
    items = [each.params["Item"] for each in calls if each.operation == "PutItem"]
    assert len({item["pk"]["S"] for item in items}) == 60
    for partition_key in ("state", "timeline", "workflowShard"):
        assert len({item[partition_key]["S"] for item in items if partition_key in item}) == 4


def test_parked_pagination_reads_its_pages_back_once(make_world, upstream):
    world, read = make_world(), []

    def count_checkpoints(aws_call, proceed):
        reply = proceed()
        if aws_call.function == "worker":
            read.extend(reply.get("Items", []))
        return reply

    world.stack.cloud.intercept = count_checkpoints
    run = world.finish(world.through(paging(upstream, 30, requestInterval=5000)))
    assert len(run.json()) == 30
    assert len(read) <= 3 * 30


def test_static_data_is_not_written_again_with_every_call(world, go):
    remember = "$getWorkflowStaticData('global').seen = Array.from({length: 1e4}, Math.random)"
    world.stack.cloud.intercept = (bill := Bill()).intercept
    go(chain(hook(), script(f"{remember}; return items"), split(), call("A")), numbered(20))
    assert bill.requests["PutObject"] == 2


def test_expiry_looks_in_s3_only_for_executions_that_have_objects(world):
    for size in (10, 40_000):
        world.through(wait(600), items=[{"text": random.Random(1).randbytes(size).hex()}])
    calls = world.record_calls()
    world.advance(days=33)
    assert not world.executions()
    assert sum(each.operation == "ListObjectsV2" for each in calls) == 1
