"""What `install` sets beside the hooks, and what hooks then do: checks, checks before a push, and rollback."""

import io
import os
import tomllib

import pytest

from dot_reflex import Supervisor
from dot_reflex._host._settings import trust_file
from trees import picture, write

WORKFLOW = "on: push\njobs:\n  ci:\n    steps:\n"


@pytest.fixture(autouse=True)
def programs(project, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"] + ":/usr/bin:/bin")


def with_ci(project, **scripts):
    """Each script is a step, and notes outside the project that it ran."""
    steps = "".join(f"      - run: bash {name}.sh\n" for name in scripts)
    files = {f"{name}.sh": f"echo {name} >> ../ran\n{text}\n" for name, text in scripts.items()}
    write(project, files | {".github/workflows/ci.yml": WORKFLOW + steps})


def ran(project):
    return path.read_text().split() if (path := project.parent / "ran").exists() else []


def at_a_terminal(monkeypatch, typed):
    monkeypatch.setattr("sys.stdin", terminal := io.StringIO(typed))
    terminal.isatty = lambda: True


def test_each_is_tried_once_and_those_that_work_are_written(cli, project):
    old = r"printf 'FAILED t.py::test_old\n1 failed, 3 passed in 0.1s\n'; exit 1"
    with_ci(project, test="./a 1", lint="./a 2", verify="./missing", check="./mend", spec=f"./a; {old}")
    write(project, {"a": "true", "mend": "echo mended > code.py", "code.py": "mine"})
    for name in ("a", "mend"):
        (project / name).chmod(0o755)
    status, text = cli("install", "claude-code", "--yes")
    assert (status, ran(project)) == (0, ["test", "lint", "verify", "check", "spec"])
    assert set(Supervisor().settings.checks) == {"bash lint.sh", "bash spec.sh", "bash test.sh"}
    assert 'it rewrote "code.py"' in text and "exit code 127" in text and "1 of its tests fail already" in text
    assert (project / "code.py").read_text() == "mine"
    assert "no turn has changed files" in cli("undo", "--yes")[1]
    before = picture(project)
    cli("install", "claude-code", "--yes")
    assert (picture(project), len(ran(project))) == (before, 5)


def test_nothing_runs_without_a_yes(cli, project, monkeypatch):
    with_ci(project, lint="./a")
    assert "`bash lint.sh`, from .github/workflows/ci.yml" in cli("install", "codex", "--yes", "--dry-run")[1]
    assert not (project / "reflex.toml").exists()
    assert "add --yes" in cli("install", "codex")[1]
    at_a_terminal(monkeypatch, "n\nn\n")
    cli("install", "codex")
    settings = Supervisor().settings
    assert (ran(project), settings.checks, settings.workspace) == ([], (), str(project))


def test_prose_needs_a_persons_own_yes(cli, project, monkeypatch):
    write(project, {"web/AGENTS.md": "Run `bash lint.sh` first.", "web/lint.sh": "echo lint >> ../../ran; cat lint.sh"})
    assert "only prose" in cli("install", "codex", "--yes")[1]
    assert (ran(project), Supervisor().settings.checks) == ([], ())
    at_a_terminal(monkeypatch, "y\ny\n")
    cli("install", "codex")
    settings = Supervisor().settings
    assert (ran(project), settings.checks) == (["lint"], ({"command": "bash lint.sh", "folder": "web"},))
    assert settings.checkpoints.roll_back_unattended


def test_with_none_found_it_says_so_and_checkpoints_are_on_only_in_a_repository(cli, project):
    (project / ".git").rmdir()
    assert "No checks were found" in cli("install", "codex", "--yes")[1]
    assert not (project / "reflex.toml").exists()
    (project / ".git").mkdir()
    cli("install", "codex")
    cli("install", "cursor")
    cli("uninstall", "codex")
    assert Supervisor().settings.workspace == str(project)
    cli("install", "cursor", "--rollback")
    cli("uninstall", "cursor")
    assert Supervisor().settings.checkpoints.roll_back_unattended


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("reflex.toml", "# ours\r\n[deny]\r\ncommands = [ 'npm publish*' ]  # never\r\n"),
        ("reflex.toml", "checks = 'true' # one\ndeny.commands = ['npm publish*']\ncheckpoints.megabytes = 9\n"),
        ("reflex.toml", "deny = { commands = ['npm publish*'] }\n[[checks]]\ncommand = 'true'\nfolder = 'a'\n"),
        ("pyproject.toml", "[tool.dot-reflex.deny]\ncommands = ['npm publish*']\n\n[tool.other] # theirs\nx = 1\n"),
    ],
)
def test_all_else_in_the_file_stays(cli, project, name, text):
    write(project, {name: text})
    trust_file(project / name)
    earlier = Supervisor().settings.checks
    assert cli("install", "codex", "--check", 'say "\\ é"', "--rollback")[0] == 0
    settings, new = Supervisor().settings, (project / name).read_bytes().decode()
    assert (settings.checks, settings.deny.commands) == ((*earlier, 'say "\\ é"'), ("npm publish*",))
    assert (settings.source, settings.checkpoints.roll_back_unattended) == (str(project / name), True)
    assert [line for line in text.splitlines(keepends=True) if line not in new and "checks" not in line] == []
    cli("install", "codex", "--no-rollback")
    assert not Supervisor().settings.checkpoints.roll_back_unattended


@pytest.mark.parametrize("text", ["allow.commands = ['*']\n", "checks = ['bash lint.sh']\nworkspace = '.'\n", "[deny"])
def test_a_file_that_is_not_trusted_is_neither_changed_nor_trusted_nor_run(cli, agent, project, text):
    with_ci(project, lint="./a")
    write(project, {"reflex.toml": text})
    assert cli("install", "claude-code", "--yes")[0] == 0
    status, said = cli("install", "claude-code", "--check", "make test")
    assert (status, said.count("\n"), (project / "reflex.toml").read_text()) == (1, 0, text)
    agent.prompt()
    agent.edit()
    agent.stop()
    assert ran(project) == []


def test_after_install_a_lint_that_only_ci_names_sends_the_answer_back_and_undo_restores(cli, agent, project):
    with_ci(project, lint="! grep -n TODO total.py")
    write(project, {"total.py": "TOTAL = 1\n", ".gitignore": ".env\n", ".env": "KEY=1\n"})
    cli("install", "claude-code", "--yes")
    assert tomllib.loads((project / "reflex.toml").read_text()) == {"workspace": ".", "checks": ["bash lint.sh"]}
    before = picture(project)
    agent.prompt()
    does(agent, {"total.py": "TOTAL = 2  # TODO\n", ".env": ""})
    assert "TODO" in agent.stop()["reason"]
    assert (cli("undo", "--yes")[0], picture(project)) == (0, before)


def does(agent, files):
    name = next(iter(files))
    assert agent.before(("Edit", {"file_path": str(agent.project / name), "new_string": files[name]})) == {}
    write(agent.project, files)
    return agent.send("PostToolUse", **agent.call, tool_response={})


def test_a_push_waits_for_the_checks(agent, project):
    agent.settings("workspace = '.'\nchecks = ['! grep -n TODO total.py']\ncheck_before_push = true\n")
    write(project, {"total.py": ""})
    agent.common["permission_mode"] = "default"
    agent.prompt("Fix the total and push.")
    does(agent, {"total.py": "x = 1  # TODO\n"})
    refusal = agent.before("git commit -am fix && git push")["hookSpecificOutput"]
    assert (refusal["permissionDecision"], "1:x = 1" in refusal["permissionDecisionReason"]) == ("deny", True)
    assert agent.decision("git push") == "ask"
    does(agent, {"total.py": "x = 1\n"})
    assert agent.decision("git push origin main") is None


def test_checks_before_a_push_end_within_the_hooks_time(agent):
    agent.settings("checks = ['sleep 600', 'sleep 601']\ncheck_before_push = true\nlimits.push_check_seconds = 900\n")
    agent.words += ["--deadline", "1"]
    agent.prompt("Push it.")
    assert agent.decision("git push") is None
    assert [event["status"] for event in agent.events("check")] == ["timeout", "timeout"]


@pytest.mark.parametrize(
    ("setting", "mode", "person", "left"),
    [
        ("true", "dontAsk", None, "x = 1\n"),
        ("true\nsignals.regression = 'branch'", "bypassPermissions", None, "x = 1\n"),
        ("false", "dontAsk", None, "y = 2\n"),
        ("true", "default", None, "y = 2\n"),
        ("true", "dontAsk", "total.py", "y = 2\n"),
        ("true", "dontAsk", "notes.md", "x = 1\n"),
    ],
)
def test_hooks_roll_back_only_if_set_unattended_and_clear_of_a_persons_edits(
    agent, project, setting, mode, person, left
):
    agent.settings(f"workspace = '.'\ncheckpoints.roll_back_unattended = {setting}\n")
    agent.common["permission_mode"] = mode
    agent.prompt()
    does(agent, {"total.py": "x = 1\n"})
    agent.passes("pytest -q", "12 passed in 0.40s")
    for attempt in range(3):
        write(project, {person: "mine"} if person and attempt == 1 else {})
        does(agent, {"total.py": f"y = {attempt}\n"})
        assert agent.before("pytest -q") == {}
        failure = "Exit code 1\nFAILED tests/test_a.py::test_total\n1 failed, 11 passed in 0.40s"
        agent.send("PostToolUseFailure", **agent.call, error=failure)
    assert (project / "total.py").read_text() == left
    assert person != "notes.md" or (project / person).read_text() == "mine"
