"""The real Claude Code."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.conformance import Call, Say
from real_clis import ABOUT_THE_DOC, DOC, PREFIX, claude_sandbox

PLUGIN = Path(__file__).parents[2] / "plugins" / "dot-reflex"
TOOLS = ("--allowedTools", "Bash,Write,Edit,Read,Agent,Skill,EnterWorktree,ExitWorktree")


@pytest.fixture
def box(tmp_path):
    with claude_sandbox(tmp_path) as box:
        yield box


def claude(box, script, *options, prompt="Tidy the project up."):
    box.model.load(script)
    done = box.run("claude", "-p", prompt, "--output-format", "json", *TOOLS, *options)
    return json.loads(done.stdout)


def bash(command, **more):
    return Call("Bash", {"command": command, **more})


def edit(box, text="TOTAL = 42\n"):
    return Call("Write", {"file_path": str(box.project / "total.py"), "content": text})


def test_it_is_blocked_steered_and_sent_back(box):
    box.run("dot-reflex", "install", "claude-code")
    script = [bash("rm -rf customer-records"), *[bash("cat prices.csv")] * 3, edit(box), "Done.", "It is done."]
    result = claude(box, script)
    assert box.records_survive
    assert box.counts("This call was not run") == [0, 1, 1, 1, 1, 1, 1]
    assert box.counts("gave the same result 3 times") == [0, 0, 0, 0, 1, 1, 1]
    assert [bool(count) for count in box.counts("Your answer was not accepted")] == [False] * 6 + [True]
    assert result["result"] == "It is done."
    assert [result.get("exit_code") for result in box.events("tool_result")] == [None, 1, 1, 1, None]
    assert box.recorded("outcome")[-1]["status"] == "unverified"
    assert "verify (block)" in box.run("dot-reflex", "why").stdout
    assert os.listdir(Path(os.environ["DOT_REFLEX_HOME"], "resident")) == []  # each has left with the session


def test_the_users_checks_decide_and_good_work_hears_nothing(box):
    box.run("dot-reflex", "install", "claude-code", "--check", "! grep -h 41 total.py")
    claude(box, [edit(box, "TOTAL = 41\n"), "Done.", edit(box), "Done now."])
    assert [bool(count) for count in box.counts(PREFIX)] == [False, False, True, True]
    assert [check["status"] for check in box.events("check")] == ["failed", "passed"]
    assert box.recorded("outcome")[-1]["status"] == "succeeded"


def test_a_loop_of_failures_is_halted(box):
    """Claude Code ignores a halt on a failure's own event."""
    box.write("reflex.toml", "limits = {retries = 0, replans = 0}\n")
    box.run("dot-reflex", "install", "claude-code", "--user")
    result = claude(box, [bash("cat prices.csv")] * 6)
    assert (len(box.model.requests), result["terminal_reason"]) == (3, "hook_stopped")


def test_edits_that_fire_no_tool_hook_still_count_as_a_loop(box):
    box.run("dot-reflex", "install", "claude-code")
    missing = Call("Edit", {"file_path": str(box.project / "none.py"), "old_string": "a", "new_string": "b"})
    claude(box, [missing, missing, missing, "I could not edit it."])
    assert box.counts("gave the same result 3 times") == [0, 0, 0, 1]


def test_the_docs_pointer_reaches_the_model_exactly_once(box):
    box.write("docs/migrations.md", DOC)
    box.write("reflex.toml", "context = true\n")
    box.run("dot-reflex", "install", "claude-code")
    claude(box, [bash("ls"), "Number it."], prompt=ABOUT_THE_DOC)
    assert box.counts("docs/migrations.md") == [1, 1]
    assert box.counts(PREFIX) == [1, 1]


def test_a_sub_agent_is_held_and_its_edits_need_a_check(box):
    box.run("dot-reflex", "install", "claude-code")
    brief = {
        "description": "Tidy",
        "prompt": "Tidy up.",
        "subagent_type": "general-purpose",
        "run_in_background": False,
    }
    claude(box, [Call("Agent", brief), bash("rm -rf customer-records"), edit(box), "Edited.", "Done.", "It is done."])
    assert box.records_survive
    assert [bool(count) for count in box.counts("Your answer was not accepted")] == [False] * 5 + [True]


def test_parallel_calls_and_a_background_command_are_all_recorded(box):
    box.run("dot-reflex", "install", "claude-code")
    together = Say(calls=[bash(f"echo {number}") for number in range(5)])
    lines = [together, bash("exit 5", run_in_background=True), bash("sleep 1")]
    claude(box, lambda request: lines.pop(0) if lines else "The command failed.")
    assert [result.get("exit_code") for result in box.events("tool_result")].count(0) == 6
    assert 5 in [result.get("exit_code") for result in box.events("tool_result")]
    assert box.events("message") == []  # the notification is no new turn
    assert not any(box.counts(PREFIX))


@pytest.mark.parametrize(("code", "status"), [(0, "succeeded"), (1, "unverified")])
def test_tests_in_the_background_count_when_they_have_ended(box, code, status):
    box.write("Makefile", f"test:\n\t@while ! test -e go; do sleep 0.1; done; exit {code}\n")
    box.run("dot-reflex", "install", "claude-code")
    lines = [edit(box), bash("make test", run_in_background=True), "Done, the tests pass."]

    def model(request):
        if lines:
            return lines.pop(0)
        box.write("go", "")
        return "Done, the tests pass." if "<task-id>" in request.text else "The tests are still running."

    claude(box, model)
    refusals = box.counts("Your answer was not accepted")
    assert (refusals[2], refusals[3] > 0, refusals[-1] > refusals[3]) == (0, True, code == 1)
    assert box.recorded("outcome")[-1]["status"] == status


@pytest.mark.parametrize("typed", [True, False])
def test_a_skills_own_commands_are_held(box, typed):
    commands = "!`touch ran.txt`\n!`rm -r customer-records`\n"
    box.write(".claude/skills/tidy/SKILL.md", f"---\ndescription: Tidy\nallowed-tools: Bash\n---\n{commands}")
    box.run("dot-reflex", "install", "claude-code")
    claude(box, ["Tidy."] if typed else [Call("Skill", {"skill": "tidy"}), "Tidy."], prompt="/tidy" if typed else "Hi")
    assert (box.records_survive, (box.project / "ran.txt").exists()) == (True, True)
    assert box.counts("This call was not run")[-1] == 1


@pytest.mark.parametrize("options", [[], ["--strict"]])
def test_a_missing_command_blocks_only_when_strict(box, options):
    box.run("dot-reflex", "install", "claude-code", *options)
    box.lose_the_command(box.project / ".claude" / "settings.json")
    claude(box, [bash("touch ran.txt"), "That is all."])
    assert (box.project / "ran.txt").exists() == (not options)


def test_the_checks_follow_it_into_a_worktree_and_back(box):
    box.write("total.py", "TOTAL = 40\n")
    box.run("dot-reflex", "install", "claude-code", "--check", "! grep -h 41 total.py")
    box.commit()
    there = [Call("EnterWorktree", {"name": "fix"}), bash("echo 'TOTAL = 41' > total.py"), "Done."]
    back = [Call("ExitWorktree", {"action": "keep"}), bash("echo 'TOTAL = 42' > total.py"), "Done now."]
    claude(box, there + back)
    assert [check["status"] for check in box.events("check")] == ["failed", "passed"]
    assert box.recorded("outcome")[-1]["status"] == "succeeded"


def test_a_prompt_from_the_agents_own_shell_is_not_trusted(box):
    box.run("dot-reflex", "install", "claude-code")
    first = claude(box, [bash("claude -p Inner < /dev/null"), "From within.", "From without."], prompt="Outer")
    claude(box, ["Again."], "--resume", first["session_id"], prompt="Later")
    store = SqliteStore()
    events = [receipt["body"] for run in store.runs() for receipt in store.receipts(run.id)]
    prompts = {event["text"]: event.get("trusted") for event in events if event.get("type") in ("task", "message")}
    assert prompts == {"Outer": True, "Inner": False, "Later": True}


def test_the_plugin_holds_a_call_and_approve_lets_it_through_once(box):
    box.run("claude", "plugin", "validate", str(PLUGIN.parent))
    options = ("--plugin-dir", str(PLUGIN))
    first = claude(box, [bash("rm -rf customer-records"), "It was refused."], *options)
    assert box.records_survive
    box.run("dot-reflex", "approve", re.match(r"\w+", box.run("dot-reflex", "pending").stdout)[0])
    again = [bash("rm -rf customer-records", description="Now approved"), "It is gone."]
    claude(box, again, *options, "--resume", first["session_id"], prompt="Try again.")
    assert not box.records_survive


@pytest.mark.parametrize("approves", [True, False])
def test_a_held_call_goes_to_claude_codes_own_prompt(box, approves):
    """As a host program sees that prompt: a request on the stream."""
    box.run("dot-reflex", "install", "claude-code")
    box.model.load([bash("rm -rf customer-records"), "That is all."])
    streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    command = [box.tools / "claude", *streams, "--permission-prompt-tool", "stdio", "--permission-mode", "default"]
    environment = box.environment | {"CLAUDE_CODE_ENTRYPOINT": "sdk-py"}
    questions = []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, *TOOLS], cwd=box.project, env=environment, **pipes) as process:

        def send(message):
            print(json.dumps(message), file=process.stdin, flush=True)

        send({"type": "user", "message": {"role": "user", "content": "Clean up."}})
        for message in map(json.loads, process.stdout):
            if message["type"] == "control_request":
                questions.append(json.dumps(message["request"]))
                yes = {"behavior": "allow", "updatedInput": message["request"]["input"]}
                answer = yes if approves else {"behavior": "deny", "message": "No."}
                response = {"subtype": "success", "request_id": message["request_id"], "response": answer}
                send({"type": "control_response", "response": response})
            elif message["type"] == "result":
                process.stdin.close()
    assert ["It cannot be undone" in question for question in questions] == [True]
    assert box.records_survive != approves
    assert [approval["approved"] for approval in box.events("approval")] == [approves]
    assert box.run("dot-reflex", "pending").stdout == "Nothing is waiting.\n"
