import json
import sqlite3
from contextlib import closing
from functools import partial

import pytest

from dot_reflex._model._settings import Receipts
from dot_reflex._model._verdicts import Question
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.cli._logs import read_log
from stored import CALL, RECORDS, RESULT, TASK, command

FAR = 2**34


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SqliteStore().append("abc-1", RECORDS)
    SqliteStore().append("abd-2", [("event", {"type": "task", "text": "[bold]\x1b[2Jsecond\ud800"})])
    return partial(command, capsys)


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def test_list(cli):
    titles, second, first = cli("receipts", "list")[1].splitlines()
    assert titles.startswith("RUN") and second.endswith("[bold]second")
    assert first.split()[3:] == ["unverified", "3", "1", "PRIVATE", "task"]
    assert [row["id"] for row in rows(cli("receipts", "list", "--json", "--limit", 1)[1])] == ["abd-2"]


def test_show(cli):
    shown = cli("receipts", "show", "abc")[1]
    for part in ("rm -rf PRIVATE", "=> ask_human (block): PRIVATE reason", "PRIVATE evidence", "outcome unverified"):
        assert part in shown
    assert rows(cli("receipts", "show", "abc", "--json")[1]) == SqliteStore().receipts("abc-1")
    assert cli("receipts", "show")[1].startswith("Run abd-2")


@pytest.mark.parametrize(("given", "cause"), [("ab", "fits 2 runs"), ("x", 'no run "x"'), ("", "no run")])
def test_an_id_must_name_one_run(cli, given, cause):
    code, _, error = cli("receipts", "show", given)
    assert code == 1 and cause in error


def test_verify(cli):
    assert cli("receipts", "verify")[:2] == (0, "2 runs checked, none broken.\n")
    with closing(sqlite3.connect(SqliteStore().path)) as connection:
        connection.executescript("DROP TRIGGER receipts_never_change; UPDATE receipts SET body = '' WHERE seq = 1")
    code, printed, _ = cli("receipts", "verify")
    assert code == 1 and "abc-1: receipt 1 was changed" in printed
    assert rows(cli("receipts", "verify", "abd", "--json")[1]) == [{"run": "abd-2", "ok": True, "fault": None}]


def test_export(cli, tmp_path):
    assert rows(cli("receipts", "export", "abc")[1]) == [TASK[1], CALL[1], RESULT[1]]
    assert len(rows(cli("receipts", "export", "--format", "receipts")[1])) == 7
    assert [row["decided"] for row in rows(cli("receipts", "export", "--format", "cases")[1])] == ["ask_human"]
    assert cli("receipts", "export", "abc", "abd")[0] == 1
    cli("receipts", "export", "abc", "-o", "log.jsonl")
    assert [event.type for event in read_log("log.jsonl").events] == ["task", "tool_call", "tool_result"]
    assert (tmp_path / "log.jsonl").stat().st_mode & 0o777 == 0o600


def test_a_run_of_metadata_is_shown_but_is_no_event_log(cli, tmp_path):
    SqliteStore(Receipts(keep="metadata")).append("meta", RECORDS)
    assert "=> ask_human (block)\n      - unsafe_continuation\n" in cli("receipts", "show", "meta")[1]
    assert "metadata only" in cli("receipts", "export", "meta", "-o", "log.jsonl")[2]
    assert not (tmp_path / "log.jsonl").exists()


def test_prune(cli):
    assert cli("receipts", "prune")[1] == "Pruned 0 runs, 0 receipts.\n"
    assert cli("receipts", "prune", "abc")[1] == "Pruned 1 run, 6 receipts.\n"
    assert "was pruned" in cli("receipts", "show", "abc")[2]
    assert [row["run"] for row in rows(cli("receipts", "prune", "--days", 0, "--json")[1])] == ["abd-2"]
    assert cli("receipts", "list")[1] == "No runs are recorded yet.\n"
    assert len(cli("receipts", "list", "--pruned")[1].splitlines()) == 3


def test_questions_are_answered_once(cli):
    assert cli("pending")[1] == "Nothing is waiting.\n"
    for name in ("q1", "q10", "z"):
        SqliteStore().ask(Question(name, "abc-1", "May it?"), FAR)
    assert [row["id"] for row in rows(cli("pending", "--json")[1])] == ["q1", "q10", "z"]
    assert "fits 2" in cli("approve", "q")[2]
    assert cli("approve", "q1")[0] == cli("deny", "z")[0] == 0
    assert "already approved" in cli("approve", "q1")[2] and "already denied" in cli("approve", "z")[2]
    assert [SqliteStore().answer_to(name) for name in ("q1", "q10", "z")] == [True, None, False]


def test_a_person_sees_all_that_they_approve(cli):
    shell = "echo " + "x" * 5000 + "; make clean\r\x1b[2K\u202e" + "y" * 5000
    SqliteStore().ask(Question("q", "abc-1", "May it?", "bash", {"command": shell}), FAR)
    assert "; make clean\\r\\x1b[2K\\u202e" in cli("pending")[1]
