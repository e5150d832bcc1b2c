"""Checks for one folder, and checks that are functions."""

import sys
import threading

import pytest

from acting import Agent
from dot_reflex import Completion, InputError, Supervisor
from dot_reflex._checks._runner import run_checks
from dot_reflex._checks._trial import Trial, quickest_first
from dot_reflex._project_checks import Found
from trees import edit, started, write

PARTS = [{"command": "test -f a.py", "folder": "api"}, {"command": "test -f a.js", "folder": "my web"}]
API, WEB = "cd api && test -f a.py", "cd 'my web' && test -f a.js"


@pytest.mark.parametrize(
    ("changed", "more", "expected"),
    [
        (["api/b.py", "README.md"], [], [API]),
        (["my web/b.js"], ["true"], [WEB, "true"]),
        (["api2/b.py"], ["true"], ["true"]),
        (["api/b.py", "shared/b.py"], [], [API, WEB]),
    ],
)
def test_a_check_with_a_folder_runs_there_when_that_part_changed(tmp_path, changed, more, expected):
    workspace = started(tmp_path / "project", {"api/a.py": "", "my web/a.js": ""})
    edit(workspace, dict.fromkeys(changed, "new"))
    results = run_checks([*PARTS, *more], cwd=workspace.root, seconds=60, workspace=workspace)
    assert [(result.command, result.status) for result in results] == [(name, "passed") for name in expected]


def test_a_failure_in_a_part_goes_back_also_after_a_resume(tmp_path):
    write(root := tmp_path / "project", {"api/a.py": "", "my web/a.js": ""})
    agent = Agent(workspace=root, checks=PARTS)
    agent.edit("api/a.py", does=(root / "api/a.py").unlink)
    agent.run.save()
    verdict = Supervisor(settings=False).resume(agent.run.id).observe(Completion("Done."))
    assert (verdict.directive, API in verdict.message) == ("block", True)


@pytest.mark.parametrize(
    ("check", "cause"),
    [({"folder": "a"}, "needs a command"), ({"command": "x", "folder": "../a"}, "inside"), ({"cmd": "x"}, "command")],
)
def test_a_bad_check_is_refused(check, cause):
    with pytest.raises(InputError, match=cause):
        Supervisor(settings=False, checks=[check])


async def later():
    return "the total is off"


def asserts():
    assert 1 + 1 == 3, "the sum"


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (lambda: True, None),
        (lambda: None, None),
        (lambda folder: folder.endswith("project"), None),
        (lambda: False, "returned False"),
        (lambda: 0, "not True"),
        (lambda: sys.exit(2), "SystemExit"),
        (later, "the total is off"),
        (asserts, "the sum"),
    ],
)
def test_a_function_is_a_check(tmp_path, function, said):
    write(root := tmp_path / "project", {"a.py": ""})
    agent = Agent(workspace=root, checks=[function, lambda: True])
    agent.edit("a.py", does=lambda: write(root, {"a.py": "x = 1"}))
    agent.run.save()
    run = agent.supervisor.resume(agent.run.id)
    verdict = run.observe(Completion("Done."))
    assert said in verdict.message if said else (run.outcome.status, run.outcome.basis) == ("succeeded", "checks")


def test_a_function_that_hangs_leaves_the_answer_unverified():
    released = threading.Event()
    agent = Agent(checks=[released.wait], limits={"check_seconds": 0.05, "verifications": 0})
    agent.edit()
    agent.tell(Completion("Done."))
    released.set()
    assert agent.run.outcome.status == "unverified"


def test_the_quickest_come_first_but_a_build_stays_ahead_of_its_tests():
    took = {"slow": 9, "build": 5, "test": 2, "lint": 1, "broken": 0}
    found = {name: Found(name, "web" if name == "lint" else ".", "", builds=name == "build") for name in took}
    trials = [Trial(found[name], name != "broken", seconds, "") for name, seconds in took.items()]
    assert [check.command for check in quickest_first(trials)] == ["lint", "build", "test", "slow"]
