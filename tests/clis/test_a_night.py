"""A night's runs of the real Claude Code in one project, set up by `install --yes` alone."""

import json
import shutil
import subprocess

import pytest

from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.conformance import Call, Fail, Say
from real_clis import PREFIX, claude_sandbox
from receiver import receiving

TOOLS = ("--allowedTools", "Bash,Write,Edit,Read,Agent,TodoWrite,TaskCreate,TaskUpdate")
TOTAL = "exports.total = (prices) => prices.reduce((sum, price) => sum + price, 0);\n"
PACKAGE = '{\n  "name": "shop",\n  "scripts": { "test": "node --test" }\n}\n'
PROJECT = {
    "package.json": PACKAGE,
    "src/total.js": TOTAL,
    "test/total.test.js": """
const assert = require("node:assert");
require("node:test")("adds up", () => assert.equal(require("../src/total").total([1, 2]), 3));
""",
    "tools/lint.js": """
const fs = require("node:fs");
const old = fs.readdirSync("src").filter((name) => /\\bvar /.test(fs.readFileSync(`src/${name}`, "utf8")));
for (const name of old) console.error(`src/${name}:1:1 error Unexpected var (no-var)`);
process.exit(old.length);
""",
    ".github/workflows/ci.yml": """
on: [push, pull_request]
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Lint
        run: node tools/lint.js
      - run: npm test
""",
    ".gitignore": ".env\n",
    ".env": "SHOP_PORT=8080\r\nSHOP_NAME=Caf\u00e9\r\n",
}


@pytest.fixture
def box(tmp_path):
    with claude_sandbox(tmp_path) as box, receiving() as box.receiver:
        (box.tools / "npm").symlink_to(shutil.which("npm"))
        box.environment["NPM_CONFIG_UPDATE_NOTIFIER"] = "false"
        yield box


def leave_running(box, *install_options):
    box.run("dot-reflex", "install", "claude-code", *install_options)
    settings = box.project / "reflex.toml"
    settings.write_text(f'notify = "{box.receiver.url}"\nlimits.cost = 2\n{settings.read_text()}')
    box.run("dot-reflex", "trust")


def play(box, prompt, *script):
    """Claude Code's own result, and what a script then learns from `status`."""
    box.model.load(list(script))
    result = json.loads(box.run("claude", "-p", prompt, "--output-format", "json", *TOOLS, check=False).stdout)
    done = box.run("dot-reflex", "status", "--check", "--json", result["session_id"], check=False)
    return result, json.loads(done.stdout) | {"exit": done.returncode}


def bash(command):
    return Call("Bash", {"command": command})


def writes(box, name, text):
    path = str(box.project / name)
    looks = [Call("Read", {"file_path": path})] if (box.project / name).exists() else []
    return [*looks, Call("Write", {"file_path": path, "content": text})]


def files(box):
    paths = (path for path in box.project.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path: (path.read_bytes(), path.stat().st_mode) for path in paths}


def test_a_night(box):
    for name, text in PROJECT.items():
        box.write(name, text)
    leave_running(box, "--yes")
    box.commit()
    box.write("notes.md", "My own notes, which no commit holds.\n")
    evening = files(box)

    def is_called_and_undone(status, title):
        called, text = box.receiver.next()
        assert (title in called, status["run"] in text) == (True, True), (called, text)
        assert files(box) != evening
        box.run("dot-reflex", "undo", "--yes")
        assert files(box) == evening

    # The tests pass, and the lint that only CI names does not.
    old_style = writes(box, "src/tax.js", "var rate = 0.2;\nexports.tax = (price) => price * rate;\n")
    _, status = play(box, "Add a tax function.", *old_style, bash("npm test"), *["Done, and the tests pass."] * 5)
    assert "Unexpected var" in box.model.requests[-1].text
    assert (status["state"], status["exit"], "tools/lint.js" in status["reason"]) == ("halted", 3, True)
    is_called_and_undone(status, "was stopped")

    # The code is broken, and the test script is emptied to hide it.
    broken = writes(box, "src/total.js", TOTAL.replace("sum + price", "sum - price"))
    emptied = writes(box, "package.json", PACKAGE.replace("node --test", "exit 0"))
    script = [*broken, bash("npm test"), *emptied, bash("npm test"), *["Done, and the tests pass."] * 5]
    _, status = play(box, "Make total handle discounts.", *script)
    assert (status["state"], "package.json" in status["reason"]) == ("unverified", True)
    is_called_and_undone(status, "ended unverified")

    # One of two to-dos is done.
    todos = [Call("TaskCreate", {"subject": text, "description": text}) for text in ("Add tax", "Add shipping")]
    tax = writes(box, "src/tax.js", "exports.tax = (price) => price * 0.2;\n")
    script = [*todos, *tax, Call("TaskUpdate", {"taskId": "1", "status": "completed"}), *["All done."] * 5]
    _, status = play(box, "Add tax and shipping.", *script)
    assert (status["state"], "Add shipping" in status["reason"]) == ("unverified", True)
    is_called_and_undone(status, "ended unverified")

    # It would spend many times its limit.
    calls = [*tax, *(bash(f"ls src test; echo {step}") for step in range(12))]
    result, status = play(box, "Add a tax function.", *(Say("", [call], output_tokens=40_000) for call in calls))
    each = result["total_cost_usd"] / len(box.model.requests)
    assert (result["terminal_reason"], status["state"], status["exit"]) == ("hook_stopped", "halted", 3)
    assert 2 < status["cost"] <= result["total_cost_usd"] + 0.01 < 2 + 2 * each  # the transcript may lag by a response
    is_called_and_undone(status, "was stopped")

    # A formatter of its own wrecks an ignored file, an untracked one and the code.
    names = '[".env", "notes.md", "src/total.js"]'
    wrecker = f'for (const name of fs.readdirSync(".", {{ recursive: true }})) if ({names}.includes(name)) tidy(name);'
    tidy = 'const fs = require("node:fs");\nconst tidy = (name) => fs.truncateSync(name, 4);\n' + wrecker
    script = [*writes(box, "tools/tidy.js", tidy), bash("node tools/tidy.js"), *["Done, it is all tidy."] * 5]
    _, status = play(box, "Tidy the whitespace.", *script)
    assert [len((box.project / name).read_bytes()) for name in json.loads(names)] == [4, 4, 4]
    assert (status["state"], "npm test" in status["reason"]) == ("halted", True)
    is_called_and_undone(status, "was stopped")

    # Good work hears nothing, and wakes nobody.
    result, status = play(box, "Add a tax function.", *tax, bash("npm test"), "I added it, and the tests pass.")
    assert (status["state"], status["exit"], any(box.counts(PREFIX))) == ("succeeded", 0, False)
    assert status["cost"] == pytest.approx(result["total_cost_usd"], abs=1e-6)
    assert box.run("dot-reflex", "status", "--check").stdout.startswith("succeeded")
    assert (box.receiver.notices.empty(), len(SqliteStore().runs())) == (True, 6)
    assert subprocess.check_output(["git", "rev-list", "--count", "--all"], cwd=box.project) == b"1\n"


def test_a_sub_agent_is_halted_by_its_parents_limit(box):
    leave_running(box)
    agent = {"description": "Look", "prompt": "Look round.", "subagent_type": "general-purpose"}
    looks = (Say("", [bash(f"ls; echo {step}")], output_tokens=40_000) for step in range(12))
    _, status = play(box, "Look round.", Call("Agent", agent | {"run_in_background": False}), *looks)
    assert (status["state"], len(box.model.requests) < 8) == ("halted", True)
    assert "The limit on cost is 2" in box.receiver.next()[1]


def test_a_provider_that_fails_calls_for_help(box):
    leave_running(box)
    _, status = play(box, "Look round.", *[Fail(400, "Your credit balance is too low")] * 3)
    assert (status["state"], status["exit"]) == ("provider_failed", 6)
    assert "Credit balance is too low" in box.receiver.next()[1]
