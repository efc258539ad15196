"""Model Selector: the model of the first rule that an item meets."""

from collections.abc import Iterator

from engine.ai import PREFIX
from engine.ai.model import MODEL, Model
from engine.sdk import NodeError, Parameters, Raw
from engine.sdk.conditions import Conditions, condition_warnings
from engine.sdk.sub_nodes import SubNode


class Rule(Parameters):
    model_index: int = 1
    conditions: Conditions = Conditions()


class Selector(Parameters):
    rules: list[Rule]


def _upgrade(raw: Raw, _version: float) -> Raw:
    return {"rules": raw.get("rules", {}).get("rule", [])}


def _warnings(raw: Raw, *_: object) -> Iterator[str]:
    yield "it chooses a model for each item; n8n chooses for all by the first"
    yield from condition_warnings(raw)


@MODEL.node(
    f"{PREFIX}modelSelector",
    versions=[1],
    parameters=Selector,
    upgrade=_upgrade,
    warnings=_warnings,
    needs=[MODEL.name],
)
def model_selector(run: SubNode[Selector]) -> Model:
    """Models are counted among those that are attached, so an empty input has no number."""
    attached = MODEL.attached(run)
    for rule in run.params.rules:
        if rule.conditions.tester(run.timezone)(()):
            if not 1 <= rule.model_index <= len(attached):
                raise NodeError(f"There is no model {rule.model_index}: it has {len(attached)}")
            return MODEL.supplied(run, attached[rule.model_index - 1])
    raise NodeError("The item meets none of its rules")
