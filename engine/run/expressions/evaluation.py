"""Evaluates a node's expressions for many items, in at most one call to V8."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from engine.data.values import UNDEFINED, to_json
from engine.errors import NodeError
from engine.js.dates import DateText, DateTimeText
from engine.js.isolate import Aborted
from engine.js.simple import parser
from engine.js.simple.formulas import VARIABLE, Formula, Root
from engine.js.simple.operations import NotSimple
from engine.js.template import Code, for_script, split
from engine.run.expressions import questions
from engine.run.expressions.foresight import Foresight
from engine.run.expressions.lookups import ITEM_LOOKUPS
from engine.run.scope import Scope

Column = list[Any]
Rows = list[list[Any] | NodeError]

_INPUT = Root("inputItem", "")
_READS_JSON = re.compile(r"\$json\b")
_CALL_OR_LONGER_NAME = re.compile(r"\s*(?:\?\.)?[(`]|[^\x00-\x7f]|\\")
_NOT_IN_JSON = {
    "undefined": UNDEFINED,
    "NaN": math.nan,
    "Infinity": math.inf,
    "-Infinity": -math.inf,
}


class Simple:
    """Templates whose code Python can work out, if the data is plain too."""

    def __init__(self, templates: list[list[str | Code]]) -> None:
        formula = Formula()
        sources = [parser.read_template(parts, formula) or "" for parts in templates]
        self._roots = formula.roots
        self._function = formula.function(sources) if all(sources) else None

    @property
    def of_json(self) -> Callable[[Any], list[Any]] | None:
        function = self._function
        if function and not self._roots:
            return lambda _json: function()
        return function if self._roots == [_INPUT] else None

    def rows(self, batch: "_Batch") -> list[Any] | None:
        """None if it takes V8."""
        if self._function is None:
            return None
        try:
            if not self._roots:
                return [self._function() for _ in batch.indexes]
            return list(map(self._function, *map(batch.json, self._roots)))
        except NotSimple:
            return None


class Expression:
    """One parameter's text."""

    def __init__(self, parts: list[str | Code]) -> None:
        self.script = for_script(parts)
        self.fields = _fields_read([part.source for part in parts if isinstance(part, Code)])
        self.simple = Simple([parts])


class Program:
    def __init__(self, texts: tuple[str, ...]) -> None:
        self._templates = [split(text) for text in texts]
        self.all_at_once = Simple(self._templates)
        self._first_run, self._in_loop = Foresight(), Foresight()  # They ask different questions.

    def run(self, scope: Scope, indexes: Sequence[int], extra: Mapping[str, Any]) -> Rows:
        batch = _Batch(scope, indexes, extra)
        rows = self.all_at_once.rows(batch)
        if rows is not None:
            return rows
        simple = [expression.simple.rows(batch) for expression in self._expressions]
        rest = [each for each, found in zip(self._expressions, simple, strict=True) if not found]
        foresight = self._in_loop if scope.run_index else self._first_run
        computed = iter(batch.script_columns(rest, foresight))
        columns = [[row[0] for row in found] if found else next(computed) for found in simple]
        rows = list(map(list, zip(*columns, strict=True)))
        for row, error in batch.failures.items():
            rows[row] = error
        return rows

    @cached_property
    def _expressions(self) -> list[Expression]:
        return [Expression(parts) for parts in self._templates]


_program_for = lru_cache(maxsize=4096)(Program)


def evaluate(
    expressions: Sequence[str],
    scope: Scope,
    indexes: Sequence[int],
    extra: Mapping[str, Any] | None = None,
) -> Rows:
    """For each item, the values of the parameter texts (without "="), or why it has none.

    `extra` adds variables, such as `$response`.
    """
    if not expressions:
        return [[]] * len(indexes)
    return _program_for(tuple(expressions)).run(scope, indexes, extra or {})


def row_maker(expressions: Sequence[str]) -> Callable[[Any], list[Any]] | None:
    """From an item's JSON to its row, if they are simple and read nothing else. It may raise."""
    return _program_for(tuple(expressions)).all_at_once.of_json


class _Batch:
    def __init__(self, scope: Scope, indexes: Sequence[int], extra: Mapping[str, Any]) -> None:
        self.size = len(indexes)
        self.failures: dict[int, NodeError] = {}
        self._scope = scope
        self.indexes = indexes
        self._extra = extra
        self._json: dict[Root, Column] = {}
        if "$json" in extra:
            self._json[_INPUT] = [extra["$json"]] * self.size

    def json(self, root: Root) -> Column:
        if root.lookup == VARIABLE:
            if root.name not in self._extra:
                raise NotSimple
            return [self._extra[root.name]] * self.size
        if root not in self._json:
            found = ITEM_LOOKUPS[root.lookup](self._scope, self.indexes, root.name)
            column = [item["json"] for item in found if type(item) is dict]
            if len(column) < self.size:
                raise NotSimple
            self._json[root] = column
        return self._json[root]

    def script_columns(self, expressions: list[Expression], foresight: Foresight) -> list[Column]:
        scope = self._scope
        request = questions.opening("expressions", scope, len(scope.inputs[0]))
        request["templates"] = [expression.script for expression in expressions]
        request["indexes"] = list(self.indexes)
        request["json"] = self._json_for(expressions)
        request["extra"] = to_json(dict(self._extra))
        try:
            request["foreseen"], answer = foresight.prepare(self.indexes, questions.Answers(scope))
            with scope.realm() as lent:
                reply = lent.request(request, answer)
        except Aborted as error:
            self.failures = dict.fromkeys(range(self.size), error)
            return [[None] * self.size] * len(expressions)
        self.failures = {int(row): NodeError(message) for row, message in reply["failures"].items()}
        columns: list[Column] = reply["columns"]
        for column, row, kind, zone in reply["specials"]:
            columns[column][row] = _special(kind, columns[column][row], zone)
        return columns

    def _json_for(self, expressions: list[Expression]) -> Column | None:
        """Only the fields that are read, where the source shows which."""
        read = [expression.fields for expression in expressions]
        fields = {field for each in read for field in each or ()}
        if not fields and None not in read:
            return None
        found = ITEM_LOOKUPS[_INPUT.lookup](self._scope, self.indexes, "")
        column: Column = [item["json"] if type(item) is dict else {} for item in found]
        if None in read:
            return column
        return [
            {field: json[field] for field in fields if field in json}
            if type(json) is dict
            else json
            for json in column
        ]


def _fields_read(codes: list[str]) -> frozenset[str] | None:
    """The fields of `$json` that the code names, or None if it may read any."""
    fields = set()
    for code in codes:
        for found in _READS_JSON.finditer(code):
            step = parser.STEP.match(code, found.end())
            if step is None or _CALL_OR_LONGER_NAME.match(code, step.end()):
                return None
            fields.add(parser.key_of(step))
    return frozenset(fields)


def _special(kind: str, text: str | None, zone: str) -> object:
    if kind == "date":
        return text and DateText(text)
    if kind == "dateTime":
        return DateTimeText.of(text, zone) if text else "Invalid DateTime"
    return _NOT_IN_JSON[kind]
