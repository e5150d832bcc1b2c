import os
import shutil
import subprocess
import sys

import pytest

from dot_reflex._model._errors import InputError, WorkspaceError
from dot_reflex._model._settings import Checkpoints
from dot_reflex._workspace import Workspace, check_root
from trees import call, commit, edit, git, picture, restore, started, write

ODD = ["sp ace", "new\nline", "-dash", ":(magic)", "*", '"q\\', "é", os.fsdecode(b"\xff"), "git~1", "a/.git ", "x. "]


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


def test_everything_comes_back_byte_for_byte_and_the_undo_does_too(root):
    write(root, {name: b"\0\r\n" + os.fsencode(name) for name in ODD})
    write(root, {"crlf.txt": "a\r\n$Id$\n", ".gitattributes": "* text=auto ident working-tree-encoding=UTF-16\n"})
    write(root, {"secret": "s", "tool": "t", "private/key": "k", "swap": "file", "folder/inner": "i", "only_mode": ""})
    for name, mode in {"secret": 0o600, "tool": 0o750, "private": 0o700}.items():
        (root / name).chmod(mode)
    (root / "link").symlink_to("missing")
    (root / "empty/deeper").mkdir(parents=True)
    (root / "stays_empty").mkdir()
    before = picture(root)
    workspace = started(root)
    with call(workspace):
        for name in (*ODD, "crlf.txt", "secret", "tool", "link", "swap"):
            (root / name).unlink()
        for name in ("private", "folder", "empty"):
            shutil.rmtree(root / name)
        write(root, {"swap/now": "a folder", "folder": "a file", "link": "a file", "stays_empty/x": "", "n/e/w": ""})
        (root / "only_mode").chmod(0o640)
        (root / "made").mkdir()
    after = picture(root)
    assert workspace.obstacle() is None
    restored = workspace.rollback()
    assert picture(root) == before
    assert (root / "private").stat().st_mode & 0o777 == 0o700
    assert {"\\xff", "only_mode", "n/e/w"} <= set(restored.paths) and not restored.skipped
    restore(restored.undo)
    assert picture(root) == after


def test_the_users_repository_is_never_touched(root):
    write(root, {"a": "1", "b": "1", "forced.log": "kept by git", "lib/code": "1", "lib/.gitignore": "*.o\n"})
    commit(root / "lib")
    write(root, {".gitignore": "*.log\n"})
    git(root, "init", "-q")
    git(root, "add", "-f", "a", "b", "forced.log")
    git(root, "commit", "-qm", "first")
    write(root, {"a": "stashed"})
    git(root, "stash")
    write(root, {"a": "staged", "untracked": "u"})
    git(root, "add", "a")
    before = picture(root)
    workspace = started(root)
    edit(workspace, {"a": "x", "untracked": "x", "lib/code": "x", "lib/new": "x", "forced.log": "x"})
    assert workspace.rollback().paths == ("a", "forced.log", "lib/code", "lib/new", "untracked")
    assert picture(root) == before


def test_a_worktree_and_a_subfolder_report_their_revision(root, tmp_path):
    write(root, {"sub/a": "1"})
    commit(root)
    git(root, "worktree", "add", "-q", str(tmp_path / "tree"))
    for folder, name in ((tmp_path / "tree", "sub/a"), (root / "sub", "a")):
        before, workspace = picture(folder), started(folder)
        assert workspace.begin_call("c").revision == git(root, "rev-parse", "HEAD")
        write(folder, {name: "2"})
        assert workspace.end_call("c").changed == (name,)
        workspace.rollback()
        assert picture(folder) == before


def test_the_users_git_setup_has_no_say(root, tmp_path, monkeypatch):
    trap = f"touch {tmp_path}/ran"
    config = f'[filter "f"]\nclean = {trap}\nsmudge = {trap}\n[core]\nautocrlf = true\nfsmonitor = {trap}\n'
    write(root, {"a": "1\r\n"})
    commit(root)
    write(root, {".gitattributes": "* filter=f\n", ".git/config": (root / ".git/config").read_text() + config})
    write(tmp_path, {"home/.gitconfig": config, "home/git/ignore": "*\n"})
    for name in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_WORK_TREE", "GIT_TRACE"):
        monkeypatch.setenv(name, str(tmp_path / "elsewhere"))
    before, workspace = picture(root), started(root)
    edit(workspace, {"a": "2"})
    workspace.rollback()
    assert picture(root) == before
    assert sorted(os.listdir(tmp_path)) == ["home", "project"]


def test_it_returns_to_the_last_verified_checkpoint_for_the_agents_paths_only(root):
    workspace = started(root, {"a": "0", "mine": "0"})
    edit(workspace, {"a": "good"})
    workspace.checkpoint("passed", verified=True)
    write(root, {"mine": "edited", "notes": "new"})
    edit(workspace, {"a": "bad"})
    workspace.checkpoint("before a risky call")
    assert workspace.obstacle() is None
    assert workspace.rollback().paths == ("a",)
    assert [(root / name).read_text() for name in ("a", "mine", "notes")] == ["good", "edited", "new"]
    assert workspace.begin_call("next").changed == ()
    assert workspace.rollback().paths == ()


def test_ignored_files_that_are_not_held_are_neither_restored_nor_deleted(root):
    workspace = started(
        root, {".gitignore": ".env\ndata/\n", ".env": "key", "data/set": "1", "app": "1"}, ignored_kilobytes=0
    )
    write(root, {"data/later": "2"})
    edit(workspace, {".gitignore": "cache/\napp\n", "cache/x": "c", "app": "2"})
    edit(workspace, {".env": "edited"})
    assert workspace.rollback().paths == (".gitignore", "app")
    assert [(root / name).read_text() for name in (".env", "data/set", "data/later", "cache/x")] == ["edited", *"12c"]


def test_a_file_that_was_ignored_when_it_appeared_is_not_new(root):
    workspace = started(root, {".gitignore": "*.key\n"})
    write(root, {"late.key": "the user's"})
    edit(workspace, {".gitignore": ""})
    edit(workspace, {"late.key": "edited"})
    assert workspace.rollback().paths == (".gitignore",)
    assert (root / "late.key").exists()


def test_oversized_files_are_named_and_left_alone(root):
    big = b"x" * 2000
    workspace = started(root, {"big": big, "shrinks": big, "grows": "small"}, file_megabytes=0.001)
    assert workspace.checkpoint("again").left_out == ("big", "shrinks")
    workspace.begin_call("c")
    write(root, {"big": big * 2, "shrinks": "s", "grows": big + b"g", "new": big + b"n"})
    assert workspace.end_call("c").changed == ("big", "grows", "new", "shrinks")
    after, restored = picture(root), workspace.rollback()
    assert (restored.paths, restored.skipped) == ((), ("big", "grows", "new", "shrinks"))
    assert picture(root) == after


def test_a_folder_with_ignored_files_is_not_cleared_for_a_file(root):
    workspace = started(root, {".gitignore": "*.db\n", "thing": "file"})
    with call(workspace):
        (root / "thing").unlink()
        write(root, {"thing/code": "c", "thing/precious.db": "rows"})
    restored = workspace.rollback()
    assert (restored.paths, restored.skipped) == (("thing/code",), ("thing",))
    assert (root / "thing/precious.db").read_text() == "rows"


@pytest.mark.parametrize("ignored", ["", "src\n"])
def test_nothing_is_written_through_a_link(root, tmp_path, ignored):
    write(tmp_path, {"outside/a": "theirs", "outside/b": "theirs"})
    workspace = started(root, {"src/a": "1", "src/c": "1", "b": "1"})
    outside = picture(tmp_path / "outside")
    with call(workspace):
        write(root, {".gitignore": ignored})
        shutil.rmtree(root / "src")
        (root / "src").symlink_to(tmp_path / "outside")
        (root / "b").unlink()
        (root / "b").symlink_to(tmp_path / "outside/b")
    assert workspace.rollback().skipped == (("src/a", "src/c") if ignored else ())
    assert picture(tmp_path / "outside") == outside
    assert picture(root)["b"][0] == b"1"


def test_an_edit_that_keeps_size_and_times_is_seen(root):
    write(root, {"a": "1"})
    os.utime(root / "a", (1000, 1000))
    workspace = started(root)
    with call(workspace):
        write(root, {"a": "2"})
        os.utime(root / "a", (1000, 1000))
    assert workspace.rollback().paths == ("a",)


def test_python_does_not_run_the_bytecode_of_what_was_undone(root):
    def value():
        command = [sys.executable, "-E", "-S", "-c", "import module; print(module.value)"]
        return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()

    workspace = started(root, {"module.py": "value = 1\n"})
    for _ in range(3):  # the undo falls in the edit's second at least once
        with call(workspace):
            shutil.rmtree(root / "__pycache__", ignore_errors=True)
            write(root, {"module.py": "value = 2\n"})
            assert value() == "2"
        assert workspace.rollback().paths == ("module.py",)
        assert value() == "1"


def test_a_deleted_workspace_comes_back(root):
    workspace = started(root, {"a/b": "1"})
    before = picture(root)
    with call(workspace):
        shutil.rmtree(root)
    workspace.rollback()
    assert picture(root) == before


def test_a_store_inside_the_workspace_is_not_checkpointed(root, monkeypatch):
    monkeypatch.setenv("DOT_REFLEX_HOME", str(root / "var/state"))
    workspace = started(root, {"a": "1"})
    edit(workspace, {"a": "2"})
    assert workspace.rollback().paths == ("a",)


def test_a_later_run_drops_files_that_have_become_ignored(root):
    started(root, {"a": "1", "out/x": "1"}, run="first").release()
    write(root, {".gitignore": "out/\n", "a": "2"})
    workspace = started(root, run="second")
    edit(workspace, {"a": "3", "out/x": "3"})
    assert workspace.rollback().paths == ("a",)
    assert (root / "a").read_text() == "2"


def test_home_root_and_missing_folders_are_refused(tmp_path, monkeypatch):
    write(tmp_path, {"users/me/project/a": ""})
    (tmp_path / "link").symlink_to(tmp_path / "users/me")
    monkeypatch.setenv("HOME", str(tmp_path / "users/me"))
    check_root(str(tmp_path / "users/me/project"))
    for folder in ("/", "users", "users/me", "link", "missing", "users/me/project/a"):
        with pytest.raises(InputError):
            check_root(str(tmp_path / folder))
    with pytest.raises(InputError):
        Workspace(str(tmp_path / "link"), "run", Checkpoints()).checkpoint("start")


def test_no_checkpoint_and_no_git_are_clear_errors(root, monkeypatch):
    workspace = Workspace(str(root), "run", Checkpoints())
    with pytest.raises(WorkspaceError, match="no checkpoint"):
        workspace.rollback()
    monkeypatch.setenv("PATH", str(root))
    with pytest.raises(WorkspaceError, match="need git"):
        workspace.checkpoint("start")
