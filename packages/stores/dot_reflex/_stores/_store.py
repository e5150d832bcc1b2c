"""What every store does alike: chains, saved runs, questions that are answered once, and pruning."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._model._errors import StoreError
from .._model._events import Approval
from .._model._ports import Sharing
from .._model._settings import Receipts
from .._model._verdicts import Question
from . import _chain
from ._checkout import Checkout
from ._retention import reason_to_drop
from ._rows import QuestionRow, RunRow, Tombstone, Write, new_stamp, storable
from ._runs import Records, RunEntry, entry_of
from ._tables import Tables

MEGABYTE = 2**20
_NO_LABELS: Mapping[str, str] = {}


class Store(Tables):
    """Receipts, saved runs and questions. A subclass supplies the abstract methods, and needs no `__init__` of ours."""

    # Runs.

    def checkout(
        self,
        run: str,
        labels: Mapping[str, str] = _NO_LABELS,
        sharing: Sharing = "always",
        settings: Receipts | None = None,
    ) -> Checkout:
        """The way to commit to one run. It does no I/O."""
        return Checkout(self, storable(run), labels, sharing, settings)

    def append(self, run: str, records: Records, *, durable: bool = False, state: str | None = None) -> None:
        """Store redacted records, and a state in place of any that is there, all or nothing."""
        self.checkout(run, sharing="never").commit(records, state, durable)

    def save_state(self, run: str, state: str) -> None:
        self.append(run, (), state=state)

    def receipts(self, run: str) -> list[dict[str, Any]]:
        return _chain.read(storable(run), self.read_receipts(storable(run)))

    def runs(self, labels: Mapping[str, str] = _NO_LABELS, limit: int | None = None) -> list[RunEntry]:
        """The runs that have receipts and all of these labels, the last written first."""
        rows = self.find_runs(labels, limit)
        if limit and not all(row.receipts for row in rows):
            rows = self.find_runs(labels)
        return [entry_of(row) for row in rows if row.receipts][:limit]

    def verify(self, run: str | None = None) -> dict[str, str | None]:
        """Each run (or just this one), with what is wrong with its chain, or None."""
        return {name: self._fault(name) for name in (self._chains() if run is None else [storable(run)])}

    def check_writable(self) -> None:
        """Raise unless a write could be made now. Override it if reading shows less than that."""
        self.read_run("")

    def _chains(self) -> Iterable[str]:
        return [run.id for run in self.runs()]

    def _fault(self, run: str) -> str | None:
        before, rows, after = self.read_run(run), self.read_receipts(run), self.read_run(run)
        if (before and before.started) != (after and after.started):  # it was begun or dropped meanwhile
            return self._fault(run)
        if before and after and after.receipts > before.receipts:
            rows = rows[: before.receipts]
        return _chain.fault(run, rows, before)

    # Questions.

    def ask(self, question: Question, expires: float) -> None:
        """Open a question until `expires`, in epoch seconds. Asking it again changes nothing."""
        body = _chain.encode({"text": question.text, "tool": question.tool, "arguments": question.arguments})
        row = QuestionRow(storable(question.id), storable(question.run), time.time(), expires, body=body)
        self._touch(row.run)
        self.write_question(None, row)

    def answer(self, question_id: str, approved: bool, *, by: str | None = None, reason: str | None = None) -> bool:
        """Whether this answer counts: the first one wins, and none does after the question has expired."""
        row, now = self.read_question(storable(question_id)), time.time()
        if row is None or row.approved is not None or row.expires <= now:
            return False
        self._touch(row.run)  # the run must outlive its answer for long enough to be resumed
        given = row._replace(answered=now, answered_by=by and storable(by), reason=reason and storable(reason))
        return self.write_question(row, given._replace(approved=bool(approved), body=None))

    def answer_to(self, question_id: str) -> bool | None:
        """None while the question is open or unknown. One that expired unanswered is a no."""
        row = self.read_question(storable(question_id))
        return None if row is None or (row.approved is None and row.expires > time.time()) else bool(row.approved)

    def approval(self, question_id: str) -> Approval | None:
        """The answer that `answer` was given, with who gave it, why and when."""
        row = self.read_question(storable(question_id))
        if row is None or row.answered is None:
            return None
        return Approval(question_id, bool(row.approved), row.answered_by, row.reason, time=round(row.answered, 3))

    def use_answer(self, question_id: str, approved: bool) -> bool:
        """Close a question, with this answer if it has none. True for the one caller that may act on a yes."""
        while row := self.read_question(storable(question_id)):
            answer = row.approved if row.approved is not None else approved and row.expires > time.time()
            if row.used or self.write_question(row, row._replace(approved=answer, body=None, used=True)):
                return answer and approved and not row.used
        return approved  # it could not be stored, so only the asking process knows of it

    def pending(self, labels: Mapping[str, str] = _NO_LABELS) -> list[Question]:
        """The open questions of the runs with these labels, oldest first."""
        now = time.time()
        rows = [row for row in self.find_questions(unanswered=True) if row.expires > now]
        if labels:
            chosen = {run.id for run in self.find_runs(labels)}
            rows = [row for row in rows if row.run in chosen]
        try:
            return [Question(row.id, row.run, **json.loads(row.body or "")) for row in rows]
        except (ValueError, TypeError):
            raise StoreError("cannot use the store: it is damaged where it holds a question") from None

    def _touch(self, run: str) -> None:
        while True:
            row, now = self.read_run(run), time.time()
            new = (row or RunRow(run, now, now, self.settings.days))._replace(last=now, stamp=new_stamp())
            if self.write_run(Write(row, new)):
                return

    # Dropping runs.

    def prune(self, *, days: float | None = None, megabytes: float | None = None) -> list[Tombstone]:
        """Drop the runs that are too old or do not fit. Without `days`, each run has the age limit it was given."""
        return self._prune(self.find_runs(_NO_LABELS), days, megabytes)

    def remove(self, run: str) -> Tombstone:
        """Drop one run now, unless it waits for an answer."""
        if any(question.run == storable(run) for question in self.pending()):
            raise StoreError(f"run {run!r} has an open question: approve or deny it first")
        if not (dropped := self._drop_each([storable(run)], "request")):
            raise StoreError(f"there is no run {run!r}")
        return dropped[0]

    def erase(self, labels: Mapping[str, str]) -> list[Tombstone]:
        """Drop every run that has these labels, open questions and all. One that is still live stores nothing more."""
        if not labels:
            raise StoreError("erasing needs at least one label")
        return self._drop_each([row.id for row in self.find_runs(labels)], "erased")

    def _prune(self, rows: Sequence[RunRow], days: float | None, megabytes: float | None) -> list[Tombstone]:
        now, waiting, dropped = time.time(), {question.run for question in self.pending()}, []
        excess = 0 if megabytes is None else sum(row.bytes for row in rows) - megabytes * MEGABYTE
        for row in reversed(rows):
            reason = reason_to_drop(now - row.last, row.days if days is None else days, row.outcome, excess > 0)
            tombstone = Tombstone(row.id, now, reason or "", row.receipts, row.head)
            if reason and row.id not in waiting and self.drop_run(tombstone):
                dropped.append(tombstone)
                excess -= row.bytes
        return dropped

    def _drop_each(self, runs: Iterable[str], reason: str) -> list[Tombstone]:
        dropped = []
        for run in runs:
            while row := self.read_run(run):
                if self.drop_run(tombstone := Tombstone(run, time.time(), reason, row.receipts, row.head)):
                    dropped.append(tombstone)
                    break
        return dropped
