"""An execution's statuses. `engine.lifecycle.transitions` has the ways between them."""

from enum import StrEnum, auto


class Status(StrEnum):
    NEW = auto()
    RUNNING = auto()
    WAITING = auto()
    SUCCESS = auto()
    ERROR = auto()
    CANCELED = auto()
    CRASHED = auto()

    @property
    def ended(self) -> bool:
        return self not in _UNFINISHED


_UNFINISHED = {Status.NEW, Status.RUNNING, Status.WAITING}
