"""Gemini CLI's and OpenCode's sessions. tests/clis compares the readers with logs that the real programs write."""

import json
import sqlite3
from contextlib import closing

import pytest

from dot_reflex import InputError
from dot_reflex.cli._logs import find_logs, read_log
from recorded import outline, read, written
from sample_sessions import GEMINI, GEMINI_HEADER, OPENCODE, gemini_call, gemini_row


@pytest.mark.parametrize("as_document", [False, True])
def test_gemini(tmp_path, as_document):
    latest = list({row["id"]: row for row in GEMINI if "id" in row}.values())
    log = read(tmp_path, GEMINI_HEADER | {"messages": latest} if as_document else GEMINI)
    assert outline(log) == [
        ("task", "Fix @a.py"),
        ("agent", "Looking."),
        ("run_shell_command", {"command": "pytest"}),
        ("run_shell_command", {"command": "git push"}),
        ("result", "1 failed", 1, None),
        ("result", "Tool execution blocked: no", None, "blocked"),
        ("run_shell_command", {"command": "make", "is_background": True}),
        ("result", "", None, "running"),
        ("list_background_processes", {}),
        ("result", "- [PID 7] EXITED: `make` (Exit Code: 2)", None, None),
        ("result", "", 2, None),
        ("answer", "Done."),
        ("answer", "It fails."),
    ]
    assert (log.events[0].trusted, log.events[1].usage) == (True, {"input_tokens": 10, "output_tokens": 5})


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("Output: (empty)\nProcess Group PGID: 9", ("", 0, None)),
        ("Output: Exit Code: 3\nfine\nProcess Group PGID: 9", ("Exit Code: 3\nfine", 0, None)),
        ("Output: half\nSignal: 9\nBackground PIDs: 4, 5\nProcess Group PGID: 9", ("half", None, "error")),
        ("Command was automatically cancelled", ("Command was automatically cancelled", None, "timeout")),
    ],
)
def test_how_a_command_of_geminis_ended(tmp_path, text, ending):
    rows = [GEMINI_HEADER, gemini_row("1", "gemini", "", toolCalls=[gemini_call("a", {"command": "x"}, output=text)])]
    assert outline(read(tmp_path, rows))[-1] == ("result", *ending)


def test_geminis_sub_agent_is_not_trusted_and_its_list_of_prompts_is_no_run(tmp_path):
    assert read(tmp_path, [GEMINI_HEADER | {"kind": "subagent"}, *GEMINI[1:]]).events[0].trusted is False
    prompts = json.dumps([{"sessionId": "s", "messageId": 0, "type": "user", "message": "Fix it"}])
    [found] = find_logs([str(written(tmp_path / "tmp", prompts, "logs.json").parent)])
    assert list(found.runs()) == []


OPENCODE_OUTLINE = [
    ("task", 'Fix "it"'),
    ("agent", "Looking."),
    ("bash", {"command": "pytest"}),
    ("result", "1 failed", 1, None),
    ("bash", {"command": "git push"}),
    ("result", "The user rejected permission to use this specific tool call.", None, "blocked"),
    ("read", {"filePath": "b.py"}),
    ("result", "File not found", None, "error"),
    ("model_error", "Overloaded"),
    ("restored",),
    ("answer", "It fails."),
]


def test_opencodes_export(tmp_path):
    log = read(tmp_path, OPENCODE)
    assert outline(log) == OPENCODE_OUTLINE
    assert (log.events[0].cwd, log.events[0].trusted, log.events[0].time) == ("/app", True, 2)
    assert [event.usage for event in log.events if event.usage] == [
        {"input_tokens": 14, "output_tokens": 3, "cost": 0.5}
    ]


def test_an_exit_code_that_was_saved_with_a_point(tmp_path):
    assert outline(read(tmp_path, json.dumps(OPENCODE).replace('"exit": 1', '"exit": 1.0'))) == OPENCODE_OUTLINE


def test_what_opencode_run_prints(tmp_path):
    rows = [{"type": "x", "sessionID": "s", "part": part} for part in OPENCODE["messages"][1]["parts"]]
    assert outline(read(tmp_path, rows)) == OPENCODE_OUTLINE[1:8]


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "data" / "opencode.db"
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as file, file:
        file.execute("CREATE TABLE session (id, parent_id, directory, time_created)")
        file.execute("CREATE TABLE message (id, session_id, time_created, data)")
        file.execute("CREATE TABLE part (id, message_id, session_id, data)")
        for time, (session, parent) in enumerate({"ses_a": None, "ses_b": "ses_a"}.items()):
            file.execute("INSERT INTO session VALUES (?, ?, '/app', ?)", (session, parent, time))
            for number, message in reversed(list(enumerate(OPENCODE["messages"]))):
                id = f"{session}{number}"
                file.execute("INSERT INTO message VALUES (?, ?, ?, ?)", (id, session, 1, json.dumps(message["info"])))
                parts = [(f"{id}{n}", id, session, json.dumps(part)) for n, part in enumerate(message["parts"])]
                file.executemany("INSERT INTO part VALUES (?, ?, ?, ?)", parts)
    return path


def test_each_session_in_opencodes_database_is_a_run(database):
    before = database.read_bytes()
    [found] = find_logs([str(database.parent)])
    runs = dict(found.runs())
    assert list(runs) == [f"{database}#ses_a", f"{database}#ses_b"]
    assert [(outline(log), log.events[0].trusted) for log in runs.values()] == [
        (OPENCODE_OUTLINE, True),
        (OPENCODE_OUTLINE, False),
    ]
    assert (outline(read_log(f"{database}#ses_b")), database.read_bytes()) == (OPENCODE_OUTLINE, before)


@pytest.mark.parametrize(("suffix", "cause"), [("", "holds 2 runs; name one"), ("#ses_c", 'no run named "ses_c"')])
def test_one_run_of_several_must_be_named(database, suffix, cause):
    with pytest.raises(InputError, match=cause):
        read_log(f"{database}{suffix}")


def test_a_damaged_session_costs_no_other(database):
    with closing(sqlite3.connect(database)) as file, file:
        file.execute("UPDATE part SET data = '{' WHERE id = 'ses_a00'")
    damaged, sound = dict(find_logs([str(database)])[0].runs()).values()
    assert (str(damaged), outline(sound)) == (f"{database}#ses_a: part ses_a00: not valid JSON", OPENCODE_OUTLINE)


@pytest.mark.parametrize(("damage", "cause"), [("DROP TABLE part", "not OpenCode's"), (None, "cannot be read")])
def test_another_database_is_refused(database, damage, cause):
    if damage:
        with closing(sqlite3.connect(database)) as file:
            file.execute(damage)
    else:
        database.write_bytes(database.read_bytes()[:150])
    with pytest.raises(InputError, match=cause):
        read_log(database)
