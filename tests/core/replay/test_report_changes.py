"""What the report says of where a run worked, what it changed, each of its turns, and what to do next."""

import html
import os
import re
import shlex
import subprocess
import sys
import time

import pytest

from dot_reflex import Supervisor
from dot_reflex._pages import _page
from dot_reflex._pages._next_steps import report_command, resume_command, undo_command
from dot_reflex._pages._story import Story
from night_of_runs import replace, supervised, user
from recorded import answer, edit, looping_run, shell, task, untested_run, verified_run, written

UNVERIFIED = [*untested_run(), answer("It is done."), answer("Really done.")]
QUESTION = [user("What does a leap year mean?"), answer("A year of 366 days.")]
PATCH = "*** Begin Patch\n*** Update File: src/a.py\n@@ def f():\n keep\n-old\n+new\n*** End Patch"


@pytest.fixture
def page(cli):
    def render(*arguments):
        done = cli("report", *arguments, "-o", "-")
        assert done.status == 0, done.err
        return done.out

    return render


def found(pattern, page):
    return [html.unescape(text) for text in re.findall(pattern, page)]


def diff_lines(page):
    return found(r'<span class="(?:added|removed|same)">([^<]*)', page)


def files(page):
    return re.findall(r'<li><span class="why">(\w+)</span> <code>([^<]*)', page)


def call(id, tool, arguments, **result):
    return [
        {"type": "tool_call", "id": id, "tool": tool, "arguments": arguments},
        {"type": "tool_result", "id": id, **result},
    ]


def git(folder, *words, at=None):
    dates = {"GIT_COMMITTER_DATE": f"{at:.0f} +0000"} if at else {}
    who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run(["git", "-C", folder, *who, *words], check=True, capture_output=True, env=os.environ | dates)


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "ann's $(shop)"
    folder.mkdir()
    git(folder, "init", "-b", "main")
    git(folder, "commit", "--allow-empty", "-m", "start", at=time.time() - 9000)
    return folder


@pytest.mark.parametrize(
    ("events", "lines"),
    [
        (replace("e", "src/a.py", "keep\nold", "keep\nnew"), [" keep", "-old", "+new"]),
        (call("e", "apply_patch", {"input": PATCH}), [" keep", "-old", "+new"]),
        (shell("e", f"apply_patch <<'EOF'\n{PATCH}\nEOF"), [" keep", "-old", "+new"]),
        (shell("e", "cat > src/a.py <<'EOF'\nnew\nEOF"), ["+new"]),
        (shell("e", "echo new > src/a.py && pytest", "1 failed", 1), ["+new"]),
        ([*edit("one", "src/a.py"), *edit("two", "src/a.py")], ["+# one", "-# one", "+# two"]),
    ],
)
def test_an_edit_is_a_diff_however_it_was_made(page, tmp_path, events, lines):
    made = page(written(tmp_path, [task("Edit"), *events]))
    assert diff_lines(made) == lines
    assert [path for _, path in files(made)] == ["src/a.py"]


def test_what_changed_nothing_is_not_listed(page, tmp_path):
    edit_call = replace("e", "src/a.py", "old", "new")[0]
    events = [
        *(edit_call, {"type": "tool_result", "id": "e", "status": "error", "output": "No match."}),
        *call("b", "bash", {"command": "rm src/b.py && pytest"}, status="blocked"),
        *shell("c", "mkdir src/new && cat src/a.py > /tmp/copy"),
        *edit("d", "src/try.py"),
        *shell("r", "rm src/try.py"),
    ]
    made = page(written(tmp_path, [task("Edit"), *events]))
    assert (files(made), diff_lines(made)) == ([], [])
    assert "changed</span>" not in made


def test_a_scan_shows_what_a_call_does_not_name(page, tmp_path):
    events = call("g", "bash", {"command": "./generate"}, exit_code=1, changed=["src/api.py", "tests/test_api.py"])
    made = page(written(tmp_path, [task("Generate"), *events]))
    assert files(made) == [("edited", "tests/test_api.py"), ("edited", "src/api.py")]
    assert "2 files changed" in made
    assert "It ran <code>./generate</code>" in made


def test_tests_that_were_there_are_flagged_and_new_ones_are_not(page, tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_old.py").write_text("assert f()")
    run = Supervisor(settings=False).start("Write tests", cwd=str(tmp_path))
    for event in [*edit("n", "tests/test_new.py"), *replace("m", "tests/test_new.py", "n", "m")]:
        run.observe(event)
    assert "<mark>" not in page()
    for event in edit("o", str(tmp_path / "tests/test_old.py")):
        run.observe(event)
    made = page()
    assert found("<mark>([^<]*)", made) == ["1 test file edited", "test"]
    assert files(made) == [("edited", "tests/test_old.py"), ("created", "tests/test_new.py")]
    assert made.count("earlier text was not recorded") == 1


@pytest.mark.parametrize(
    ("events", "row", "turns"),
    [
        ([*UNVERIFIED, *QUESTION], "unverified", ["unverified", "answered"]),
        ([*UNVERIFIED, user("Now the cart"), *verified_run()[1:]], "unverified", ["unverified", "succeeded"]),
        ([*verified_run(), *QUESTION], "succeeded", ["succeeded", "answered"]),
        ([*looping_run(), *QUESTION], "unfinished", ["unfinished", "answered"]),
        ([*looping_run(), user("Leave it"), *verified_run()[1:]], "succeeded", ["unfinished", "succeeded"]),
        ([task(""), *QUESTION], "answered", []),
    ],
)
def test_each_turn_has_its_own_outcome(page, events, row, turns):
    supervised(events)
    made = page()
    assert found(r'class="badge">(\w+)', made) == [row]
    assert found(r'class="turn (\w+)', made) == turns
    assert sorted(found(r'<i class="(\w+)', made)) == sorted(turns)


def test_the_branch_is_the_one_that_the_run_was_on(page, project, tmp_path):
    now = time.time()
    git(project, "checkout", "-b", "fix/cart", at=now - 5000)
    git(project, "checkout", "-b", "later", at=now - 1000)
    git(project, "worktree", "add", "-b", "side", tmp_path / "tree")
    for folder, age, branch in [
        (project, 20_000, ""),  # before the repository was made
        (project, 7000, " on main"),
        (project, 3000, " on fix/cart"),
        (project, 500, " on later"),
        (tmp_path / "tree", -5, " on side"),
        (tmp_path / "gone", 0, ""),
    ]:
        made = page(written(tmp_path, [task("Look", cwd=str(folder), time=now - age)]))
        assert f"<b>{folder.name}</b>{branch}</span>" in html.unescape(made)


def test_a_label_names_the_branch_of_a_run_from_elsewhere(page):
    Supervisor(settings=False).start("Look", cwd="/srv/shop", labels={"branch": "v2", "tenant": "a"}).close()
    made = page()
    assert "<b>shop</b> on v2" in made
    assert "tenant=a" in made


def test_what_a_sub_agent_spent_is_in_the_total_once(page):
    supervised([task("Lead"), answer("Yes.", usage={"cost": 3.0})], "lead")
    supervised([task("Help", parent="lead"), answer("Yes.", usage={"cost": 2.0})], "help")
    assert sorted(found(r"\$[\d.]+", page())) == ["$2.00", "$3.00", "$3.00"]
    assert found(r"\$[\d.]+", page("--run", "help")) == ["$2.00", "$2.00"]


def test_the_commands_to_undo_and_resume_keep_their_words(page, project):
    run = Supervisor(settings=False, workspace=str(project)).start("Add it", id="claude-code-7f3a", cwd=str(project))
    asked, result = edit("e", "a.py")
    run.observe(asked)
    (project / "a.py").write_text("# e\n")
    run.observe(result)
    run.close()
    assert [shlex.split(command) for command in found("<kbd>([^<]*)", page())] == [
        ["cd", str(project), "&&", "dot-reflex", "undo", "--run=claude-code-7f3a"],
        ["cd", str(project), "&&", "claude", "--resume", "7f3a"],
    ]
    path = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
    pasted = f"{found('<kbd>([^<]*)', page())[0]} --yes"
    subprocess.run(["sh", "-c", pasted], check=True, cwd=project.parent, env=os.environ | {"PATH": path})
    assert not (project / "a.py").exists()


@pytest.mark.parametrize("name", ["codex-a; echo b", "codex---help", "codex-$(echo b)'"])
def test_an_odd_id_is_quoted_or_gives_no_command(name):
    story = Story(name, "receipts", folder="/srv/shop", has_checkpoint=True)
    assert resume_command(story) == ""
    assert shlex.split(undo_command(story))[-1] == shlex.split(report_command(story))[-1] == f"--run={name}"


@pytest.mark.parametrize("folder", ["", "-P", "/srv/a\nb", "/srv/\u202eb"])
def test_a_folder_that_cannot_be_pasted_gives_no_command(folder):
    story = Story("codex-1", "receipts", folder=folder, has_checkpoint=True)
    assert undo_command(story) == resume_command(story) == ""


def test_past_its_room_a_page_keeps_every_row_and_the_worst_and_latest_in_full(page, monkeypatch):
    supervised(UNVERIFIED, "worst")
    for number in range(8):
        supervised(verified_run(), f"good-{number}")
    supervised([{**event, "time": time.time()} for event in verified_run()], "latest")
    monkeypatch.setattr(_page, "_DETAIL_CHARACTERS", 8000)
    made = page()
    in_full, as_rows = found("<dt>Run</dt>\\s*<dd><code>([^<]*)", made), found("report --run=([^<]*)", made)
    assert {"worst", "latest"} <= set(in_full)
    assert len(as_rows) >= 5
    assert len({*in_full, *as_rows}) == 10
    assert "Timeline" in page(f"--run={as_rows[0]}")
