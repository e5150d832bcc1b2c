"""What the live page shows of its stores. A run is read again only when it has new receipts."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from .._model._errors import StoreError
from .._model._settings import Settings
from .._model._text import one_line
from .._model._verdicts import Question
from .._stores._runs import RunEntry
from .._stores._store import Store
from .._supervisor import supervisor_with
from ._html import macros, totals_of
from ._sections import Section, section, worst_first
from ._sources import stored_story
from ._story import Story

_MOST_RUNS = 500  # besides those with a question
_READING_SECONDS = 1.0  # for each look, so that a large store fills the page bit by bit


class _Row(NamedTuple):
    stamp: str
    section: Section
    html: str


class Board:
    """`shows` chooses runs by their id. The folders that runs name are looked at only if they are `local`."""

    def __init__(
        self,
        stores: Sequence[Store],
        labels: Mapping[str, str],
        *,
        local: bool,
        shows: Callable[[str], bool] = lambda _: True,
    ) -> None:
        self._stores, self._labels, self._local, self._shows = stores, labels, local, shows
        self._rows: dict[str, _Row] = {}
        self._lock = threading.Lock()

    def look(self, *, may_answer: bool) -> dict[str, Any]:
        """The parts of the page, as HTML."""
        with self._lock:
            questions = [question for _, question in self._questions()]
            asking = {question.run for question in questions}
            runs = sorted(self._runs(), key=lambda pair: (pair[1].id not in asking, -pair[1].last))
            shown = runs[: _MOST_RUNS + len(asking)]
            unread = self._catch_up(shown)
            rows = dict(self._rows)
        ordered = sorted(rows.values(), key=lambda row: worst_first(row.section))
        totals, live = totals_of([row.section for row in ordered]), macros("live.html")
        stories = {name: row.section.story for name, row in rows.items()}
        return {
            "heading": macros("overview.html").heading(totals),
            "counts": {"all": totals.runs, **totals.statuses},
            "unread": unread,
            "left_out": live.left_out(unread, len(runs) - len(shown)),
            "questions": [
                {"id": question.id, "html": live.question(question, stories.get(question.run), may_answer)}
                for question in questions
            ],
            "runs": [
                {"id": row.section.story.name, "status": row.section.story.status, "stamp": row.stamp, "html": row.html}
                for row in ordered
            ],
        }

    def detail(self, run: str) -> str | None:
        store = next((store for store, entry in self._runs() if entry.id == run), None)
        if store is None:
            return None
        return str(macros("run.html").detail(section(self._story(store, run), 1), "run"))

    def answer(self, id: str, approved: bool, *, by: str, reason: str | None) -> bool:
        """Whether the question was open, and this answer is the one that counts."""
        store = next((store for store, question in self._questions() if question.id == id), None)
        return store is not None and supervisor_with(Settings(), store).answer(id, approved, by=by, reason=reason)

    def _runs(self) -> list[tuple[Store, RunEntry]]:
        """A run that was copied from one store to another counts once, as the first has it."""
        found = {entry.id: (store, entry) for store in self._stores[::-1] for entry in store.runs(self._labels)}
        return [pair for name, pair in found.items() if self._shows(name)]

    def _questions(self) -> list[tuple[Store, Question]]:
        found = ((store, question) for store in self._stores for question in store.pending(self._labels))
        return [(store, question) for store, question in found if self._shows(question.run)]

    def _catch_up(self, runs: Sequence[tuple[Store, RunEntry]]) -> int:
        """Gives how many runs have no row yet."""
        self._rows = {entry.id: self._rows[entry.id] for _, entry in runs if entry.id in self._rows}
        deadline = time.monotonic() + _READING_SECONDS
        stale = [(store, entry) for store, entry in runs if self._stamp_of(entry.id) != _stamp(entry)]
        for store, entry in stale:
            kept = section(self._story(store, entry.id), _MOST_RUNS)._replace(stretches=[], diffs=[])
            self._rows[entry.id] = _Row(_stamp(entry), kept, macros("run.html").row(kept))
            if time.monotonic() > deadline:
                break
        return len(runs) - len(self._rows)

    def _stamp_of(self, run: str) -> str | None:
        return self._rows[run].stamp if run in self._rows else None

    def _story(self, store: Store, run: str) -> Story:
        try:
            return stored_story(store, run, is_local=self._local)
        except StoreError as error:
            store.read_run(run)  # if the whole store is out of reach, this raises too
            return Story(run, "receipts", damage=one_line(str(error), 300))


def _stamp(entry: RunEntry) -> str:
    return f"{entry.started}/{entry.receipts}"
