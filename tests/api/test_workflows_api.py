from engine.publishing.editing import Workflows
from tests.support.build import chain, node, workflow
from tests.support.flows import assign, called, execute


def answers(text, path="hello", method="GET", **fields):
    parameters = {"path": path, "httpMethod": method, "options": {"responseData": text}}
    return chain(node("webhook", 2, parameters, webhookId="hook"), **fields)


def test_a_workflow_is_created_published_changed_and_deleted(world):
    created = world.call_api("POST", "/workflows", answers("one", id=17, active=True, meta={}))
    assert (created["id"], created["active"], created["urls"]) == ("17", False, [])
    assert created["createdAt"] == "2030-01-07T09:00:10.000Z"
    assert world.api("POST", "/workflows", answers("one", id="17")).status == 409
    assert world.request("GET", "/webhook/hello").status == 404

    published = world.call_api("POST", "/workflows/17/publish")
    assert published["activeVersionId"] == created["versionId"]
    url = f"{world.url}/webhook/hello"
    assert published["urls"] == [{"node": "Webhook", "method": "GET", "url": url}]
    assert world.request("GET", "/webhook/hello").text == "one"

    world.call_api("PUT", "/workflows/17", answers("two", "moved"))
    assert world.request("GET", "/webhook/hello").status == 404
    assert world.request("GET", "/webhook/moved").text == "two"

    world.call_api("DELETE", "/workflows/17")
    assert world.request("GET", "/webhook/moved").status == 404
    assert world.api("GET", "/workflows/17").status == 404
    assert world.services.catalog.published("17") is None


def test_versions_are_kept_and_an_old_one_can_be_published_again(world):
    first = world.call_api("PUT", "/workflows/w", answers("one"))
    second = world.call_api("PUT", "/workflows/w", answers("two"))
    assert world.call_api("PUT", "/workflows/w", second) == second

    newest = world.call_api("GET", "/workflows/w/history?limit=1")
    older = world.call_api("GET", f"/workflows/w/history?cursor={newest['nextCursor']}")
    listed = [version["versionId"] for version in newest["data"] + older["data"]]
    assert listed == [second["versionId"], first["versionId"]]
    assert world.call_api("GET", f"/workflows/w/{first['versionId']}")["nodes"] == first["nodes"]

    world.call_api("POST", "/workflows/w/activate", {"versionId": first["versionId"]})
    assert world.request("GET", "/webhook/hello").text == "one"
    assert world.api("POST", "/workflows/w/activate", {"versionId": "none"}).status == 404


def test_a_refused_edit_leaves_the_published_version_serving(world):
    world.publish(answers("good", id="w"))
    before = world.call_api("GET", "/workflows/w")
    refused = world.api("PUT", "/workflows/w", chain(*answers("bad")["nodes"], node("ftp")))
    assert refused.status == 400
    assert [problem["node"] for problem in refused.json()["problems"]] == ["Ftp"]
    assert world.call_api("GET", "/workflows/w") == before
    assert world.request("GET", "/webhook/hello").text == "good"


def test_a_draft_that_fails_the_check_is_stored_but_neither_published_nor_run(world):
    world.call_api("PUT", "/workflows/w", chain(node("manualTrigger"), node("ftp")))
    assert world.api("POST", "/workflows/w/activate").status == 400
    assert world.api("POST", "/workflows/w/run").status == 400


def test_two_workflows_cannot_publish_one_path(world):
    world.publish(answers("first", id="a"))
    world.publish(answers("other method", method="POST", id="b"))
    world.call_api("PUT", "/workflows/c", answers("second"))
    refused = world.api("POST", "/workflows/c/activate")
    assert refused.status == 409
    assert 'workflow "a"' in refused.json()["message"]

    world.call_api("POST", "/workflows/a/archive")
    world.call_api("POST", "/workflows/c/activate")
    assert world.request("GET", "/webhook/hello").text == "second"
    assert world.request("POST", "/webhook/hello").text == "other method"
    assert "archived" in world.api("POST", "/workflows/a/activate").json()["message"]


def test_of_two_that_race_for_a_path_one_wins(world):
    for name in "ab":
        world.call_api("PUT", f"/workflows/{name}", answers(name))

    def publish_the_other_first(call, proceed):
        if call.operation == "TransactWriteItems":
            world.stack.cloud.intercept = None
            Workflows(world.services).publish("b")
        return proceed()

    world.stack.cloud.intercept = publish_the_other_first
    assert world.api("POST", "/workflows/a/activate").status == 409
    assert world.request("GET", "/webhook/hello").text == "b"


def test_finding_a_route_costs_one_read_and_prefers_fixed_segments(world):
    paths = {"Any": "orders/:id/:part", "Lines": "orders/:id/lines"}
    hooks = [node("webhook", 2, {"path": p}, name=name, webhookId="h") for name, p in paths.items()]
    world.publish(workflow(hooks))
    catalog = world.services.catalog
    assert catalog.route("webhook", "GET", "h/orders/7/notes").params == {
        "id": "7",
        "part": "notes",
    }

    world.advance(seconds=1)
    calls = world.record_calls()
    assert catalog.route("webhook", "OPTIONS", "h/orders/7/lines").node.name == "Lines"
    assert [call.operation for call in calls] == ["GetItem"]
    assert catalog.route("webhook", "POST", "h/orders/7/lines") is None
    assert catalog.route("form", "GET", "h/orders/7/lines") is None


def test_a_busy_function_follows_each_change_from_the_moment_that_it_is_answered(world):
    def listening(id_, path, tens):
        listener = node("webhook", 2, {"path": path, "responseMode": "lastNode"}, webhookId="h")
        return chain(listener, execute("child"), assign("N", f"{tens} + $json.n"), id=id_)

    def heard():
        reply = world.request("GET", "/webhook/h/orders/7")
        return reply.json()["n"] if reply.status == 200 else reply.status

    world.publish(called(assign("N", "1"), id="child"))
    assert heard() == 404
    world.publish(listening("any", ":kind/:id", 10))
    assert heard() == 11
    world.publish(called(assign("N", "2"), id="child"))
    assert heard() == 12
    world.publish(listening("orders", "orders/:id", 20))
    assert heard() == 22
    world.call_api("POST", "/workflows/orders/deactivate")
    assert heard() == 12
    world.call_api("DELETE", "/workflows/any")
    assert heard() == 404


def test_a_parked_execution_ends_on_its_version_after_its_workflow_is_deleted(world):
    wait = node("wait", 1.1, {"amount": 1, "unit": "hours"})
    run = world.run(chain(node("manualTrigger"), wait, node("noOp"), id="w"))
    world.call_api("DELETE", "/workflows/w")
    world.restart()
    assert world.finish(run).order == ["Manual Trigger", "Wait", "No Op"]


def test_lists_are_filtered_and_paged_within_the_size_of_a_reply(world):
    note = node("stickyNote", 1, {"content": "x" * 1_500_000})
    for name in "abc":
        world.call_api("PUT", f"/workflows/{name}", workflow([note], name=f"Large {name}"))
    world.publish(answers("small", id="d", name="Small"))

    def ids(query):
        page = world.call_api("GET", f"/workflows?{query}")
        return [each["id"] for each in page["data"]], page["nextCursor"]

    first, cursor = ids("limit=999")
    assert (first, ids(f"cursor={cursor}")) == (["a", "b"], (["c", "d"], None))
    assert ids("active=true") == ids("name=mal") == (["d"], None)
