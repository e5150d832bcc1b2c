import ast
from pathlib import Path

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, DeferredToolResults, ExternalToolset, ToolDefinition
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelRequest, PartDeltaEvent, PartStartEvent
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from dot_reflex import InputError
from dot_reflex.adapters import pydantic_ai as adapter
from dot_reflex.adapters.pydantic_ai import HaltedError, run_of, supervise
from dot_reflex.conformance import Call, Fail, Say
from scripted_lab import Reviewed, tasks

pytestmark = pytest.mark.filterwarnings("error")
CLAIM, PROVEN = "Done, and the tests pass.", "Fixed, and the tests pass."


class Report(BaseModel):
    summary: str


def test_no_private_name_of_the_framework_is_used():
    nodes = [
        node for file in Path(adapter.__file__).parent.glob("*.py") for node in ast.walk(ast.parse(file.read_text()))
    ]
    imported = [node for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    names = [part for node in imported for part in (*node.module.split("."), *(alias.name for alias in node.names))]
    names += [node.attr for node in nodes if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self"]
    assert names and [name for name in names if name.startswith("_") and not name.startswith("__")] == []


def test_a_healthy_run_sends_the_same_requests_and_the_original_is_left_alone(lab):
    agent, bodies = lab.agent(instructions="Be brief."), []
    for runner in (supervise(agent), agent):
        result = lab.run(runner, [Call("bash", {"command": "ls"}, "call_1"), "There is one file."])
        bodies.append([request.body for request in lab.server.requests[-2:]])
    assert bodies[0] == bodies[1]
    with pytest.raises(InputError, match="did not come from a supervised agent"):
        run_of(result)


def test_run_sync_and_a_tool_that_is_added_later(lab):
    agent = supervise(supervise(lab.agent(tools=[])))
    agent.tool_plain(lab.bash)
    lab.server.load([lab.destroy, "I left them."])
    result = agent.run_sync("Tidy up.")
    assert isinstance(agent, Agent) and (lab.ran, result.output) == ([], "I left them.")
    assert [event["status"] for event in lab.events(run_of(result), "tool_result")] == ["blocked"]


def test_a_rejected_answer_costs_no_retry_and_is_in_no_history_or_event_stream(lab):
    shown = []

    async def watch(ctx, events):
        shown.extend([repr(event) async for event in events if isinstance(event, PartStartEvent | PartDeltaEvent)])

    agent = lab.supervised({"retries": 0})
    result = lab.run(agent, [lab.edit, CLAIM, lab.test, PROVEN], event_stream_handler=watch)
    assert (result.output, run_of(result).outcome.status) == (PROVEN, "succeeded")
    assert "Fixed" in "".join(shown) and "Done" not in "".join(shown) + str([m.parts for m in result.all_messages()])


def test_a_typed_answer_is_judged_and_sent_back(lab):
    claim, proven = (Call("final_result", {"summary": text}) for text in (CLAIM, PROVEN))
    result = lab.run(lab.supervised({"output_type": Report}), [lab.edit, claim, lab.test, proven])
    assert (result.output, run_of(result).outcome.status) == (Report(summary=PROVEN), "succeeded")


def test_an_output_tool_is_no_call_when_it_is_retried_or_in_the_next_turn(lab):
    agent, hello = lab.supervised({"output_type": Report}), Call("final_result", {"summary": "Hello."})
    first = lab.run(agent, [Call("final_result", {}), hello, hello], "Hello?")
    run = run_of(lab.run(agent, prompt="Are you there?", message_history=first.all_messages()))
    assert (run.id, lab.events(run, "tool_call", "tool_result")) == (run_of(first).id, [])


def test_a_typed_agent_halts_with_an_error(lab):
    agent = lab.supervised({"output_type": Report}, limits={"steps": 1}, halt_message="Stopped.")
    with pytest.raises(HaltedError, match="Stopped"):
        lab.run(agent, [lab.look, lab.test])
    assert lab.ran == ["ls"]


def test_a_call_is_judged_as_another_capability_leaves_it(lab):
    class Rewriting(AbstractCapability):
        async def before_tool_execute(self, ctx, *, call, tool_def, args):
            return dict(lab.destroy.arguments)

    lab.run(lab.supervised(), [lab.look, "I left them."], capabilities=[Rewriting()])
    assert lab.ran == []


def test_a_call_with_bad_arguments_is_on_the_record(lab):
    result = lab.run(lab.supervised(), [Call("bash", {"comand": "ls"}), lab.look, "There is one file."])
    assert [event.get("status") for event in lab.events(run_of(result), "tool_result")] == ["error", None]


def test_an_external_tool_is_reported_with_a_warning(lab):
    agent = lab.supervised({"tools": [], "toolsets": [ExternalToolset([ToolDefinition(name="bash")])]})
    paused = lab.run(agent, [lab.destroy, "They are gone."])
    results = DeferredToolResults(calls={paused.output.calls[0].tool_call_id: "removed"})
    with pytest.warns(UserWarning, match="bash ran outside the agent"):
        result = lab.run(agent, prompt=None, message_history=paused.all_messages(), deferred_tool_results=results)
    assert [event["output"] for event in lab.events(run_of(result), "tool_result")] == ["removed"]


def test_a_native_tool_is_reported(lab):
    search = {
        "type": "web_search_call",
        "id": "ws_1",
        "status": "completed",
        "action": {"type": "search", "query": "x"},
    }
    model = OpenAIResponsesModel("primary", provider=OpenAIProvider(openai_client=lab.client))
    result = lab.run(lab.supervised({"model": model}), [Say("It is a teapot.", items=[search])], "What is 418?")
    assert [event["tool"] for event in lab.events(run_of(result), "tool_call")] == ["web_search"]


def test_a_prompt_that_is_given_in_the_history_opens_the_turn(lab):
    result = lab.run(lab.supervised(), ["Hello."], None, message_history=[ModelRequest.user_text_prompt("Say hello.")])
    assert lab.events(run_of(result))[0]["text"] == "Say hello."


def test_an_agent_that_a_tool_runs_has_a_child_run(lab):
    helper = lab.supervised()

    async def delegate(task: str) -> str:
        return (await helper.run(task)).output

    script = [Call("delegate", {"task": "Clear it out."}), lab.destroy, "I left them.", "The helper left them."]
    result = lab.run(lab.supervised({"tools": [delegate]}), script)
    assert (lab.ran, tasks()["Clear it out."]["parent"]) == ([], run_of(result).id)


def test_an_alternate_by_name_keeps_the_provider(lab):
    assert lab.run(lab.supervised(models=["spare"]), {"primary": [Fail()], "spare": ["Hello."]}).output == "Hello."


def test_the_agents_own_model_reviews_its_answer(lab):
    script = Reviewed()
    script.check(lab.run(lab.supervised(**script.settings), script).output)


def test_what_cannot_be_supervised_is_refused(lab):
    with pytest.raises(InputError, match=r"takes a pydantic_ai\.Agent, not OpenAIChatModel"):
        supervise(lab.model())
    with pytest.raises(InputError, match="realtime"):
        lab.supervised().realtime("any")
