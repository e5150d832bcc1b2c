"""The shipped suite, on the stores that need no server, and on stores with the mistakes that it must find."""

import pytest

from dot_reflex.conformance import StoreSuite
from dot_reflex.stores import MemoryStore, SqliteStore


class TestMemory(StoreSuite):
    @pytest.fixture
    def connect(self):
        store = MemoryStore()
        return lambda: store


class TestSqlite(StoreSuite):
    @pytest.fixture
    def connect(self, tmp_path):
        return lambda: SqliteStore(path=str(tmp_path / "runs.sqlite3"), wait=60)


class LastWriterWins(MemoryStore):
    def write_run(self, write):
        return super().write_run(write._replace(old=self.read_run(write.new.id)))


class AnswersAreOverwritten(MemoryStore):
    def write_question(self, old, new):
        return super().write_question(self.read_question(new.id), new)


class AnyLabelMatches(MemoryStore):
    def find_runs(self, labels, limit=None):
        return [row for row in super().find_runs({}) if not labels or labels.items() & row.labels.items()][:limit]


@pytest.mark.parametrize(
    ("kind", "test"),
    [
        (LastWriterWins, StoreSuite.test_a_write_against_an_older_row_changes_nothing),
        (AnswersAreOverwritten, StoreSuite.test_the_first_answer_wins_and_a_late_one_is_a_no),
        (AnyLabelMatches, StoreSuite.test_runs_are_found_by_label_the_latest_first),
    ],
)
def test_the_suite_finds_a_store_that_is_wrong(kind, test):
    with pytest.raises(AssertionError):
        test(StoreSuite(), kind())


def test_no_test_can_be_switched_off():
    with pytest.raises(TypeError, match="cannot be overridden"):
        type("TestLazy", (StoreSuite,), {"test_writers_at_once_lose_nothing": lambda self: None})
