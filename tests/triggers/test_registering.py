from dataclasses import replace

from tests.support.build import chain, node, workflow
from tests.support.triggers import listener


def flow(**topics):
    return workflow([listener(name, topic) for name, topic in topics.items()], id="main")


def statuses(world):
    triggers = world.call_api("GET", "/workflows/main")["triggers"]
    return sorted((each["node"], each["kind"], each["status"]) for each in triggers)


def test_what_it_learns_is_kept_and_no_execution_is_left(served, service):
    served.publish(flow(A="a"))
    served.restart()
    assert (served.executions(), statuses(served)) == ([], [("A", "webhook", "ok")])
    answers = [service.deliver(served, "a", secret) for secret in ("forged", None, None)]
    assert answers == [401, 200, 200]
    runs = served.executions()
    assert sorted((run.status, run.json()[0]["before"]) for run in runs) == [
        ("success", 0),
        ("success", 1),
    ]
    served.call_api("POST", "/workflows/main/deactivate")
    assert (service.hooks, statuses(served)) == ({}, [])


def test_a_test_call_during_registration_is_answered_and_what_it_brings_is_kept(served, service):
    answers = []

    def ping(what, body):
        if what == "create":
            answers.append(served.request("POST", body["url"], {"ping": 7}, drain=False).status)

    service.on_request = ping
    served.publish(flow(A="a"))
    assert (answers, served.executions()) == ([200], [])
    service.deliver(served, "a")
    assert served.executions()[0].json()[0]["pinged"] == 7


def test_each_of_several_alike_triggers_is_kept_changed_or_removed_on_its_own(served, service):
    served.publish(flow(A="a", B="b", C="c"))
    kept = service.hooks[1]
    served.publish(flow(A="a", B="b2"))
    assert (service.topics, service.hooks[1]) == (["a", "b2"], kept)
    assert [service.deliver(served, topic) for topic in service.topics] == [200, 200]


def test_a_refused_first_publish_leaves_nothing(served, service):
    served.call_api("PUT", "/workflows/main", flow(A="a", B="refused", C="c"))
    reply = served.api("POST", "/workflows/main/activate", {})
    assert reply.json()["problems"] == [{"node": "B", "message": "no webhook for refused"}]
    assert (service.hooks, statuses(served)) == ({}, [])
    assert not served.call_api("GET", "/workflows/main")["active"]
    assert served.request("POST", "/webhook/A", {}).status == 404


def test_a_refused_edit_brings_the_old_version_back(served, service):
    served.publish(flow(A="a"))
    before = served.call_api("GET", "/workflows/main")
    assert served.api("PUT", "/workflows/main", flow(A="a2", B="refused")).status == 400
    assert served.call_api("GET", "/workflows/main") | {"updatedAt": before["updatedAt"]} == before
    assert (service.topics, service.deliver(served, "a")) == (["a"], 200)


def test_an_outage_blocks_neither_an_edit_elsewhere_nor_unpublishing(served, service):
    served.publish(chain(listener("A", "a"), id="main"))
    service.is_down = True
    served.publish(chain(listener("A", "a"), node("noOp"), id="main"))
    assert statuses(served) == [("A", "webhook", "failing")]
    served.call_api("POST", "/workflows/main/deactivate")
    assert statuses(served) == [("A", "removal", "failing")]
    served.call_api("DELETE", "/workflows/main")
    served.advance(hours=1)
    service.is_down = False
    served.advance(hours=1)
    assert service.hooks == {}


def test_a_change_during_an_outage_is_refused_and_the_old_trigger_recovers(served, service):
    served.publish(flow(A="a"))
    service.is_down = True
    assert served.api("PUT", "/workflows/main", flow(A="a2")).status == 400
    assert service.deliver(served, "a") == 200
    service.is_down = False
    served.advance(minutes=1)
    assert (statuses(served), service.deliver(served, "a")) == ([("A", "webhook", "ok")], 200)


def test_a_removal_that_never_works_alerts_and_is_given_up(served, service):
    served.publish(chain(node("errorTrigger"), id="handler"))
    served.publish(flow(A="a") | {"settings": {"errorWorkflow": "handler"}})
    service.is_down = True
    served.call_api("POST", "/workflows/main/deactivate")
    served.advance(days=2)
    assert statuses(served) == []
    assert served.executions("handler")


def test_a_removal_keeps_its_version_from_the_clean_up(served, service):
    served.publish(flow(A="a"))
    served.advance(days=29, hours=23)
    service.is_down = True
    served.call_api("DELETE", "/workflows/main")
    served.advance(hours=20)
    served.restart()
    service.is_down = False
    served.advance(hours=2)
    assert not service.hooks
    served.advance(days=90)
    assert not list(served.services.documents.list("versions/main"))


def test_a_late_removal_does_not_take_its_successor_away(served, service):
    served.publish(flow(A="a"))
    service.is_down = True
    served.call_api("POST", "/workflows/main/deactivate")
    service.is_down = False
    served.publish(flow(A="a"))
    served.advance(hours=2)
    assert service.deliver(served, "a") == 200


def test_a_webhook_that_the_service_dropped_comes_back_at_the_next_edit(served, service):
    served.publish(chain(listener("A", "a"), id="main"))
    service.hooks.clear()
    served.publish(chain(listener("A", "a"), node("noOp"), id="main"))
    assert service.deliver(served, "a") == 200


def test_the_webhook_of_the_server_that_exported_it_is_left_alone(served, service):
    service.hooks[99] = {"url": "https://n8n.example/webhook/A", "topic": "old", "secret": "s"}
    served.publish(flow(A="a") | {"staticData": {"node:A": {"name": 99, "pinged": 1}}})
    served.call_api("PUT", "/workflows/main/static-data", {"node:A": {"name": 99}})
    service.deliver(served, "a")
    assert served.executions()[0].json()[0]["pinged"] is None
    served.call_api("POST", "/workflows/main/deactivate")
    assert service.topics == ["old"]


def test_publishing_again_follows_a_new_public_url(make_world, service, tmp_path, caplog):
    local = make_world(http=service, data=tmp_path)
    local.publish(flow(A="a"))
    (trigger,) = local.call_api("GET", "/workflows/main")["triggers"]
    assert "only this machine can reach" in trigger["warning"]
    assert trigger["warning"] in caplog.text
    local.stack.close()
    tunnel = {"PublicUrl": "https://tunnel.example"}
    public = make_world(http=service, data=tmp_path, parameters=tunnel)
    (trigger,) = public.call_api("POST", "/workflows/main/activate")["triggers"]
    assert trigger["warning"] is None
    assert [hook["url"] for hook in service.hooks.values()] == ["https://tunnel.example/webhook/A"]


def test_what_the_first_release_registered_is_removed_too(served, service):
    served.publish(flow(A="a"))
    documents = served.services.documents
    documents.delete(documents.get("triggers/main", "triggers/main/registrations"))
    entry = documents.get("workflows", "main")
    older = {key: value for key, value in entry.value.items() if key != "has_trigger_status"}
    documents.put(replace(entry, value=older))
    assert service.deliver(served, "a") == 200
    served.call_api("POST", "/workflows/main/deactivate")
    assert service.hooks == {}
