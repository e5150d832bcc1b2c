import html
import os
import re
import sqlite3
import stat
from contextlib import closing

import pytest

from dot_reflex import Approval
from dot_reflex._stores._sqlite import SqliteStore
from night_of_runs import store_a_night, supervised
from recorded import answer, looping_run, shell, task, untested_run, verified_run, written

FORCE_PUSH = [task("Publish"), *shell("p", "git push --force origin main")]


@pytest.fixture
def page(cli):
    def render(*arguments):
        done = cli("report", *arguments, "-o", "-")
        assert done.status == 0, done.err
        return done.out

    return render


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.partition("<body>")[2])).split())


def outcomes(page):
    return re.findall(r'class="badge">(\w+)', page)


def test_stored_runs_come_worst_first_with_evidence_cost_and_refusals(page):
    store_a_night()
    made = page()
    assert outcomes(made) == ["failed", "paused", "unverified", "succeeded", "succeeded"]
    for fact in (
        "3 of 5 runs need a look",
        "19 tool calls · 178.6k tokens · $0.59",
        "refused or held 1 call in 1 run rm -rf /srv/uploads unsafe_continuation disk-cleanup",
        "The agent was told. Next, the agent made the same call again (exit 127).",
        "The answer was sent back. Next, the agent called bash: pytest -q (exit 1).",
        "The run was stopped.",
        f"dot-reflex approve {SqliteStore().pending()[0].id}",
    ):
        assert fact in words(made)


@pytest.mark.parametrize("how", ["callback", "pause"])
@pytest.mark.parametrize("approved", [True, False])
def test_a_person_s_answer_is_what_came_of_a_question(page, how, approved):
    run = supervised(FORCE_PUSH, ask="pause" if how == "pause" else lambda _: approved)
    if how == "pause":
        run.observe(Approval(run.question.id, approved))
    run.observe(answer("I could not publish."))
    text = words(page())
    assert ("A person approved." if approved else "It was not approved. The call did not run.") in text
    assert ("refused or held" in text) != approved
    assert "1 intervention in 1 run" in text
    assert "0 paused" in text


def test_observe_mode_and_replays_never_claim_that_a_call_was_stopped(page, tmp_path):
    supervised(FORCE_PUSH, mode="observe")
    observed, replayed = words(page()), words(page(written(tmp_path, FORCE_PUSH)))
    assert "Recorded only" in observed
    assert "This is a replay" in replayed
    for text in (observed, replayed):
        assert "would have been refused or held" in text
        assert "did not run" not in text


def test_outcomes_of_replayed_logs(page, tmp_path):
    thanks = {"type": "message", "role": "user", "text": "Thanks"}
    logs = [[*verified_run(), thanks], [*verified_run(), thanks, *shell("l", "ls")], looping_run(), untested_run()]
    made = [outcomes(page(written(tmp_path, events))) for events in logs]
    assert made == [["succeeded"], ["unfinished"], ["unfinished"], ["unverified"]]


def test_secrets_in_a_log_are_redacted_and_events_keep_the_log_s_numbers(page, tmp_path):
    secret = "ghp_" + "a1B2c3" * 6
    made = page(written(tmp_path, [task("t"), {"type": "heartbeat"}, *shell("1", f"login {secret}", secret)]))
    assert secret not in made
    assert "2 bash login [secret:" in words(made)


def test_receipts_that_keep_metadata_only(page):
    supervised([*untested_run("A private task"), answer("Done."), answer("Done!")], receipts={"keep": "metadata"})
    made = page()
    assert outcomes(made) == ["unverified"]
    assert "missing_verification" in made
    assert "A private task" not in made


def test_altered_receipts_are_the_first_news(page):
    supervised(looping_run(), "loop")
    supervised(verified_run(), "good")
    with closing(sqlite3.connect(SqliteStore().path)) as database, database:
        for (trigger,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            database.execute(f"DROP TRIGGER {trigger}")
        database.execute("UPDATE receipts SET body = replace(body, '12 passed', '13 passed') WHERE run = 'good'")
    made = page()
    assert outcomes(made) == ["succeeded", "unfinished"]
    assert "The receipts of 1 run do not match" in words(made)


def test_choosing_runs(page, cli, tmp_path):
    supervised(verified_run(), "alpha-1")
    supervised(looping_run(), "alpha-2")
    old = written(tmp_path, [task("Old", time=1_000_000_000), answer("Yes.", time=1_000_000_100)], "old")
    new = written(tmp_path, untested_run(), "new")
    assert outcomes(page("--run", "alpha-1")) == ["succeeded"]
    assert outcomes(page("--run", "alpha-2", new)) == ["unverified", "unfinished"]
    assert outcomes(page(old, new, "--since", "12h")) == ["unverified"]
    assert len(outcomes(page(old, new, "--since", "2001-01-01"))) == len(outcomes(page("--since", "1h"))) == 2
    for arguments, cause in {
        ("--run", "alpha"): "2 runs start with",
        ("--run", "beta"): "there is no run",
        ("--since", "2999-01-01"): "no runs since",
        ("--since", "lately"): "give an age",
    }.items():
        done = cli("report", *arguments)
        assert (done.status, len(done.err.splitlines())) == (1, 1)
        assert cause in done.err


def test_with_no_runs_nothing_is_written(cli, tmp_path):
    assert "no runs to report on" in cli("report").err
    assert os.listdir(tmp_path) == []


def test_an_unreadable_log_is_named_on_the_page(cli, tmp_path):
    done = cli("report", written(tmp_path, verified_run()), "gone.jsonl")
    assert (done.status, done.out) == (1, "Wrote dot-reflex-report.html: 1 run.\n")
    assert "gone.jsonl: No such file" in (tmp_path / "dot-reflex-report.html").read_text()


def test_the_file_is_the_owner_s_alone_even_when_it_replaces_a_report(cli, tmp_path):
    log, target = written(tmp_path, verified_run()), tmp_path / "r.html"
    for _ in range(2):
        assert cli("report", log, "-o", target).status == 0
        assert stat.S_IMODE(target.stat().st_mode) == 0o600
        target.chmod(0o644)
    assert sorted(os.listdir(tmp_path)) == ["r.html", "run.log"]


@pytest.mark.parametrize("target", ["run.log", "index.html", ".", "gone/r.html"])
def test_it_writes_over_nothing_but_a_report(cli, tmp_path, target):
    files = [written(tmp_path, verified_run()), written(tmp_path, "<!doctype html><title>Mine", "index.html")]
    before = [file.read_bytes() for file in files]
    done = cli("report", "run.log", "-o", target)
    assert (done.status, len(done.err.splitlines())) == (1, 1)
    assert [file.read_bytes() for file in files] == before


def test_a_very_long_run_keeps_its_verdicts_and_says_what_is_left_out(page, tmp_path):
    notes = [{"type": "message", "role": "agent", "text": f"Note {n}"} for n in range(5200)]
    first, *rest = untested_run()
    text = words(page(written(tmp_path, [first, *notes, *rest])))
    assert re.search(r"\d+ quiet events, left out", text)
    assert "5203 answer Fixed, and all tests pass. verify" in text
