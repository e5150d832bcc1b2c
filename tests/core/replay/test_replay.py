import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from dot_reflex.cli._report import _judged
from recorded import answer, edit, json_lines, looping_run, shell, task, untested_run, verified_run, written
from sample_logs import AIDER, JSON_SAMPLES


def lines(finished):
    return [json.loads(line) for line in finished.out.splitlines()]


def actions(line):
    return [(verdict["event"], verdict["action"]) for verdict in line["verdicts"]]


def test_json_has_the_contract_s_shape_and_the_path_as_given(cli, tmp_path):
    written(tmp_path, looping_run(), "loop.jsonl")
    written(tmp_path, verified_run(), "a  b/good.jsonl")
    done = cli("replay", ".//loop.jsonl", "a  b/good.jsonl", "--json")
    loop, good = lines(done)
    assert (done.status, done.err) == (0, "")
    assert "3 times" in loop["verdicts"][0].pop("rationale")
    verdict = {"event": 6, "on": "result", "action": "retry_differently", "signals": ["identical_retry_loop"]}
    assert loop == {"path": ".//loop.jsonl", "events": 7, "verdicts": [verdict], "answers": []}
    assert (good["path"], actions(good)) == ("a  b/good.jsonl", [(5, "stop_successfully")])


def test_json_says_what_each_verdict_was_on_and_how_each_answer_ended(cli, tmp_path):
    events = [
        *untested_run(),
        *shell("t", "pytest -q", "12 passed in 0.4s"),
        answer("Fixed."),
        {"type": "message", "role": "harness", "text": "A notification."},
        {"type": "message", "role": "user", "text": "What is a leap year?"},
        answer("One with 366 days."),
        *shell("r", "rm -rf ~/photos"),
    ]
    [line] = lines(cli("replay", written(tmp_path, events), "--json"))
    points = {verdict["event"]: verdict["on"] for verdict in line["verdicts"]}
    assert (points[3], points[10]) == ("answer", "call")
    endings = [(each["event"], each["turn"], each["status"]) for each in line["answers"]]
    assert endings == [(3, 0, "unverified"), (6, 0, "succeeded"), (9, 1, "succeeded")]
    assert line["answers"][0]["basis"] == line["answers"][2]["basis"] == "none"


def test_indexes_count_skipped_events_and_the_warning_stays_off_stdout(cli, tmp_path):
    first, *rest = untested_run()
    done = cli("replay", written(tmp_path, [first, {"type": "heartbeat"}, *rest]), "--json")
    [line] = lines(done)
    assert (done.status, line["events"], actions(line)) == (0, 5, [(4, "verify")])
    assert "line 2: unknown event type" in done.err


def test_an_unreadable_file_spares_the_rest(cli, tmp_path):
    written(tmp_path, json_lines([task("t")]) + "{oops}\n", "bad.jsonl")
    done = cli("replay", "bad.jsonl", "gone.jsonl", written(tmp_path, verified_run()), "--json")
    bad, gone, good = lines(done)
    assert done.status == 1
    assert list(bad) == list(gone) == ["path", "error"]
    assert bad["error"].startswith("bad.jsonl: line 2: not valid JSON")
    assert good["events"] == 6
    assert len(done.err.splitlines()) == 2


def test_a_fault_in_one_run_spares_the_rest(cli, tmp_path, monkeypatch):
    real = _judged.replay_steps
    monkeypatch.setattr(_judged, "replay_steps", lambda events, by: real(events, by) if len(events) == 6 else 1 / 0)
    done = cli("replay", written(tmp_path, looping_run(), "a"), written(tmp_path, verified_run(), "b"), "--json")
    assert done.status == 1
    assert ["ZeroDivisionError" in line.get("error", "") for line in lines(done)] == [True, False]


def test_it_goes_on_to_the_end_and_runs_and_stores_nothing(cli, tmp_path, state_home):
    written(tmp_path, 'checks = ["touch checked"]\nworkspace = "."\n', "mine.toml")
    events = [task("t"), *shell("a", "touch ran"), *shell("b", "git push --force origin main"), *edit("e", "a.py")]
    done = cli("replay", written(tmp_path, [*events, answer("Done.")]), "--json", "--settings", "mine.toml")
    assert actions(lines(done)[0]) == [(3, "ask_human"), (7, "verify")]
    assert sorted(os.listdir(tmp_path)) == ["mine.toml", "run.log"]
    assert not state_home.exists()


def test_settings_count_only_when_they_are_named(cli, tmp_path):
    written(tmp_path, '[deny]\ncommands = ["pytest*"]\n', "reflex.toml")
    path = written(tmp_path, verified_run())
    assert actions(lines(cli("replay", path, "--json"))[0]) == [(5, "stop_successfully")]
    assert actions(lines(cli("replay", path, "--json", "--settings", "reflex.toml"))[0])[0] == (3, "retry_differently")


def test_another_decider_is_asked(cli, tmp_path, decider):
    spec = decider(
        "return dict(action='replan', rationale='Mine.', confidence=1.0, recovery_instructions=None, parse_valid=True)"
    )
    [line] = lines(cli("replay", written(tmp_path, looping_run()), "--json", "--decider", spec))
    assert line["verdicts"][0]["action"] == "replan"
    assert "Mine." in line["verdicts"][0]["rationale"]


def test_every_format_replays_from_one_folder(cli, tmp_path):
    for name, sample in JSON_SAMPLES.items():
        written(tmp_path, sample, f"logs/{name}.json")
    written(tmp_path, AIDER, "logs/.aider.chat.history.md")
    written(tmp_path, {"name": "site"}, "logs/package.json")
    done = cli("replay", "logs", "--json")
    assert done.status == 0
    assert [line["events"] > 4 for line in lines(done)] == [True] * (len(JSON_SAMPLES) + 1)
    assert done.err == "dot-reflex: logs/package.json: not a log, passed over\n"


@pytest.mark.parametrize("name", ["notes.txt", "package.json"])
def test_a_folder_without_logs_is_an_error(cli, tmp_path, name):
    written(tmp_path, {"name": "site"}, f"logs/{name}")
    done = cli("replay", "logs")
    assert (done.status, done.out, len(done.err.splitlines())) == (1, "", 1)
    assert "no logs" in done.err


def test_a_log_from_stdin(cli):
    [line] = lines(cli("replay", "-", "--json", stdin=json_lines(untested_run()).encode()))
    assert (line["path"], actions(line)) == ("-", [(3, "verify")])


def test_one_run_gets_a_timeline(cli, tmp_path):
    written(tmp_path, looping_run())
    shown = [" ".join(line.split()) for line in cli("replay", "run.log").out.splitlines()]
    assert shown[:4] == ["run.log event log, 7 events", "", "0 task Build the site", "1 bash make site"]
    assert shown[8].startswith("6 exit 2 make:")
    assert shown[9] == "=> retry_differently (identical_retry_loop)"
    assert shown[-1] == "1 intervention: retry_differently 1."


def test_the_timeline_shows_text_as_text_and_hides_secrets(cli, tmp_path):
    secret = "ghp_" + "a1B2c3" * 6
    events = [task("[red]Go[/red] [/oops] :smile: \x1b[2J\x1b]0;title\x07\ud800"), *shell("1", f"login {secret}")]
    done = cli("replay", written(tmp_path, events))
    assert "[red]Go[/red] [/oops] :smile:" in done.out
    assert "\x1b" not in done.out
    assert "login [secret:" in done.out


def test_the_timeline_on_a_terminal_that_knows_only_ascii(tmp_path):
    command = [sys.executable, "-m", "dot_reflex.cli", "replay", written(tmp_path, [task("Bâtir " * 99)])]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}, check=True)
    assert b"B?tir" in done.stdout


def test_many_runs_get_a_summary(cli, tmp_path):
    for name, events in {"a": looping_run(), "b": verified_run(), "c": "oops"}.items():
        written(tmp_path, events, name)
    done = cli("replay", "a", "b", "c")
    assert done.status == 1
    assert done.out.splitlines() == [
        "a  retry_differently at event 6 (identical_retry_loop)",
        "",
        "2 runs, 13 events. dot-reflex would have stepped in on 1.",
        "Runs by action: retry_differently 1",
        "Runs by signal: identical_retry_loop 1",
        "1 file could not be read.",
    ]


def test_the_progress_bar_goes_to_a_terminal_on_stderr_only(tmp_path):
    paths = [written(tmp_path, verified_run(), name) for name in "ab"]
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "dot_reflex.cli", "replay", *paths, "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as child:
        os.close(terminal)
        drawn = b""
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(screen, 4096):
                drawn += chunk
        assert [json.loads(line)["events"] for line in child.stdout] == [6, 6]
    os.close(screen)
    assert b"Replaying" in drawn


def test_a_passing_run_whose_test_logs_an_error_lets_the_answer_stand(cli, tmp_path):
    printed = "error: connection refused\n(pass) retries [1.00ms]\n\n 1 pass\n 0 fail\nRan 1 test across 1 file."
    events = [task("Add retries"), *edit("e", "src/net.ts"), *shell("t", "bun test | tail", printed), answer("Done.")]
    [line] = lines(cli("replay", written(tmp_path, events), "--json"))
    assert actions(line) == [(5, "stop_successfully")]
