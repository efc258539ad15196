"""The comparison with n8n, as far as it goes without n8n."""

import copy
import json
from contextlib import closing

import pytest

from benchmarks.compare import parity, scenarios, servers, speed


@pytest.fixture(scope="module")
def server():
    with servers.waittill() as running:
        yield running


def test_every_scenario_answers_and_those_about_calls_make_them(server):
    calls = {}
    for name, scenario in scenarios.SCENARIOS.items():
        body = json.dumps({"orders": scenarios.orders(min(scenario["orders"], 20), 0)}).encode()
        with closing(speed.Contender(server, scenario)) as contender:
            calls[name] = contender.run(body)["calls"]
    assert {name: count for name, count in calls.items() if count} == {
        "http": 3,
        "http-items": 20,
        "http-slow": 20,
        "http-loop": 20,
        "http-pages": 10,
        "http-code": 10,
        "agent": 5,
    }


def test_a_case_passes_as_recorded_and_fails_once_its_recording_is_changed(server):
    case = next(case for name, case in parity.load_cases().items() if name.startswith("http/"))
    changed = copy.deepcopy(case)
    changed["expect"]["upstream"][0]["method"] = "TRACE"
    assert parity.problem_with(server, case) is None
    assert parity.problem_with(server, changed).startswith(".upstream[0].method: expected")
