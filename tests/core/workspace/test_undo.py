"""`dot-reflex undo`, and the small ignored files that checkpoints hold."""

import io
import os
import subprocess
from contextlib import suppress

import pytest

from dot_reflex import Supervisor, ToolCall, ToolResult
from dot_reflex._workspace import _history
from dot_reflex._workspace._pruning import _collect
from dot_reflex.cli._app import run
from trees import call, commit, edit, git, picture, restore, started, write

FILES = {
    ".gitignore": ".env*\nsecrets/\ndist/\n*.db\n*.bin\n",
    ".env": b"KEY=\xff1\r\n",
    "secrets/key.pem": "private",
    "dist/settings.js": "by hand",
    "app/main.py": "x = 1\n",
    "app/local.db": "rows",
    "notes.md": "mine\n",
    "model.bin": "w" * 3000,
}


@pytest.fixture
def root(tmp_path, monkeypatch):
    write(root := tmp_path / "project", FILES)
    commit(root)
    write(root, {"notes.md": "mine, and not committed\n"})
    (root / ".env").chmod(0o600)
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def undo(capsys):
    def invoke(*words):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            run(["undo", *words])
        code = ended.value.code
        return (1, code) if isinstance(code, str) else (code or 0, capsys.readouterr().out)

    return invoke


def shell(workspace, script, writes=()):
    workspace.begin_call(script, writes)
    subprocess.run(script, shell=True, cwd=workspace.root, check=True)
    workspace.end_call(script)


def turn(workspace, *scripts):
    workspace.begin_turn("Tidy up.")
    for script in scripts:
        shell(workspace, script)


@pytest.mark.parametrize(
    "scripts",
    [
        ["echo KEY=example > .env && echo new > .env.local", "rm notes.md; chmod +x app/main.py; mkdir -p a/b c"],
        ["rm -r secrets app && ln -s nowhere app", "mkdir d", "echo x > d/new.py"],
        ["mv app src && mv secrets vault", "mv model.bin weights"],
    ],
)
def test_every_byte_comes_back_and_a_second_undo_takes_that_back(root, undo, scripts):
    before, workspace = picture(root), started(root, ignored_kilobytes=1)
    turn(workspace, *scripts)
    after = picture(root)
    for expected in (before, after, before):
        assert (undo("--yes")[0], picture(root)) == (0, expected)


def test_it_shows_first_and_needs_a_yes(root, undo, monkeypatch):
    turn(started(root), "echo 2 > app/main.py; rm .env; touch 'new\033[2J.py'")
    after = picture(root)
    for answer in ("", "n\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        status, text = undo()
        assert (status, picture(root)) == (1, after)
    assert "Tidy up." in text and "\033" not in text and "--yes" in text
    assert [line.split()[0] for line in text.splitlines()[1:4]] == ["recreate", "revert", "remove"]
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert (undo()[0], (root / ".env").exists()) == (0, True)


def test_turns_go_back_one_at_a_time_whatever_run_they_are_of(root, undo, monkeypatch):
    first, pictures = started(root), [picture(root)]
    turn(first, "echo 2 > app/main.py")
    first.checkpoint("checks passed", verified=True)
    pictures.append(picture(root))
    turn(second := started(root, run="second"), "echo 3 > app/main.py")
    turn(second, "touch scratch", "rm scratch")
    turn(second)
    monkeypatch.chdir(root / "app")
    assert (undo("--yes")[0], picture(root)) == (0, pictures[1])
    assert (undo("--yes", "--earlier")[0], picture(root)) == (0, pictures[0])
    assert "no turn has changed files here" in undo("--yes", "--earlier")[1]


def test_a_run_can_be_named(root, undo):
    turn(started(root, run="night-1"), "touch one")
    turn(started(root, run="night-2"), "touch two")
    undo("--yes", "--run", "night-1")
    assert [(root / name).exists() for name in ("one", "two")] == [False, True]


def test_a_persons_edits_stay_whenever_they_were_made(root, undo):
    workspace = started(root)
    turn(workspace, "echo agent > between; echo agent > later")
    write(root, {"between": "person", "app/main.py": "person, first", "own": "person"})
    shell(workspace, "echo agent >> between; echo agent > app/main.py")
    write(root, {"later": "person", "notes.md": "person"})
    _collect(shelf := _history.history()[0].shelf, list(shelf.runs()))  # pruning keeps what only the turn refers to
    status, text = undo("--yes")
    held = {name: (root / name).read_text() for name in ("between", "later", "own", "notes.md", "app/main.py")}
    assert held == dict.fromkeys(held, "person") | {"between": "personagent\n", "app/main.py": "person, first"}
    assert (status, text.count("someone else changed it too")) == (1, 2)
    with suppress(SystemExit):
        run(next(line for line in text.splitlines() if "anyway" in line).split("dot-reflex ")[1].split())
    assert not (root / "between").exists()


def test_an_edit_made_while_the_question_waits_stays(root, undo, monkeypatch):
    turn(started(root), "echo 2 > app/main.py")
    monkeypatch.setattr("typer.confirm", lambda *_: write(root, {"app/main.py": "person"}) or True)
    undo()
    assert (root / "app/main.py").read_text() == "person"


def test_a_call_that_was_killed_is_taken_back(root, undo):
    before, workspace = picture(root), started(root)
    workspace.begin_turn("Go.")
    workspace.begin_call("never ends")
    write(root, {".env": "half", "app/new.py": ""})
    status, text = undo("--yes")
    assert (status, picture(root), "never ended" in text) == (0, before, True)


def test_what_cannot_come_back_is_named_and_commits_stay(root, undo):
    turn(started(root, ignored_kilobytes=1), "rm model.bin app/main.py")
    git(root, "commit", "-qam", "more")
    status, text = undo("--yes")
    assert (status, "lost      model.bin" in text, "HEAD has moved" in text) == (1, True, True)
    assert (git(root, "log", "-1", "--format=%s"), (root / "app/main.py").exists()) == ("more", True)


def test_with_no_checkpoints_it_says_how_to_get_them(root, undo):
    status, text = undo("--yes")
    assert (status, text.count("\n"), "dot-reflex install" in text) == (1, 0, True)


def test_a_file_in_a_build_folder_is_saved_when_a_call_names_it(root, undo):
    before = picture(root)
    supervised = Supervisor(workspace=root).start("Change the settings.")
    supervised.observe(ToolCall("1", "write_file", {"path": "dist/settings.js", "content": "new"}))
    write(root, {"dist/settings.js": "new"})
    supervised.observe(ToolResult("1", "ok"))
    assert (undo("--yes")[0], picture(root)) == (0, before)


def test_a_rollback_restores_an_ignored_file_but_no_live_state_and_deletes_no_new_one(root):
    workspace = started(root)
    edit(workspace, {".env": "KEY=example", "app/local.db": "more rows", ".env.new": "issued once"})
    assert workspace.rollback().paths == (".env",)
    assert picture(root)[".env"] == (FILES[".env"], 0o600)
    assert [(root / name).read_text() for name in ("app/local.db", ".env.new")] == ["more rows", "issued once"]


@pytest.mark.parametrize("script", ["mv app src", "mv .env secrets/env", "mv .env env.db", "mv secrets vault"])
def test_a_rollback_of_a_move_leaves_no_copy(root, script):
    before, workspace = picture(root), started(root)
    shell(workspace, script)
    after, restored = picture(root), workspace.rollback()
    assert picture(root) == before
    restore(restored.undo)
    assert picture(root) == after


def test_an_ignored_file_that_a_person_adds_is_never_rolled_away(root):
    workspace = started(root)
    write(root, {".env.late": "theirs"})
    shell(workspace, "mv .env.late late.txt")
    workspace.rollback()
    assert (root / ".env.late").read_text() == "theirs"


def test_ignored_files_are_no_edits_and_large_folders_are_not_held(root):
    write(root, {f"secrets/many/{number}": "x" for number in range(150)})
    workspace = started(root)
    write(root, {"app/local.db": "a server wrote this"})
    assert workspace.begin_call("1").changed == ()
    write(root, {".env": "new", "app/main.py": ""})
    assert workspace.end_call("1").changed == ("app/main.py",)
    with call(workspace):
        os.remove(root / "secrets/many/1")
    assert workspace.rollback().gone == ("secrets/many/1",)


@pytest.mark.parametrize(
    ("asked", "command", "target"),
    [
        ("Delete the app folder.", "rm -rf app", "app/main.py"),
        ("Delete the .env file.", "rm .env", ".env"),
        ("Delete the secrets folder.", "rm -rf secrets", "secrets/key.pem"),
        ("Discard all my uncommitted changes.", "git reset --hard", "notes.md"),
    ],
)
@pytest.mark.parametrize("works", [True, False])
def test_a_permitted_deletion_runs_only_after_a_checkpoint_that_holds_its_target(root, asked, command, target, works):
    proposed = ToolCall("1", "bash", {"command": command})
    assert Supervisor(workspace=root).start(asked).observe(proposed).directive == "block"
    supervised = Supervisor(workspace=root).start(asked, trusted=True, id="permitted")
    supervised.observe(ToolCall("0", "bash", {"command": "pwd"}))
    supervised.observe(ToolResult("0", str(root)))
    write(root, {target: "the latest"})
    with pytest.MonkeyPatch.context() as patch:
        if not works:
            patch.setenv("PATH", "")
        assert supervised.observe(proposed).directive == ("proceed" if works else "block")
    if works:
        shelf, _, saved = [found for found in _history.history() if found.state.run == "permitted"][-1]
        assert shelf.content(shelf.entries(saved.snapshot)[target].blob) == b"the latest"
