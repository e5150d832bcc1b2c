"""A process that is killed, or a disk that fills, at any step."""

import errno
import os
import resource
import shutil
import signal
import sys
import tempfile
from itertools import count
from pathlib import Path

import pytest

from dot_reflex._model._errors import WorkspaceError
from dot_reflex._model._settings import Checkpoints
from dot_reflex._workspace import Workspace, _history
from trees import call, edit, picture, restore, started, write

CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.symlink", "os.chmod", "subprocess.Popen"}


def in_child(action):
    """The exit code of a process that does `action`; minus the signal if it is killed."""
    if not (child := os.fork()):
        try:
            os._exit(action() or 0)
        finally:
            os._exit(99)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def killed_at(step, action):
    """Whether SIGKILL came, just before the `step`th thing that `action` does to the disk or to another process."""
    steps = count()

    def hook(event, arguments):
        writes = event == "open" and arguments[2] & os.O_WRONLY
        makes = event == "os.mkdir" and not os.path.exists(arguments[0])
        if (event in CHANGES or writes or makes) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def doomed():
        sys.addaudithook(hook)
        action()

    code = in_child(doomed)
    assert code in (0, -signal.SIGKILL)
    return bool(code)


def spoil(workspace, root):
    with call(workspace):
        shutil.rmtree(root / "swap")
        write(root, {"a": "agent", "new/file": "agent", "swap": "now a file"})


def test_a_killed_rollback_is_finished_or_never_began(tmp_path):
    outcomes = set()
    for step in count():
        root = tmp_path / str(step)
        workspace = started(root, {"a": "start", "swap/inner": "start"})
        start = picture(root)
        spoil(workspace, root)
        spoiled = picture(root)
        killed = killed_at(step, workspace.rollback)
        left = picture(root)

        assert workspace.obstacle() is None
        assert picture(root) in (start, spoiled)
        outcomes.add((left in (start, spoiled), picture(root) == start))
        if picture(root) == spoiled:
            workspace.rollback()
        assert picture(root) == start
        restore(_history.history(str(root))[-1].saved.id)
        assert picture(root) == spoiled
        if not killed:
            break
    assert outcomes == {(True, False), (False, True), (True, True)}  # before, in the middle of and after the writes


@pytest.mark.parametrize("first", [True, False])
def test_a_killed_checkpoint_spoils_nothing(tmp_path, monkeypatch, first):
    for step in count():
        root = tmp_path / str(step)
        monkeypatch.setenv("DOT_REFLEX_HOME", str(tmp_path / f"state{step}"))
        write(root, {"a": "start", "swap/inner": "start"})
        workspace, start = Workspace(str(root), "run", Checkpoints()), picture(root)
        if not first:
            workspace.begin_call("c")
            write(root, {"a": "agent"})
            (root / "swap/inner").unlink()
        killed = killed_at(step, lambda workspace=workspace: workspace.checkpoint("c"))
        if first:
            workspace.begin_call("c")
            write(root, {"a": "agent"})
        assert "a" in workspace.end_call("c").changed
        workspace.rollback()
        assert picture(root) == start
        if not killed:
            break
    assert step > 8


def test_an_edit_between_the_kill_and_the_next_start_is_kept(tmp_path):
    workspace = started(tmp_path, {"a": "start", "b": "start", "c": "start"})
    edit(workspace, {"a": "agent", "b": "agent", "c": "agent"})

    def doomed():
        sys.addaudithook(lambda event, given: event == "os.rename" and given[1] == "b" and os.kill(os.getpid(), 9))
        workspace.rollback()

    assert in_child(doomed) == -signal.SIGKILL
    write(tmp_path, {"b": "person"})
    started(tmp_path, run="next")
    assert {name: content for name, (content, _) in picture(tmp_path).items()} == {
        "a": b"start",
        "b": b"person",
        "c": b"start",
    }


def test_the_lock_file_of_a_killed_git_is_cleared(tmp_path, state_home):
    workspace = started(tmp_path, {"a": "start"})
    [index] = state_home.glob("checkpoints/*/indexes/*")
    index.with_suffix(".lock").write_text("half an index")
    index.write_text("cut")
    edit(workspace, {"a": "agent"})
    assert workspace.rollback().paths == ("a",)


def with_file_limit(size, action):
    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        with pytest.raises(WorkspaceError, match=r"^cannot .*the disk is full.*free some space"):
            action()

    assert in_child(limited) == 0


@pytest.mark.parametrize("size", [0, 50_000])
def test_a_full_disk_fails_a_checkpoint_clearly(tmp_path, state_home, size):
    workspace = started(tmp_path, {"a": "start"})
    workspace.begin_call("c")
    write(tmp_path, {"big": os.urandom(100_000)})
    with_file_limit(size, lambda: workspace.checkpoint("c"))
    assert not list(state_home.rglob("tmp_obj*"))
    assert workspace.end_call("c").changed == ("big",)
    assert workspace.rollback().paths == ("big",)


def test_a_rollback_that_fills_the_disk_is_undone(tmp_path):
    workspace = started(tmp_path, {"a": "start", "big": os.urandom(100_000)})
    start = picture(tmp_path)
    edit(workspace, {"a": "agent", "big": "agent", "new/file": "agent"})
    spoiled = picture(tmp_path)
    with_file_limit(50_000, workspace.rollback)
    assert picture(tmp_path) == spoiled
    workspace.rollback()
    assert picture(tmp_path) == start


def test_a_rollback_that_cannot_even_be_undone_is_undone_later(tmp_path):
    workspace = started(tmp_path, {"a": "start"})
    edit(workspace, {"a": "agent", "new": "agent"})
    spoiled = picture(tmp_path)

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.MonkeyPatch.context() as patch, pytest.raises(WorkspaceError, match="disk is full"):
        patch.setattr(os, "fchmod", full)
        workspace.rollback()
    assert picture(tmp_path) != spoiled
    assert workspace.obstacle() is None
    assert picture(tmp_path) == spoiled
    assert workspace.rollback().paths == ("a", "new")


def test_files_that_the_user_may_not_read_or_write_are_named(tmp_path):
    started(tmp_path)  # an ordinary user may be unable to import what this loads

    def as_ordinary_user():
        if os.geteuid() == 0:
            os.setuid(65534)
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            os.environ.update(DOT_REFLEX_HOME=f"{folder}/state", PATH=os.defpath + os.pathsep + os.environ["PATH"])
            root = Path(folder, "project")
            write(root, {"a": "1", "locked/b": "1", "unreadable": "1", "shut/c": "1"})
            for name in ("unreadable", "shut"):
                (root / name).chmod(0)
            workspace = started(root)
            assert workspace.checkpoint("again").left_out == ("shut", "unreadable")
            edit(workspace, {"a": "2", "locked/b": "2"})
            (root / "locked").chmod(0o500)
            restored = workspace.rollback()
            assert (restored.paths, restored.skipped) == (("a",), ("locked/b",))

    assert in_child(as_ordinary_user) == 0
