"""Files that no checkpoint holds, which the agent moves: going back returns them, or leaves them and says so."""

import os
import subprocess
from functools import partial
from pathlib import Path

import pytest

from acting import Agent
from dot_reflex._workspace import _history, _inventory
from stored import command
from trees import call, commit, picture, restore, started, write

FILES = {
    ".gitignore": ".env\ndata/\n*.db\n",
    ".env": "KEY=1\n",
    "data/users.csv": "ann\n",
    "data/old/orders.csv": "7,30\n",
    "app/main.py": "x = 1\n",
    "app/local.db": "rows",
    "big.bin": "x" * 2000,
    "node_modules/left/index.js": "pad",
}
# Each call of the agent's is one string.
RETURNED = {
    "a folder": ["mv data dataset"],
    "a file": ["mv .env env.bak"],
    "along with its folder": ["mv app src"],
    "too large": ["mkdir assets && mv big.bin assets/model.bin"],
    "out of its folder": ["mv data/old/orders.csv ."],
    "into an ignored folder": ["mv .env data/env"],
    "to an ignored name": ["mv .env env.db"],
    "over a tracked file": ["mv .env app/main.py"],
    "twice": ["mv .env one", "mkdir d && mv one d/two"],
    "into a folder that moved": ["mv data dataset", "mv .env dataset/env"],
    "within a folder that moved": ["mv data dataset", "mv dataset/users.csv dataset/people.csv"],
    "out of a folder as it moved": ["mv data dataset && mv dataset/users.csv ."],
    "copied and removed": ["cp .env env.bak && rm .env"],
    "copied, and later removed": ["cp -r data dataset", "rm -r data"],
    "un-ignored, then moved": [": > .gitignore", "mv .env env.bak && mv data dataset"],
    "moved as it was un-ignored": [": > .gitignore && mv data dataset"],
    "a file in its folder's place": ["mv data/users.csv data/old . && rmdir data && echo new > data"],
    "an empty folder in its place": ["mv data dataset && mkdir data"],
    "dependencies": ["mv node_modules modules.old"],
    "the repository": ["mv .git git.bak"],
    "and back": ["mv data dataset", "mv dataset data"],
}
LEFT = {
    "its place is taken": (["mv .env env.bak && echo KEY=2 > .env"], "env.bak", ".env"),
    "copied and overwritten": (["cp .env saved", "echo KEY=2 > .env"], "saved", ".env"),
    "edited at once": (["mv .env settings && echo MORE=1 >> settings"], "settings", ".env"),
    "edited, and moved on": (["mv .env one", "echo MORE=1 >> one", "mv one two"], "two", ".env"),
    "packed": (["tar czf backup.tgz data && rm -r data"], "backup.tgz", "data/"),
    "packed, and later removed": (["tar czf data.tgz data", "rm -r data"], "data.tgz", "data/"),
}


@pytest.fixture
def root(tmp_path):
    write(tmp_path / "project", FILES)
    commit(tmp_path / "project")
    return tmp_path / "project"


def shell(folder, script):
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True)


def work(workspace, *scripts):
    for script in scripts:
        with call(workspace):
            shell(workspace.folder, script)


def begin(root):
    return started(root, file_megabytes=0.001, ignored_kilobytes=0)


def start_id():
    return _history.history()[0].saved.id


@pytest.mark.parametrize("scripts", RETURNED.values(), ids=RETURNED)
def test_a_rollback_moves_it_back_and_can_be_undone(root, scripts):
    before, workspace = picture(root), begin(root)
    work(workspace, "echo broken > new.py", *scripts)
    after = picture(root)
    restored = workspace.rollback()
    assert picture(root) == before
    assert (restored.skipped, restored.left, restored.gone) == ((), (), ())
    assert workspace.begin_call("next").changed == ()
    restore(restored.undo)
    assert {found for found in after.values() if found != "folder"} <= set(picture(root).values())


@pytest.mark.parametrize("script", ["mv data dataset", "mv .env env.bak", "mv app src", "mv big.bin large.bin"])
def test_a_restore_by_hand_moves_it_back_and_its_undo_is_exact(root, script):
    before = picture(root)
    begin(root).release()
    shell(root, script)
    after, restored = picture(root), restore(start_id())
    assert picture(root) == before
    restore(restored.undo)
    assert picture(root) == after


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize(("scripts", "holder", "origin"), LEFT.values(), ids=LEFT)
def test_what_cannot_go_back_is_left_and_named(root, scripts, holder, origin, by_hand):
    workspace = begin(root)
    work(workspace, "echo broken > new.py", *scripts)
    content = (root / holder).read_bytes()
    restored = restore(start_id()) if by_hand else workspace.branch()
    assert (root / holder).read_bytes() == content
    assert restored.paths == ("new.py",)
    assert list(dict(restored.left)) == [holder] and dict(restored.left)[holder].startswith(origin)


def test_a_deleted_file_is_named_and_the_agents_own_by_products_are_not(root):
    workspace = begin(root)
    work(workspace, "rm -r data", "echo t > tmp.db", "rm tmp.db && echo broken > new.py && echo more >> app/local.db")
    restored = workspace.rollback()
    assert (restored.paths, restored.left, restored.gone) == (("new.py",), (), ("data/",))


def test_a_file_that_a_person_adds_during_the_run_is_followed(root):
    workspace = begin(root)
    write(root, {"late.db": "the user's"})
    work(workspace, "mv late.db late.txt")
    assert workspace.rollback().moved == (("late.txt", "late.db"),)


def test_a_persons_move_and_a_verified_one_stand(root):
    workspace = begin(root)
    work(workspace, "mv app src")
    workspace.checkpoint("passed", verified=True)
    shell(root, "mv .env env.bak")
    before = picture(root)
    work(workspace, "echo broken > new.py")
    assert workspace.rollback()[3:] == ((), (), ())
    assert picture(root) == before


def test_a_file_from_a_folder_too_large_to_list_is_left(root, monkeypatch):
    monkeypatch.setattr(_inventory, "MOST_IN_A_FOLDER", 0)
    os.utime(root / "data/users.csv", (1000, 1000))
    workspace = begin(root)
    work(workspace, "mv data/users.csv . && echo broken > new.py")
    workspace.rollback()
    assert [path.read_text() for path in root.glob("**/users.csv")] == ["ann\n"]


def test_nothing_is_moved_through_a_link(root, tmp_path):
    (tmp_path / "outside").mkdir()
    workspace = begin(root)
    work(workspace, "mv data/users.csv users.db && rm -r data && echo data >> .gitignore && ln -s ../outside data")
    assert dict(workspace.rollback().left)["users.db"] == "data/users.csv"
    assert os.listdir(tmp_path / "outside") == []


def test_an_isolated_attempt_starts_with_what_was_moved_and_brings_its_own_moves_home(root):
    expected = {name.replace("app", "src"): found for name, found in picture(root).items() if ".git/" not in name}
    workspace = begin(root)
    work(workspace, "mv data dataset && mv .env env.bak")
    copy = Path(workspace.isolate())
    assert ((copy / ".env").read_text(), (copy / "data/users.csv").read_text()) == ("KEY=1\n", "ann\n")
    work(workspace, "mv app src")
    workspace.adopt()
    assert {name: found for name, found in picture(root).items() if ".git/" not in name} == expected


def test_the_agent_is_told_what_came_back_and_what_did_not(root):
    agent = Agent(workspace=root, checkpoints={"ignored_kilobytes": 0})
    agent.edit("app/main.py", new="x = 2\n", does=lambda: write(root, {"app/main.py": "x = 2\n"}))
    agent.passes()
    for attempt, script in enumerate(["mv data dataset", "mv .env env.bak; echo B=2 > .env", "rm app/local.db"]):
        script += f"; echo y = {attempt} > app/main.py"
        agent.edit("app/main.py", new=f"y = {attempt}\n", does=partial(shell, root, script))
        verdict = agent.fails()
    assert verdict.action == "rollback"
    assert (root / "data/users.csv").read_text() == "ann\n" and (root / "env.bak").read_text() == "KEY=1\n"
    assert 'Moved back: "dataset/ to data/".' in verdict.message
    assert 'Do not delete "env.bak": it was left, and may be all there is of ".env".' in verdict.message
    assert 'Still missing, and in no checkpoint: "app/local.db".' in verdict.message


def test_the_command_says_what_it_did(root, capsys):
    begin(root).release()
    shell(root, "mv data dataset && mv .env env.bak && echo KEY=2 > .env && rm big.bin")
    status, output, _ = command(capsys, "checkpoints", "restore", start_id())
    assert status == 1
    for line in (
        "moved     dataset/ to data/",
        "left      env.bak (it may be all there is of .env",
        "missing   big.bin",
    ):
        assert line in output
