"""What can be suggested, what is asked, and what is chosen."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

DOC, SKILL = "doc", "skill"
FRONT_PAGES = ("readme", "index", "_index", "rule")  # these files are named by their folder


class Entry(NamedTuple):
    kind: str
    name: str  # a doc's path, or a skill's name
    path: str
    about: str  # the summary or description; untrusted
    when: tuple[str, ...] = ()
    globs: tuple[str, ...] = ()  # the files that it is about, from the project's root
    patterns: tuple[tuple[str, bool], ...] = ()  # those as expressions, and whether a match includes
    heading: str = ""
    ordinary: bool = False  # a doc whose author did not say when to read it

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.name}"

    @property
    def title(self) -> str:
        """The words of the name: for a doc, its file and the folder around it."""
        if self.kind == SKILL:
            return self.name
        *folders, stem = self.name.rsplit(".", 1)[0].split("/")
        telling = [folder for folder in folders[-1:] if folder not in ("doc", "docs", "rules")]
        return " ".join(telling if stem.lower() in FRONT_PAGES else [*telling, stem])

    @property
    def summary(self) -> str:
        return ": ".join(filter(None, (self.heading, self.about)))


class Request(NamedTuple):
    text: str
    history: Sequence[tuple[str, str]] = ()
    already: Collection[str] = ()  # ids
    limit: int = 3


class Hit(NamedTuple):
    """How well one entry fits a text."""

    score: float
    position: int  # in the index
    words: tuple[str, ...] = ()  # the text's terms that the entry has
    ruled_out: str = ""  # the part of its "do not use for" that the text meets


class Choice(NamedTuple):
    picks: tuple[Entry, ...]
    reasoning: str
    router: str
    error: str | None = None  # why the router that was asked for did not answer
    ranked: Sequence[Hit] = ()  # a local router's scores, best first
