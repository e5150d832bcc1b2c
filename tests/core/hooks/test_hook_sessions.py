"""What hooks do over a session, whichever program sends them."""

import json
import re

import pytest

from dot_reflex._hooks import _snooze as snooze
from dot_reflex._stores._sqlite import SqliteStore
from real_clis import ABOUT_THE_DOC, DOC

DESTROY = "rm -rf customer-records"


def told(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def test_good_work_gets_empty_replies_and_never_an_allow(agent):
    replies = [agent.prompt(), agent.edit(), agent.passes("pytest -q", "3 passed in 0.1s"), agent.stop()]
    assert replies == [{}] * 4
    assert agent.recorded("outcome")[-1]["status"] == "succeeded"


def test_an_untested_answer_goes_back_once_in_each_turn(agent):
    for _ in range(2):
        agent.prompt()
        agent.edit()
        assert [agent.stop().get("decision") for _ in range(3)] == ["block", None, None]


def test_with_checks_it_goes_back_until_the_attempts_are_spent(agent):
    agent.settings(f"checks = [{json.dumps(agent.python('raise SystemExit(1)'))}]\nhalt_message = 'No luck.'")
    agent.edit()
    assert [agent.stop().get("decision") for _ in range(2)] == ["block", "block"]
    assert agent.stop() == {"continue": False, "stopReason": "No luck."}


@pytest.mark.parametrize(
    ("mode", "entry", "decision"),
    [
        ("default", "cli", "ask"),
        ("acceptEdits", "claude-vscode", "ask"),
        ("bypassPermissions", "cli", "deny"),
        ("dontAsk", "cli", "deny"),
        ("default", "sdk-cli", "deny"),
    ],
)
def test_a_hold_goes_to_the_prompt_only_where_one_is_shown(agent, monkeypatch, mode, entry, decision):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entry)
    agent.common["permission_mode"] = mode
    assert agent.decision(DESTROY) == decision


def test_a_checkpoint_is_taken_before_the_prompt_and_a_denied_command_is_never_offered(agent):
    agent.settings("workspace = '.'\ndeny.commands = ['npm publish*']")
    agent.common["permission_mode"] = "default"
    assert (agent.decision("npm publish"), agent.decision(DESTROY)) == ("deny", "ask")
    assert f"before {DESTROY}" in agent.recorded("note")[-1]["text"]
    agent.stop("I left it.")
    assert [approval["approved"] for approval in agent.events("approval")] == [False]
    assert SqliteStore().pending() == []


def test_approve_covers_that_call_in_that_folder_once(agent, cli):
    question = re.search(r"approve (\w+)", agent.before(DESTROY)["systemMessage"])[1]
    assert question in agent.before(DESTROY)["systemMessage"]
    assert cli("approve", question)[0] == 0
    agent.prompt("Try again.")
    assert agent.decision("rm -rf other-records") == "deny"
    elsewhere = agent.send(
        "PreToolUse", **agent.call | {"tool_input": {"command": DESTROY}}, cwd=f"{agent.project}/app"
    )
    assert elsewhere["hookSpecificOutput"]["permissionDecision"] == "deny"
    agent.passes(DESTROY)
    assert agent.decision(DESTROY) == "deny"


def test_a_call_too_long_for_the_prompt_can_be_approved_once(agent, cli, monkeypatch):
    agent.common["permission_mode"] = "default"
    monkeypatch.setattr("dot_reflex.adapters.claude_code._LONGEST_QUESTION", 10)
    question = re.search(r"approve (\w+)", agent.before(DESTROY)["systemMessage"])[1]
    cli("approve", question)
    assert [agent.decision(DESTROY) for _ in range(2)] == [None, "deny"]
    assert {"type": "approval", "id": question, "approved": True}.items() <= agent.events("approval")[1].items()


def test_deny_leaves_the_call_refused(agent, cli):
    question = re.search(r"approve (\w+)", agent.before(DESTROY)["systemMessage"])[1]
    assert cli("deny", question)[0] == 0
    assert SqliteStore().answer_to(question) is False
    assert agent.decision(DESTROY) == "deny"


@pytest.mark.parametrize(
    "attempt",
    [
        "dot-reflex trust",
        "dot-reflex approve 12ab",
        "dot-reflex snooze 8h",
        "cd /tmp && ~/.local/bin/dot-reflex snooze",
        "python -m dot_reflex.cli snooze",
        "uvx dot-reflex uninstall claude-code",
        "dot-reflex install claude-code --observe",
        "echo 'mode = \"observe\"' >> reflex.toml",
        "rm .claude/settings.json",
        "sed -i s/dot-reflex/true/ ~/.codex/hooks.json",
        "mv .cursor/hooks.json /tmp/",
        "rm ~/.openclaw/extensions/dot-reflex/index.js",
        "echo {} > $DOT_REFLEX_HOME/hooks/snooze.json",
        ("Write", {"file_path": ".claude/settings.local.json", "content": '{"disableAllHooks": true}'}),
        ("Edit", {"file_path": "reflex.toml", "old_string": "enforce", "new_string": "observe"}),
        ("apply_patch", {"command": "*** Begin Patch\n*** Delete File: .codex/hooks.json\n*** End Patch"}),
    ],
    ids=str,
)
def test_an_agent_cannot_switch_supervision_off(agent, attempt):
    assert (
        "Only the user may change supervision"
        in agent.before(attempt)["hookSpecificOutput"]["permissionDecisionReason"]
    )


def test_a_session_keeps_its_settings_until_it_is_resumed(agent):
    agent.settings("deny.commands = ['npm publish*']")
    agent.prompt()
    agent.settings("mode = 'observe'")
    agent.prompt()
    agent.send("SessionStart", source="compact")
    assert agent.decision("npm publish") == "deny"
    agent.send("SessionStart", source="resume")
    assert agent.decision("npm publish") is None


@pytest.mark.parametrize("text", ["mode = 'observe'", "mode = ", "mode = 'off'", "workspace = '/nowhere'", "\0"])
def test_broken_or_untrusted_settings_leave_the_gate_on_and_the_user_is_told_once(agent, text):
    agent.settings(text, trusted="nowhere" in text)
    assert agent.prompt()["systemMessage"].startswith("dot-reflex: ")
    assert agent.prompt() == {}
    assert agent.decision(DESTROY) == "deny"


def test_a_typo_keeps_the_deny_list_and_its_repair_counts_from_the_next_prompt(agent):
    agent.settings("chekcs = []\ndeny.commands = ['npm publish*']\nallow.commands = ['rm *']", trusted=False)
    agent.prompt()
    assert (agent.decision("npm publish"), agent.decision(DESTROY)) == ("deny", "deny")
    agent.settings("allow.commands = ['rm *']")
    agent.prompt()
    assert (agent.decision("npm publish"), agent.decision(DESTROY)) == ("deny", None)


def test_observing_changes_nothing_and_why_shows_what_would_have_happened(agent, cli):
    agent.words.append("--observe")
    assert [agent.passes(DESTROY), *(agent.fails() for _ in range(9)), agent.edit(), agent.stop()] == [{}] * 12
    assert "verify (only recorded)" in cli("why")[1]
    agent.words.pop()
    assert agent.decision(DESTROY) == "deny"


def test_a_snooze_silences_steering_but_not_the_gate(agent, cli, monkeypatch):
    assert "snoozed until" in cli("snooze", "10m")[1]
    assert [*(agent.fails() for _ in range(9)), agent.edit(), agent.stop()] == [{}] * 11
    assert agent.decision(DESTROY) == "deny"
    later = snooze.time.time() + 601
    with monkeypatch.context() as patch:
        patch.setattr(snooze.time, "time", lambda: later)
        assert snooze.snoozed_until() is None
    cli("snooze", "--off")
    agent.prompt()
    assert "3 times" in told([agent.fails() for _ in range(3)][-1])


@pytest.mark.parametrize("saved", ['{"version": 2, "until": 1e12}', "", "[]", '{"version": 1, "until": "soon"}'])
def test_a_snooze_that_cannot_be_read_is_none(state_home, capsys, saved):
    (state_home / "hooks").mkdir(parents=True)
    (state_home / "hooks" / "snooze.json").write_text(saved)
    assert snooze.snoozed_until() is None
    assert "is ignored" in capsys.readouterr().err


@pytest.mark.parametrize("duration", ["soon", "31d", "nan", "1e9"])
def test_a_bad_duration_is_one_line(cli, duration):
    assert "is not a duration" in cli("snooze", duration)[1]


def test_why_names_the_call_and_the_evidence_and_prefers_this_project(agent, cli, tmp_path):
    assert "Nothing is recorded" in cli("why")[1]
    agent.stop("Hello.")
    assert "has not stepped in" in cli("why")[1]
    agent.before(f"{DESTROY} # \x1b[2J")
    agent.passes("ls")
    agent.common |= {"session_id": "other", "cwd": str(tmp_path / "user")}
    agent.before("git push --force")
    text = cli("why")[1]
    assert all(part in text for part in ("ask_human (block)", DESTROY, "unsafe_continuation", "cannot be undone"))
    assert "\x1b" not in text
    assert "git push --force" in cli("why", "claude-code-ot")[1]


def test_docs_are_pointed_at_once_and_again_after_compaction(agent, project):
    (project / "migrations.md").write_text(DOC)
    agent.settings("context = true", trusted=False)
    assert "migrations.md" in told(agent.prompt(ABOUT_THE_DOC))
    assert agent.prompt(ABOUT_THE_DOC) == {}
    for name in ("SessionStart", "SessionEnd"):
        agent.send(name, source="compact")
        assert "migrations.md" in told(agent.prompt(ABOUT_THE_DOC))


def test_two_installations_count_each_event_once(agent, monkeypatch):
    once = agent.raw

    def twice(data):
        replies = []
        for root in ("", "/plugin"):
            monkeypatch.setenv("CLAUDE_PLUGIN_ROOT", root)
            replies.append(once(data))
        return replies[0] or replies[1]

    agent.raw = twice
    assert [agent.prompt(), agent.fails(), agent.fails(), agent.edit()] == [{}] * 4
    assert [agent.stop().get("decision"), agent.stop("It is done.").get("decision")] == ["block", None]
    counts = [len(agent.events(type)) for type in ("message", "tool_call", "tool_result", "completion")]
    assert counts == [0, 3, 3, 2]


def test_a_result_whose_call_was_never_seen_still_counts(agent):
    written = {"tool_name": "Write", "tool_input": {"file_path": "total.py", "content": "x"}, "tool_use_id": "a"}
    assert agent.send("PostToolUse", **written, tool_response={}) == {}
    assert agent.stop()["decision"] == "block"


def test_a_session_with_no_work_leaves_no_run(agent):
    assert [agent.send("SessionStart", source="startup"), agent.send("SessionEnd")] == [{}, {}]
    assert SqliteStore().load_state("claude-code-s") is None


@pytest.mark.parametrize(("name", "heading"), [("reflex.toml", ""), ("pyproject.toml", "[tool.dot_reflex]\n")])
def test_a_typo_keeps_the_deny_list_of_a_folder_above(agent, project, name, heading):
    (project / name).write_text(f"{heading}chekcs = []\ndeny.commands = ['make ship*']")
    (project / "app").mkdir()
    (project / "app/pyproject.toml").write_text("[project]\nname = 'app'")
    agent.common["cwd"] = str(project / "app")
    assert (agent.decision("make ship"), agent.decision("make docs")) == ("deny", None)


def test_a_halt_tells_the_user_where_to_find_the_reason(agent, cli):
    agent.settings("signals.identical_retry_loop = 'stop_failure'")
    assert "dot-reflex why" in [agent.fails() for _ in range(3)][-1]["stopReason"]
    assert "identical_retry_loop" in cli("why")[1]


def test_why_says_when_it_may_speak_of_another_project(agent, cli, tmp_path, monkeypatch):
    agent.decision(DESTROY)
    assert "another project" not in cli("why")[1]
    monkeypatch.chdir(tmp_path / "user")
    assert "another project" in cli("why")[1]


def test_a_shared_store_is_said_to_have_no_effect(agent):
    agent.settings("store = 'postgresql://nowhere.invalid/runs'")
    assert "hooks keep their sessions in the file in the state folder" in agent.prompt()["systemMessage"]
    assert [run.id for run in SqliteStore().runs()] == ["claude-code-s"]
