"""What a reader is given, and what it gives back."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._model._errors import InputError
from ..._model._events import Event


class NotALogError(InputError):
    """The file is in none of the known formats, or holds no run. A search of a folder passes over it."""


class Row(NamedTuple):
    """One entry of a log, and where a person would look for it: "line 7", "step 3"."""

    place: str
    data: dict[str, Any]


class Source(NamedTuple):
    """A parsed file: its entries, and the object that held them if there was one. `faults` names each bad line."""

    rows: list[Row]
    header: dict[str, Any]
    is_json_lines: bool = False
    faults: tuple[str, ...] = ()


@dataclass(frozen=True)
class Log:
    """One recorded run. `skipped` holds the indexes of entries of an unknown type, which count but are no events.

    `faults` names each entry that could not be read, with the cause.
    """

    events: list[Event]
    format: str
    warnings: list[str] = field(default_factory=list)
    skipped: frozenset[int] = frozenset()
    faults: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        return len(self.events) + len(self.skipped)

    @property
    def indexes(self) -> list[int]:
        """Each event's index in the file."""
        return [index for index in range(self.count) if index not in self.skipped]
