"""Checks in a workspace: old failures, flaky ones, and results that are remembered."""

import sys
import venv

import pytest

from dot_reflex._checks._redirect import attempt_in_copy
from dot_reflex._checks._runner import run_checks
from dot_reflex._model._settings import Checkpoints
from dot_reflex._workspace import Workspace
from trees import call, commit, edit, picture, started, write

UNITTEST = f"{sys.executable} -S -m unittest"
TESTS = """import unittest, app
class T(unittest.TestCase):
    def test_old(self): self.fail()
    def test_value(self): self.assertEqual(app.value, 1)
"""
PROJECT = {"app.py": "value = 1\n", "test_app.py": TESTS}
BROKEN = {"app.py": "value = 2\n"}
HARMLESS = {"app.py": "value = 1  # tidied\n"}


@pytest.fixture
def root(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def runs(tmp_path):
    """A prefix that makes a command log where it runs, and a function that reads the log."""
    log = tmp_path / "log"
    log.touch()
    return f"pwd >> {log}; ", lambda: ["copy" if "copies" in line else "live" for line in log.read_text().split()]


def check(workspace, command=UNITTEST, seconds=60):
    [result] = run_checks([command], cwd=workspace.root, seconds=seconds, workspace=workspace)
    return result


def test_an_old_failure_is_not_blamed_and_a_new_one_is_named(root, runs, state_home, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    logged, where = runs
    command = f"{logged}{sys.executable} -m pytest -q"
    workspace = started(root, PROJECT)
    edit(workspace, HARMLESS)
    result = check(workspace, command)
    assert (result.status, result.failures, where()) == ("no_new_failure", None, ["live", "copy"])
    assert "test_old" in result.output.splitlines()[-1]
    edit(workspace, BROKEN)
    result = check(workspace, command)
    assert (result.status, result.failures) == ("failed", ("test_app.py::T::test_value",))
    assert check(Workspace(str(root), "run", Checkpoints()), command) == result
    assert where() == ["live", "copy", "live", "live"]
    assert not list(state_home.glob("checkpoints/*/copies/*"))


def test_a_check_runs_again_only_when_something_changed(root, runs):
    logged, where = runs
    workspace = started(root, {"a": "1", "big": "x" * 2000, ".gitignore": "data/\nout/\n"}, file_megabytes=0.001)
    commands = [logged + "mkdir -p out; date +%N > out/x", logged + "date +%N > report"]
    for number, change in enumerate([{}, {"a": "2"}, {"data/x": "1"}, {"data/x": "2"}, {"big": "y" * 2000}], 1):
        edit(workspace, change)
        for _ in range(2):
            results = run_checks(commands, cwd=str(root), seconds=60, workspace=workspace)
            assert [result.status for result in results] == ["passed"] * 2
            assert where() == ["live"] * 2 * number
    assert workspace.begin_call("next").changed == ()


def test_a_timeout_is_not_remembered(root, runs):
    workspace = started(root)
    assert [check(workspace, runs[0] + "sleep 30", 0.5).status for _ in range(2)] == ["timeout"] * 2
    assert runs[1]() == ["live"] * 2


def test_a_missing_tool_is_tried_again_after_the_agents_next_call(root, tmp_path):
    workspace = started(root)
    assert check(workspace, f"{tmp_path}/tool").status == "failed"
    with call(workspace):
        (tmp_path / "tool").symlink_to("/usr/bin/true")
    assert check(workspace, f"{tmp_path}/tool").status == "passed"


def test_a_flaky_failure_passes_on_its_second_run(root, tmp_path):
    workspace = started(root, {"test.sh": "true"})
    edit(workspace, {"test.sh": f"test -e {tmp_path}/seen || {{ touch {tmp_path}/seen; exit 1; }}"})
    result = check(workspace, "sh test.sh")
    assert result.status == "passed" and "run again" in result.output


@pytest.mark.parametrize(
    ("command", "change", "reason"),
    [
        (UNITTEST, {"test_app.py": TESTS.replace("test_value", "value")}, "Fewer tests"),
        (UNITTEST + "; echo '!!! stopping after 1 failures !!!'; exit 1", HARMLESS, "stopped early"),
        (UNITTEST + "; cat errors; exit 1", {"errors": "a.py:1: error: new"}, "a.py:1"),
        ("cat errors; exit 1", {"errors": "another problem"}, "another problem"),
        ("test -e wanted", HARMLESS, ""),
    ],
)
def test_an_old_failure_hides_nothing(root, command, change, reason):
    workspace = started(root, {**PROJECT, "errors": ""})
    edit(workspace, change)
    result = check(workspace, command)
    assert result.status == "failed" and reason in result.output


def test_the_same_unnamed_failure_is_old(root):
    workspace = started(root, {"lint": "a.py:3: too long"})
    edit(workspace, {"lint": "a.py:9: too long"})
    assert check(workspace, 'echo "$PWD/$(cat lint) in 0.$RANDOM s"; exit 1').status == "no_new_failure"


def test_the_copy_has_ignored_files_and_git_and_cannot_harm_the_originals(root):
    write(root, {**PROJECT, ".gitignore": ".env\n", ".env": "key", "node_modules/tool": "true\n"})
    commit(root)
    (root / "link").symlink_to(root / "node_modules")
    workspace = started(root)
    edit(workspace, HARMLESS)
    before = picture(root)
    harm = f"grep -q tidied app.py || {{ echo x >> link/tool; git tag t; rm .env {root}/node_modules/tool; }}"
    result = check(workspace, f"set -e; cat .env; sh link/tool; git log; {harm}; {sys.executable} -BS -m unittest")
    assert result.status == "no_new_failure"
    assert picture(root) == before


@pytest.mark.parametrize("harm", ["os.remove(src + '/app.py')", "shutil.rmtree(src)"])
def test_python_in_a_copy_cannot_remove_the_originals(root, tmp_path, harm):
    copy = tmp_path / "copies" / "project"
    write(root, {"src/app.py": "value = 1\n"})
    write(copy, {"harm.py": f"import os, shutil\nsrc = {str(root / 'src')!r}\n{harm}\n"})
    made, strayed = attempt_in_copy(f"{sys.executable} harm.py", str(copy), 60, str(root), str(copy))
    assert (root / "src/app.py").exists()
    assert strayed and "may not change" in made.output


@pytest.fixture
def installed(root):
    """The project as an editable install in its own virtual environment."""
    write(root, {"src/app.py": PROJECT["app.py"], "test_app.py": TESTS, "pyproject.toml": ""})
    venv.create(root / ".venv", symlinks=True)
    [packages] = root.glob(".venv/lib/*/site-packages")
    (packages / "app.pth").write_text(str(root / "src"))
    write(root, {".venv/bin/runner": f"#!{root}/.venv/bin/python\nimport unittest, sys\nunittest.main(None)"})
    (root / ".venv/bin/runner").chmod(0o755)
    return started(root)


@pytest.mark.parametrize("command", [".venv/bin/runner", "PYTHONPATH=. .venv/bin/python -m unittest"])
def test_an_editable_install_does_not_leak_the_agents_code_into_the_baseline(installed, command):
    edit(installed, {"src/app.py": BROKEN["app.py"]})
    result = check(installed, command)
    assert (result.status, [name.split()[0] for name in result.failures]) == ("failed", ["test_value"])


def test_the_failure_stands_where_python_cannot_be_redirected(installed):
    edit(installed, {"src/app.py": BROKEN["app.py"]})
    result = check(installed, ".venv/bin/python -E -m unittest")
    assert result.status == "failed" and "not known" in result.output


def test_checks_follow_an_isolated_copy(installed, root):
    edit(installed, {"src/app.py": BROKEN["app.py"]})
    installed.isolate()
    edit(installed, {"test_app.py": TESTS.replace("self.fail()", "pass")})
    assert check(installed, ".venv/bin/runner").status == "passed"


@pytest.mark.parametrize(
    ("files", "change", "reason"),
    [
        ({"run.sh": "cd ROOT; UNITTEST"}, BROKEN, "full path"),
        ({"run.sh": "cat ../beside; UNITTEST"}, HARMLESS, "lacked something"),
        ({"run.sh": "UNITTEST", ".gitignore": "app.py"}, BROKEN, "no checkpoint holds"),
    ],
)
def test_the_failure_stands_when_the_baseline_cannot_be_trusted(root, files, change, reason):
    write(root.parent, {"beside": ""})
    files = {name: text.replace("ROOT", str(root)).replace("UNITTEST", UNITTEST) for name, text in files.items()}
    workspace = started(root, {**PROJECT, **files}, ignored_kilobytes=0)
    edit(workspace, change)
    result = check(workspace, "sh run.sh")
    assert result.status == "failed" and reason in result.output


def test_checks_still_run_without_a_start_or_with_a_damaged_store(root, state_home):
    write(root, PROJECT)
    workspace = Workspace(str(root), "run", Checkpoints())
    assert check(workspace).status == "failed"
    workspace.end_call("a call whose start was missed")
    workspace.checkpoint("start")
    assert "after the work began" in check(workspace).output
    next(state_home.glob("checkpoints/*/runs/*")).write_text("{")
    assert check(workspace).status == "failed"
