"""Switch: sends each item to the output of the first rule that it meets, or to one by number."""

from typing import Any, Literal

from engine.data.values import is_nullish, to_number, to_text
from engine.sdk import (
    Action,
    Item,
    NodeError,
    NodeRun,
    Outputs,
    Parameters,
    PerItem,
    Raw,
    Routed,
    Row,
    Setting,
    always,
    node,
)
from engine.sdk.conditions import (
    Conditions,
    condition_warnings,
    matches_patterns,
    untyped_condition,
)

MAX_OUTPUTS = 1000


class Rule(Parameters):
    conditions: Conditions = Conditions()
    output: PerItem


class Switch(Parameters):
    mode: Literal["rules", "expression"] = "rules"
    number_outputs: int
    output: PerItem = always(0)
    rules: list[Rule] = []
    fallback_output: PerItem = always("none")
    all_matching_outputs: bool = False


def upgrade(raw: Raw, version: float) -> Raw:
    if (mode := raw.get("mode", "rules")) != "rules":
        count = int(raw.get("numberOutputs" if version >= 3 else "outputsAmount", 4))
        if not 0 <= count <= MAX_OUTPUTS:
            raise NodeError(f"it has {count} outputs, and the limit is {MAX_OUTPUTS}")
        return {"mode": mode, "numberOutputs": count, "output": raw.get("output", 0)}
    return _typed_rules(raw) if version >= 3 else _untyped_rules(raw, version)


def _typed_rules(raw: Raw) -> Raw:
    saved = raw.get("rules", {"values": [{}]}).get("values", ())
    rules = [
        {"conditions": rule.get("conditions", {}), "output": n} for n, rule in enumerate(saved)
    ]
    options = raw.get("options", {})
    fallback = options.get("fallbackOutput", "none")
    return {
        "rules": rules,
        "numberOutputs": len(rules) + (fallback == "extra"),
        "fallbackOutput": len(rules) if fallback == "extra" else fallback,
        "allMatchingOutputs": options.get("allMatchingOutputs", False),
    }


def _untyped_rules(raw: Raw, version: float) -> Raw:
    kind, subject = raw.get("dataType", "number"), {k: v for k, v in raw.items() if k == "value1"}
    rules = [
        {
            "conditions": {"conditions": [untyped_condition(kind, rule | subject)]},
            "output": rule.get("output", 0) if version == 1 else position,
        }
        for position, rule in enumerate(raw.get("rules", {}).get("rules", ()))
    ]
    return {
        "rules": rules,
        "numberOutputs": 4 if version == 1 else len(rules),
        "fallbackOutput": raw.get("fallbackOutput", -1),
    }


def _router(params: Switch, setting: Setting) -> Action:
    rules = [(rule.conditions.tester(setting.timezone), rule.output) for rule in params.rules]
    count, takes_all = params.number_outputs, params.all_matching_outputs

    def by_rules(row: Row) -> list[Any]:
        found = []
        for hold, output in rules:
            if hold(row):
                found.append(output(row))
                if not takes_all:
                    break
        fallback = None if found else params.fallback_output(row)
        return found or ([] if fallback in ("none", -1) else [fallback])

    def route(row: Row, item: Item, _: int) -> list[Item | Routed]:
        targets = [params.output(row)] if params.mode == "expression" else by_rules(row)
        return [Routed(_output(target, count), item) for target in targets]

    return route


@node(
    "n8n-nodes-base.switch",
    versions=[1, 2, 3, 3.1, 3.2, 3.3, 3.4],
    parameters=Switch,
    upgrade=upgrade,
    warnings=condition_warnings,
    outputs=lambda raw, _: max(raw["numberOutputs"], 1),
    quick=True,
    matches_patterns=matches_patterns,
    by_row=_router,
)
def switch(run: NodeRun[Switch]) -> Outputs:
    return run.each_row(failed=_unlinked_error)


def _unlinked_error(error: NodeError, _: Item) -> Item:
    return {"json": {"error": error.message}, "pairedItem": []}


def _output(target: object, count: int) -> int:
    number = to_number(target)
    if is_nullish(target) or not (isinstance(number, int) and 0 <= number < count):
        raise NodeError(f"There is no output {to_text(target)}: they go from 0 to {count - 1}")
    return number
