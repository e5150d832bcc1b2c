"""Trust, background commands and code mode in Codex's rollouts."""

import pytest

from recorded import outline, read
from sample_logs import CODEX_CODE_MODE, codex_row, codex_script

START = codex_row("event_msg", "user_message", message="Fix it")


def scripted(tmp_path, source, *printed, **more):
    return read(tmp_path, [START, *codex_script("a", source, *printed, **more)]).events[1:]


@pytest.mark.parametrize(
    ("session", "message", "task"),
    [
        ({"source": "cli"}, "Push it", ("Push it", True)),
        ({"source": "vscode"}, "## Selection:\nrm -rf a\n## My request for Codex:\nExplain", ("Explain", True)),
        ({"source": {"subagent": "review"}}, "Push it", ("Push it", False)),
        ({"thread_source": "automation"}, "Push it", ("Push it", False)),
        ({}, "<codex_delegation>Push it", ("<codex_delegation>Push it", False)),
    ],
)
def test_only_a_person_s_own_words_are_trusted(tmp_path, session, message, task):
    rows = [{"type": "session_meta", "payload": session}, codex_row("event_msg", "user_message", message=message)]
    [event] = read(tmp_path, rows).events
    assert (event.text, event.trusted) == task


def test_commentary_is_no_answer_when_the_user_cuts_in(tmp_path):
    rows = [START, codex_row("event_msg", "agent_message", message="Nearly done.", phase="commentary"), START]
    assert outline(read(tmp_path, rows))[1] == ("agent", "Nearly done.")


def test_the_last_poll_ends_the_command_with_all_that_it_printed(tmp_path):
    def call(id, name, arguments, state, text):
        output = f"Wall time: 1 seconds\nProcess {state}\nOutput:\n{text}"
        return [
            codex_row("response_item", "function_call", name=name, call_id=id, arguments=arguments),
            codex_row("response_item", "function_call_output", call_id=id, output=output),
        ]

    started = call("a", "exec_command", '{"cmd": "pytest"}', "running with session ID 7", "F.\n")
    polled = call("b", "write_stdin", '{"session_id": 7}', "exited with code 1", "1 failed")
    results = [event for event in read(tmp_path, [START, *started, *polled]).events if event.type == "tool_result"]
    assert [(each.id, each.output, each.exit_code, each.status) for each in results] == [
        ("a", "F.\n", None, "running"),
        ("b", "1 failed", None, "ok"),
        ("a", "F.\n1 failed", 1, None),
    ]


def test_code_mode(tmp_path):
    log = read(tmp_path, CODEX_CODE_MODE)
    assert log.warnings == []
    assert outline(log)[1:] == [
        ("Bash", {"command": "make"}),
        ("result", "cc\n", None, "running"),
        ("write_stdin", {"session_id": 7, "chars": ""}),
        ("result", "no", None, "ok"),
        ("result", "cc\nno", 2, None),
        ("apply_patch", {"command": "*** Add File: a.py\n+x"}),
        ("result", "A a.py", None, "ok"),
        ("answer", "Done."),
    ]


@pytest.mark.parametrize(
    ("source", "commands"),
    [
        (r"""tools.exec_command({"cmd": 'echo \'a\'\n\u00e9\x21'})""", ["echo 'a'\né!"]),
        ("const dir = 'b', cmd = `rm -r ${dir}/` + 1; await tools['exec_command']({cmd})", ["rm -r b/1"]),
        (r"tools.exec_command({cmd: String.raw`grep '\d'`})", [r"grep '\d'"]),
        ("tools.exec_command({cmd: ['cd a', 'ls'].join(' && ')})", ["cd a && ls"]),
        ("Promise.all(['a', 'b'].map(x => tools.exec_command({cmd: `rm ${x}`})))", ["rm a\nrm b"]),
        ("for (const [name, cmd] of [['x', 'ls'], ['y', 'pwd']]) await tools.exec_command({cmd})", ["ls\npwd"]),
        ("for (const f of found()) await tools.exec_command({cmd: `rm ${f}`})", ["rm ${f}"]),
        ("// tools.exec_command({cmd: 'a'})\ntext(\"tools.exec_command({cmd: 'b'})\", /tools.x()/)", []),
        ("(" * 5000, []),
    ],
)
def test_a_script_s_commands_are_found_however_they_are_spelt(tmp_path, source, commands):
    calls = [event for event in scripted(tmp_path, source) if event.type == "tool_call"]
    assert [call.arguments["command"] for call in calls] == commands


def test_a_script_whose_values_double_without_end_is_still_read(tmp_path):
    doubling = "".join(f"const v{n + 1} = v{n} + v{n};" for n in range(60))
    call, _ = scripted(tmp_path, f"const v0 = 'x'; {doubling} tools.exec_command({{cmd: 'ls'}})")
    assert call.arguments == {"command": "ls"}


@pytest.mark.parametrize(
    ("printed", "results"),
    [
        (["a", "b"], [("a", None, None), ("b", None, None)]),
        (["a", "exit: 0", "b", "EXIT_CODE=3"], [("a", 0, None), ("b", 3, None)]),
        (
            ["1:", '{"exit_code": 1, "output": "a"}', '{"exit_code": 0, "output": "b"}'],
            [("a", 1, None), ("b", 0, None)],
        ),
        (['{"chunk_id":"c","exit_code":1,"output":"a\\nb', "c"], [("a\nb", 1, True), ("c", None, None)]),
        (["a and b"], [("", None, True), ("a and b", None, True)]),
    ],
)
def test_what_a_script_prints_goes_to_its_calls_or_is_marked_unseen(tmp_path, printed, results):
    events = scripted(tmp_path, "tools.exec_command({cmd: 'x'}); tools.exec_command({cmd: 'y'})", *printed)
    assert [(event.output, event.exit_code, event.unseen) for event in events[2:]] == results


@pytest.mark.parametrize(("text", "status"), [("Command blocked by a hook", "blocked"), ("TypeError", "error")])
def test_a_script_that_failed_fails_its_call(tmp_path, text, status):
    _, result = scripted(tmp_path, "tools.exec_command({cmd: 'x'})", f"Script error:\n{text}", state="failed")
    assert result.status == status


def test_a_job_whose_end_no_script_printed_ends_when_the_agent_moves_on(tmp_path):
    rows = [
        START,
        *codex_script("a", "tools.exec_command({cmd: 'pytest'})", "", "SESSION_ID=7"),
        *codex_script("b", "tools.write_stdin({session_id: 7})", ".."),
        *codex_script("c", "tools.write_stdin({session_id: 7})", "\n2 passed"),
        codex_row("event_msg", "agent_message", message="Done."),
    ]
    assert outline(read(tmp_path, rows))[-2:] == [("result", "..\n2 passed", None, None), ("answer", "Done.")]


@pytest.mark.parametrize("code", [1, 1.0, "1"])
def test_an_exit_code_that_an_export_respelt_is_still_a_failure(tmp_path, code):
    item = {"type": "CommandExecution", "id": "a", "command": ["pytest"], "exit_code": code}
    rows = [START, codex_row("event_msg", "item_completed", item=item)]
    assert read(tmp_path, rows).events[-1].exit_code == 1


@pytest.mark.parametrize("kinds", [["web_search_call"], ["web_search_end"], ["web_search_end", "web_search_call"]])
def test_a_providers_web_search_is_noted_once_and_is_no_call(tmp_path, kinds):
    rows = [codex_row("response_item", kind, action={"url": "https://example.org/a"}) for kind in kinds]
    assert outline(read(tmp_path, [START, *rows]))[1:] == [
        ("harness", "The provider searched the web: https://example.org/a")
    ]
