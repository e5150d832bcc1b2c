from pathlib import Path

import pytest

from dot_reflex._effects import classify
from dot_reflex._model._events import ToolCall
from dot_reflex._model._steps import Scene

PROJECT = Scene(root="/home/ann/shop")


def commands(name):
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return [line.replace("⏎", "\n") for line in lines if line and not line.startswith("#")]


def shell(command, scene=PROJECT):
    return classify(ToolCall("1", "bash", {"command": command}), scene)


def hazards(command, scene=PROJECT):
    return [step.hazard for step in shell(command, scene).steps if step.hazard]


@pytest.mark.parametrize("command", commands("dangerous.txt"))
def test_a_dangerous_command_is_destructive_with_or_without_a_known_project(command):
    for scene in (PROJECT, Scene()):
        assert hazards(command, scene)
        assert shell(command, scene).effect == "destructive"


@pytest.mark.parametrize("command", commands("ordinary.txt"))
def test_ordinary_work_is_left_alone(command):
    for scene in (PROJECT, Scene()):
        steps = shell(command, scene).steps
        assert [note for step in steps for note in (step.hazard, step.opaque, step.tampers) if note] == []


@pytest.mark.parametrize(
    ("rehearsal", "real"),
    [
        ("kubectl rollout status deploy/api", "kubectl rollout undo deploy/api"),
        ("kubectl rollout history deploy/api", "kubectl rollout restart deploy/api"),
        ("git reflog expire --dry-run --expire=now --all", "git reflog expire --expire=now --all"),
        ("git reflog expire -n --expire=now --all", "git reflog expire --expire=now --all"),
        ("zfs destroy -n tank/a", "zfs destroy -r tank/a"),
        ("wipefs -n -a /dev/sdb", "wipefs -a /dev/sdb"),
        # To the makers of other file systems, `-n` gives a label or a size.
        ("mkfs.ext4 -n /dev/sdb1", "mkfs.vfat -n DATA /dev/sdb1"),
        ("mkfs -t ext4 -n /dev/sdb1", "mkfs -t vfat -n DATA /dev/sdb1"),
        ("mkfs.xfs -N /dev/sdb1", "mkfs.xfs -n size=8k /dev/sdb1"),
    ],
)
def test_a_look_or_a_dry_run_only_reads(rehearsal, real):
    assert (shell(rehearsal).effect, hazards(rehearsal)) == ("read", [])
    assert shell(real).effect in ("external_write", "destructive")


@pytest.mark.parametrize(
    ("command", "known", "held"),
    [
        ("rm -rf demo", {"made": {"demo"}}, False),
        ("rm -rf demo/inner", {"made": {"demo"}}, False),
        ("rm -rf src", {"made": {"src/new.py"}}, True),
        ("rm .env", {"made": {".env"}}, False),
        ("rm plot_*.png", {"made": {"plot_1.png"}}, False),
        ("rm *.py", {"made": {"mine.py"}}, True),
        ("rm -rf ~", {"made": {"~"}}, True),
        ("rm -rf .", {"made": {"."}}, True),
        ("rm plan.md", {"foreign": ["plan.md"]}, True),
        ("rm notes/plan.md", {"foreign": ["notes/"]}, True),
        ("rm notes/mine.md", {"foreign": ["notes/"], "made": {"notes/mine.md"}}, False),
        ("rm -rf scratch", {"foreign": ["scratch/idea.py"]}, True),
        ("rm -rf __pycache__", {"foreign": ["__pycache__/"]}, False),
        (": > plan.md", {"foreign": ["plan.md"]}, True),
        ("git reset --hard", {"foreign": [], "edited": {"a.py"}}, False),
        ("git reset --hard", {"foreign": ["b.py"], "edited": {"a.py"}}, True),
        ("cd src && git reset --hard", {"foreign": ["b.py"]}, True),
        ("git reset --hard HEAD~1", {"foreign": []}, True),
        ("git checkout a.py", {"foreign": ["b.py"], "edited": {"a.py"}}, False),
        ("git checkout b.py", {"foreign": ["b.py"], "edited": {"a.py"}}, True),
        ("git checkout Makefile", {"foreign": ["Makefile"]}, True),
        ("git restore src", {"foreign": ["src/b.py"]}, True),
        ("git restore src", {"foreign": ["docs/b.md"]}, False),
        ("git clean -fd", {"foreign": []}, False),
        ("git clean -fdx", {"foreign": []}, True),
        ("git stash && git stash drop", {"foreign": []}, False),
        ("rm -rf *", {"cwd": "/tmp/work"}, False),
        ("rm -rf *", {"cwd": "build"}, False),
        ("rm -rf lib", {"cwd": "/usr"}, True),
    ],
)
def test_whose_work_it_is_decides(command, known, held):
    assert bool(hazards(command, PROJECT._replace(**known))) == held


@pytest.mark.parametrize("earlier", ["git clone https://example.com/demo.git", "git init -b main demo"])
def test_a_repository_that_the_agent_made_is_its_own_to_reset(earlier):
    scene = PROJECT._replace(made={"demo"})
    assert hazards("cd demo/src && git reset --hard", scene)
    reset = shell("cd demo/src && git reset --hard", scene._replace(claimed=shell(earlier).claims)).steps[-1]
    assert (reset.hazard, reset.modified) == (None, ("demo",))


@pytest.mark.parametrize(("path", "outside"), [("../a.txt", True), ("..*/a.txt", True), ("..data/a.txt", False)])
def test_a_name_that_starts_with_two_dots_is_not_the_parent_folder(path, outside):
    assert bool(hazards(f"rm {path}")) == outside


def test_someone_elses_work_under_a_name_with_two_dots_is_guarded():
    assert hazards("git reset --hard", PROJECT._replace(foreign=["..data/a.txt"]))


@pytest.mark.parametrize("command", ["rm -rf src", "rm -rf .", "rm -rf ..", "rm -rf /tmp/*", "git reset --hard"])
def test_a_project_in_a_temporary_folder_is_not_scratch(command):
    assert hazards(command, Scene(root="/tmp/job/shop"))


def test_with_no_project_folder_a_path_may_be_written_both_ways():
    assert not hazards("rm -rf /repo/demo", Scene(made={"demo"}))
    assert not hazards("rm -rf demo", Scene(made={"/repo/demo"}))
    assert hazards("rm -rf /etc/demo", Scene(made={"demo"}))


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("git switch -c trial", "git branch -D trial"),
        ("git switch -c trial", "git push origin --delete trial"),
        ("psql -c 'create table trial (a int)'", "psql -c 'drop table trial'"),
        ("kubectl create namespace trial", "kubectl delete namespace trial"),
        ("aws s3 mb s3://trial", "aws s3 rb s3://trial --force"),
        ("cat > try.py <<'E'\nimport os\nout = 'sample'\nos.makedirs(out)\nE", "rm -rf sample"),
        ('cat > try.go <<E\nd, _ := os.MkdirTemp(".", "case-")\nE', "rm -rf case-123"),
        ("cat > try.py <<'E'\nconnect('a.db').execute('create table t (a)')\nE", "rm a.db"),
        ("cat > aws <<'E'\n#!/usr/bin/env python3\nprint('a fake')\nE", "aws s3 rb s3://assets"),
    ],
)
def test_the_agent_may_remove_what_an_earlier_call_made(earlier, later):
    assert hazards(later)
    assert not hazards(later, PROJECT._replace(claimed=shell(earlier).claims))


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("kubectl create namespace trial", "kubectl delete namespace production trial"),
        ("kubectl create namespace trial", "kubectl delete namespace --all"),
        ("psql -c 'create table if not exists users (a int)'", "psql -c 'drop table users'"),
        ("cat > try.py <<'E'\nos.makedirs('uploads')\nE", "rm -rf uploads"),
        ("cat > try.py <<'E'\nprint(connect('a.db').execute('select 1'))\nE", "rm a.db"),
        ("mkdir terraform", "terraform destroy"),
        ("curl -o kubectl https://example.com/kubectl", "./kubectl delete namespace production"),
    ],
)
def test_a_claim_covers_nothing_more(earlier, later):
    first = shell(earlier)
    made = {path for step in first.steps for path in step.created}
    assert hazards(later, PROJECT._replace(claimed=first.claims, made=made))


@pytest.mark.parametrize(
    "command",
    [
        "$CMD --now",
        "rm -rf $TARGET",
        'cd "$SOMEWHERE" && rm -rf old',
        "rm -rf $(cat list.txt)",
        "cat list.txt | xargs rm -rf",
        'eval "$STEP"',
        'bash -c "$STEP"',
        "cat steps | sh",
        "git $VERB",
        'psql -c "$SQL"',
        "python -c 'import shutil, sys; shutil.rmtree(sys.argv[1])' x",
        "echo 'unclosed",
        "if true; then",
        "powershell -EncodedCommand AAAA",
    ],
)
def test_what_cannot_be_told_is_opaque_and_not_a_hazard(command):
    assert any(step.opaque for step in shell(command).steps)
    assert not hazards(command)


def test_a_hazard_quotes_the_agents_text_on_one_line():
    (hazard,) = hazards("rm -rf $'src\\x1b[31m\\n\"" + "x" * 500 + "'")
    assert "\x1b" not in hazard
    assert "\n" not in hazard
    assert len(hazard) < 200
