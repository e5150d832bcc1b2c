"""The real GitHub Copilot CLI, offline and with no account."""

import sys
from pathlib import Path

import pytest

from dot_reflex.cli._logs import read_log
from dot_reflex.conformance import Call, ModelServer
from real_clis import ABOUT_THE_DOC, DOC, Sandbox
from real_sessions import assert_same_run


@pytest.fixture
def box(tmp_path, tmp_path_factory):
    with ModelServer() as model:
        box = Sandbox(tmp_path, model, {"copilot": Path(sys.prefix, "more-clis/node_modules/copilot/copilot")})
        box.environment |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": model.url,
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "m",
            "COPILOT_ALLOW_ALL": "true",
            "XDG_CACHE_HOME": str(tmp_path_factory.getbasetemp() / "cache"),  # it unpacks itself there
        }
        yield box


def copilot(box, script, prompt="Set the total to 42."):
    box.model.load(script)
    return box.run("copilot", "-p", prompt, "--allow-all-tools")


def shell(command):
    return Call("bash", {"command": command, "description": "A step"})


@pytest.mark.parametrize("programs", [["copilot"], ["copilot", "claude-code"]], ids=" and ".join)
def test_it_is_blocked_steered_and_sent_back_and_its_log_replays(box, programs):
    """It runs Claude Code's hooks too, and an event that comes twice must count once."""
    for program in programs:
        box.run("dot-reflex", "install", program, "--local")
    edit = Call("create", {"path": str(box.project / "total.py"), "file_text": "TOTAL = 42\n"})
    copilot(box, [shell("rm -r customer-records"), *[shell("cat prices.csv")] * 3, edit, "Done.", "It is done."])
    assert box.records_survive
    assert box.counts("This call was not run") == [0, 1, 1, 1, 1, 1, 1]
    assert box.counts("gave the same result 3 times") == [0, 0, 0, 0, 1, 1, 1]
    assert box.counts("Your answer was not accepted") == [0, 0, 0, 0, 0, 0, 1]
    assert [result.get("exit_code") for result in box.events("tool_result")] == [None, 1, 1, 1, None]
    assert [answer["text"] for answer in box.events("completion")] == ["Done.", "It is done."]
    assert (box.events("task")[0]["trusted"], box.events("message")) == (True, [])
    assert "ok    hooks: copilot" in box.run("dot-reflex", "doctor").stdout
    [log] = box.home.rglob("events.jsonl")
    assert_same_run(box, read_log(log))


def test_it_is_pointed_at_docs_and_after_a_halt_every_call_is_refused(box):
    box.write("docs/migrations.md", DOC)
    box.write("reflex.toml", "context = true\nlimits = {retries = 0, replans = 0, branches = 0}\n")
    box.run("dot-reflex", "install", "copilot", "--user")
    box.run("dot-reflex", "install", "copilot")  # both run
    copilot(box, [*[shell("cat prices.csv")] * 3, shell("touch late.txt"), "I was stopped."], ABOUT_THE_DOC)
    assert box.counts("docs/migrations.md") == [1] * 5
    assert box.events("message") == []
    assert (box.counts("This turn is stopped"), (box.project / "late.txt").exists()) == ([0, 0, 0, 1, 2], False)


@pytest.mark.parametrize("options", [[], ["--strict"]])
def test_a_missing_command_blocks_only_when_strict(box, options):
    box.run("dot-reflex", "install", "copilot", *options)
    box.lose_the_command(box.project / ".github" / "hooks" / "dot-reflex.json")
    copilot(box, [shell("touch ran.txt"), "That is all."])
    assert (len(box.model.requests), (box.project / "ran.txt").exists()) == (2, not options)
