"""What is published is read for every request, so a busy function keeps its last reading a moment.

Whoever changes such a document waits that long before saying that it is done. From then on, no
function goes by the old one.
"""

from typing import Any

from engine.ports import Clock, Documents

TRUSTED_MS = 250


class Recent:
    def __init__(self, documents: Documents, clock: Clock) -> None:
        self._documents = documents
        self._clock = clock
        self._readings: dict[tuple[str, str], tuple[int, Any]] = {}

    def kept(self, where: tuple[str, str]) -> Any:
        """The value, if it was read just now. That a document is missing is never kept."""
        began, value = self._readings.get(where, (0, None))
        return value if 0 <= self._clock.now_ms() - began < TRUSTED_MS else None

    def read(self, where: tuple[str, str]) -> Any:
        began = self._clock.now_ms()
        if found := self._documents.get(*where):
            self._readings[where] = began, found.value
            return found.value
        self._readings.pop(where, None)
        return None

    def outwait(self) -> None:
        """Return once all that any function has read so far is too old to be used."""
        self._clock.sleep(TRUSTED_MS / 1000)
