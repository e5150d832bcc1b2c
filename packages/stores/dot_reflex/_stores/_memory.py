"""A store that lasts as long as its process. It is also the model for a store of your own."""

import threading
from collections.abc import Mapping

from ._retention import MAX_TOMBSTONES
from ._rows import QuestionRow, ReceiptRow, RunRow, Tombstone, Write, has_labels
from ._store import Store


class MemoryStore(Store):
    """For tests: any number of supervisors may share one. Only `prune` makes it smaller."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._runs: dict[str, RunRow] = {}
        self._receipts: dict[str, list[ReceiptRow]] = {}
        self._states: dict[str, str] = {}
        self._questions: dict[str, QuestionRow] = {}
        self._tombstones: list[Tombstone] = []

    def __str__(self) -> str:
        return "memory"

    def read_run(self, run: str) -> RunRow | None:
        with self._lock:
            return self._runs.get(run)

    def load_state(self, run: str) -> str | None:
        with self._lock:
            return self._states.get(run)

    def read_receipts(self, run: str) -> list[ReceiptRow]:
        with self._lock:
            return list(self._receipts.get(run, ()))

    def find_runs(self, labels: Mapping[str, str], limit: int | None = None) -> list[RunRow]:
        with self._lock:
            found = [row for row in self._runs.values() if has_labels(row, labels)]
        return sorted(found, key=lambda row: -row.last)[:limit]

    def write_run(self, write: Write) -> bool:
        run = write.new.id
        with self._lock:
            stored = self._runs.get(run)
            if (stored and stored.stamp) != (write.old and write.old.stamp):
                return False
            self._runs[run] = write.new
            self._receipts.setdefault(run, []).extend(write.receipts)
            if write.state is not None:
                self._states[run] = write.state
            return True

    def drop_run(self, tombstone: Tombstone) -> bool:
        run = tombstone.run
        with self._lock:
            if run in self._runs and self._runs[run].head != tombstone.head:
                return False
            for table in (self._runs, self._receipts, self._states):
                table.pop(run, None)
            self._questions = {id: row for id, row in self._questions.items() if row.run != run}
            self._tombstones = [tombstone, *self._tombstones][:MAX_TOMBSTONES]
            return True

    def tombstones(self, run: str | None = None) -> list[Tombstone]:
        return [gone for gone in self._tombstones if run in (None, gone.run)]

    def read_question(self, id: str) -> QuestionRow | None:
        with self._lock:
            return self._questions.get(id)

    def find_questions(self, *, unanswered: bool) -> list[QuestionRow]:
        with self._lock:
            return [row for row in self._questions.values() if not unanswered or row.approved is None]

    def write_question(self, old: QuestionRow | None, new: QuestionRow) -> bool:
        with self._lock:
            stored = self._questions.get(new.id)
            if (stored and (stored.approved, stored.used)) != (old and (old.approved, old.used)):
                return False
            self._questions[new.id] = new
            return True
