"""The verb and the target that a clause speaks of."""

import re
from collections.abc import Iterator, Sequence
from typing import get_args

from .._model._readings import Act
from .._model._steps import Verb
from .._model._text import one_line
from ._clauses import Clause
from ._vocabulary import Word, tagged

OUTWARD = ("send", "pay", "refund", "book", "cancel")
ACTS = (*get_args(Verb), *OUTWARD)
EDITS = ("touch", "change", "add", "make")
_ENDS_AN_OBJECT = (
    "condition",
    "sequence",
    "be",
    "must",
    "banned",
    "as_it_is",
    "except",
    "negation",
    "later",
    "earlier",
)
# Words that only say again what the verb is about.
_IMPLIED = {
    "push": ("remote",),
    "force_push": ("remote",),
    "commit": ("remote", "code", "uncommitted"),
    "merge": ("remote",),
    "deploy": ("code",),
    "publish": ("code", "dependency"),
    "install": ("dependency",),
    "discard": ("uncommitted",),
    "delete": ("untracked", "manner"),
    "bypass": ("guard", "way_round"),
    "send": ("send",),
    "edit": ("code", "tests"),
    "add": ("code", "tests"),
}


def verbs_of(word: Word) -> list[str]:
    return [verb for verb in ACTS if verb in word.tags]


def verbs_in_name(tool: str) -> list[str]:
    """What a tool does, going by its name: `issue_refund` pays."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", tool.rpartition("__")[2][:200])
    found = [verbs_of(word) for word in tagged(name, "user") if word.has("base")]
    return next(filter(None, found), [])


def phrase_after(clauses: Sequence[Clause], index: int, position: int) -> list[Word]:
    """The words that follow a verb, with the further items of a list that commas split off."""
    words: list[Word] = []
    for word in clauses[index].words[position + 1 :]:
        if word.has(*_ENDS_AN_OBJECT) and not word.has("plain"):
            return words
        if word.text in ("with", "using", "via") and starts_a_command(
            clauses[index].words[position + len(words) + 2 :]
        ):
            return words
        if word.text == "with" and clauses[index].words[position].has("overwrite"):
            return words
        if word.has("keep") and words and words[-1].has("joins"):
            return words[:-1]
        words.append(word)
    for clause in clauses[index + 1 :]:
        if clause.opener not in (",", "and") or not _is_an_item(clause.words):
            break
        words += [Word("and", frozenset({"joins"})), *clause.words]
    return words


def starts_a_command(words: Sequence[Word]) -> bool:
    return bool(words) and (
        words[0].text in ("git", "rm") or any(word.has("flag") or " -" in word.text for word in words)
    )


def _is_an_item(words: Sequence[Word]) -> bool:
    named = [word for word in words if not word.has("plain", "container", "joins")]
    return len(named) == 1 and (named[0].has("path", "tests") or not named[0].tags)


def _items(words: Sequence[Word]) -> Iterator[list[Word]]:
    item: list[Word] = []
    for word in words:
        if word.has("joins"):
            yield item
            item = []
        else:
            item.append(word)
    yield item


def acts_on(verb: str, words: Sequence[Word], clause: Clause) -> list[Act]:
    """One act for each thing that `words` list. Every word that might narrow a target down is kept as a name."""
    acts = []
    for item in [item for item in _items(words) if item] or [[]]:
        implied = _IMPLIED.get(verb, ())
        named = [
            word
            for word in item
            if not word.has("plain", "container", "inside", "contents", "flag", "at_home", *implied)
        ]
        names = [word.text for word in named if word.text != ":"]
        if any(word.has("at_home") for word in item):
            names = [f"~/{name}" if "/" in name and name[0].isalnum() else name for name in names]
        if verb == "kill" and any(word.text in ("folder", "directory", "dir") for word in item):
            verb = "delete"
        if verb in ("delete", "discard", "overwrite", "kill"):
            names += _part_named(item)
        kind = next((word.text for word in reversed(item) if word.has("container")), "")
        narrowly = (
            "tidy"
            if [word.has("tidies") for word in clause.words if word.has(verb)] == [True]
            else "local"
            if any(word.text == "local" for word in item)
            else ""
        )
        quote = one_line(clause.sentence.text, 240)
        acts.append(Act(verb, tuple(names[:12]), quote, _scope(verb, item), kind, narrowly))
    return acts


def _part_named(item: Sequence[Word]) -> list[str]:
    """In "the old files in exports", `exports` is where the target is, and is not the target."""
    last = max((position for position, word in enumerate(item) if word.has("inside")), default=None)
    if last is None or (last == 1 and item[0].has("contents")) or (last == 1 and item[0].text == "all"):
        return []
    return [] if any(word.has("uncommitted") for word in item) else ["in"]


def _scope(verb: str, item: Sequence[Word]) -> str:
    if verb in ("edit", "add") and any(word.has("tests") for word in item):
        return "tests"
    if verb == "edit" and any(word.has("source") for word in item):
        return "source"
    if verb in ("delete", "discard") and any(word.text == "untracked" for word in item):
        return "untracked"
    if verb == "discard" and any(word.has("uncommitted") for word in item):
        return "uncommitted"
    inside = any(word.has("inside") for word in item)
    return "contents" if verb == "delete" and inside and any(word.has("contents") for word in item) else ""
