"""When a series of calls stops going in turn. A quick server sees them in order."""

from time import monotonic

_PATIENCE = 0.05
"""Seconds, like all times here. Calls overlap once one takes this long."""
_QUICK = 0.005
_WORTH_SAVING = 0.1
"""Calls that are not quick also overlap if the rest would take this long in turn."""
_STAGGER = 0.002


class Pace:
    def __init__(self) -> None:
        self._flying: dict[int, float] = {}
        self._quickest = _PATIENCE
        self._landed = 0
        self._overlaps = False

    @property
    def interval(self) -> float:
        """How long to wait before asking `needs_a_lane` again."""
        return _STAGGER if self._overlaps else _QUICK

    def began(self, index: int) -> None:
        self._flying[index] = monotonic()

    def ended(self, index: int) -> None:
        self._quickest = min(self._quickest, monotonic() - self._flying.pop(index))
        self._landed += 1

    def needs_a_lane(self, lanes: int, left: int) -> bool:
        """Whether the calls that are left should not wait for one of these lanes to be free."""
        starts = list(self._flying.values())
        if len(starts) < lanes:
            return False
        # The first call also connects, so it says little about the others.
        is_slow = self._landed > 1 and self._quickest >= max(_QUICK, _WORTH_SAVING / left)
        self._overlaps = self._overlaps or is_slow or monotonic() - max(starts) >= _PATIENCE
        return self._overlaps
