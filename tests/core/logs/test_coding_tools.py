import json

import pytest

from dot_reflex import InputError
from dot_reflex.cli._logs import read_log
from recorded import outline, read, written
from sample_logs import AIDER, CLAUDE_CODE, CODEX, COPILOT, OPENHANDS_EARLY, OPENHANDS_SDK, codex_row


def spent(log, key):
    return sum((event.usage or {}).get(key, 0) for event in log.events)


def test_claude_code(tmp_path):
    log = read(tmp_path, CLAUDE_CODE)
    assert (log.format, log.warnings, log.events[0].cwd) == ("Claude Code", [], "/app")
    assert outline(log) == [
        ("task", "Fix it"),
        ("agent", "Looking."),
        ("Bash", {"command": "pytest"}),
        ("result", "1 failed", 3, None),
        ("Bash", {"command": "ls"}),
        ("result", "a.py", 0, None),
        ("Bash", {"command": "grep x a.py"}),
        ("result", "", None, "ok"),
        ("Edit", {"file_path": "a.py"}),
        ("result", "PreToolUse:Edit hook error: no", None, "blocked"),
        ("Bash", {"command": "make"}),
        ("result", "Started", None, "running"),
        ("result", "failed with exit code 5", 5, "error"),
        ("model_error", "API Error: 529"),
        ("restored",),
        ("answer", "Done."),
        ("answer", "One fails."),
    ]
    assert spent(log, "output_tokens") == 15


def test_claude_code_writes_what_comes_in_mid_turn_as_an_attachment(tmp_path):
    def queued(row):
        text = row.get("message", {}).get("content")
        is_notice = isinstance(text, str) and text.startswith("<task-notification>")
        return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": text}} if is_notice else row

    rows = list(map(queued, CLAUDE_CODE))
    assert rows != CLAUDE_CODE
    assert read(tmp_path, rows).events == read(tmp_path, CLAUDE_CODE).events


def test_a_claude_code_sub_agent_s_own_file_is_a_run(tmp_path):
    rows = [row for row in CLAUDE_CODE if row.get("isSidechain")]
    assert outline(read(tmp_path, rows)) == [("task", "A sub-agent's task")]


def test_codex(tmp_path):
    log = read(tmp_path, CODEX)
    assert (log.format, log.warnings, log.events[0].cwd, log.events[2].cwd) == ("Codex", [], "/app", "/app/my src")
    assert outline(log) == [
        ("task", "Fix it"),
        ("Bash", {"command": "pytest"}),
        ("result", "1 failed", 1, None),
        ("Bash", {"command": "make"}),
        ("result", "cc", None, "running"),
        ("result", "cc\nok", 0, None),
        ("apply_patch", {"command": "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"}),
        ("result", "A a.py", None, "ok"),
        ("Bash", {"command": "ls | wc"}),
        ("result", "", 0, None),
        ("answer", "Done."),
    ]
    assert spent(log, "input_tokens") == 25


@pytest.mark.parametrize("with_events", [True, False])
def test_earlier_codex_rollouts(tmp_path, with_events):
    rows = [
        codex_row("response_item", "message", role="user", content="<environment_context>"),
        codex_row("response_item", "message", role="user", content="Fix it"),
        codex_row("event_msg", "user_message", message="Fix it"),
        codex_row("response_item", "function_call", name="shell", call_id="a", arguments='{"command": ["ls", "a b"]}'),
        codex_row("response_item", "function_call_output", call_id="a", output="Exit code: 2\nWall time: 0\nOutput:\n"),
        codex_row("event_msg", "agent_message", message="Done."),
        codex_row("response_item", "message", role="assistant", content="Done."),
    ]
    log = read(tmp_path, [row for row in rows if with_events or row["type"] != "event_msg"])
    assert outline(log) == [
        ("task", "Fix it"),
        ("Bash", {"command": "ls 'a b'"}),
        ("result", "", 2, None),
        ("answer", "Done."),
    ]


@pytest.mark.parametrize("text", [AIDER.replace("\n", end) for end in ("\n", "\r\n", "\r")], ids=["lf", "crlf", "cr"])
def test_aider(tmp_path, text):
    log = read(tmp_path, text)
    assert (log.format, log.events[0].cwd) == ("Aider", "/app")
    assert outline(log) == [
        ("task", "Fix it\ntoday"),
        ("edit_file", {"path": "a.py", "diff": "x = 1\n"}),
        ("result", "Applied edit to a.py", None, "ok"),
        ("bash", {"command": "pytest -q"}),
        ("result", "", None, "error"),
        ("model_error", "litellm.RateLimitError: slow down"),
        ("agent", "Trying this."),
        ("edit_file", {"path": "a.py", "diff": "x = 2\n"}),
        ("result", "Applied edit to a.py", None, "ok"),
        ("bash", {"command": "pytest -q"}),
        ("result", "", 0, None),
        ("answer", "#### Heading\n> Applied edit to nothing.py"),
    ]
    assert (spent(log, "input_tokens"), spent(log, "cost")) == (1500, 0.25)


def test_aider_shows_no_passing_test_where_none_was_set_to_run(tmp_path):
    text = AIDER.replace("--auto-test ", "").replace("Attempt to fix test", "Other")
    assert {event.tool for event in read(tmp_path, text).events if event.type == "tool_call"} == {"edit_file"}


def test_aider_trusts_the_user_and_takes_no_interrupted_reply_for_an_answer(tmp_path):
    log = read(tmp_path, "#### Fix it  \n\nI will start by\n\n> ^C again to exit  \n\n#### Stop  \n\nStopped.\n")
    assert outline(log) == [("task", "Fix it"), ("agent", "I will start by"), ("user", "Stop"), ("answer", "Stopped.")]
    assert log.events[0].trusted is log.events[2].trusted is True


def test_copilot(tmp_path):
    log = read(tmp_path, COPILOT)
    assert (log.format, log.warnings, log.events[0].cwd, log.events[0].trusted) == ("Copilot CLI", [], "/app", True)
    assert outline(log) == [
        ("task", "Fix it"),
        ("bash", {"command": "ls b"}),
        ("result", "no", 2, None),
        ("bash", {"command": "git push"}),
        ("result", "No", None, "blocked"),
        ("bash", {"command": "make"}),
        ("result", "", None, "running"),
        ("answer", "Done."),
        ("result", "Exited", 4, None),
        ("answer", "It fails."),
    ]
    assert (log.events[8].id, spent(log, "input_tokens"), spent(log, "cost")) == ("c", 10, 0)


SDK_OUTLINE = [
    ("task", "Fix it"),
    ("terminal", {"command": "pytest"}),
    ("result", "1 failed", 1, None),
    ("terminal", {"command": "./serve"}),
    ("result", "up", None, "timeout"),
    ("terminal", {"input": "{oops"}),
    ("result", "Bad arguments", None, "error"),
    ("terminal", {"command": "git push"}),
    ("result", "No", None, "blocked"),
    ("restored",),
    ("answer", "Done."),
]


@pytest.mark.parametrize("content", [OPENHANDS_SDK, {"history": OPENHANDS_SDK}, {"items": OPENHANDS_SDK}])
def test_openhands_sdk_events_in_one_file(tmp_path, content):
    log = read(tmp_path, content)
    assert (log.format, outline(log)) == ("OpenHands", SDK_OUTLINE)


def test_an_openhands_conversation_folder(tmp_path):
    files = [
        written(tmp_path, event, f"events/event-{99_995 + index}-0123abcd.json")
        for index, event in enumerate(OPENHANDS_SDK)
    ]
    state = {"workspace": {"working_dir": "/app"}, "stats": {"usage_to_metrics": {"main": {"accumulated_cost": 2}}}}
    written(tmp_path, state, "base_state.json")
    for folder in (tmp_path, tmp_path / "events"):
        log = read_log(folder)
        assert (outline(log), log.events[0].cwd, spent(log, "cost")) == (SDK_OUTLINE, "/app", 2)
    files[-1].write_text('{"kind": "Obs')
    assert "the last event is cut off" in read_log(tmp_path).warnings[0]
    files[1].write_text('{"kind": "Mes')
    with pytest.raises(InputError, match=r"event-99996-0123abcd\.json: line 1: not valid JSON"):
        read_log(tmp_path)


def test_early_openhands_trajectories_as_a_list_and_as_a_folder(tmp_path):
    for event in OPENHANDS_EARLY:
        written(tmp_path, event, f"session/events/{event['id'] + 5}.json")
    for log in (read(tmp_path, json.dumps(OPENHANDS_EARLY)), read_log(tmp_path / "session")):
        assert outline(log) == [
            ("task", "Fix it"),
            ("execute_bash", {"command": "pytest"}),
            ("result", "no", 1, None),
            ("str_replace_editor", {"command": "view", "path": "b.py"}),
            ("result", "Not found", None, "error"),
            ("answer", "Done."),
        ]
