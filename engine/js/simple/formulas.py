"""Python functions that give the values of simple expressions for one item.

Their source is put together from the pieces here. A workflow's own text is never part of it: every
key, literal and operation is a numbered name for a value.
"""

from collections.abc import Callable
from math import fmod
from typing import Any, NamedTuple

from engine.data.values import UNDEFINED, is_nullish, tidy, to_json, to_text, truthy
from engine.js.simple.operations import Inline, NotSimple, Operation, member

VARIABLE = "variable"


class Root(NamedTuple):
    """Where a path starts: one of `lookups.ITEM_LOOKUPS` and a node, or a VARIABLE."""

    lookup: str
    name: str


_HELPERS = {
    each.__name__: each
    for each in (NotSimple, fmod, member, tidy, to_json, to_text, truthy, is_nullish)
}
_FUNCTION = """
def formula({arguments}):
    try:
        return [{results}]
    except (ArithmeticError, ValueError):
        raise NotSimple from None
"""
_SHORT_CIRCUITS = {"||": "truthy", "&&": "not truthy", "??": "not is_nullish"}


class Formula:
    """Collects what one function needs. Each method gives the source of a part of it.

    `v` holds a value between two looks at it, with nothing in between that could set it.
    """

    def __init__(self) -> None:
        self.roots: list[Root] = []
        """The function takes a value for each."""
        self._values: dict[str, Any] = {"UNDEFINED": UNDEFINED, **_HELPERS}
        self._tidy: set[str] = set()
        """The parts that never give a whole number as a float."""

    def function(self, results: list[str]) -> Callable[..., list[Any]]:
        arguments = ", ".join(f"root{number}" for number in range(len(self.roots)))
        exec(_FUNCTION.format(arguments=arguments, results=", ".join(results)), self._values)
        made: Callable[..., list[Any]] = self._values["formula"]
        return made

    def root(self, root: Root) -> str:
        if root not in self.roots:
            self.roots.append(root)
        return f"root{self.roots.index(root)}"

    def constant(self, value: object) -> str:
        name = f"constant{len(self._values)}"
        self._values[name] = value
        return name

    def member(self, target: str, key: str, *, forgives_missing: bool) -> str:
        name = self.constant(key)
        otherwise = f"member(v, {name}, {forgives_missing})"
        return f"(v.get({name}, UNDEFINED) if type(v := {target}) is dict else {otherwise})"

    def call(self, operation: Operation, *operands: str) -> str:
        if not isinstance(operation, Inline):
            return f"{self.constant(operation)}({', '.join(operands)})"
        classes, names, checks = self.constant(operation.classes), [], []
        for place, operand in enumerate(operands):
            if type(self._values.get(operand)) in operation.classes:
                names.append(operand)
            else:
                names.append(f"{classes}_operand{place}")
                checks.append(f"(type({names[-1]} := {operand}) in {classes})")
        # Unlike `and`, `&` works out every operand.
        is_usual = f"{' & '.join(checks) or True} and {operation.provided.format(*names)}"
        otherwise = self.call(operation.otherwise, *names)
        source = f"(({operation.value.format(*names)}) if {is_usual} else {otherwise})"
        self._tidy.add(source)
        return source

    def short_circuit(self, sign: str, left: str, right: str) -> str:
        return f"(v if {_SHORT_CIRCUITS[sign]}(v := {left}) else {right})"

    def choice(self, condition: str, yes: str, no: str) -> str:
        return f"({yes} if (v := {condition}) is True or (v is not False and truthy(v)) else {no})"

    def array(self, entries: list[str]) -> str:
        return f"[{', '.join(entries)}]"

    def object(self, fields: list[tuple[str, str]]) -> str:
        return "{" + ", ".join(f"{self.constant(key)}: {value}" for key, value in fields) + "}"

    def result(self, value: str, *, is_built: bool) -> str:
        """A list or object that the expression built may hold what JSON cannot."""
        if is_built:
            return f"(v if (v := {value}) is UNDEFINED else to_json(v))"
        if value in self._tidy:
            return value
        return f"(tidy(v) if type(v := {value}) is float and v.is_integer() else v)"

    def in_text(self, value: str) -> str:
        otherwise = "'' if v is None or v is UNDEFINED else to_text(v)"
        return f"(v if type(v := {value}) is str else {otherwise})"

    def joined(self, texts: list[str]) -> str:
        return 'f"' + "".join(f"{{{text}}}" for text in texts) + '"'
