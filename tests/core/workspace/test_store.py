"""Disk use, expiry, privacy and damage, and the commands that read the store."""

import json
import os
import time
from pathlib import Path

import pytest

from dot_reflex._model._errors import WorkspaceError
from dot_reflex._workspace import _history
from dot_reflex.cli._app import run
from trees import edit, picture, restore, started, write


def stored_bytes(home):
    return sum(path.stat().st_size for path in home.rglob("*") if path.is_file())


def test_the_cap_holds_and_spares_what_is_needed(tmp_path, state_home):
    started(tmp_path, {"data": os.urandom(200_000)}, run="finished").release()
    workspace = started(tmp_path, {"data": (first := os.urandom(200_000))}, megabytes=1.5)
    edit(workspace, {"data": (undone := os.urandom(200_000))})
    undo = workspace.rollback().undo
    for _ in range(10):
        edit(workspace, {"data": os.urandom(200_000)})
        assert workspace.checkpoint("before a risky call").left_out == ()
        assert stored_bytes(state_home) < 1.5 * 2**20
    assert {found.state.run for found in _history.history()} == {"run"}
    workspace.rollback()
    assert (tmp_path / "data").read_bytes() == first
    restore(undo)
    assert (tmp_path / "data").read_bytes() == undone


def test_a_tree_beyond_the_cap_keeps_its_small_files_and_names_the_rest(tmp_path, state_home):
    workspace = started(tmp_path, {"code": "1", "one": os.urandom(600_000), "two": os.urandom(700_000)}, megabytes=1)
    assert workspace.checkpoint("again").left_out == ("two",)
    assert stored_bytes(state_home) < 2**20
    edit(workspace, {"code": "2"})
    restored = workspace.rollback()
    assert (restored.paths, restored.skipped) == (("code",), ())


def test_old_runs_and_their_stores_expire(tmp_path, state_home, monkeypatch):
    started(tmp_path / "abandoned", {"a": os.urandom(200_000)}).isolate()
    started(tmp_path / "busy", {"a": os.urandom(200_000)}, run="old")
    later = time.time() + 31 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    started(tmp_path / "busy", {"a": "small"}, run="new")
    assert [found.state.run for found in _history.history()] == ["new"]
    assert stored_bytes(state_home) < 100_000


def test_the_daily_sweep_spares_a_copy_that_a_run_works_in(tmp_path, monkeypatch):
    workspace = started(tmp_path, {"a": "1"})
    copy = workspace.isolate()
    edit(workspace, {"a": "the attempt"})
    stray = Path(copy).parent.with_name("stray")
    stray.mkdir()
    later = time.time() + 2 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    started(tmp_path, run="next")
    assert Path(copy, "a").read_text() == "the attempt"
    assert not stray.exists()


def test_only_the_owner_can_read_the_store(tmp_path, state_home):
    workspace = started(tmp_path, {"a": "1"})
    edit(workspace, {"a": "2"})
    workspace.rollback()
    assert [path for path in (state_home, *state_home.rglob("*")) if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize(("text", "message"), [('{"version": 99}', "newer"), ("{", "damaged"), ("[]", "damaged")])
def test_a_state_that_cannot_be_read_is_a_clear_error(tmp_path, state_home, text, message):
    workspace = started(tmp_path)
    next(state_home.glob("checkpoints/*/runs/*")).write_text(text)
    with pytest.raises(WorkspaceError, match=message):
        workspace.checkpoint("again")


def test_a_damaged_object_stops_a_rollback_before_it_touches_anything(tmp_path, state_home):
    workspace = started(tmp_path, {"a": "1", "z": os.urandom(5000)})
    edit(workspace, {"a": "2", "z": "2"})
    largest = max(state_home.glob("checkpoints/*/git/objects/*/*"), key=lambda path: path.stat().st_size)
    largest.unlink()
    before = picture(tmp_path)
    with pytest.raises(WorkspaceError, match="damaged"):
        workspace.rollback()
    assert picture(tmp_path) == before


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        with pytest.raises(SystemExit) as stop:
            run(["checkpoints", *arguments])
        return stop.value.code, capfd.readouterr().out

    return invoke


def test_list_diff_restore_and_undo(tmp_path, cli):
    assert "no checkpoints" in cli("list")[1]
    workspace = started(tmp_path, {"a": "old\n", "b": "old\n", ".gitignore": "*.log\n", "x.log": "kept"})
    start = picture(tmp_path)
    write(tmp_path, {"a": "new\n", "b": "new\n", "\x1b[2Jc": "new\n", ".gitignore": "b\n"})
    second, now = workspace.checkpoint("\x1b[31mrisky").id, picture(tmp_path)
    first = json.loads(cli("list", "--json")[1].splitlines()[0])["id"]
    listing = cli("list")[1]
    assert first in listing and "risky" in listing and "\x1b" not in listing
    assert "-old\n+new\n" in cli("diff", first[:6], "a")[1] == cli("diff", first, "a", "--to", second)[1]

    assert cli("restore", first, "a")[1].startswith("restored  a\nTo undo:")
    assert cli("diff", first, "a") == (0, "")
    cli("restore", second)
    code, printed = cli("restore", first)
    assert (code, picture(tmp_path)) == (0, start) and "\x1b" not in printed
    cli("restore", printed.split()[-1])
    assert picture(tmp_path) == now


def test_bad_arguments_get_one_line(tmp_path, cli):
    id = started(tmp_path, {"a": "1"}).checkpoint("again").id
    assert "no checkpoint" in cli("restore", "zz")[0]
    assert "is not in checkpoint" in cli("restore", id, "typo")[0]
    assert "outside the workspace" in cli("diff", id, "../x")[0]
