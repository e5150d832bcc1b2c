"""Who changed what, when a person must be asked, and attempts that are set aside or isolated."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dot_reflex._model._errors import WorkspaceError
from dot_reflex._model._settings import Checkpoints
from dot_reflex._workspace import Workspace
from trees import call, commit, edit, git, picture, restore, started, write


def test_scans_tell_the_agents_changes_from_other_peoples(tmp_path):
    workspace = Workspace(str(tmp_path), "run", Checkpoints())
    assert workspace.begin_call("first") == ((), None)
    write(tmp_path, {"a": "1"})
    workspace.begin_call("second")
    write(tmp_path, {"b": "1", "__pycache__/b.pyc": "", "env/pyvenv.cfg": "", "env/bin/python": ""})
    assert workspace.end_call("first").changed == ("a", "b")
    assert workspace.end_call("second").changed == ("b",)
    write(tmp_path, {"c": "1"})
    workspace.checkpoint("a scan in between")
    assert workspace.end_call("never began").changed == ()
    assert Workspace(str(tmp_path), "run", Checkpoints()).begin_call("third").changed == ("c",)


def test_an_event_that_is_judged_again_gets_the_same_scans_and_leaves_no_call_open(tmp_path):
    workspace = started(tmp_path, {"a": "start"})
    write(tmp_path, {"a": "person"})
    for key in ("call", "call", "the same call, after another event"):
        assert workspace.begin_call(key, still_open=[]).changed == ("a",)
    write(tmp_path, {"b": "agent"})
    assert [workspace.end_call(key).changed for _ in range(2)] == [("b",), ("b",)]
    write(tmp_path, {"c": "person"})
    assert workspace.begin_call("next").changed == ("c",)


@pytest.mark.parametrize("when", ["before", "after", "during a call that never ends"])
def test_a_persons_edit_of_the_same_file_is_an_obstacle_and_survives_an_approval(tmp_path, when):
    workspace = started(tmp_path, {"a": "start"})
    if when.startswith("during"):
        workspace.begin_call("abandoned")
    if when != "after":
        write(tmp_path, {"a": "person"})
    edit(workspace, {"a": "person, agent"})
    if when == "after":
        write(tmp_path, {"a": "agent, person"})
    mixed = picture(tmp_path)
    assert workspace.obstacle() == 'someone else also changed "a"'
    undo = workspace.rollback().undo
    assert (tmp_path / "a").read_text() == "start"
    assert workspace.obstacle() is None
    restore(undo)
    assert picture(tmp_path) == mixed


def test_a_persons_file_in_the_way_is_an_obstacle(tmp_path):
    workspace = started(tmp_path, {"a": "start"})
    with call(workspace):
        (tmp_path / "a").unlink()
    write(tmp_path, {"a/notes": "person"})
    assert "a/notes" in workspace.obstacle()
    assert workspace.rollback().skipped == ("a",)
    assert (tmp_path / "a/notes").read_text() == "person"


@pytest.mark.parametrize(
    ("repository", "move"),
    [(".", ["commit", "--allow-empty", "-m", "x"]), (".", ["switch", "-c", "other"]), ("lib", ["commit", "-am", "x"])],
)
def test_a_moved_head_is_an_obstacle(tmp_path, repository, move):
    write(tmp_path, {"lib/a": "1"})
    commit(tmp_path / "lib")
    commit(tmp_path)
    workspace = started(tmp_path)
    edit(workspace, {"lib/a": "2"})
    assert workspace.obstacle() is None
    git(tmp_path / repository, *move)
    assert "HEAD moved" in workspace.obstacle()


@pytest.mark.parametrize("inner", [".", "sub"])
def test_another_run_is_an_obstacle_until_it_lets_go_or_falls_silent(tmp_path, monkeypatch, inner):
    workspace = started(tmp_path, {"a": "1", "sub/b": "1"})
    other = started(tmp_path / inner, run="other")
    edit(workspace, {"a": "2"})
    assert workspace.obstacle() == 'another run ("other") shares the workspace'
    other.release()
    assert workspace.obstacle() is None
    edit(other, {"c": "1"})
    assert "another run" in workspace.obstacle()
    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert workspace.obstacle() is None


def test_a_run_that_died_before_this_one_began_is_no_obstacle(tmp_path):
    script = "import sys, trees; trees.started(sys.argv[1], run='dead').begin_call('c')"
    variables = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script, str(tmp_path)], env=variables, check=True)
    workspace = started(tmp_path)
    edit(workspace, {"a": "1"})
    assert workspace.obstacle() is None


def test_a_finished_run_whose_call_overlapped_is_an_obstacle(tmp_path):
    workspace, other = started(tmp_path), started(tmp_path, run="other")
    with call(workspace):
        edit(other, {"theirs": "1"})
    other.release()
    assert "another run" in workspace.obstacle()


def test_parallel_calls_lose_no_change(tmp_path):
    workspace = started(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: edit(workspace, {name: name}), "abcdef"))
    assert workspace.obstacle() is None
    assert workspace.rollback().paths == tuple("abcdef")


def test_each_branch_stays_retrievable(tmp_path):
    workspace = started(tmp_path, {"a": "start"})
    attempts = {}
    for name in ("first", "second"):
        edit(workspace, {"a": name, name: name})
        tried = picture(tmp_path)
        attempts[workspace.branch().undo] = tried
        assert os.listdir(tmp_path) == ["a"]
    for id, tried in attempts.items():
        undo = restore(id).undo
        assert picture(tmp_path) == tried
        restore(undo)


def test_an_isolated_attempt_leaves_home_alone_until_it_is_adopted(tmp_path):
    write(tmp_path, {".gitignore": ".env\n", ".env": "key", "node_modules/x/i.js": "x", "a": "start", "mine": "0"})
    commit(tmp_path)
    workspace = started(tmp_path)
    assert workspace.adopt() is None
    edit(workspace, {"a": "failed", "junk": "j"})
    write(tmp_path, {"mine": "1"})
    home = picture(tmp_path)

    copy = Path(workspace.isolate())
    assert workspace.folder == str(copy) and not (copy / "junk").exists()
    assert [(copy / name).read_text() for name in ("a", ".env", "node_modules/x/i.js")] == ["start", "key", "x"]
    assert git(copy, "status", "--short") == git(copy, "remote") == ""
    edit(workspace, {"a": "bad again"})
    assert workspace.obstacle() is None
    assert workspace.rollback().paths == ("a",)
    edit(workspace, {"a": "passes", "b": "new"})
    workspace.checkpoint("passed", verified=True)
    assert picture(tmp_path) == home

    adopted = workspace.adopt()
    assert adopted.paths == ("a", "b", "junk") and workspace.folder == str(tmp_path)
    assert [(tmp_path / name).read_text() for name in ("a", "b", "mine")] == ["passes", "new", "1"]
    assert workspace.rollback().paths == ()
    restore(adopted.undo)
    assert picture(tmp_path) == home


def test_adopting_never_overwrites_a_persons_edit(tmp_path):
    workspace = started(tmp_path, {"a": "start"})
    copy = workspace.isolate()
    edit(workspace, {"a": "passes"})
    write(tmp_path, {"a": "person"})
    with pytest.raises(WorkspaceError, match="stays in"):
        workspace.adopt()
    assert ((tmp_path / "a").read_text(), Path(copy, "a").read_text()) == ("person", "passes")
