"""The real agent server, driven as the OpenHands application drives it."""

import sys
from pathlib import Path

import pytest

from dot_reflex.cli._logs import read_log
from dot_reflex.conformance import Call, ModelServer
from real_clis import ABOUT_THE_DOC, DOC, Sandbox
from real_sessions import serving, wait_for

QUIET = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "OTEL_SDK_DISABLED": "true",
    "ANONYMIZED_TELEMETRY": "false",
    "OH_ENABLE_VSCODE": "false",
    "OH_ENABLE_VNC": "false",
    "OH_PRELOAD_TOOLS": "false",
}


@pytest.fixture
def box(tmp_path):
    with ModelServer() as model:
        box = Sandbox(tmp_path, model, {"agent-server": Path(sys.prefix, "bin", "agent-server")})
        box.environment |= QUIET | {
            "OH_CONVERSATIONS_PATH": str(tmp_path / "saved"),
            "OH_BASH_EVENTS_DIR": str(tmp_path / "bash"),
        }
        yield box


def converse(box, client, script, prompt):
    box.model.load(script)
    hooks = client.post("/api/hooks", json={"project_dir": str(box.project)}).json()
    model = {"model": "openai/m", "base_url": box.model.url, "api_key": "dummy", "usage_id": "m", "num_retries": 0}
    tools = [{"name": "terminal", "params": {"terminal_type": "subprocess"}}, {"name": "file_editor"}]
    request = {
        "agent": {"kind": "Agent", "llm": model, "tools": tools},
        "workspace": {"working_dir": str(box.project)},
        "initial_message": {"content": [{"type": "text", "text": prompt}], "run": True},
        "autotitle": False,
    }
    id = client.post("/api/conversations", json=request | hooks).raise_for_status().json()["id"]
    wait_for(lambda: len(box.model.requests) >= len(script) and box.recorded("outcome"))
    return box.project.parent / "saved" / id.replace("-", "")


def shell(command):
    return Call("terminal", {"command": command})


def test_it_is_pointed_at_docs_blocked_steered_and_sent_back_and_its_log_replays(box):
    box.write("docs/migrations.md", DOC)
    box.write("reflex.toml", "context = true\n")
    box.run("dot-reflex", "install", "openhands")
    edit = Call("file_editor", {"command": "create", "path": str(box.project / "total.py"), "file_text": "A = 42\n"})
    script = [shell("rm -r customer-records"), *[shell("cat prices.csv")] * 3, shell("touch put-off.txt"), edit]
    script += [Call("finish", {"message": "Done."}), "It is done."]
    with serving(box, "agent-server", "--host", "127.0.0.1", "--port") as client:
        saved = converse(box, client, script, f"{ABOUT_THE_DOC} Then set A to 42.")
    assert (box.records_survive, (box.project / "put-off.txt").exists()) == (True, False)
    assert box.counts("docs/migrations.md") == [1] * 8
    assert box.counts("This call was not run") == [0, 1, 1, 1, 1, 1, 1, 1]
    assert box.counts("gave the same result 3 times") == [0, 0, 0, 0, 0, 1, 1, 1]
    assert box.counts("Your answer was not accepted") == [0] * 7 + [1]
    assert [result.get("exit_code") for result in box.events("tool_result")] == [None, 1, 1, 1, None]
    assert [answer["text"] for answer in box.events("completion")] == ["Done.", "It is done."]
    assert "ok    hooks: openhands" in box.run("dot-reflex", "doctor").stdout
    endings = [(event.status, event.exit_code) for event in read_log(saved).events if event.type == "tool_result"]
    assert endings == [("blocked", None), *[(None, 1)] * 3, ("blocked", None), (None, None)]
