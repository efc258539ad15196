"""The order of items by a field: text without regard to case, numbers by size."""

import math
from collections.abc import Sequence
from typing import Any

from engine.data.values import UNDEFINED, is_number, text_order, to_number, to_text


def sort_keys(values: list[Any]) -> Sequence[Any]:
    """A key for each value, such that Python can compare any two of them.

    JavaScript's `<` gives no order to a missing value, or to a word among numbers. Here numbers
    come first, then other text, then what is missing.
    """
    kinds = set(map(type, values))
    if kinds <= {int, float, bool}:  # Python sorts twice as fast when all are of one class.
        return values if len(kinds) == 1 else list(map(float, values))
    if kinds == {str}:
        return [text_order(value.lower()) for value in values]
    numeric = any(map(is_number, values))
    return [_mixed_key(value, numeric) for value in values]


def _mixed_key(value: object, numeric: bool) -> tuple[int, Any]:
    if value is UNDEFINED:
        return 2, 0
    if (numeric or value is None) and not math.isnan(number := to_number(value)):
        return 0, number
    return 1, text_order(to_text(value).lower())
