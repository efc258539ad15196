"""What a request becomes. Unless a test says otherwise, the values are those that n8n gives."""

import base64
import gzip
import hmac
import zlib

import pytest

from tests.support.build import chain
from tests.support.inbound import MULTIPART, multipart, serve, webhook
from tests.support.scripts import code

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
ABSENT = "<absent>"


def post(world, body=b"", kind=None, query="", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers |= {"content-type": kind} if kind else {}
    return world.request("POST", f"/webhook/in{query}", body=body, headers=headers)


def files(world):
    binary = world.executions()[-1].items("Webhook")[0].get("binary", {})
    return {key: (file.get("fileName"), file["mimeType"]) for key, file in binary.items()}


def test_the_item_describes_the_request(world):
    serve(world, webhook())
    item = post(world, '{"a": 1}', JSON, "?n=1", x_trace="7").json()
    assert item.pop("headers").items() >= {"x-trace": "7", "content-type": JSON}.items()
    assert item == {
        "params": {},
        "query": {"n": "1"},
        "body": {"a": 1},
        "webhookUrl": f"{world.url}/webhook/in",
        "executionMode": "production",
    }


def test_bodies_are_parsed_by_their_type(world):
    serve(world, webhook())
    table = [
        (JSON, b"", {}),
        (JSON, b"null", {}),
        (JSON, b"[1, 2]", [1, 2]),
        ("Application/JSON", b'\xef\xbb\xbf{"a": 1.0}', {"a": 1}),
        (JSON, b'{"a": "caf\xe9"}', {"a": "café"}),
        (JSON, rb'["\ud83d", "\ud83d\ude42", "\\ud83d"]', ["\ufffd", "🙂", r"\ud83d"]),
        (f"{JSON}; charset=iso-8859-1", b'"Zo\xeb"', "Zoë"),
        ('text/plain; charset="ISO-8859-15"', b"5 \xa4", "5 €"),
        ("text/plain", b"", {}),
        ("text/plain; charset=unicode_escape", rb"\ud800", r"\ud800"),
        (FORM, b"a=%zz&c&=1&&d=1+2", {"a": "%zz", "c": "", "": "1", "d": "1 2"}),
        (FORM, b"t=a&t=b&u[id]=7", {"t": ["a", "b"], "u[id]": "7"}),
        (FORM, b'{"a":1}', {'{"a":1}': ""}),
        (f"{FORM}; charset=iso-8859-1", b"n=Zo%EB", {"n": "Zoë"}),
        ("application/atom+xml", b"<a>1</a>", {"a": "1"}),
        ("text/xml", b'<A X="1"> a \n b <b/></A>', {"a": {"_": "a b", "$": {"X": "1"}, "b": ""}}),
    ]
    assert [
        (kind, body, post(world, body, kind).json()["body"]) for kind, body, _ in table
    ] == table


def test_dropping_an_empty_fraction_never_makes_json_of_what_is_not(world):
    serve(world, webhook())
    for body in ("[1.5.0]", "[1e5.0]", "[1e-5.0]", "[.0]", "[true.0]", '["a".0]', "[1.0.0]"):
        assert post(world, body.encode(), JSON).status == 422, body
    assert "char 11" in post(world, b"[1.0, 2.0, ?]", JSON).text
    assert b'"body":["1.5.0",1]' in post(world, b'["1.5.0", 1.00]', JSON).body
    assert rb'"body":["a \" 2.0, b",3]' in post(world, rb'["a \" 2.0, b", 3.0]', JSON).body


def test_odd_characters_survive_in_queries_and_forms(world):
    serve(world, webhook())
    encoded, text = "v=a%E2%80%8B%F0%9F%99%82%23%25", "a\u200b🙂#%"
    item = post(world, encoded, FORM, f"?{encoded}").json()
    assert item["query"] == item["body"] == {"v": text}
    assert post(world, multipart(("v", text)), MULTIPART["content-type"]).json()["body"] == {
        "v": text
    }


def test_compressed_bodies_are_inflated(world):
    serve(world, webhook())
    for encoding, compress in {"gzip": gzip.compress, "deflate": zlib.compress}.items():
        assert post(world, compress(b"[1]"), JSON, content_encoding=encoding).json()["body"] == [1]


def test_a_bad_or_oversized_body_is_refused_with_its_cause_and_starts_nothing(world):
    serve(world, webhook())
    form = MULTIPART["content-type"]
    zipped = {"content_encoding": "gzip"}
    for status, cause, body, kind, headers in [
        (422, "not valid JSON", " ", JSON, {}),
        (422, "100 levels", "[" * 101 + "]" * 101, JSON, {}),
        (422, "100 levels", '[{"a":' * 50 + "[]" + "}]" * 50, JSON, {}),
        (422, "JSON", "[" * 100_000, JSON, {}),
        (422, "XML", "<a>", "text/xml", {}),
        (422, "entit", '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "text/xml", {}),
        (400, "malformed", "--cut\r\n: \r\n", form, {}),
        (400, "closing boundary", multipart(("a", "1"))[:-12], form, {}),
        (400, "no boundary", "junk", "multipart/form-data", {}),
        (400, "not compressed", "junk", JSON, zipped),
        (400, "cut short", gzip.compress(b"[1]")[:-6], JSON, zipped),
        (413, "16 MB", gzip.compress(bytes(17 * 2**20), 1), JSON, zipped),
        (413, "10,000 fields", "a=1&" * 10_001, FORM, {}),
    ]:
        response = post(world, body, kind, **headers)
        assert (response.status, cause in response.json()["message"]) == (status, True), cause
    assert world.executions() == []
    assert post(world, "[" * 100 + "]" * 100, JSON).status == 200
    assert world.executions()[0].status == "success"


def test_uploads_keep_their_bytes_and_are_named_after_their_fields(world):
    content = bytes(range(256)) * 100
    serve(world, webhook(responseData="firstEntryBinary", responseBinaryPropertyName="pic1"))
    body = multipart(
        ("a[b]", "1"),
        ("doc[]", b"x", "dir/é.md", "text/plain"),
        ("unchosen", b"", "", "application/octet-stream"),
        ("pic", b"", "0.png", "image/png"),
        ("pic", content, "1.png", "image/png"),
    )
    assert post(world, body, MULTIPART["content-type"]).body == content
    assert world.executions()[0].json()[0]["body"] == {"a[b]": "1"}
    assert world.executions()[0].items()[0]["binary"]["doc"]["fileExtension"] == "txt"
    assert files(world) == {
        "doc": ("é.md", "text/plain"),
        "pic0": ("0.png", "image/png"),
        "pic1": ("1.png", "image/png"),
    }


def test_an_upload_past_lambdas_limit_is_refused(world):
    serve(world, webhook())
    assert post(world, bytes(7 * 2**20), "image/png").status == 413
    assert world.executions() == []


@pytest.mark.parametrize(
    ("version", "options", "kind", "body", "expected"),
    [
        (2.1, {}, "application/vnd.api+json", {}, {"data": ("é.x", "application/vnd.api+json")}),
        (2.1, {}, None, {}, {"data": ("é.x", "application/octet-stream")}),
        (2.1, {"binaryPropertyName": "x"}, "text/csv", {}, {"x": ("é.x", "text/csv")}),
        (2.1, {"rawBody": True}, "image/png", ABSENT, {"data": (None, "image/png")}),
        (2, {"binaryData": True}, JSON, [1], {}),
        (1, {}, "image/png", ABSENT, {}),
        (1, {"binaryData": True}, JSON, {}, {"data": ("é.x", JSON)}),
    ],
)
def test_when_a_body_becomes_a_file(world, version, options, kind, body, expected):
    serve(world, webhook(version, options=options))
    item = post(world, "[1]", kind, content_disposition="attachment; filename*=UTF-8''%C3%A9.x")
    assert (item.json().get("body", ABSENT), files(world)) == (body, expected)


def test_a_signature_over_the_raw_body_verifies(world):
    sign = code("""
        const bytes = await this.helpers.getBinaryDataBuffer(0, 'data');
        const mac = require('crypto').createHmac('sha256', 'key').update(bytes).digest('base64');
        return {mac, body: $json.body};
    """)
    serve(world, webhook(options={"rawBody": True}), sign)
    body = b"b=%41&a=1"
    mac = base64.b64encode(hmac.digest(b"key", body, "sha256")).decode()
    assert post(world, body, FORM).json() == {"mac": mac, "body": {"b": "A", "a": "1"}}


def test_path_parameters_are_served_under_the_nodes_own_id(world):
    serve(world, webhook(path="/users/:id/", httpMethod="GET") | {"webhookId": "abc"})
    assert world.request("GET", "/webhook/abc/users/a%20b").json()["params"] == {"id": "a b"}
    assert world.request("GET", "/webhook/users/7").status == 404


def test_each_method_has_its_own_output(world):
    serve(
        world, webhook(multipleMethods=True, httpMethod=["PUT", "GET"], responseMode="onReceived")
    )
    statuses = [world.request(method, "/webhook/in").status for method in ("GET", "POST")]
    [run] = world.executions()
    assert (statuses, len(run.json(output=0)), len(run.json(output=1))) == ([200, 404], 0, 1)


def test_only_run_if_drops_other_calls_without_an_execution(world):
    serve(world, webhook(options={"onlyRunIf": "={{ $json.body.a == 1 }}"}))
    assert post(world, '{"a": 2}', JSON).json() == {"message": "Webhook call received"}
    assert world.executions() == []
    assert post(world, '{"a": 1}', JSON).json()["body"] == {"a": 1}


@pytest.mark.parametrize(
    ("parameters", "named"),
    [({"path": "={{ $now }}"}, "path"), ({"authentication": "n8nOAuth2"}, "n8nOAuth2")],
)
def test_what_cannot_be_served_is_refused_at_publishing(world, parameters, named):
    workflow_id = world.call_api("POST", "/workflows", chain(webhook(**parameters)))["id"]
    refusal = world.api("POST", f"/workflows/{workflow_id}/activate", {})
    assert (refusal.status, named in refusal.text) == (400, True)
