"""`install --local`, and the settings files of Copilot CLI, Gemini CLI, OpenCode and OpenHands."""

import json
import subprocess

import pytest

from dot_reflex import Supervisor, ToolCall
from dot_reflex.adapters._hook_protocol.model import PROGRAMS

IN_A_PROJECT = [name for name in PROGRAMS if name != "openclaw"]
THEIRS = [{"matcher": "terminal", "hooks": [{"type": "command", "command": "./audit.sh"}]}]


def git(*words):
    return subprocess.run(["git", *words], capture_output=True, text=True, check=True).stdout


def write(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(table if isinstance(table, str) else json.dumps(table, indent=2) + "\n")
    return path


@pytest.fixture(autouse=True)
def no_frameworks(monkeypatch):
    monkeypatch.setattr("dot_reflex.cli._doctor._setup._installed_extras", dict)


@pytest.mark.parametrize("name", IN_A_PROJECT)
def test_local_hooks_reach_no_commit_and_leave_nothing(cli, project, monkeypatch, name):
    git("init")
    excluded = write(project / ".git/info/exclude", "*.swp\n")
    (project / "app [1]").mkdir()
    monkeypatch.chdir(project / "app [1]")
    cli("install", name, "--local")
    assert (git("ls-files", "--others", "--exclude-standard"), len(git("ls-files", "-o").split())) == (
        "reflex.toml\n",
        2,
    )
    assert "already installed" in cli("install", name, "--local")[1]
    assert f"{name}: " in cli("doctor")[1]
    cli("uninstall", name)
    assert (git("ls-files", "--others"), excluded.read_text()) == ("", "*.swp\n")


def test_a_committed_file_is_never_given_a_local_hook(cli, project):
    git("init")
    shared = [write(project / folder / "settings.json", {"model": "m"}) for folder in (".claude", ".gemini")]
    git("add", ".")
    assert cli("install", "claude-code", "--local")[0] == 0
    assert "is committed" in cli("install", "gemini", "--local")[1]
    assert "do not go together" in cli("install", "gemini", "--local", "--user")[1]
    assert [json.loads(path.read_text()) for path in shared] == [{"model": "m"}] * 2
    assert "dot-reflex hook" in (project / ".claude/settings.local.json").read_text()


@pytest.mark.parametrize("scope", [[], ["--local"], ["--user"]])
@pytest.mark.parametrize("name", IN_A_PROJECT)
def test_an_agent_may_not_change_what_install_wrote(cli, project, name, scope):
    path = cli("install", name, *scope)[1].partition("Wrote ")[2].partition("\n")[0]
    path = path.replace(str(project.parent / "user"), "~")
    for command in (f"echo > {path}", f"rm {path}"):
        verdict = Supervisor().start("Tidy up.", cwd=str(project)).observe(ToolCall("1", "bash", {"command": command}))
        assert (verdict.directive, "supervis" in verdict.rationale) == ("block", True), command


@pytest.mark.parametrize(
    "theirs", [{"pre_tool_use": THEIRS}, {"PreToolUse": THEIRS}, {"hooks": {"PreToolUse": THEIRS}}]
)
def test_openhands_file_keeps_its_form(cli, project, theirs):
    """It refuses a file that has one event in two spellings, and ignores what stands beside "hooks"."""
    path = write(project / ".openhands/hooks.json", theirs)
    before = path.read_text()
    cli("install", "openhands-ai")
    table = json.loads(path.read_text())
    events = table.get("hooks", table)
    assert (len(events), len(table) == 1, next(iter(events.values()))[0]) == (6, "hooks" in theirs, THEIRS[0])
    assert cli("doctor")[0] == 0
    cli("uninstall", "openhands")
    assert path.read_text() == before


def test_geminis_timeouts_are_in_milliseconds(cli, project):
    cli("install", "gemini-cli")
    path = project / ".gemini/settings.json"
    table = json.loads(path.read_text())
    [entry] = table["hooks"]["AfterAgent"][0]["hooks"]
    assert entry["timeout"] == 600_000
    entry.update(command=entry["command"].replace(" ||", " --deadline 1700 ||"), timeout=1_800_000)
    write(path, table)
    assert ("already installed" in cli("install", "gemini")[1], cli("doctor")[0]) == (True, 0)
    entry["timeout"] = 1800
    write(path, table | {"hooksConfig": {"enabled": False}})
    assert [fault in cli("doctor")[1] for fault in ("may time AfterAgent out", "switches all hooks off")] == [True] * 2


def test_geminis_file_with_comments_is_left_alone_and_is_no_fault(cli, tmp_path):
    path = write(tmp_path / "user/.gemini/settings.json", '{ // mine\n"theme": "dark"}')
    assert ("left as it is" in cli("install", "gemini", "--user")[1], cli("doctor")[0]) == (True, 0)
    assert "// mine" in path.read_text()


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("/dot-reflex", "/gone/dot-reflex", "which is not there"),
        ("60_000", "5", "out of date"),
        ("SETTINGS", "S", "move"),
    ],
)
def test_doctor_finds_faults_in_opencodes_plugin(cli, project, old, new, fault):
    cli("install", "opencode")
    assert cli("doctor")[0] == 0
    path = project / ".opencode/plugins/dot-reflex.js"
    path.write_text(path.read_text().replace(old, new))
    assert fault in cli("doctor")[1]


def test_a_plugin_of_the_users_own_is_neither_replaced_nor_removed(cli, project):
    path = write(project / ".opencode/plugins/dot-reflex.js", "export const Mine = async () => ({});\n")
    assert [cli(command, "opencode")[0] for command in ("install", "uninstall")] == [1, 1]
    assert "Mine" in path.read_text()
