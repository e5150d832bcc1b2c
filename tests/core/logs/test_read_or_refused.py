"""A file is read rightly and whole, or the user is told what was not."""

import gzip
import json

import pytest

from dot_reflex import InputError
from dot_reflex.cli._logs import find_logs, read_log
from recorded import json_lines, outline, read, shell, task, written
from sample_logs import CHAT, CLAUDE_CODE, CODEX, COPILOT, SWE_AGENT, atif_step, claude_row

UNREAD = [
    ("gemini --output-format", [{"type": "init", "session_id": "s"}, {"type": "message", "role": "user"}]),
    ("OpenTelemetry logs", {"resourceLogs": []}),
    ("Qwen Code", [{"sessionId": "s", "type": "user", "message": {"role": "user", "parts": [{"text": "Hi"}]}}]),
    ("Cursor", [{"role": "user", "message": {"content": [{"type": "text", "text": "Hi"}]}}] * 2),
    ("Cline", [{"role": "user", "content": [{"type": "text", "text": "<environment_details>"}]}]),
    ("OpenClaw", [{"type": "session", "id": "s"}, {"type": "message", "parentId": None, "message": {"role": "user"}}]),
    ("codex exec --json", [{"type": "thread.started", "thread_id": "t"}, {"type": "turn.started"}]),
    ("not a known log format", [{"type": "started"}, {"type": "stopped"}]),
]


@pytest.mark.parametrize(("name", "content"), UNREAD, ids=[name for name, _ in UNREAD])
def test_a_format_that_is_not_read_is_refused_by_name(tmp_path, name, content):
    with pytest.raises(InputError) as caught:
        read(tmp_path, content)
    assert name in str(caught.value).removeprefix(str(tmp_path))


def test_an_event_log_with_trace_ids_is_no_trace(tmp_path):
    ids = {"trace_id": "1", "span_id": "2", "name": "step"}
    assert read(tmp_path, [event | ids for event in (task("t"), *shell("1", "ls"))]).count == 3


def test_swe_agent(tmp_path):
    log = read(tmp_path, SWE_AGENT)
    assert (log.format, log.events[0].cwd, log.events[-1].usage) == ("SWE-agent", "/app", {"cost": 0.5})
    assert outline(log) == [
        ("task", "Fix it"),
        ("read_file", {"path": "a.py"}),
        ("result", "1:x", None, "ok"),
        ("edit_file", {"path": "/app/a.py", "diff": "edit 1:1\ny\nend_of_edit"}),
        ("result", "Your proposed edit has introduced new syntax error(s).", None, "error"),
        ("str_replace_editor", {"command": "str_replace", "path": "a.py", "old_str": "--x", "new_str": "y z"}),
        ("result", "Edited.", None, "ok"),
        ("bash", {"command": "pytest"}),
        ("result", "1 passed", None, None),
        ("answer", "It is fixed."),
    ]


@pytest.mark.parametrize(
    "rows", [CLAUDE_CODE, CODEX, COPILOT, CHAT["messages"]], ids=["claude", "codex", "copilot", "chat"]
)
@pytest.mark.parametrize("bad", ['{"type": "user", "mess', "\0\0\0\0", "[1]", 'ail of a line"}'])
def test_bad_lines_of_a_transcript_are_skipped_and_counted(tmp_path, rows, bad):
    log = read(tmp_path, f"{json_lines(rows[:2])}{bad}\n{json_lines(rows[2:4])}{bad}\n{json_lines(rows[4:])}")
    assert log.events == read(tmp_path, rows).events
    [warning] = log.warnings
    assert f"2 of {len(rows) + 2} lines could not be read, and were skipped (line 3: " in warning


def test_a_transcript_may_start_in_mid_line_or_hold_a_field_of_the_wrong_shape(tmp_path):
    log = read(tmp_path, 'a line"}\n' + json_lines([*CLAUDE_CODE, {"type": "assistant", "message": "Hi"}]))
    assert log.events == read(tmp_path, CLAUDE_CODE).events
    assert "2 of " in log.warnings[0]


def test_a_transcript_that_is_mostly_bad_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 2: not valid JSON"):
        read(tmp_path, json_lines([claude_row("user", "Hi")]) + "{oops}\n" * 3)


def part(steps, goes_on_in=None):
    return {"schema_version": "ATIF-v1.6", "steps": steps, "continued_trajectory_ref": goes_on_in}


ASKED = {"source": "user", "message": "Fix it"}
FIRST_STEPS = [ASKED, atif_step(message="So far, so good.")]


def test_an_atif_trajectory_is_followed_into_its_continuations(tmp_path):
    first = written(tmp_path, part(FIRST_STEPS[:1], "trajectory.cont-1.json"), "trajectory.json")
    second = part([ASKED | {"is_copied_context": True}, atif_step([("a", "bash", {"command": "ls"})])], "more/end.json")
    written(tmp_path, second, "trajectory.cont-1.json")
    written(tmp_path, gzip.compress(json.dumps(part([atif_step(message="Done.")])).encode()), "more/end.json.gz")
    log = read_log(first)
    assert outline(log) == [("task", "Fix it"), ("restored",), ("bash", {"command": "ls"}), ("answer", "Done.")]
    assert log.warnings == []
    assert not any("cont-1" in found.path for found in find_logs([str(tmp_path)]))


@pytest.mark.parametrize("name", ["gone.json", "../outside.json", "link.json", "a\0b", "x" * 5000], ids=range(5))
def test_a_continuation_that_is_missing_or_elsewhere_is_named_and_leaves_no_answer(tmp_path, name):
    outside = written(tmp_path, part([atif_step(message="Done.")]), "outside.json")
    first = written(tmp_path, part(FIRST_STEPS, name), "logs/trajectory.json")
    (tmp_path / "logs/link.json").symlink_to(outside)
    log = read_log(first)
    assert outline(log) == [("task", "Fix it"), ("agent", "So far, so good.")]
    assert "the run goes on in" in log.warnings[0]


def test_continuations_that_go_round_are_refused(tmp_path):
    with pytest.raises(InputError, match="an earlier part"):
        read(tmp_path, part(FIRST_STEPS, "run.log"))
