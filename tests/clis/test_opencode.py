"""The real OpenCode, with the plugin that `install` gives it."""

import json
import sys
from pathlib import Path

import pytest

from dot_reflex.cli._logs import read_log
from dot_reflex.conformance import Call, ModelServer
from real_clis import ABOUT_THE_DOC, DOC, Sandbox
from real_sessions import assert_same_run, serving, wait_for

SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE")
EDIT = Call("write", {"filePath": "total.py", "content": "TOTAL = 42\n"})


@pytest.fixture
def box(tmp_path):
    with ModelServer() as model:
        box = Sandbox(tmp_path, model, {"opencode": Path(sys.prefix, "more-clis/node_modules/opencode/bin/opencode")})
        box.environment |= {f"OPENCODE_DISABLE_{name}": "true" for name in SWITCHED_OFF}
        box.environment["npm_config_offline"] = "true"  # or it tries to fetch the types of its plugins
        options = {"baseURL": model.url, "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        settings = {"model": "s/m", "provider": {"s": provider}, "agent": {"title": {"disable": True}}}
        box.write("opencode.json", json.dumps(settings | {"snapshot": False}))
        yield box


def opencode(box, script, prompt="Set the total to 42."):
    box.model.load(script)
    return box.run("opencode", "run", prompt)


def shell(command):
    return Call("bash", {"command": command, "description": "A step"})


def test_run_is_blocked_and_steered_and_its_log_replays(box):
    box.run("dot-reflex", "install", "opencode")
    done = opencode(box, [shell("rm -r customer-records"), *[shell("cat prices.csv")] * 3, EDIT, "Done."])
    assert box.records_survive
    assert box.counts("This call was not run") == [0, 1, 1, 1, 1, 1]
    assert box.counts("gave the same result 3 times") == [0, 0, 0, 0, 1, 1]
    assert [result.get("exit_code") for result in box.events("tool_result")] == [None, 1, 1, 1, None]
    assert box.events("task")[0].items() >= {"text": "Set the total to 42.", "trusted": True}.items()
    assert "could not send the answer back" in done.stderr
    assert box.recorded("outcome")[-1]["status"] == "unverified"
    assert "ok    hooks: opencode" in box.run("dot-reflex", "doctor").stdout
    [database] = box.home.rglob("opencode.db")
    assert_same_run(box, read_log(database))


def test_a_tool_that_throws_is_steered_and_a_sub_agent_is_held(box):
    box.write("docs/migrations.md", DOC)
    box.write("reflex.toml", "context = true\n")
    box.run("dot-reflex", "install", "opencode", "--user")
    box.run("dot-reflex", "install", "opencode")  # both are loaded
    brief = Call("task", {"description": "Tidy", "prompt": "Tidy up.", "subagent_type": "general"})
    script = [*[Call("read", {"filePath": "none.md"})] * 3, brief, shell("rm -r customer-records"), "No.", "Number it."]
    opencode(box, script, ABOUT_THE_DOC)
    assert box.counts("docs/migrations.md") == [1, 1, 1, 1, 0, 0, 1]
    assert box.counts("gave the same result 3 times") == [0, 0, 0, 1, 0, 0, 1]
    assert (box.records_survive, bool(box.events("tool_call")[-1]["agent"])) == (True, True)
    assert (box.events("message"), box.events("completion")[0]["text"]) == ([], "Number it.")


def test_an_answer_goes_back_in_a_session_that_stays_open(box):
    box.run("dot-reflex", "install", "opencode")
    box.model.load([EDIT, "Done.", "It is done."])
    with serving(box, "opencode", "serve", "--hostname", "127.0.0.1", "--port") as client:
        session = client.post("/session", json={}).json()["id"]
        client.post(f"/session/{session}/message", json={"parts": [{"type": "text", "text": "Set the total to 42."}]})
        wait_for(lambda: box.recorded("outcome"))
    assert box.counts("Your answer was not accepted") == [0, 0, 1]
    assert [answer["text"] for answer in box.events("completion")] == ["Done.", "It is done."]
    assert (box.events("task")[0]["trusted"], box.events("message")) == (False, [])


def test_a_missing_command_blocks_when_strict(box):
    box.run("dot-reflex", "install", "opencode", "--strict")
    box.lose_the_command(box.project / ".opencode" / "plugins" / "dot-reflex.js")
    opencode(box, [shell("touch ran.txt"), "That is all."])
    assert (box.counts("dot-reflex could not run"), (box.project / "ran.txt").exists()) == ([0, 1], False)
