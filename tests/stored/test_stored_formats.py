"""What a release stored must open whole in every later one."""

from pathlib import Path

import pytest

from tests.stored.mid_node import OutsideWithPages
from tests.stored.sample import OutsideWithTelegram, restore


@pytest.mark.parametrize("name", ["format-1.json", "format-2.json", "format-3.json"])
def test_parked_executions_resume_after_an_upgrade(make_world, name):
    world = make_world(http=(outside := OutsideWithTelegram()))
    sample = restore(world, Path(__file__).with_name(name))
    runs = {
        kind: world.execution(execution_id) for kind, execution_id in sample["executions"].items()
    }
    assert all(run["waitingFor"] for run in runs.values())

    world.advance(minutes=3)
    assert outside.headers["x-key"] == "sample"
    world.request("POST", sample["urls"]["call"], {"late": True})
    world.request("POST", sample["urls"]["form"], form={"field-0": "Kim"})
    world.request("POST", sample["urls"]["approval"], form={})
    world.advance(days=1, minutes=3)

    assert {run.status for run in runs.values()} == {"success"}
    assert runs["time"].json() == [{"size": 9000}]
    assert runs["call"].json()[0]["body"] == {"late": True}
    assert runs["early call"].json()[0]["body"] == {"early": True}
    assert runs["limit"].json() == [{"n": 1}, {"n": 2}]
    assert runs["form"].json()[0]["Name"] == "Kim"
    assert runs["approval"].json()[0]["data"]["approved"] is True
    assert [item["twice"] for item in runs["children"].json()] == [2, 4]
    assert [item["n"] for item in runs["batches"].json()] == [1, 2]
    if "passed on" in runs:
        assert [item["n"] for item in runs["passed on"].json()] == list(range(60, 0, -1))
    assert sorted(outside.labels) == ["Batch 2", "Signed 1", "Signed 2"]
    assert world.request("POST", "/webhook/go", {}).json() == {"count": 2}
    assert len(world.executions("daily")) == 1


@pytest.mark.parametrize("name", [f"format-{n}-mid-node.json" for n in (1, 2, 3)])
def test_interrupted_nodes_go_on_after_an_upgrade(make_world, name):
    world = make_world(http=(outside := OutsideWithPages()))
    sample = restore(world, Path(__file__).with_name(name))
    runs = {kind: world.execution(each) for kind, each in sample["executions"].items()}
    world.advance(minutes=30)

    assert {kind: run.status for kind, run in runs.items() if run.status != "success"} == {
        "retry": "error"
    }
    assert [item["n"] for item in runs["items"].json()] == [1, 2, 3]
    assert [item["n"] for item in runs["pages"].json()] == ["0", "1", "2", "3"]
    assert [item["n"] for item in runs["paced"].json()] == [1, 2, 3]
    left = "Code, Item 2, Item 3, Paced 1, Paced 2, Paced 3, Page 2, Page 3, Retry 1"
    assert ", ".join(sorted(outside.labels)) == left
