"""What is answered without V8 is what V8 would answer."""

import random
from itertools import product

from engine.js import realm
from engine.js.simple import operations
from tests.support.build import node
from tests.support.scripts import side_by_side, template

DATA = {
    "0": {}, "n": 7, "f": -1.5, "z": 0, "big": 2**53, "s": " Ab ", "digits": "12", "e": "",
    "u": "İß😀", "yes": True, "no": False, "nil": None, "l": [[1, None], {"0": "k"}], "one": [7],
}  # fmt: skip
VALUES = [f"$json['{key}']" for key in DATA] + ["$json.none", "0.1", "'7'", "null", "undefined"]
STEPS = ["", ".s", ".nil", ".l", "[0]", "?.['0']", "[1]", "?.length", ".length", ".valueOf"]
METHODS = [
    ".toLowerCase()", "?.toUpperCase()", ".trim()", ".includes('b')", ".endsWith(2)", ".split('')",
    ".startsWith('İ')", ".split('ß')", ".split(' ').length", ".join()", r".join('\n\\\'')",
]  # fmt: skip
BUILT = [
    "[X]", "[X, 1,][0]", "{ a: X, 'b c': [X], a2: 1.0 }", "{ a: 1, b: 2, a: X }", "{ a: X }.a",
    "{ b: X, '1': 2 }", "{ __proto__: X }", "{ toJSON: X }", "[X] + ''", "[X] == X",
    "JSON.stringify(X)", "JSON.stringify({ a: X, b: [X] }, null, 2)", "JSON.stringify(X, 1, 2)",
]  # fmt: skip
SIGNS = [sign for level in operations.BINARY for sign in level]


def both_ways(sources):
    """The comma operator changes nothing, but only V8 knows it."""
    return [f"{{{{ {start}{source} }}}}" for start in ("", "0, ") for source in sources]


def compare(world, sources, shape="X"):
    """For valid expressions, which can share one node."""
    texts = [shape.replace("X", text) for text in both_ways(sources)]
    fields = [{"name": f"v{at}", "value": f"={text}"} for at, text in enumerate(texts)]
    run = world.through(node("set", 2, {"values": {"string": fields}}), items=[DATA])
    [json] = run.json()
    results = [repr(json.get(field["name"], "missing")) for field in fields]
    assert_halves_agree(sources, results)


def assert_halves_agree(sources, results):
    simple = dict(zip(sources, results, strict=False))
    assert simple == dict(zip(sources, results[len(sources) :], strict=True))


def test_paths_and_methods(world):
    paths = [f"$json{one}{two}" for one, two in product(STEPS[:-1], STEPS[:-1])]
    calls = [f"({value}){method}" for value, method in product(VALUES, METHODS)]
    others = ["$('Start').item.json.l[0]", "$node['Start'].json.n", "$('Start').first().json.s"]
    compare(world, [*paths, *(f"{path} ?? 1" for path in paths), *calls, *others])
    compare(world, VALUES, shape="<X>")


def test_lists_objects_and_their_text(world):
    sources = [shape.replace("X", value) for shape, value in product(BUILT, VALUES)]
    compare(world, sources)
    compare(world, sources, shape="<X>")


def test_every_operator_on_every_pair_of_values(world):
    for sign in SIGNS:
        compare(world, [f"{left} {sign} {right}" for left, right in product(VALUES, VALUES)])


def test_operators_bind_as_in_javascript(world):
    pick = random.Random(1).choice
    signs = [sign for sign in SIGNS if sign != "??"]

    def source(depth):
        if not depth:
            return pick(["$json.n", "$json.f", "2", "3", "0", "$json.digits", "true"])
        shape = pick(["{} S {}", "{} S {}", "{} S ({})", "!{}", "-({})", "{} ? {} : {}"])
        return shape.replace("S", pick(signs)).format(*(source(depth - 1) for _ in range(3)))

    sources = [source(depth) for depth in (2, 3) for _ in range(250)]
    compare(world, sources)
    compare(world, sources[::10], shape="<X>")


def test_what_only_looks_simple(world):
    sources = [
        "1 ?? 2 || 3", "2 ** 3", "1 - -1", "1 --1", "4 /* a */ / 2", "1 // a", "1 ?.5 : 2", "010",
        "1.toFixed()", "1 .x", "1 <!-- 2", "$jsonx", "$json.s.valueOf", "$json.nil.a + 1", "1 2",
        "'a' 'b'", "nullish", "$json.n = 1", "true ? 1 : $('Nowhere').item.json", "1 / (0 * -1)",
        "$('Nowhere').item.json.a", "(" * 150 + "1" + ")" * 150, "!!$json.e", "1 !== !0",
        "$response.body", "$pageCounts", "/* a */ 1",
        "[,1]", "[1,,]", "{ a }", "{ a: 1 b: 2 }", "[1 2]", "JSON.stringify()", "{}", "[]", r"'\q'",
        "!" * 190 + "1", "$json" + "?.a" * 190, "1 + " * 190 + "1", "$json.nil && $json.nil.a",
        "'\"); import os; (\"'",
    ]  # fmt: skip
    outcomes = side_by_side(world, map(template, both_ways(sources)), items=[DATA])
    assert_halves_agree(sources, outcomes)


def test_simple_expressions_need_no_v8(world, monkeypatch):
    monkeypatch.setattr(realm, "acquire", None)
    text = "{{ $json.a.b }} {{ $('Start').item.json['c d'][0] }} {{ $json.n * 2 > 3 ? 'x' : 1 }}"
    items = [{"a": {"b": 1}, "c d": [True], "n": 2}, {"n": 1}]
    assert world.through(template(text), items=items).json() == [{"v": "1 true x"}, {"v": "  1"}]
    text = "{{ JSON.stringify({ ids: [$json.n, $json.a && $json.a.b].join('-') }) }}"
    texts = [each["v"] for each in world.through(template(text), items=items).json()]
    assert texts == ['{"ids":"2-1"}', '{"ids":"1-"}']


def test_paging_needs_no_v8(world, upstream, monkeypatch):
    monkeypatch.setattr(realm, "acquire", None)
    url = upstream.route("/list", {"next": "b"}, {"next": None})
    cursor = {"type": "qs", "name": "at", "value": "={{ $pageCount }}{{ $response.body?.next }}"}
    paging = {
        "parameters": {"parameters": [cursor]},
        "paginationCompleteWhen": "other",
        "completeExpression": "={{ /* the end */ !$response.body.next }}",
    }
    options = {"pagination": {"pagination": paging}}
    world.through(node("httpRequest", 4.2, {"url": url, "options": options}))
    assert [request.query for request in upstream.requests] == [{"at": "0"}, {"at": "1b"}]
