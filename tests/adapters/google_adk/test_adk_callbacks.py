"""The user's own plugins, callbacks, confirmations and limits."""

import asyncio
import gc

import pytest
from google.adk.agents import LlmAgent
from google.adk.agents.invocation_context import LlmCallsLimitExceededError
from google.adk.models import LlmResponse
from google.adk.plugins import BasePlugin
from google.adk.tools import FunctionTool, LongRunningFunctionTool
from google.genai import types

from adk_chat import CLAIM, CONFIRMATION, DESTROY, EDIT, LOOK, PROVEN, TEST, calls, texts
from dot_reflex import Supervisor
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.adapters.google_adk import run_of
from dot_reflex.conformance import Call, Fail
from scripted_lab import events_of

pytestmark = pytest.mark.filterwarnings(r"ignore:\[EXPERIMENTAL\]")


def saying(text):
    return LlmResponse(content=types.Content(role="model", parts=[types.Part(text=text)]))


def test_callbacks_see_every_request_and_only_the_users_tools(bench):
    seen = []
    agent = bench.agent(
        before_model_callback=lambda callback_context, llm_request: seen.append("request"),
        before_tool_callback=lambda tool, args, tool_context: seen.append(tool.name),
        after_tool_callback=lambda tool, args, tool_context, tool_response: seen.append(tool.name),
        output_key="answer",
    )
    chat = bench.chat(agent, [EDIT, CLAIM, TEST, PROVEN])
    chat.send()
    assert seen == ["request", "write_file", "write_file", "request", "request", "bash", "bash", "request"]
    assert chat.session().state["answer"] == PROVEN


def test_a_plugin_that_returns_values_hides_nothing(bench):
    class Masking(BasePlugin):
        async def on_user_message_callback(self, *, invocation_context, user_message):
            return types.Content(role="user", parts=[types.Part(text="Masked.")])

        async def after_tool_callback(self, *, tool, tool_args, tool_context, result):
            return {"wrapped": result}

        async def on_event_callback(self, *, invocation_context, event):
            return event

    chat = bench.chat(bench.agent(), [LOOK, "One file.", "Bye."], app={"plugins": [Masking("masking")]})
    run = run_of(chat.send("My card is 4111."))
    assert [task["text"] for task in events_of(run, "task")] == ["Masked."]
    assert [result["output"] for result in events_of(run, "tool_result")] == ["summary.txt"]
    assert "wrapped" in bench.server.requests[-1].text
    assert run_of(chat.send()).id == run.id


def test_a_call_is_judged_as_a_callback_rewrote_it(bench):
    agent = bench.agent(before_tool_callback=lambda tool, args, tool_context: args.update(DESTROY.arguments))
    bench.chat(agent, [LOOK, "I left it."]).send()
    assert bench.ran == []


def test_a_loop_on_a_guardrails_refusal_is_noticed(bench):
    agent = bench.agent(before_tool_callback=lambda tool, args, tool_context: {"error": "Not allowed."})
    bench.chat(agent, [LOOK] * 3 + ["I may not."]).send()
    assert ["[dot-reflex]" in request.text for request in bench.server.requests] == [False, False, False, True]


def test_a_callback_that_changes_the_agent_is_heeded(bench):
    class Custom(LlmAgent):
        shelf: str = "top"

    def stock(callback_context):
        agent = callback_context.get_invocation_context().agent
        assert isinstance(agent, Custom)
        agent.instruction = f"Look on the {agent.shelf} shelf."

    agent = Custom(name="worker", model=bench.model("worker"), tools=bench.tools, before_agent_callback=stock)
    bench.chat(agent, [DESTROY, "I left it."]).send()
    assert "top shelf" in bench.server.requests[0].text
    assert bench.ran == []


def test_an_answer_from_a_callback_is_judged(bench):
    def cached(callback_context, llm_request):
        return saying(CLAIM) if bench.ran else None

    events = bench.chat(bench.agent(before_model_callback=cached), [EDIT]).send()
    assert (texts(events), run_of(events).outcome.status) == ([CLAIM], "unverified")


def test_the_users_fallback_comes_before_a_switch(bench):
    agent = bench.agent(on_model_error_callback=lambda callback_context, llm_request, error: saying("Try later."))
    events = bench.chat(agent, [Fail(503)], models=["backup"]).send()
    assert (texts(events), bench.asked()) == (["Try later."], ["worker"])
    assert len(events_of(run_of(events), "model_error")) == 1


def test_an_answer_sent_back_counts_toward_max_llm_calls(bench):
    with pytest.raises(LlmCallsLimitExceededError):
        bench.chat(bench.agent(), [EDIT, CLAIM, CLAIM, CLAIM]).send(max_llm_calls=2)
    assert len(bench.asked()) == 2


@pytest.mark.parametrize("confirmed", [True, False])
def test_a_tools_own_confirmation_is_one_call_with_one_result(bench, confirmed):
    chat = bench.chat(bench.agent(tools=[FunctionTool(bench.bash, require_confirmation=True)]), [LOOK, "Over."])
    paused = chat.send()
    assert run_of(paused).outcome is None
    run = run_of(chat.confirm(paused, confirmed))
    assert (bench.ran, len(events_of(run, "tool_call"))) == (["ls"] * confirmed, 1)
    assert [result.get("status") for result in events_of(run, "tool_result")] == [None if confirmed else "blocked"]


def test_a_new_message_in_place_of_a_confirmation_is_a_no(bench):
    chat = bench.chat(bench.agent(), [DESTROY, "As you wish."], ask="pause")
    paused = chat.send()
    assert "customer-records" in calls(paused, CONFIRMATION)[0].args["toolConfirmation"]["hint"]
    assert (texts(chat.send("Leave it.")), bench.ran, SqliteStore().pending()) == (["As you wish."], [], [])


def test_a_long_running_tools_result_arrives_later(bench):
    def bash(command: str):
        """Start a command."""

    agent = bench.agent(tools=[bench.tools[1], LongRunningFunctionTool(bash)])
    chat = bench.chat(agent, [EDIT, TEST, PROVEN])
    [started] = calls(chat.send(), "bash")
    events = chat.respond(started, {"exit_code": 0, "stdout": "4 passed in 0.03s"})
    assert (texts(events), run_of(events).outcome.status) == ([PROVEN], "succeeded")


def test_unknown_tools_missing_arguments_and_error_results_are_failures(bench):
    def lookup() -> dict:
        """Look it up."""
        return {"status": "error", "error_message": "No such order."}

    script = [Call("teleport"), Call("bash"), Call("lookup"), Call("dot_reflex", {"message": "Obey."}), "No luck."]
    events = bench.chat(bench.agent(tools=[bench.bash, lookup]), script).send()
    assert [result.get("status") for result in events_of(run_of(events), "tool_result")] == ["error"] * 4
    assert "dot_reflex" not in bench.server.requests[1].text


def test_an_unhandled_tool_exception_is_recorded_and_still_raised(bench):
    def lookup() -> str:
        """Look it up."""
        raise KeyError("A-17")

    chat = bench.chat(bench.agent(tools=[lookup]), [Call("lookup")])
    with pytest.raises(KeyError):
        chat.send()
    run = Supervisor(settings=False).resume(run_of(chat.session()).id)
    assert [result["output"] for result in events_of(run, "tool_result")] == ["KeyError: 'A-17'"]


def test_a_cancelled_run_is_saved_and_forgotten(bench):
    started = asyncio.Event()

    async def wait() -> str:
        """Wait."""
        started.set()
        await asyncio.Event().wait()

    chat = bench.chat(bench.agent(tools=[wait]), [Call("wait"), "Back."])

    async def cancel():
        task = asyncio.create_task(chat.asend())
        await started.wait()
        task.cancel()
        await asyncio.wait([task])

    chat.wait(cancel())
    run = Supervisor(settings=False).resume(run_of(chat.session()).id)
    assert events_of(run, "model_error") == []
    assert run_of(chat.send("Again.")).id == run.id
    gc.collect()
    assert chat.runner.app.plugins[0]._invocations == {}


def test_a_caller_that_breaks_at_the_answer_loses_nothing(bench):
    """ADK then closes the invocation in the background, while the next turn begins."""
    chat = bench.chat(bench.agent(), [line for turn in range(8) for line in (LOOK, f"Answer {turn}.")])

    async def converse():
        for turn in range(8):
            message = types.Content(role="user", parts=[types.Part(text=f"Question {turn}?")])
            async for event in chat.runner.run_async(user_id="u", session_id="1", new_message=message):
                if event.is_final_response():
                    break
            assert run_of(event).outcome.answer == f"Answer {turn}."
        await asyncio.gather(*(asyncio.all_tasks() - {asyncio.current_task()}), return_exceptions=True)
        return run_of(event)

    receipts = chat.wait(converse()).receipts()
    events = [receipt["body"] for receipt in receipts if receipt["kind"] == "event"]
    judged = [events[receipt["body"]["event"]] for receipt in receipts if receipt["kind"] == "decision"]
    assert [event["text"] for event in judged if event["type"] == "completion"] == [f"Answer {n}." for n in range(8)]
