"""What can be suggested, what is asked, and what is chosen."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

DOC, SKILL = "doc", "skill"


class Entry(NamedTuple):
    kind: str
    name: str  # a doc's path, or a skill's name
    path: str
    about: str  # the summary or description; untrusted
    when: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.name}"

    @property
    def title(self) -> str:
        """The words of the name: for a doc, its file and the folder around it."""
        return self.name if self.kind == SKILL else " ".join(self.name.rsplit(".", 1)[0].split("/")[-2:])


class Request(NamedTuple):
    text: str
    history: Sequence[tuple[str, str]] = ()
    already: Collection[str] = ()  # ids
    limit: int = 3


class Choice(NamedTuple):
    picks: tuple[Entry, ...]
    reasoning: str
    router: str
    error: str | None = None  # why the router that was asked for did not answer
