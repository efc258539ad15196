"""A typical use of every node type, on the orders of `benchmarks.inputs`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from benchmarks.canned import Server, ftp_server, inbox, mail_server, ssh_server
from benchmarks.inputs import Json
from tests.support import databases
from tests.support.build import node
from tests.support.flows import OUTSIDE
from tests.support.postgres import postgres

ALL_SIZES = (1, 1_000, 100_000)
SOME = (1, 1_000)
"""For a node that makes a request or a file for each item."""
ONE = (1,)


class Case(NamedTuple):
    node: Json
    how: str = ""
    after: Sequence[Json] = ()
    """Nodes that prepare its input, and are not timed."""
    sizes: Sequence[int] = ALL_SIZES
    credential: tuple[str, Json | Server] | None = None
    """Its type, and its data or else a server to start that gives them."""
    status: str = "success"

    @property
    def kind(self) -> str:
        return str(self.node["type"]).rpartition(".")[2]

    @property
    def name(self) -> str:
        return f"{self.kind} {self.how}".strip()


def fields(**values: Any) -> Json:
    listed = [{"name": name, "type": "string", "value": value} for name, value in values.items()]
    return node("set", 3.4, {"assignments": {"assignments": listed}, "includeOtherFields": True})


def _when(left: str, kind: str, operation: str, right: Any = "") -> Json:
    operator = {"type": kind, "operation": operation}
    condition = {"leftValue": f"={{{{ {left} }}}}", "operator": operator, "rightValue": right}
    return {"conditions": {"conditions": [condition], "combinator": "and"}}


def _code(source: str, mode: str = "runOnceForAllItems") -> Json:
    return node("code", 2, {"mode": mode, "jsCode": source})


def _operation(kind: str, version: float, operation: str, **parameters: Any) -> Json:
    return node(kind, version, {"operation": operation, **parameters})


def _picked(value: str) -> Json:
    return {"__rl": True, "mode": "id", "value": value}


_BY_NUMBER = {"mergeByFields": {"values": [{"field1": "n", "field2": "n"}]}}
_BY_TOTAL = {
    "sortFieldsUi": {"sortField": [{"fieldName": "customer.name"}, {"fieldName": "total"}]}
}
_TOTALS = {"fieldsToSummarize": {"values": [{"aggregation": "sum", "field": "total"}]}}
_COUNTRIES = [_when("$json.customer.country", "string", "equals", code) for code in ("DE", "JP")]
_SEEN = {"operation": "removeItemsSeenInPreviousExecutions", "dedupeValue": "={{ $json.email }}"}
_LONG_MEMORY = {"options": {"historySize": 1_000_000}}

DATA = [
    Case(fields(label="={{ $json.reference }} for {{ $json.customer.name }}"), "with paths"),
    Case(fields(skus="={{ $json.lines.map(line => line.sku).join() }}"), "with JavaScript"),
    Case(fields(day="={{ DateTime.fromISO($json.placed).toFormat('dd LLL') }}"), "with dates"),
    Case(fields(first="={{ $('Start').item.json.email }}"), "with an earlier node"),
    Case(node("if", 2.2, _when("$json.total", "number", "gt", 250))),
    Case(node("if", 2.2, _when("$json.placed", "dateTime", "after", "2029-07-01")), "on dates"),
    Case(node("filter", 2.2, _when("$json.note", "string", "regex", "late|refund|"))),
    Case(node("switch", 3.2, {"rules": {"values": _COUNTRIES}})),
    Case(node("merge", 3.2, {"mode": "combine", "fieldsToMatchString": "n"}), "by field"),
    Case(node("merge", 3.2, {"mode": "combine", "combineBy": "combineByPosition"}), "by position"),
    Case(node("compareDatasets", 2.3, _BY_NUMBER)),
    Case(node("splitOut", 1, {"fieldToSplitOut": "lines", "include": "allOtherFields"})),
    Case(node("aggregate", 1, {"aggregate": "aggregateAllItemData"})),
    Case(node("sort", 1, _BY_TOTAL)),
    Case(node("limit", 1, {"maxItems": 500})),
    Case(node("removeDuplicates", 2, {"compare": "selectedFields", "fieldsToCompare": "email"})),
    Case(node("removeDuplicates", 2, _SEEN | _LONG_MEMORY), "across executions"),
    Case(node("summarize", 1.1, _TOTALS | {"fieldsToSplitBy": "email"})),
    Case(node("renameKeys", 1, {"keys": {"key": [{"currentKey": "note", "newKey": "remark"}]}})),
    Case(node("itemLists", 3.1, {"fieldToSplitOut": "lines"})),
]

_RETURN_GROSS = "return {...$json, gross: $json.total * 1.19}"
_PAGE = (
    "=<h1>{{ $json.reference }}</h1><p>Dear <b>{{ $json.customer.name }}</b>, {{ $json.note }}</p>"
)
_HEADING = {"values": [{"key": "title", "cssSelector": "h1"}]}
_EXTRACT = {"dataPropertyName": "page", "extractionValues": _HEADING}
_CSV, _XLSX = (_operation("convertToFile", 1.1, kind) for kind in ("csv", "xlsx"))
_TO_XML = node("xml", 1, {"mode": "jsonToxml"})
_ZIP = _operation("compression", 1.1, "compress", outputFormat="zip")
_TO_TEXT = _operation("convertToFile", 1.1, "toText", sourceProperty="note")

SCRIPTS_AND_FORMATS = [
    Case(_code("return $input.all().map(({json}) => ({json: {...json, seen: true}}))"), "all"),
    Case(_code(_RETURN_GROSS, "runOnceForEachItem"), "each"),
    Case(node("function", 1, {"functionCode": "return items.reverse()"})),
    Case(node("functionItem", 1, {"functionCode": "item.seen = true; return item"})),
    Case(_operation("dateTime", 2, "addToDate", magnitude="={{ $json.placed }}", duration=3)),
    Case(node("crypto", 2, {"action": "hash", "type": "SHA256", "value": "={{ $json.email }}"})),
    Case(node("html", 1.2, {"html": _PAGE}), "template"),
    Case(_operation("html", 1.2, "convertToHtmlTable"), "table"),
    Case(node("htmlExtract", 1, _EXTRACT), after=[fields(page=_PAGE)]),
    Case(node("markdown", 1, {"html": _PAGE}), "from HTML"),
    Case(
        node("markdown", 1, {"mode": "markdownToHtml", "markdown": "=# Hi\n*{{ $json.note }}*"}),
        "to HTML",
    ),
    Case(_TO_XML, "write"),
    Case(node("xml"), "read", [_TO_XML]),
    Case(_CSV, "CSV"),
    Case(_XLSX, "XLSX"),
    Case(_operation("extractFromFile", 1.1, "csv"), "CSV", [_CSV]),
    Case(_operation("extractFromFile", 1.1, "xlsx"), "XLSX", [_XLSX]),
    Case(_operation("spreadsheetFile", 2, "fromFile"), after=[_CSV]),
    Case(node("moveBinaryData", 1.1, {"mode": "jsonToBinary"}), sizes=SOME),
    Case(_ZIP, after=[_TO_TEXT], sizes=SOME),
]

_CHILD = {"workflowId": "child", "options": {"waitForSubWorkflow": True}}
_NOTED = {"dataToSave": {"values": [{"key": "order", "value": "={{ $json.reference }}"}]}}
_ASKS = {"formFields": {"values": [{"fieldLabel": "Remark"}]}}
_FORM = node("formTrigger", 2.2, _ASKS | {"options": {"path": "go"}})
_HOOK = {"httpMethod": "POST", "path": "go"}
_TELEGRAM = "telegramApi", {"accessToken": "1:token"}

FLOW = [
    Case(node("noOp")),
    Case(node("splitInBatches", 3, {"batchSize": 10}), "of 10, looping"),
    Case(node("wait", 1.1, {"amount": 1, "unit": "hours"}), "parks and resumes"),
    Case(node("executeWorkflow", 1, _CHILD), "once"),
    Case(node("executeWorkflow", 1, _CHILD | {"mode": "each"}), "each", sizes=SOME),
    Case(node("executionData", 1.1, _NOTED)),
    Case(node("stopAndError", 1, {"errorMessage": "No stock"}), status="error"),
    Case(node("form", 1, _ASKS), "parks and resumes", [_FORM], ONE),
    Case(
        node("respondToWebhook", 1.1, {"respondWith": "allIncomingItems"}),
        after=[
            node("webhook", 2, _HOOK | {"responseMode": "responseNode"}),
            node("splitOut", 1, {"fieldToSplitOut": "body.orders"}),
        ],
        sizes=SOME,
    ),
]

TRIGGERS = [
    Case(node("manualTrigger")),
    Case(node("executeWorkflowTrigger", 1.1, {"inputSource": "passthrough"})),
    Case(node("webhook", 2, _HOOK), sizes=SOME),
    Case(_FORM, sizes=ONE),
    Case(node("errorTrigger"), sizes=ONE),
    Case(node("scheduleTrigger", 1.2, {"rule": {"interval": [{"field": "weeks"}]}}), sizes=ONE),
    Case(node("cron", 1, {"triggerTimes": {"item": [{"mode": "everyWeek"}]}}), sizes=ONE),
    Case(node("interval", 1, {"interval": 99, "unit": "hours"}), sizes=ONE),
    Case(node("telegramTrigger", 1.2, webhookId="go"), sizes=ONE, credential=_TELEGRAM),
    Case(
        node("emailReadImap", 2, {"postProcessAction": "nothing"}),
        sizes=ONE,
        credential=("imap", inbox),
    ),
]

_TEXT = "={{ $json.reference }}: {{ $json.note }}"
_POST = {"method": "POST", "sendBody": True, "specifyBody": "json", "jsonBody": "={{ $json }}"}
_SHEET = {"documentId": _picked("doc"), "sheetName": _picked("0")}
_COLUMNS = {"mappingMode": "autoMapInputData", "value": {}}
_TOKEN = {"oauthTokenData": {"access_token": "token"}}
_OPENAI = "openAiApi", {"apiKey": "token"}
_CHAT = {"modelId": _picked("gpt-4o"), "messages": {"values": [{"content": _TEXT}]}}

OUTBOUND = [
    Case(node("httpRequest", 4.2, _POST | {"url": f"{OUTSIDE}/orders"}), sizes=SOME),
    Case(node("rssFeedRead", 1.2, {"url": f"{OUTSIDE}/feed"}), "10 entries each", sizes=SOME),
    Case(
        _operation("googleSheets", 4.7, "append", columns=_COLUMNS, **_SHEET),
        "append",
        credential=("googleSheetsOAuth2Api", _TOKEN),
    ),
    Case(
        _operation("gmail", 2.1, "send", sendTo="={{ $json.email }}", subject="Hi", message=_TEXT),
        "send",
        sizes=SOME,
        credential=("gmailOAuth2", _TOKEN),
    ),
    Case(
        _operation("googleDrive", 3, "createFromText", content=_TEXT),
        "create",
        sizes=SOME,
        credential=("googleDriveOAuth2Api", _TOKEN),
    ),
    Case(
        node("slack", 2.3, {"select": "channel", "channelId": _picked("C1"), "text": _TEXT}),
        "post",
        sizes=SOME,
        credential=("slackApi", {"accessToken": "token"}),
    ),
    Case(
        node(
            "airtable", 2.1, {"operation": "create", "base": "a", "table": "t", "columns": _COLUMNS}
        ),
        "create",
        sizes=SOME,
        credential=("airtableTokenApi", {"accessToken": "token"}),
    ),
    Case(
        node("notion", 2.2, {"pageId": _picked("page"), "title": _TEXT}),
        "create a page",
        sizes=SOME,
        credential=("notionApi", {"apiKey": "token"}),
    ),
    Case(
        node("telegram", 1.2, {"chatId": "7", "text": _TEXT}),
        "send",
        sizes=SOME,
        credential=_TELEGRAM,
    ),
    Case(
        node("@n8n/n8n-nodes-langchain.openAi", 1.8, _CHAT),
        "message",
        sizes=SOME,
        credential=_OPENAI,
    ),
    Case(node("openAi", 1.1, {"prompt": _TEXT}), "complete", sizes=SOME, credential=_OPENAI),
]

_LETTER = {"fromEmail": "shop@example.com", "subject": "Your order"}
_TO = "={{ $json.email }}"
_QUERY = {"query": "select $1::text as buyer", "options": {"queryReplacement": _TO}}

WITH_SERVERS = [
    Case(node("ssh", 1, {"command": "true"}), sizes=SOME, credential=("sshPassword", ssh_server)),
    Case(
        _operation("ftp", 1.1, "upload", path="order.txt", binaryData=False, fileContent=_TEXT),
        "upload",
        sizes=SOME,
        credential=("ftp", ftp_server),
    ),
    Case(
        node("emailSend", 2.1, _LETTER | {"toEmail": _TO, "html": _TEXT}),
        sizes=SOME,
        credential=("smtp", mail_server),
    ),
    Case(
        _operation("postgres", 2.6, "executeQuery", **_QUERY),
        "a query each",
        sizes=SOME,
        credential=("postgres", postgres),
    ),
    Case(
        _operation("mySql", 2.5, "executeQuery", query="select {{ $json.email }} as buyer"),
        "a query each",
        sizes=SOME,
        credential=("mySql", databases.mariadb),
    ),
    Case(
        _operation("redis", 1, "incr", key=_TO),
        "count",
        sizes=SOME,
        credential=("redis", databases.redis),
    ),
    Case(
        _operation("mongoDb", 1.5, "insert", collection="orders", fields="email, total"),
        "insert",
        sizes=SOME,
        credential=("mongoDb", databases.mongodb),
    ),
]

_UPLOAD = {"operation": "upload", "binaryData": False, "fileContent": _TEXT}
_ON_AWS = {
    "awsDynamoDb": {"tableName": "orders", "dataToSend": "autoMapInputData"},
    "awsLambda": {"function": "ship", "payload": "={{ $json }}"},
    "awsS3": _UPLOAD | {"bucketName": "orders", "fileName": "={{ $json.reference }}"},
    "awsSes": _LETTER | {"toAddresses": _TO, "body": _TEXT},
    "awsSns": {"topic": "arn:aws:sns:us-east-1:123456789012:orders", "message": _TEXT},
    "awsSqs": {"queue": "https://sqs.us-east-1.amazonaws.com/123456789012/orders"},
}
_KEYS = "aws", {"accessKeyId": "local", "secretAccessKey": "local"}

AWS = [Case(node(kind, 1, given), sizes=SOME, credential=_KEYS) for kind, given in _ON_AWS.items()]

_NEW_TABLE = node(
    "dataTable",
    1.1,
    {"resource": "table", "operation": "create", "tableName": "buyers"}
    | {"columns": {"column": [{"name": "email"}]}, "options": {"createIfNotExists": True}},
    executeOnce=True,
)
_WITH_TABLE = [_NEW_TABLE, _code("return $('Start').all()")]
_BUYER = {
    "dataTableId": {"__rl": True, "mode": "name", "value": "buyers"},
    "columns": {"value": {"email": _TO}},
    "filters": {"conditions": [{"keyName": "email", "keyValue": _TO}]},
}
_PATH = "={{ $json.reference }}.txt"
_WRITE = _operation("readWriteFile", 1.1, "write", fileName=_PATH)
_AS_FILE = [_TO_TEXT, _code("return $input.all().map((e, n) => ({...e, json: {reference: n}}))")]
_PICTURE = _operation("editImage", 1, "create", width=1200, height=630)
_IN_PYTHON = 'return [{"json": item["json"] | {"seen": True}} for item in _items]'

STORAGE_AND_RUNTIMES = [
    *(
        Case(_operation("dataTable", 1.1, name, **_BUYER), name, _WITH_TABLE, SOME)
        for name in ("insert", "upsert", "rowExists")
    ),
    Case(_WRITE, "write", _AS_FILE, SOME),
    Case(node("readWriteFile", 1.1, {"fileSelector": _PATH}), "read", [*_AS_FILE, _WRITE], SOME),
    Case(node("writeBinaryFile", 1, {"fileName": _PATH}), after=_AS_FILE, sizes=SOME),
    Case(node("readBinaryFile", 1, {"filePath": _PATH}), after=[*_AS_FILE, _WRITE], sizes=SOME),
    Case(node("readBinaryFiles", 1, {"fileSelector": "*"}), after=[*_AS_FILE, _WRITE], sizes=SOME),
    Case(_operation("editImage", 1, "text", text="Thank you"), "text", [_PICTURE], ONE),
    Case(node("aiTransform", 1, {"jsCode": "return $input.all().reverse()"})),
    Case(node("code", 2, {"language": "pythonNative", "pythonCode": _IN_PYTHON}), "in Python"),
    Case(
        node(
            "merge",
            3.2,
            {"mode": "combineBySql", "query": "SELECT * FROM input1 JOIN input2 USING n"},
        ),
        "by SQL",
    ),
]

CASES = [*DATA, *SCRIPTS_AND_FORMATS, *FLOW, *TRIGGERS, *OUTBOUND, *WITH_SERVERS, *AWS]
CASES += STORAGE_AND_RUNTIMES
