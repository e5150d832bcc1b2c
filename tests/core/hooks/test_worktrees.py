"""Checks and checkpoints follow the agent into a git worktree, and back."""

import shutil
import subprocess

import pytest

GOOD, BROKEN = "TOTAL = 42\n", "TOTAL = 41\n"


def git(folder, *words):
    author = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    subprocess.run(["git", *author, *words], cwd=folder, check=True, capture_output=True)


@pytest.fixture(params=["workspace = '.'", ""])
def worktree(request, agent, project):
    agent.settings(f'checks = [\'read -r line < total.py; test "$line" = "TOTAL = 42"\']\n{request.param}')
    (project / "total.py").write_text(GOOD)
    folder = project / ".claude" / "worktrees" / "fix"
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"], ["worktree", "add", folder]):
        git(project, *words)
    agent.prompt()
    return folder


def move(agent, tool, cwd, **response):
    assert agent.before((tool, {"action": "keep"} if tool == "ExitWorktree" else {})) == {}
    agent.common["cwd"] = str(cwd)
    agent.send("PostToolUse", **agent.call, tool_response=response)


def enter(agent, folder):
    move(agent, "EnterWorktree", folder, worktreePath=str(folder))


def write(agent, folder, text, name="total.py"):
    assert agent.before(("Write", {"file_path": str(folder / name), "content": text})) == {}
    (folder / name).write_text(text)
    agent.send("PostToolUse", **agent.call, tool_response={"type": "update"})


def checked(agent):
    agent.stop()
    return agent.events("check")[-1]["status"]


def test_broken_work_in_a_worktree_goes_back_until_it_is_mended(agent, project, worktree):
    enter(agent, worktree)
    write(agent, worktree, BROKEN)
    assert checked(agent) == "failed"
    (project / "total.py").write_text(BROKEN)
    write(agent, worktree, GOOD)
    assert (checked(agent), agent.recorded("outcome")[-1]["status"]) == ("passed", "succeeded")


def test_work_that_is_left_in_a_worktree_is_checked_there(agent, project, worktree):
    enter(agent, worktree)
    write(agent, worktree, BROKEN)
    move(agent, "ExitWorktree", project)
    assert checked(agent) == "failed"


@pytest.mark.parametrize("removed", [False, True])
def test_the_checks_come_home_with_their_first_baseline(agent, project, worktree, removed):
    write(agent, project, BROKEN)
    enter(agent, worktree)
    write(agent, worktree, "x = 1\n", "other.py")
    if removed:
        shutil.rmtree(worktree)
    move(agent, "ExitWorktree", project)
    if not removed:
        write(agent, project, "x = 1\n", "other.py")
    assert checked(agent) == "failed"


def test_a_worktree_that_the_shell_moved_to_is_followed_once_it_is_edited(agent, project, worktree):
    agent.common["cwd"] = str(worktree)
    agent.passes("git log")
    write(agent, project, BROKEN)
    assert checked(agent) == "failed"
    write(agent, worktree, "x = 1\n", "other.py")
    assert checked(agent) == "passed"


def test_a_sub_agents_worktree_moves_nothing(agent, project, worktree):
    write(agent, project, BROKEN)
    main = dict(agent.common)
    agent.common["agent_id"] = "helper"
    enter(agent, worktree)
    write(agent, worktree, GOOD)
    agent.common = main
    assert checked(agent) == "failed"


def test_a_session_that_starts_in_a_worktree_has_the_repositorys_trust(agent, worktree):
    agent.common |= {"session_id": "other", "cwd": str(worktree)}
    assert agent.prompt() == {}
    write(agent, worktree, BROKEN)
    assert agent.stop()["decision"] == "block"


def test_entering_a_worktree_is_enough_to_move_the_checks(agent, worktree):
    enter(agent, worktree)
    (worktree / "total.py").write_text("TOTAL = 41\n")
    agent.passes("echo 'TOTAL = 41' > total.py")
    assert checked(agent) == "failed"
