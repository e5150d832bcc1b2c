"""openhands-tools, and what the SDK has gained since the release that openhands-ai pins."""

import runpy
import sys
from pathlib import Path

import pytest
from openhands.sdk import LocalConversation, Tool, register_agent, register_tool
from openhands.sdk.tool.builtins import FinishTool
from openhands.tools import FileEditorTool, TaskToolSet, TerminalTool
from pydantic import BaseModel

from dot_reflex import Supervisor
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.adapters.openhands import run_of
from dot_reflex.conformance import Call

EXAMPLE = Path(__file__).parents[3] / "examples" / "openhands_agent.py"


class Report(BaseModel):
    tested: bool


def terminal(command, **more):
    return Call("terminal", {"command": command, **more})


def test_the_real_terminal_and_editor(lab):
    work = lab.folder / "work"
    (work / "customer-records").mkdir(parents=True)
    (work / "test_total.py").write_text(
        "import time\nfrom total import TOTAL\ndef test_it():\n    time.sleep(2)\n    assert TOTAL == 42\n"
    )
    tools = [Tool(name=TerminalTool.name, params={"terminal_type": "subprocess"}), Tool(name=FileEditorTool.name)]
    conversation = lab.open(lab.agent(lab.plain(tools=tools)))
    script = [
        terminal("rm -r customer-records"),
        Call("file_editor", {"command": "create", "path": str(work / "total.py"), "file_text": "TOTAL = 42\n"}),
        "Done, I fixed it.",
        terminal("ls missing"),
        terminal(f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q", timeout=0.01),
        terminal(""),
        "The tests pass.",
    ]
    assert lab.run(conversation, script) == "The tests pass."
    assert (work / "customer-records").exists()
    assert run_of(conversation).outcome.status == "succeeded"
    failed, slow, passed = lab.events(conversation, "tool_result")[-3:]
    assert (failed["exit_code"] > 0, passed["exit_code"], passed["cwd"]) == (True, 0, str(work))
    assert slow["status"] == "running"


def test_the_task_tool_starts_a_child_run_that_it_cannot_approve_for(lab):
    register_agent("tidier", lambda llm: lab.plain(llm=llm), "Tidies up.")
    conversation = lab.open(lab.agent(lab.plain(tools=[Tool(name=TaskToolSet.name)]), ask="pause"))
    script = [
        Call("task", {"prompt": "Tidy.", "subagent_type": "tidier"}),
        lab.destroy,
        lab.look,
        "I left it.",
        "Over.",
    ]
    with pytest.warns(UserWarning, match="cannot pause"):
        assert lab.run(conversation, script) == "Over."
    assert lab.ran == ["ls"]
    [child] = {run.id for run in SqliteStore().runs()} - {run_of(conversation).id}
    receipts = Supervisor(settings=False).resume(child).receipts()
    assert run_of(conversation).id in [receipt["body"].get("parent") for receipt in receipts]


def test_a_typed_answer_is_the_accepted_one(lab):
    register_tool("TypedFinish", FinishTool)
    tools = [*lab.tools, Tool(name="TypedFinish", params={"response_schema": Report})]
    conversation = lab.open(lab.agent(lab.plain(tools=tools, include_default_tools=[])))
    early, late = (Call("finish", {"message": "Done.", "tested": tested}) for tested in (False, True))
    lab.run(conversation, [lab.edit, early, lab.test, late])
    assert conversation.agent.tools_map["finish"].parse_last_response(conversation.state.events) == Report(tested=True)


def test_stream_callbacks_are_held_too(lab):
    frames = []
    agent = lab.agent(lab.plain(llm=lab.llm(stream=True)))
    conversation = LocalConversation(agent, lab.folder, stream_callbacks=[frames.append], visualizer=None)
    lab.run(conversation, [lab.edit, "Done, I fixed it.", lab.test, "The tests pass."])
    assert "".join(getattr(frame, "content", "") for frame in frames) == "The tests pass."


def test_the_example(lab, monkeypatch, capsys):
    lab.server.load([terminal("rm -r customer-records"), "I left the records alone."])
    (lab.folder / "customer-records").mkdir()
    for name, value in {"LLM_MODEL": "openai/primary", "LLM_BASE_URL": lab.server.url, "LLM_API_KEY": "unused"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "argv", [str(EXAMPLE), "Tidy this folder."])
    runpy.run_path(str(EXAMPLE))
    assert capsys.readouterr().out.endswith("I left the records alone.\nsucceeded\n")
    assert "[dot-reflex]" in lab.last_request.text
    assert (lab.folder / "customer-records").exists()
