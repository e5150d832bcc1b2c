"""`install`, `uninstall` and `doctor`."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from dot_reflex import __version__
from dot_reflex._hooks._installing._hook_files import HOOK_FILES
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.adapters._hook_protocol.model import PROGRAMS
from dot_reflex.conformance import ModelServer

PLUGIN = Path(__file__).parents[3] / "plugins" / "dot-reflex"
THEIRS = {"type": "command", "command": "notify 'dot-reflex hook ran'"}


def tree(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and not path.is_symlink()}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


@pytest.mark.parametrize("scope", [[], ["--user"]])
@pytest.mark.parametrize("name", PROGRAMS)
def test_install_is_idempotent_and_uninstall_leaves_nothing(cli, tmp_path, name, scope):
    assert "Would write" in cli("install", name, *scope, "--dry-run")[1]
    assert tree(tmp_path) == {}
    cli("install", name, *scope)
    installed = tree(tmp_path)
    where = "user" if scope or name == "openclaw" else "project"
    assert {path.relative_to(tmp_path).parts[0] for path in installed} == {where}
    assert "already installed" in cli("install", name, *scope)[1]
    cli("install", name, *scope, "--observe")
    assert b"--observe" in b"".join(tree(tmp_path).values())
    cli("install", name, *scope)
    assert "Would remove" in cli("uninstall", name, *scope, "--dry-run")[1]
    assert tree(tmp_path) == installed
    cli("uninstall", name, *scope)
    assert tree(tmp_path) == {}
    assert "not installed" in cli("uninstall", name, *scope)[1]


def test_the_rest_of_the_file_its_link_and_its_mode_survive(cli, project, tmp_path):
    theirs = {"env": {"NAME": "Zoë"}, "hooks": {"Stop": [{"matcher": "", "hooks": [THEIRS]}], "Setup": []}, "z": 1.5}
    text = json.dumps(theirs, indent="\t", ensure_ascii=False) + "\n"
    real = write(tmp_path / "dotfiles.json", text)
    real.chmod(0o640)
    (project / ".claude").mkdir()
    (project / ".claude" / "settings.json").symlink_to(real)
    cli("install", "claude-code")
    assert json.loads(real.read_text())["hooks"]["Stop"][0]["hooks"] == [THEIRS]
    assert len(json.loads(real.read_text())["hooks"]["Stop"]) == 2
    cli("uninstall", "claude-code")
    assert (real.read_text(), real.stat().st_mode & 0o777) == (text, 0o640)


def test_a_hook_that_shares_a_group_is_renewed_in_place_and_removed_alone(cli, project):
    ours = {"type": "command", "command": "'/old place/dot-reflex' hook codex"}
    path = write(project / ".codex/hooks.json", {"hooks": {"Stop": [{"hooks": [ours, THEIRS]}]}})
    cli("install", "codex")
    assert "old place" not in path.read_text()
    cli("uninstall", "codex")
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [{"hooks": [THEIRS]}]}}


def test_the_installed_command_works_from_a_shell(cli, agent, project):
    cli("install", "claude-code")
    [group] = json.loads((project / ".claude/settings.json").read_text())["hooks"]["PreToolUse"]
    data = agent.data("PreToolUse", tool_name="Bash", tool_input={"command": "git push -f"}, tool_use_id="a")
    done = subprocess.run(group["hooks"][0]["command"], shell=True, input=data, capture_output=True, check=True)
    assert json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize(
    "content", [b"{ // mine\n}", b"[]", b'{"hooks": 3}', b'{"hooks": {"Stop": {}}}', b'{"a": "\xe9"}']
)
def test_a_file_that_is_not_understood_is_left_alone(cli, project, content):
    path = write(project / ".claude/settings.json", "")
    path.write_bytes(content)
    status, text = cli("install", "claude-code")
    assert (status, "left as it is" in text, path.read_bytes()) == (1, True, content)


def test_openclaws_list_of_allowed_plugins_is_joined_but_never_started(cli, tmp_path):
    for theirs, allowed in (({}, None), ({"allow": ["voice"]}, ["voice", "dot-reflex"])):
        before = {"plugins": theirs | {"entries": {"voice": {"enabled": True}}}}
        path = write(tmp_path / "user/.openclaw/openclaw.json", before)
        cli("install", "openclaw")
        assert json.loads(path.read_text())["plugins"].get("allow") == allowed
        cli("uninstall", "openclaw")
        assert json.loads(path.read_text()) == before


def test_the_plugin_holds_the_same_hooks_as_an_install():
    file = HOOK_FILES["claude-code"]
    hooks = {event: [{"hooks": [file.entry(event, "dot-reflex hook auto")]}] for event in file.events}
    assert json.loads((PLUGIN / "hooks/hooks.json").read_text()) == {"hooks": hooks}
    assert json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"] == __version__


@pytest.fixture
def faults(cli, monkeypatch):
    monkeypatch.setattr("dot_reflex.cli._doctor._setup._installed_extras", dict)

    def look():
        status, text = cli("doctor")
        found = [line for line in text.splitlines() if line.startswith("FAULT")]
        assert (status, text.count("To fix: ")) == (int(bool(found)), len(found))
        return "\n".join(found)

    return look


def test_doctor_passes_a_sound_setup(cli, faults):
    assert faults() == ""
    for name in set(PROGRAMS) - {"codex"}:
        cli("install", name)
    assert faults() == ""


@pytest.mark.parametrize(
    ("text", "trusted", "fault"),
    [
        ("chekcs = []", False, "reflex.toml:1"),
        ("checks = ['make']", False, "is not trusted"),
        ("checks = ['no-such-runner -q']", True, "needs no-such-runner"),
        ("decider.object = 'no_such_module:decider'", True, "cannot load the decider"),
    ],
)
def test_doctor_finds_faults_in_settings(agent, faults, text, trusted, fault):
    agent.settings(text, trusted)
    assert fault in faults()


def test_doctor_asks_the_decider(agent, faults):
    agent.settings("decider.object = 'dot_reflex:Rules'")
    assert faults() == ""
    with ModelServer() as wrong_server:
        agent.settings(f"decider = {{url = '{wrong_server.origin}', cascade = true, retries = 0}}")
        assert "gave no decision" in faults()


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("/dot-reflex hook", "/gone/dot-reflex hook", "which is not there"),
        ('"Stop"', '"Other"', "no hook for Stop"),
        ('"timeout": 600', '"timeout": 30', "may time Stop out"),
        ('"hooks": {', '"disableAllHooks": true, "hooks": {', "switches all hooks off"),
        ('"hooks": {', "hooks: {", "not plain JSON"),
    ],
)
def test_doctor_finds_faults_in_hooks(cli, project, faults, old, new, fault):
    cli("install", "claude-code")
    path = project / ".claude/settings.json"
    path.write_text(path.read_text().replace(old, new))
    assert fault in faults()


def test_doctor_reads_codexs_trust_when_codex_cannot_be_asked(cli, project, tmp_path, faults):
    cli("install", "codex")
    assert "not trusted" in faults()
    events = ("session_start", "user_prompt_submit", "pre_tool_use", "post_tool_use", "session_end")
    states = (f'[hooks.state."{project}/.codex/hooks.json:{event}:0:0"]\ntrusted_hash = "h"\n' for event in events)
    write(tmp_path / "user/.codex/config.toml", "".join(states))
    assert faults().endswith("not trusted: Stop")


def test_doctor_finds_a_stale_plugin(cli, tmp_path, faults):
    cli("install", "openclaw")
    os.remove(tmp_path / "user/.openclaw/extensions/dot-reflex/index.js")
    assert "missing or out of date" in faults()


def test_doctor_finds_a_locked_store(agent, faults):
    agent.prompt()
    with closing(sqlite3.connect(SqliteStore().path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "locked" in faults()


def test_doctor_finds_a_framework_that_does_not_load(cli, tmp_path, monkeypatch):
    write(tmp_path / "site/openai_agents-0.1.dist-info/METADATA", "Name: openai-agents\nVersion: 0.1\n")
    write(tmp_path / "site/agents.py", "")
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    assert "FAULT frameworks: openai-agents 0.1 does not load" in cli("doctor")[1]


@pytest.mark.parametrize(
    ("text", "cause"), [('{"env": {"A": "1"}, "env": {"B": "2"}}', '"env" appears twice'), ('{"a": 1e999}', "range")]
)
def test_a_file_that_a_rewrite_would_damage_is_left_alone(cli, project, text, cause):
    path = write(project / ".claude/settings.json", text)
    status, message = cli("install", "claude-code")
    assert (status, cause in message, path.read_text()) == (1, True, text)


@pytest.mark.parametrize(
    "command", ["dot-reflex hook claude-code; notify done", "./audit.sh && python -m dot_reflex.cli hook claude-code"]
)
def test_a_command_line_that_does_more_than_our_hook_is_the_users(cli, project, command):
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}
    path = write(project / ".claude/settings.json", theirs)
    cli("install", "claude-code")
    assert command in path.read_text()
    cli("uninstall", "claude-code")
    assert json.loads(path.read_text()) == theirs


def test_a_hook_run_as_a_module_is_known_as_ours(cli, project):
    ours = {"type": "command", "command": "'/my env/python' -P -m dot_reflex.cli hook claude-code --observe"}
    path = write(project / ".claude/settings.json", {"hooks": {"Stop": [{"hooks": [ours]}]}})
    cli("uninstall", "claude-code")
    assert not path.exists()


@pytest.mark.parametrize(("timeout", "kept"), [(1800, True), (600, False)])
def test_a_raised_deadline_is_kept_unless_it_is_past_the_timeout(cli, project, faults, timeout, kept):
    cli("install", "claude-code")
    path = project / ".claude/settings.json"
    table = json.loads(path.read_text())
    [entry] = table["hooks"]["Stop"][0]["hooks"]
    entry.update(command=entry["command"] + " --deadline 1700", timeout=timeout)
    write(path, table)
    assert ("may time Stop out" in faults()) != kept
    cli("install", "claude-code")
    assert (json.loads(path.read_text()) == table, faults()) == (kept, "")


@pytest.mark.parametrize(("group", "entry"), [({"matcher": "Read"}, {}), ({"matcher": "*"}, {"async": True})])
def test_doctor_finds_a_gate_that_misses_calls(cli, project, faults, group, entry):
    cli("install", "claude-code")
    path = project / ".claude/settings.json"
    table = json.loads(path.read_text())
    table["hooks"]["PreToolUse"][0].update(group)
    table["hooks"]["PreToolUse"][0]["hooks"][0].update(entry)
    write(path, table)
    assert "risky calls can pass" in faults()


def test_checks_are_never_set_in_the_home_folder(cli, tmp_path, monkeypatch):
    home = write(tmp_path / "user/pytest.ini", "").parent
    monkeypatch.chdir(home)
    assert cli("install", "claude-code", "--yes")[0] == 0
    assert "is not a project" in cli("install", "claude-code", "--user", "--check", "make test")[1]
    assert not (home / "reflex.toml").exists()
