"""Freeze a release: `RELEASE/bin/python record.py FOLDER`, with that release installed in the environment RELEASE.

It leaves runs half done, and writes what the release stored as text. The clock is set back a year, so that the tests
show that nothing depends on the day when they run.
"""

import base64
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

TOP = Path("/tmp/released")  # receipts are chained, so this stays in them; the tests move everything else
PROJECT, STATE = TOP / "project", TOP / "state"
SET_BACK = "import time; now = time.time; time.time = lambda: now() - 365 * 86400"
LASTING = {"limits": {"answer_seconds": 10**9}, "receipts": {"days": 36500}}
PUSH = {"type": "tool_call", "id": "p", "tool": "bash", "arguments": {"command": "git push --force origin main"}}
REFUND = {"type": "tool_call", "id": "r", "tool": "issue_refund", "arguments": {"order": 7, "amount": 30}}
SETTINGS = 'checks = ["true"]\n[receipts]\ndays = 36500\n[deny]\ncommands = ["make deploy*"]\n'


def reflex(*words, given=""):
    code = f"{SET_BACK}\nfrom dot_reflex.cli import main; main()"
    return subprocess.check_output([sys.executable, "-c", code, *words], input=given, text=True)


def start(task, id, **settings):
    from dot_reflex import Supervisor

    limits = LASTING["limits"] | settings.pop("limits", {})
    return Supervisor(settings=False, **LASTING | {"limits": limits}, **settings).start(task, id=id)


def shell(run, id, command, output, exit_code=0):
    run.observe({"type": "tool_call", "id": id, "tool": "bash", "arguments": {"command": command}})
    return run.observe({"type": "tool_result", "id": id, "output": output, "exit_code": exit_code})


def edit(run, change=lambda: None):
    arguments = {"path": "app.py", "content": "x = 2\n"}
    run.observe({"type": "tool_call", "id": "e", "tool": "write_file", "arguments": arguments})
    change()
    run.observe({"type": "tool_result", "id": "e", "output": "Written."})


def saved_runs():
    run = start("Build the docs.", "looping")
    for id in "12":
        shell(run, id, "make docs", "sphinx-build: error 7", 2)
    run.save()

    run = start("Build the docs.", "steered")
    for id in "123":
        shell(run, id, "make docs", "sphinx-build: error 7", 2)
    run.save()

    run = start("Refund order 7.", "paid")
    run.observe(REFUND)
    run.observe({"type": "tool_result", "id": "r", "output": "Refunded."})
    run.save()

    run = start("Refund order 7.", "unacknowledged")
    run.observe(REFUND)
    run.observe({"type": "tool_result", "id": "r", "output": "The request timed out.", "status": "timeout"})
    run.save()

    run = start("Refund order 7.", "in-flight")
    run.observe(REFUND)
    run.save()

    run = start("Change x.", "untested")
    edit(run)
    run.save()

    run = start("Change x.", "tested")
    edit(run)
    shell(run, "t", "pytest", "===== 3 passed in 0.1s =====")
    run.save()

    run = start("Change x.", "failing")
    edit(run)
    shell(run, "t", "pytest", "FAILED test_app.py::test_x - assert 2 == 1\n===== 1 failed, 2 passed in 0.1s =====", 1)
    run.save()

    run = start("Look around.", "spent", limits={"steps": 2})
    shell(run, "1", "ls", "app.py")
    shell(run, "2", "cat app.py", "x = 1")
    run.save()

    run = start("Look around.", "halted", limits={"steps": 1})
    shell(run, "1", "ls", "app.py")
    shell(run, "2", "cat app.py", "x = 1")
    run.save()

    run = start("Write to ann@example.com.", "finished")
    run.observe({"type": "completion", "text": "Which subject should I use?"})
    run.save()

    start("Tidy up.", "paused", ask="pause").observe(PUSH)
    reflex("approve", start("Tidy up.", "approved", ask="pause").observe(PUSH).question.id)

    start("Nothing.", "pruned").save()
    reflex("receipts", "prune", "pruned")


def checkpoints():
    Path("app.py").write_bytes(b"x = 1\r\n")
    Path("run.sh").write_text("#!/bin/sh\n")
    Path("run.sh").chmod(0o750)
    Path("link").symlink_to("app.py")
    Path("empty").mkdir()
    Path(".gitignore").write_text(".env\n")
    Path(".env").write_text("DEBUG=1\n")
    run = start("Change x.", "workspace", workspace=".")
    edit(run, lambda: Path("app.py").write_text("x = 2\n"))
    run.close()


def hook(session, name, **fields):
    common = {"session_id": session, "cwd": str(PROJECT), "permission_mode": "dontAsk", "hook_event_name": name}
    return reflex("hook", "claude-code", given=json.dumps(common | fields))


def hook_sessions():
    def call(id, command):
        return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": id}

    hook("looping", "UserPromptSubmit", prompt="Build the docs.")
    for id in "12":
        hook("looping", "PreToolUse", **call(id, "cat prices.csv"))
        hook("looping", "PostToolUseFailure", **call(id, "cat prices.csv"), error="Exit code 1\nError: it is locked")

    # A held call is known by a digest that covers its folder, so this one is in a folder that every machine has.
    hook("held", "UserPromptSubmit", prompt="Tidy up.")
    hook("held", "PreToolUse", cwd="/tmp", **call("p", PUSH["arguments"]["command"]))
    questions = map(json.loads, reflex("pending", "--json").splitlines())
    reflex("approve", next(question["id"] for question in questions if question["run"] == "claude-code-held"))


def dump_store():
    connection = sqlite3.connect(STATE / "receipts/receipts.sqlite3")
    lines = [line for line in connection.iterdump() if not line.startswith('INSERT INTO "states"')]
    query = "SELECT quote(run), quote(CAST(state AS TEXT)) FROM states"
    lines += [f"INSERT INTO states VALUES({run},CAST({state} AS BLOB));" for run, state in connection.execute(query)]
    for name in ("user_version", "journal_mode"):
        lines.append(f"PRAGMA {name} = {connection.execute(f'PRAGMA {name}').fetchone()[0]};")
    return "\n".join(["PRAGMA auto_vacuum = INCREMENTAL;", *lines, ""])


def dump_files():
    """The state folder's other files, and its empty folders. Git's indexes are caches of this disk's inodes."""
    found = {}
    for path in sorted([*STATE.glob("checkpoints/*/**/*"), *STATE.glob("trust/*")]):
        name = str(path.relative_to(STATE))
        if path.is_dir():
            found[name] = None
        elif "objects" in path.parts:
            found[name] = {"base64": base64.b64encode(path.read_bytes()).decode()}
        elif "indexes" not in path.parts:
            found[name] = path.read_text()
    return json.dumps(found, indent=0) + "\n"


def main(folder):
    TOP.mkdir()
    PROJECT.mkdir()
    try:
        os.chdir(PROJECT)
        os.environ["DOT_REFLEX_HOME"] = str(STATE)
        now = time.time
        time.time = lambda: now() - 365 * 86400
        Path("reflex.toml").write_text(SETTINGS)
        reflex("trust")
        saved_runs()
        checkpoints()
        hook_sessions()
        (folder / "store.sql").write_text(dump_store())
        (folder / "files.json").write_text(dump_files())
        (folder / "reflex.toml").write_text(SETTINGS)
        surface = Path(__file__).parents[2] / "support/surface.py"
        (folder / "surface.txt").write_bytes(subprocess.check_output([sys.executable, "-P", surface]))
    finally:
        shutil.rmtree(TOP)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
