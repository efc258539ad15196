"""The workflows that are timed. Each is a case without `expect`, and is posted some orders."""

from typing import Any

from benchmarks.compare.client import Json
from tests.support.build import chain, node, workflow

_AI = "@n8n/n8n-nodes-langchain."


def orders(count: int, salt: int) -> list[Json]:
    return [
        {
            "id": n,
            "customer": f"Customer {n % 97}",
            "email": f"User{n}@Example.com",
            "price": (n * 37 + salt) % 1000 / 4,
            "quantity": n % 5 + 1,
            "placed": f"2024-{n % 12 + 1:02}-{n % 28 + 1:02}T10:00:00Z",
        }
        for n in range(count)
    ]


def _start(mode: str = "lastNode") -> list[Json]:
    parameters = {"httpMethod": "POST", "path": "@@PATH@@", "responseMode": mode}
    return [
        node("webhook", 2.1, parameters, name="Hook", webhookId="@@PATH@@"),
        node("splitOut", 1, {"fieldToSplitOut": "body.orders"}, name="Split"),
    ]


def _set(**fields: tuple[str, str]) -> Json:
    assignments = [
        {"id": name, "name": name, "type": kind, "value": value}
        for name, (kind, value) in fields.items()
    ]
    parameters = {"assignments": {"assignments": assignments}, "includeOtherFields": True}
    return node("set", 3.4, parameters)


def _above(kind: str, field: str, limit: int) -> Json:
    operator = {"type": "number", "operation": "gt"}
    condition = {"leftValue": f"={{{{ $json.{field} }}}}", "rightValue": limit}
    conditions = {
        "options": {"caseSensitive": True, "typeValidation": "strict", "version": 2},
        "conditions": [condition | {"id": "1", "operator": operator}],
        "combinator": "and",
    }
    return node(kind, 2.2, {"conditions": conditions})


def _sum(field: str) -> Json:
    fields = {"values": [{"aggregation": "sum", "field": field}]}
    return node("summarize", 1.1, {"fieldsToSummarize": fields})


def _post(body: str) -> Json:
    request = {"method": "POST", "url": "@@UPSTREAM@@/call", "sendBody": True}
    return node("httpRequest", 4.2, request | {"specifyBody": "json", "jsonBody": body})


def _looping(*body: Json, then: Json) -> Json:
    loop = node("splitInBatches", 3, {"batchSize": 1}, name="Loop")
    names = [each["name"] for each in body]
    links = [("Hook", "Split"), ("Split", "Loop"), ("Loop", then["name"]), ("Loop", 1, names[0])]
    links += zip(names, [*names[1:], "Loop"], strict=True)
    return workflow([*_start(), loop, *body, then], links)


def _agent() -> Json:
    prompt = {"promptType": "define", "text": "=Check the order of {{ $json.customer }}"}
    flow = chain(*_start(), node(f"{_AI}agent", 2.2, prompt))
    model = {"model": {"__rl": True, "mode": "list", "value": "gpt-4o-mini"}}
    look_up = {
        "description": "Finds an order",
        "jsCode": "return 'order found: ' + query.id;",
        "specifyInputSchema": True,
        "jsonSchemaExample": '{"id": 1}',
    }
    track = {
        "toolDescription": "Tracks an order",
        "url": "=@@UPSTREAM@@/parcels/{{ $fromAI('id', `The order`, 'number') }}",
    }
    for kind, part in (
        ("ai_languageModel", node(f"{_AI}lmChatOpenAi", 1.2, model, **_using("openAiApi"))),
        ("ai_tool", node(f"{_AI}toolCode", 1.3, look_up, name="Look up")),
        ("ai_tool", node("httpRequestTool", 4.2, track, name="Track")),
        ("ai_tool", node(f"{_AI}toolCalculator", name="Calculator")),
    ):
        flow["nodes"].append(part | {"position": [0, 900]})
        flow["connections"][part["name"]] = {kind: [[{"node": "Agent", "type": kind, "index": 0}]]}
    return flow


def _using(credential_type: str) -> Json:
    return {"credentials": {credential_type: {"id": "@@CREDENTIAL:key@@", "name": "key"}}}


def _scenario(about: str, count: int, main: Json, child: Json | None = None, **rest: Any) -> Json:
    workflows = {"child": child, "main": main} if child else {"main": main}
    return {"about": about, "orders": count, "workflows": workflows, **rest}


_ENRICH = _set(
    total=("number", "={{ $json.price * $json.quantity }}"),
    email=("string", "={{ $json.email.toLowerCase() }}"),
    label=("string", "=Order {{ $json.id }} for {{ $json.customer }}"),
    size=("string", "={{ $json.quantity > 3 ? 'bulk' : 'single' }}"),
)
_RESPOND = node("respondToWebhook", 1.1, {"respondWith": "firstIncomingItem"})
_GROUP = """const sums = {};
for (const { json } of $input.all())
  sums[json.customer] = (sums[json.customer] ?? 0) + json.price * json.quantity;
return [{ json: sums }];"""
_BY_TOTAL = {"sortFieldsUi": {"sortField": [{"fieldName": "total", "order": "descending"}]}}
_EACH = {
    "workflowId": {"__rl": True, "mode": "id", "value": "@@WORKFLOW:child@@"},
    "mode": "each",
    "options": {"waitForSubWorkflow": True},
}
_CHILD = chain(node("executeWorkflowTrigger", 1.1, {"inputSource": "passthrough"}), _ENRICH)
_LOOK_UP = {
    "url": "=@@UPSTREAM@@/orders/{{ $json.id }}",
    "authentication": "genericCredentialType",
    "genericAuthType": "httpHeaderAuth",
}
_PAGES = {
    "parameters": {"parameters": [{"name": "page", "value": "={{ $pageCount }}"}]},
    "limitPagesFetched": True,
    "maxRequests": 10,
}
_PAGING = {"url": "@@UPSTREAM@@/list", "options": {"pagination": {"pagination": _PAGES}}}
_CODE_CALLS = """const paths = [];
for (const { json } of $input.all())
  paths.push((await this.helpers.httpRequest({ url: `@@UPSTREAM@@/orders/${json.id}` })).path);
return [{ json: { paths } }];"""
_ALL_PATHS = node(
    "aggregate", 1, {"fieldsToAggregate": {"fieldToAggregate": [{"fieldToAggregate": "path"}]}}
)

SCENARIOS = {
    "echo": _scenario("Echo one item", 1, chain(*_start("responseNode"), _RESPOND)),
    "expressions": _scenario(
        "Set and If with expressions", 1, chain(*_start(), _ENRICH, _above("if", "quantity", 0))
    ),
    "code": _scenario(
        "Code over 100 items", 100, chain(*_start(), node("code", 2, {"jsCode": _GROUP}))
    ),
    "chain": _scenario(
        "50 Set nodes in a row",
        1,
        chain(*_start(), *[_set(quantity=("number", "={{ $json.quantity + 1 }}"))] * 50),
    ),
    "bulk": _scenario(
        "Set, Filter, Sort and Summarize over 10,000 items",
        10_000,
        chain(
            *_start(),
            _ENRICH,
            _above("filter", "total", 50),
            node("sort", 1, _BY_TOTAL),
            _sum("total"),
        ),
    ),
    "loop": _scenario("A loop of 300 turns", 300, _looping(_ENRICH, then=_sum("total"))),
    "sub-workflows": _scenario(
        "30 sub-workflows",
        30,
        chain(*_start(), node("executeWorkflow", 1.2, _EACH), _sum("total")),
        _CHILD,
    ),
    "http": _scenario(
        "Three HTTP calls in a row",
        1,
        chain(*_start(), *[_post("={{ { id: $('Split').item.json.id } }}")] * 3),
    ),
    "http-items": _scenario(
        "A call with a credential for each of 20 items",
        20,
        chain(
            *_start(), node("httpRequest", 4.2, _LOOK_UP, **_using("httpHeaderAuth")), _ALL_PATHS
        ),
        credentials={"key": {"type": "httpHeaderAuth", "data": {"name": "x-key", "value": "abc"}}},
    ),
    "http-slow": _scenario(
        "A call for each of 100 items, to a service that takes 20 ms",
        100,
        chain(*_start(), node("httpRequest", 4.2, {"url": "@@UPSTREAM@@/slow"}), _ALL_PATHS),
        routes={"/slow": [{"json": {"path": "/slow"}, "delay": 0.02}]},
    ),
    "http-loop": _scenario(
        "A loop of 20 turns, with a call in each",
        20,
        _looping(_ENRICH, _post("={{ JSON.stringify($json) }}"), then=_sum("body.total")),
    ),
    "http-pages": _scenario(
        "Ten pages of a list", 1, chain(*_start(), node("httpRequest", 4.2, _PAGING), _ALL_PATHS)
    ),
    "http-code": _scenario(
        "Ten calls from Code", 10, chain(*_start(), node("code", 2, {"jsCode": _CODE_CALLS}))
    ),
    "agent": _scenario(
        "An agent that uses three tools, with an instant model",
        1,
        _agent(),
        credentials={
            "key": {"type": "openAiApi", "data": {"apiKey": "abc", "url": "@@UPSTREAM@@/model/v1"}}
        },
    ),
}
