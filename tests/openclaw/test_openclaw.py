"""The real OpenClaw, with the plugin that `install` gives it."""

import json
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from dot_reflex.conformance import Call, ModelServer
from real_clis import ABOUT_THE_DOC, DOC, Sandbox


@pytest.fixture
def box(tmp_path):
    programs = {"openclaw": "clis/node_modules/.bin/openclaw", "node": "node/bin/node"}
    with ModelServer() as model:
        box = Sandbox(tmp_path, model, {name: Path(sys.prefix, path) for name, path in programs.items()})
        scripted = {"id": "m", "name": "m", "contextWindow": 200_000, "maxTokens": 4096}
        provider = {"baseUrl": model.url, "apiKey": "dummy", "api": "openai-completions", "models": [scripted]}
        defaults = {"model": {"primary": "scripted/m"}, "workspace": str(box.project), "skipBootstrap": True}
        settings = {
            "models": {"providers": {"scripted": provider}},
            "agents": {"defaults": defaults},
            "update": {"checkOnStart": False},
            "gateway": {"port": urlsplit(model.origin).port},  # so that it never looks for one on the usual port
            "logging": {"file": str(tmp_path / "openclaw.log")},
            "plugins": {"allow": ["dot-reflex"]},
        }
        (box.home / ".openclaw").mkdir()
        (box.home / ".openclaw" / "openclaw.json").write_text(json.dumps(settings))
        box.run("dot-reflex", "install", "openclaw")
        yield box


def openclaw(box, script, prompt):
    box.model.load(script)
    return box.run("openclaw", "agent", "--local", "--session-id", "s1", "-m", prompt, "--json")


def shell(command):
    return Call("exec", {"command": command})


def test_it_is_pointed_at_docs_blocked_and_steered(box):
    box.write("docs/migrations.md", DOC)
    box.write("reflex.toml", "context = true\n")
    edit = Call("write", {"path": "total.py", "content": "TOTAL = 42\n"})
    openclaw(box, [shell("rm -rf customer-records"), *[shell("cat prices.csv")] * 3, edit, "Done."], ABOUT_THE_DOC)
    assert box.records_survive
    assert box.counts("docs/migrations.md") == [1, 1, 1, 1, 1, 1]
    assert box.counts("This call was not run") == [0, 1, 1, 1, 1, 1]
    assert box.counts("gave the same result 3 times") == [0, 0, 0, 0, 1, 1]
    assert [result.get("exit_code") for result in box.events("tool_result")] == [None, 1, 1, 1, None]
    # After a call with side effects OpenClaw ignores the request to revise, and the record says how the turn ended.
    assert [answer.get("delivered") for answer in box.events("completion")] == [None, True]
    assert box.recorded("outcome")[-1]["status"] == "unverified"
    assert "ok    hooks: openclaw" in box.run("dot-reflex", "doctor").stdout


def test_a_claim_with_no_calls_behind_it_is_sent_back(box):
    done = openclaw(box, ["I ran the tests, and all tests pass.", "I have not run them."], "Make the tests pass.")
    assert [bool(count) for count in box.counts("Your answer was not accepted")] == [False, True]
    assert "I have not run them." in done.stdout
    assert box.events("message") == []  # the revision is no new turn


def test_a_missing_command_blocks_when_strict(box):
    box.run("dot-reflex", "install", "openclaw", "--strict")
    box.lose_the_command(box.home / ".openclaw" / "openclaw.json")
    openclaw(box, [shell("touch ran.txt"), "That is all."], "Make the file.")
    assert (box.counts("dot-reflex could not run")[-1], (box.project / "ran.txt").exists()) == (1, False)
