"""The real Gemini CLI."""

import json
import sys
from pathlib import Path

import pytest

from dot_reflex.cli._logs import read_log
from dot_reflex.conformance import Call, ModelServer, Say
from real_clis import ABOUT_THE_DOC, DOC, Sandbox
from real_sessions import assert_same_run

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False},
}
EDIT = Call("write_file", {"file_path": "total.py", "content": "TOTAL = 42\n"})


@pytest.fixture
def box(tmp_path):
    with ModelServer() as model:
        box = Sandbox(tmp_path, model, {"gemini": Path(sys.prefix, "more-clis/node_modules/.bin/gemini")})
        box.environment |= {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": model.origin,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        (box.home / ".gemini").mkdir()
        (box.home / ".gemini" / "settings.json").write_text(json.dumps(SETTINGS))
        yield box


def gemini(box, script, prompt="Set the total to 42."):
    box.model.load(script)
    return box.run("gemini", "-p", prompt, "--yolo", "-m", "gemini-2.5-flash", check=False)


def shell(command):
    return Call("run_shell_command", {"command": command})


def test_it_is_blocked_steered_and_sent_back_and_its_log_replays(box):
    box.run("dot-reflex", "install", "gemini")
    loop = [shell("cat prices.csv")] * 3
    gemini(box, [shell("rm -r customer-records"), *loop, Say("Now the edit.", [EDIT]), "Done.", "It is done."])
    assert box.records_survive
    assert box.counts("This call was not run") == [0, 1, 1, 1, 1, 1, 1]
    assert box.counts("gave the same result 3 times") == [0, 0, 0, 0, 1, 1, 1]
    assert box.counts("Your answer was not accepted") == [0, 0, 0, 0, 0, 0, 1]
    assert [result.get("exit_code") for result in box.events("tool_result")] == [None, 1, 1, 1, None]
    assert [answer["text"] for answer in box.events("completion")] == ["Done.", "It is done."]
    assert (box.events("task")[0]["trusted"], box.events("message")) == (True, [])
    assert "ok    hooks: gemini" in box.run("dot-reflex", "doctor").stdout
    [log] = box.home.rglob("session-*.jsonl")
    assert_same_run(box, read_log(log))


def test_it_is_pointed_at_docs_and_halted(box):
    box.write("docs/migrations.md", DOC)
    box.write("reflex.toml", "context = true\nlimits = {retries = 0, replans = 0}\n")
    box.run("dot-reflex", "install", "gemini", "--user")
    gemini(box, [*[shell("cat prices.csv")] * 3, shell("touch late.txt")], ABOUT_THE_DOC)
    assert box.counts("docs/migrations.md") == [1, 1, 1]


@pytest.mark.parametrize("options", [[], ["--strict"]])
def test_a_missing_command_blocks_only_when_strict(box, options):
    box.run("dot-reflex", "install", "gemini", *options)
    box.lose_the_command(box.project / ".gemini" / "settings.json")
    gemini(box, [shell("touch ran.txt"), "That is all."])
    assert (len(box.model.requests), (box.project / "ran.txt").exists()) == (2, not options)


def test_spending_is_read_from_the_transcript_and_capped(box):
    box.write("reflex.toml", "limits.cost = 0.6\n")
    box.run("dot-reflex", "install", "gemini")
    gemini(box, [Say("", [shell(f"echo {step}")], output_tokens=100_000) for step in range(8)])
    assert box.recorded("outcome")[-1]["reason"].startswith("The limit on cost is 0.6")
    assert len(box.model.requests) <= 4  # a quarter of a dollar each
