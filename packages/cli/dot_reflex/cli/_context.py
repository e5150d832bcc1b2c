"""What `context list`, `context why` and `doctor` say about a project's docs and skills."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .._hooks._settings import find_settings
from .._model._errors import InputError
from .._model._text import one_line, quoted
from ..context._catalog import Catalog, load_catalog
from ..context._conversation import request_for
from ..context._entries import DOC, SKILL, Entry
from ..context._factory import from_settings
from ..context._lexical import THRESHOLD
from ..context._options import read_options
from ..context._words import terms
from ._route import warn

NOTHING = "Nothing to suggest: no Markdown doc with a heading or a paragraph, and no SKILL.md."
TOO_LARGE = "this project is too large to search in full; add folders without docs to .gitignore"
_SHOWN = 8


class Project:
    """A folder's docs and skills, under the settings that a run there would have."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder")
        self._settings, self.fault = find_settings(os.path.abspath(folder))
        self.is_on = self._settings.context is not None
        self._table: Mapping[str, Any] = self._settings.context or {}
        self.options = read_options(self._table)
        self._root = self._settings.workspace or str(folder)

    def catalog(self) -> Catalog:
        return load_catalog(self._root, self.options)

    def why(self, prompt: str) -> Iterator[str]:
        guide = from_settings(self._table, self._root, redact=self._settings.redact)
        if not len(index := guide.index()):
            yield NOTHING
            return
        choice = guide.choose(index, request_for(prompt, (), (), self.options.limit))
        if choice.error:
            warn(f"the lexical router answered, because {choice.error}")
        yield f"Picked: {', '.join(entry.name for entry in choice.picks) or 'nothing'}. {choice.reasoning}"
        if choice.ranked:
            yield f"By the {choice.router} router, of {len(index)} entries. A pick needs {THRESHOLD:.2f}:"
        typed = {term: word.strip(".,;:!?\"'()") for word in reversed(prompt.split()) for term in terms(word)}
        for hit in choice.ranked[:_SHOWN]:
            entry = index[hit.position]
            words = ", ".join(dict.fromkeys(typed.get(term, term) for term in hit.words[:12]))
            notes = [f"shares {words}" if words else "no shared word", *(["ordinary doc"] if entry.ordinary else [])]
            notes += [f"not for {quoted(hit.ruled_out)}"] if hit.ruled_out else []
            line = one_line(f"{entry.name} ({'; '.join(notes)})", 1000)
            yield f"{'*' if entry in choice.picks else ' '}{hit.score:6.2f}  {line}"


def registry(catalog: Catalog) -> dict[str, Any]:
    docs, skills = ([entry for entry in catalog.entries if entry.kind == kind] for kind in (DOC, SKILL))
    return {
        "docs": [{"path": doc.path, "summary": doc.summary, "read_when": doc.when} for doc in docs],
        "skills": [{"name": skill.name, "description": skill.about, "path": skill.path} for skill in skills],
        "broken": [{"path": path, "error": error} for path, error in catalog.broken.items()],
        "skipped": [{"path": path, "reason": reason} for path, reason in catalog.skipped.items()],
    }


def listed(catalog: Catalog) -> Iterator[str]:
    for entry in sorted(catalog.entries, key=lambda entry: (entry.kind, entry.ordinary)):
        yield f"{entry.kind:<7} {one_line(entry.name + _notes(entry), 1000)}: {one_line(entry.summary, 100)}"
    for label, files in (("broken", catalog.broken), ("skipped", catalog.skipped)):
        yield from (f"{label:<7} {one_line(path, 1000)}: {one_line(why)}" for path, why in files.items())
    if not len(catalog.entries):
        yield NOTHING


def _notes(entry: Entry) -> str:
    notes = {
        entry.path: entry.name != entry.path,
        "ordinary": entry.ordinary,
        f"for {' '.join(entry.globs)}": entry.globs,
    }
    return f" ({shown})" if (shown := "; ".join(note for note, applies in notes.items() if applies)) else ""


def counted(catalog: Catalog) -> str:
    kinds = Counter((entry.kind, entry.ordinary) for entry in catalog.entries)
    return (
        f"docs with read_when: {kinds[DOC, False]}, ordinary docs: {kinds[DOC, True]}, skills: {kinds[SKILL, False]}, "
        f"files skipped: {len(catalog.skipped)}, broken: {len(catalog.broken)}"
    )
