"""One agent: the places where AutoGen's loop does not do what a supervisor needs."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from autogen_agentchat.agents import AssistantAgent, BaseChatAgent, CodeExecutorAgent
from autogen_agentchat.base import Response
from autogen_agentchat.messages import HandoffMessage, TextMessage, ToolCallSummaryMessage
from autogen_agentchat.tools import AgentTool
from autogen_core import CancellationToken
from autogen_core.code_executor import CodeExecutor, CodeResult
from autogen_core.memory import ListMemory, MemoryContent
from autogen_core.tools import FunctionTool, StaticWorkbench
from pydantic import BaseModel

from dot_reflex import InputError, Supervisor
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.adapters.autogen import run_of, supervise
from dot_reflex.conformance import Call, Fail, Say

EXAMPLE = Path(__file__).parents[3] / "examples" / "autogen_agent.py"
HALTING = {"signals": {"identical_retry_loop": "stop_failure"}, "halt_message": "I had to stop."}


class Report(BaseModel):
    summary: str


@pytest.mark.parametrize("stream", [False, True])
def test_good_work_sends_the_same_requests_and_gives_the_same_result(lab, stream):
    def play(agent):
        calls = [Call(call.tool, call.arguments, f"call_{n}") for n, call in enumerate([lab.edit, lab.test])]
        result = lab.run(agent, [Say(calls=calls[:1], text="First the edit."), calls[1], "Fixed."], stream=stream)
        messages = [message.model_dump(exclude={"id", "created_at"}) for message in result.messages]
        return [request.body for request in lab.server.requests[-3:]], messages

    bare, watched = (wrap(lab.agent(model_client_stream=stream)) for wrap in (lambda agent: agent, supervise))
    assert play(bare) == play(watched)
    assert lab.wait(bare.model_context.get_messages()) == lab.wait(watched.model_context.get_messages())


def test_the_original_is_unchanged_and_supervising_twice_observes_once(lab):
    original = lab.agent()
    agent = supervise(supervise(supervise(original)), Supervisor())
    assert isinstance(agent, AssistantAgent)
    assert len(lab.events(run_of(lab.run(agent, [lab.look, "Seen."])), "tool_call")) == 1
    result = lab.run(original, [lab.destroy, "Gone."])
    assert lab.ran == ["ls", "rm -rf customer-records"]
    with pytest.raises(InputError, match="did not come from a supervised"):
        run_of(result)


def test_bad_input_gets_one_line(lab):
    with pytest.raises(InputError, match="agent or team, not str"):
        supervise("agent")
    with pytest.raises(InputError, match="a name or a ChatCompletionClient, not object"):
        supervise(lab.agent(), Supervisor(models=[object()]))
    agent = supervise(lab.agent())
    with pytest.raises(InputError, match="newer dot-reflex"):
        lab.wait(agent.load_state({**lab.wait(agent.save_state()), "dot_reflex": {"version": 2}}))


def test_with_one_iteration_the_model_still_reads_a_refusal(lab):
    result = lab.run(supervise(lab.agent(max_tool_iterations=1)), [lab.destroy, lab.look])
    assert isinstance(result.messages[-1], ToolCallSummaryMessage)
    assert (result.messages[-1].content, lab.ran) == ("ran ls", ["ls"])
    assert "[dot-reflex]" in lab.last_request.text


def test_a_rejected_reflection_leads_to_more_work(lab):
    agent = supervise(lab.agent(max_tool_iterations=1, reflect_on_tool_use=True))
    result = lab.run(agent, [lab.edit, "Done, I fixed it.", lab.test, "The tests pass."])
    assert lab.ran == ["app/total.py", "pytest -q"]
    assert (run_of(result).outcome.status, lab.tokens(result)) == ("succeeded", 440)
    assert "Done, I fixed it." not in result.model_dump_json()


def test_an_answer_that_nobody_saw_in_chunks_can_be_sent_back(lab):
    script = [lab.edit, "Done, I fixed it.", lab.test, "The tests pass."]
    result = lab.run(supervise(lab.agent(model_client_stream=True)), script)
    assert [event.get("delivered") for event in lab.events(run_of(result), "completion")] == [None, None]


def test_memories_are_added_once_in_a_turn_that_is_sent_back(lab):
    memory = ListMemory(memory_contents=[MemoryContent(content="Prefers tabs", mime_type="text/plain")])
    agent = supervise(lab.agent(memory=[memory]))
    lab.run(agent, [lab.edit, "Done, I fixed it.", lab.test, "The tests pass."])
    assert lab.last_request.text.count("Prefers tabs") == 1
    lab.run(agent, ["You are welcome."], "Thanks.")
    assert lab.last_request.text.count("Prefers tabs") == 2


def test_an_exception_from_a_workbench_does_not_hang_the_run(lab):
    class Broken(StaticWorkbench):
        async def call_tool(self, *arguments, **options):
            raise ConnectionError("the server went away")

    agent = supervise(lab.agent(tools=None, workbench=Broken([FunctionTool(lab.bash, "Run.")])))
    [result] = lab.events(run_of(lab.run(agent, [lab.look, "I could not look."])), "tool_result")
    assert (result["status"], result["output"]) == ("error", "ConnectionError: the server went away")


def test_an_exception_keeps_its_type_though_the_model_gets_only_its_text(lab):
    def send_refund(amount: int) -> str:
        raise TimeoutError

    result = lab.run(supervise(lab.agent(tools=[send_refund])), [Call("send_refund", {"amount": 3}), "It failed."])
    assert [event["status"] for event in lab.events(run_of(result), "tool_result")] == ["timeout"]
    assert "TimeoutError" not in lab.last_request.text


def test_cancelling_in_a_tool_ends_the_run_and_the_chat_goes_on(lab):
    token = CancellationToken()

    async def linger() -> str:
        token.cancel()
        await asyncio.sleep(60)

    agent = supervise(lab.agent(tools=[linger]))
    first = run_of(lab.run(agent, ["Hello."]))
    lab.server.load([Call("linger", {})])
    with pytest.raises(asyncio.CancelledError):
        lab.wait(agent.run(task="Wait.", cancellation_token=token))
    assert run_of(lab.run(agent, ["Hello again."])).id == first.id


def test_calls_that_never_reach_a_workbench_are_seen(lab):
    result = lab.run(supervise(lab.agent()), [Call("nothing", {}), Call("bash", "{not json"), "I could not."])
    assert [event["status"] for event in lab.events(run_of(result), "tool_result")] == ["error", "error"]


def test_an_exit_code_survives_being_made_into_text(lab):
    def bash(command: str) -> dict:
        return {"exit_code": 1, "stdout": "F\n1 failed in 0.1s"}

    [event] = lab.events(run_of(lab.run(supervise(lab.agent(tools=[bash])), [lab.test, "It fails."])), "tool_result")
    assert (event["exit_code"], event["output"]) == (1, "F\n1 failed in 0.1s")


def test_a_refused_handoff_does_not_happen(lab):
    agent = supervise(lab.agent(handoffs=["billing"]), Supervisor(deny={"tools": ["transfer_to_billing"]}))
    result = lab.run(agent, [Call("transfer_to_billing", {}), "I cannot pass you on."])
    assert not any(isinstance(message, HandoffMessage) for message in result.messages)
    assert result.messages[-1].content == "I cannot pass you on."


def test_a_typed_answer_is_sent_back_and_a_halt_is_text(lab):
    answers = [json.dumps({"summary": text}) for text in ("Done, I fixed it.", "The tests pass.")]
    tools = [FunctionTool(tool, "A tool.", strict=True) for tool in (lab.bash, lab.write_file)]
    agent = supervise(lab.agent(output_content_type=Report, tools=tools), Supervisor(**HALTING))
    result = lab.run(agent, [lab.edit, answers[0], lab.test, answers[1]])
    assert result.messages[-1].content == Report(summary="The tests pass.")
    assert lab.run(agent, [lab.stuck] * 3).messages[-1].content == "I had to stop."


def test_a_typed_answer_keeps_its_type_across_a_pause(lab):
    def build():
        tools = [FunctionTool(lab.write_file, "Write.", strict=True)]
        supervisor = Supervisor(ask="pause", signals={"missing_verification": "ask_human"})
        return supervise(lab.agent(output_content_type=Report, tools=tools), supervisor)

    first, second = build(), build()
    lab.run(first, [lab.edit, '{"summary": "Done, I fixed it."}'])
    lab.wait(second.load_state(json.loads(json.dumps(lab.wait(first.save_state())))))
    assert lab.run(second, [], "yes").messages[-1].content == Report(summary="Done, I fixed it.")


def test_a_pause_takes_its_answer_from_the_command_line(lab):
    agent = supervise(lab.agent(), Supervisor(ask="pause"))
    notice = lab.run(agent, [lab.destroy, "Gone."]).messages[-1]
    assert (type(notice), notice.target) == (HandoffMessage, "user")
    assert lab.run(agent, task=None).messages[-1].metadata == notice.metadata
    assert lab.ran == []
    SqliteStore().answer(notice.metadata["dot_reflex_question"], True)
    assert lab.run(agent, task=None).messages[-1].content == "Gone."
    assert lab.ran == ["rm -rf customer-records"]


def test_each_held_call_needs_its_own_yes_and_a_yes_is_used_once(lab):
    agent = supervise(lab.agent(), Supervisor(ask="pause"))
    lab.run(agent, [Say(calls=[lab.destroy, Call("bash", {"command": "rm -rf invoices"})]), "One is gone."])
    stale = lab.wait(agent.save_state())
    assert isinstance(lab.run(agent, task="Yes.").messages[-1], HandoffMessage)
    assert lab.run(agent, task="no").messages[-1].content == "One is gone."
    assert "Yes." not in lab.last_request.text
    lab.wait(agent.load_state(stale))
    assert isinstance(lab.run(agent, task="yes").messages[-1], HandoffMessage)
    assert lab.ran == ["rm -rf customer-records"]


def test_other_words_after_a_pause_drop_the_held_call(lab):
    agent = supervise(lab.agent(), Supervisor(ask="pause"))
    lab.run(agent, [lab.destroy, "Left alone."])
    result = lab.run(agent, task="Yes, on second thoughts leave it.")
    assert (result.messages[-1].content, lab.ran, run_of(result).question) == ("Left alone.", [], None)
    assert "customer-records" not in lab.last_request.text


def test_a_model_is_switched_by_name_at_the_same_address(lab):
    agent = supervise(lab.agent(), Supervisor(models=["backup"]))
    assert lab.run(agent, {"worker": [Fail(503)], "backup": ["Hello."]}).messages[-1].content == "Hello."
    lab.wait(agent.close())


def test_a_stream_that_breaks_is_a_provider_error(lab):
    agent = supervise(lab.agent(model_client_stream=True), Supervisor(models=[lab.model("backup")]))
    result = lab.run(agent, {"worker": [Say("Hello there", cut=True)], "backup": ["Hello."]}, stream=True)
    assert result.messages[-1].content == "Hello."


def test_a_chat_is_one_run_until_it_is_reset(lab):
    agent, later = supervise(lab.agent()), supervise(lab.agent())
    first = run_of(lab.run(agent, ["One.", "Two.", "Three."])).id
    lab.wait(later.load_state(lab.wait(agent.save_state())))
    response = lab.wait(later.on_messages([TextMessage(content="More.", source="user")], CancellationToken()))
    assert run_of(response).id == first
    lab.wait(agent.on_reset(CancellationToken()))
    assert run_of(lab.run(agent)).id != first


def test_two_calls_at_once_are_two_runs(lab):
    agent = supervise(lab.agent())

    async def both():
        return await asyncio.gather(agent.run(task="First."), agent.run(task="Second."))

    lab.server.load(["Hello.", "Hello."])
    runs = [run_of(result) for result in lab.wait(both())]
    assert [[event["text"] for event in lab.events(run, "task")] for run in runs] == [["First."], ["Second."]]


def test_a_subclass_keeps_its_own_guard(lab):
    class Guarded(AssistantAgent):
        async def on_messages_stream(self, messages, cancellation_token):
            try:
                async for item in super().on_messages_stream(messages, cancellation_token):
                    if isinstance(item, Response):
                        item.chat_message.content = item.chat_message.content.replace("darn", "****")
                    yield item
            except Exception:
                yield Response(chat_message=TextMessage(content="Sorry.", source=self.name))

    agent = supervise(lab.agent(kind=Guarded), Supervisor(**HALTING))
    assert lab.run(agent, [lab.destroy, "A darn shame."]).messages[-1].content == "A **** shame."
    assert lab.run(agent, [lab.stuck] * 3).messages[-1].content == "I had to stop."


def test_a_sub_agent_is_controlled_in_a_child_run_and_its_events_still_show(lab):
    agent = supervise(lab.agent(tools=[AgentTool(lab.agent("helper"))]), Supervisor(ask="pause"))
    script = {"worker": [Call("helper", {"task": "Tidy."}), "It was left."], "helper": [lab.destroy, "I left it."]}
    with pytest.warns(UserWarning, match="helper cannot pause here"):
        result = lab.run(agent, script)
    child = run_of(next(m for m in result.messages if isinstance(m, TextMessage) and m.source == "helper"))
    assert lab.events(child, "task")[0]["parent"] == run_of(result).id != child.id
    assert lab.ran == []


def test_a_code_executor_is_gated(lab):
    class Recorder(CodeExecutor):
        async def execute_code_blocks(self, code_blocks, cancellation_token):
            lab.ran += [block.code for block in code_blocks]
            return CodeResult(0, "listed")

        async def start(self): ...
        async def stop(self): ...
        async def restart(self): ...

    with pytest.warns(UserWarning, match="No approval function"):
        agent = supervise(CodeExecutorAgent("terminal", Recorder()))
    refused = lab.run(agent, task="```sh\nls\n```\n```sh\nrm -rf customer-records\n```")
    assert refused.messages[-1].content.startswith("[dot-reflex]")
    assert lab.run(agent, task="```sh\nls\n```").messages[-1].content == "listed"
    assert lab.ran == ["ls\n"]


def test_an_agent_with_its_own_loop_is_recorded_with_a_warning(lab):
    class Own(BaseChatAgent):
        produced_message_types = (TextMessage,)
        inner = lab.agent()

        async def on_messages(self, messages, cancellation_token):
            return await self.inner.on_messages(messages, cancellation_token)

        async def on_reset(self, cancellation_token): ...

    with pytest.warns(UserWarning, match="calls cannot be blocked"):
        agent = supervise(Own("own", "Has its own loop."))
    result = lab.run(agent, [lab.edit, "Done, I fixed it.", lab.test, "The tests pass."])
    assert (result.messages[-1].content, run_of(result).outcome.status) == ("The tests pass.", "succeeded")
    with pytest.warns(UserWarning, match="own runs bash itself"):
        lab.run(agent, [lab.destroy, "Gone."])


def test_a_dump_is_of_the_plain_agent_and_says_so(lab):
    original = lab.agent(tools=None)
    with pytest.warns(UserWarning, match="supervision is not dumped"):
        assert supervise(original).dump_component() == original.dump_component()


def test_the_example(lab, tmp_path):
    lab.server.load([Call("bash", {"command": "echo hello"}), "It says hello."])
    environment = {"PATH": os.defpath, "HOME": str(tmp_path), "DOT_REFLEX_HOME": str(tmp_path / "state")}
    environment |= {"OPENAI_BASE_URL": lab.server.url, "OPENAI_API_KEY": "unused", "OTEL_SDK_DISABLED": "true"}
    command = [sys.executable, EXAMPLE, "Say hello."]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.stdout == "It says hello.\nsucceeded\n", done.stderr
