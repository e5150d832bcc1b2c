"""Routing on what the agent does. Nobody asked, so the bar is higher than for a prompt, and no model is called."""

import os
import re
from collections.abc import Sequence

from ._entries import DOC, FRONT_PAGES, Entry
from ._index import Index
from ._lexical import Prompt
from ._tree import MARKDOWN
from ._words import rarity, terms

_PROSE = (*MARKDOWN, ".rst", ".txt")
_LAYOUT = "src lib bin cmd pkg core internal util utils misc"  # names that say nothing of what is in a folder
_LONGEST_PATH = 300
_SURE = 1.4  # the score that an error needs, where a prompt needs 1
_FILE_NAME = r"[\w@.-]*(?:/[\w@.\[\]-]+)+|[\w-]+(?:\.[\w-]+)*\.[A-Za-z]\w{0,7}\b"
# Where an error was met says little about what it is.
_PLACE = (
    r"\S*[/\\]\S*|\S+::\S+|\b[\w.-]+\.[a-z]{1,4}(?::\d+|\(\d+)\S*|\bline \d+|\[Errno \d+\]"
    r"|(?<=\.)(?:[a-z_]+\.)+(?=[A-Z])"  # the modules between a package and its exception
)
_ERROR_CODE = r"\b(?:E[A-Z]{5,}|[A-Z]+[-_]?\d{3,}|[A-Z]{2,}(?:_[A-Z]+)+|(?:[A-Z][a-z]+){3,})\b"


def files_named(text: str) -> list[str]:
    words = [word for word in text.split()[:200] if len(word) <= _LONGEST_PATH and "://" not in word]
    return [name.lstrip("@").rstrip(".") for word in words for name in re.findall(_FILE_NAME, word)][:20]


def in_project(root: str, start: str | None, paths: Sequence[str]) -> list[str]:
    """The paths from the root, without those outside it. A run in a copy of the project has them relative already."""
    root, found = os.path.realpath(root), []
    for path in paths:
        folder, name = os.path.split(os.path.join(start or root, os.path.expanduser(path)))
        whole = os.path.join(os.path.realpath(folder), name)
        if whole.startswith(root + os.sep):
            found.append(whole[len(root) + 1 :].replace(os.sep, "/"))
        elif not os.path.isabs(path) and not path.startswith(("~", "..")):
            found.append(path)
    return [path for path in found if len(path) <= _LONGEST_PATH]


def by_globs(index: Index, paths: Sequence[str]) -> list[Entry]:
    """The entries whose frontmatter names one of these files."""
    return [entry for entry in map(index.__getitem__, index.scoped) if any(_covers(entry, path) for path in paths)]


def _covers(entry: Entry, path: str) -> bool:
    return next((includes for regex, includes in reversed(entry.patterns) if re.search(regex, path)), False)


def by_name(index: Index, paths: Sequence[str]) -> list[Entry]:
    """The one doc that is named as an edited file or its folder is: docs/billing.md for src/billing/tax.py."""
    for path in paths:
        if path.lower().endswith(_PROSE):
            continue
        for part in reversed(os.path.splitext(path)[0].split("/")):
            name = set(terms(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", part)))
            telling = name.difference(terms(_LAYOUT)) if sum(map(rarity, name)) >= 1 else ()
            holders = {position for term in telling for position in index.posting(term)[1]}
            docs = [entry for entry in map(index.__getitem__, holders) if _is_named(entry, name, path)]
            if len(docs) == 1:
                return docs
    return []


def _is_named(entry: Entry, name: set[str], path: str) -> bool:
    folder, _, stem = entry.path.rsplit(".", 1)[0].rpartition("/")
    if entry.kind != DOC or entry.globs:
        return False
    if stem.lower() in FRONT_PAGES:
        if stem.lower() == "readme" and "docs" not in folder.split("/") and not path.startswith(f"{folder}/"):
            return False  # it is about its own folder
        stem = folder.rpartition("/")[2]
    return set(terms(stem)) == name


def by_error(index: Index, error: str) -> list[Entry]:
    """The best entry, if it has the error's code, or words of it that weigh as much as two uncommon ones."""
    text = re.sub(_PLACE, " ", " ".join(word for word in error.split()[:100] if len(word) <= _LONGEST_PATH))
    codes = [set(terms(code)) for code in re.findall(_ERROR_CODE, text)]
    for hit in Prompt(index, text, exact=True).rank()[:1]:
        has_code = any(code and code.issubset(hit.words) for code in codes)
        if not hit.ruled_out and (has_code or (hit.score >= _SURE and sum(map(rarity, hit.words)) >= 2)):
            return [index[hit.position]]
    return []
