"""Everything that a stack stores, as JSON, with an execution parked in each kind of wait.

A release that changes a stored format adds a sample of its own, and leaves the older ones alone:
`python -m tests.stored.sample tests/stored/format-N.json`, and likewise `format-N-mid-node.json`.
"""

import base64
import json
import sys
from pathlib import Path

from engine.http.transport import Reply
from tests.stored.mid_node import OutsideWithPages, interrupt_everything
from tests.support.build import chain, node
from tests.support.flows import (
    Outside,
    approval,
    ask,
    assign,
    call,
    called,
    execute,
    hook,
    numbered,
    script,
    wait,
)
from tests.support.world import World

_SECRETS = ("resume-urls", "credentials")
_MAKE_FILE = """
const data = await this.helpers.prepareBinaryData(Buffer.alloc(9000, 'x'), 'a.txt');
return [{json: {n: 1}, binary: {data}}];
"""
_FILE_SIZE = "return [{size: (await this.helpers.getBinaryDataBuffer(0, 'data')).length}]"
_COUNT = (
    "const s = $getWorkflowStaticData('global'); return [{count: s.count = (s.count ?? 0) + 1}]"
)


class OutsideWithTelegram(Outside):
    def send(self, request):
        if "telegram" not in request.url:
            self.headers = request.headers
            return super().send(request)
        self.bodies.append({"label": "Telegram", **json.loads(request.body)})
        return Reply(200, {"content-type": "application/json"}, b'{"ok": true, "result": {}}')


def park_everything(world, outside):
    """Gives the ids of the executions, and the URLs that were sent out."""
    signed = call(
        "Signed",
        credentials=world.credential("httpHeaderAuth", {"name": "x-key", "value": "sample"}),
    )
    signed["parameters"] |= {
        "authentication": "genericCredentialType",
        "genericAuthType": "httpHeaderAuth",
    }
    form = {"resume": "form", "formFields": {"values": [{"fieldLabel": "Name"}]}}
    ask_in_telegram = node(
        "telegram",
        1.2,
        {"operation": "sendAndWait", "chatId": "1", "message": "Ship?"},
        credentials=world.credential("telegramApi", {"accessToken": "1:sample"}),
    )
    batches = {"batching": {"batch": {"batchSize": 1, "batchInterval": 3_600_000}}}
    descending = {"sortField": [{"fieldName": "n", "order": "descending"}]}
    parting = node("splitOut", 1, {"fieldToSplitOut": "items"})
    by_n = node("sort", 1, {"sortFieldsUi": descending})
    world.publish(called(wait("={{ 7200 / $json.n }}"), assign("Twice", "$json.n * 2"), id="child"))
    world.publish(chain(hook("lastNode"), script(_COUNT), id="counter"))
    world.publish(
        chain(
            node("scheduleTrigger", 1.2, {"rule": {"interval": [{"triggerAtHour": 12}]}}),
            id="daily",
        )
    )
    world.request("POST", "/webhook/go", {})
    two = numbered(2)["items"]
    runs = {
        "time": world.through(script(_MAKE_FILE), wait(86_400), script(_FILE_SIZE, "Size")),
        "brief": world.through(wait(30), signed, items=two),
        "call": world.through(ask(), approval()),
        "early call": world.through(ask(), wait(3600), approval()),
        "limit": world.through(approval(limitWaitTime=True), items=two),
        "form": world.through(node("wait", 1.1, form)),
        "approval": world.through(ask_in_telegram),
        "children": world.through(execute("child", "each"), items=two),
        "batches": world.through(call("Batch", options=batches), items=two),
        "passed on": world.through(parting, by_n, wait(600), items=[numbered(60)]),
    }
    asked = [body["url"] for body in outside.bodies if "url" in body]
    world.request("POST", asked[1], {"early": True})
    keyboard = next(body for body in outside.bodies if body["label"] == "Telegram")["reply_markup"]
    urls = {
        "call": asked[0],
        "form": runs["form"]["resumeFormUrl"],
        "approval": keyboard["inline_keyboard"][0][0]["url"],
    }
    return {"executions": {kind: run.id for kind, run in runs.items()}, "urls": urls}


def dump(world):
    table, bucket, keys = _stores(world)
    objects = bucket._s3("list_objects_v2", Bucket=bucket._name).get("Contents", [])
    return {
        "items": table.call("scan", TableName=table.name)["Items"],
        "objects": {found["Key"]: {"B": bucket.get(found["Key"])} for found in objects},
        "secrets": {name: keys.secret(name).hex() for name in _SECRETS},
    }


def restore(world, path):
    sample = json.loads(path.read_text(), object_hook=_bytes_from_text)
    table, bucket, keys = _stores(world)
    for item in sample["items"]:
        if "key" not in item["pk"]["S"]:  # The test has an API key of its own.
            table.write("put_item", Item=item)
    for name, data in sample["objects"].items():
        bucket.put(name, data["B"])
    for name, value in sample["secrets"].items():
        keys._ssm(
            "put_parameter", Name=f"{keys._path}/keys/{name}", Value=value, Type="SecureString"
        )
    return sample


def _stores(world):
    executions = world.services.executions
    return executions._table, executions._bucket, world.services.keys


def _bytes_from_text(value):
    return {"B": base64.b64decode(value["B"])} if value.keys() == {"B"} else value


if __name__ == "__main__":
    mid_node = "mid-node" in sys.argv[1]
    outside = OutsideWithPages() if mid_node else OutsideWithTelegram()
    world = World(http=outside)
    sample = (interrupt_everything if mid_node else park_everything)(world, outside) | dump(world)
    text = json.dumps(sample, default=lambda data: base64.b64encode(data).decode())
    Path(sys.argv[1]).write_text(text.replace('{"pk"', '\n{"pk"') + "\n")
