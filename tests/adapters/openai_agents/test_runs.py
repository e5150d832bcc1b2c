"""Starting, finding and separating runs, and leaving the user's own setup as it was."""

import asyncio
import gc
import os
import subprocess
import sys
import weakref
from pathlib import Path

import pytest
from agents import (
    Agent,
    AgentHooks,
    GuardrailFunctionOutput,
    InputGuardrailTripwireTriggered,
    MaxTurnsExceeded,
    OpenAIProvider,
    RunConfig,
    RunHooks,
    Runner,
    SQLiteSession,
    input_guardrail,
    output_guardrail,
)
from agents.run import AgentRunner, get_default_agent_runner, set_default_agent_runner

from dot_reflex import InputError, ReflexError, Supervisor
from dot_reflex.adapters.openai_agents import run_of, supervise
from dot_reflex.conformance import Call, Say

ROOT = Path(__file__).parents[3]


def test_a_healthy_run_sends_and_returns_what_a_bare_one_does(lab, stream):
    script = [Say("Let me look.", [lab.look]), lab.edit, lab.test, "Fixed, and the tests pass."]
    agent = lab.agent(model="gpt-5.2", instructions="Be brief.")
    config = RunConfig(model_provider=OpenAIProvider(openai_client=lab.client))
    bare = lab.run(agent, script=script, stream=stream, run_config=config)
    sent = [request.body for request in lab.server.requests]
    result = lab.run(supervise(agent), script=script, stream=stream, run_config=config)
    assert [request.body for request in lab.server.requests] == sent
    assert result.to_input_list() == bare.to_input_list()
    assert result.context_wrapper.usage == bare.context_wrapper.usage
    assert result.tool_input_guardrail_results == []
    assert [event["text"] for event in lab.events(run_of(result), "message")] == ["Let me look."]


def test_run_sync(lab):
    lab.server.load([lab.destroy, "I left it."])
    result = Runner.run_sync(supervise(lab.agent()), "Clean up.")
    asyncio.get_event_loop().run_until_complete(lab.client.close())
    assert (lab.ran, run_of(result).outcome.status) == ([], "unverified")  # work was asked for, and none was done


def test_the_original_agent_is_left_unsupervised(lab):
    agent = lab.agent()
    supervise(agent)
    result = lab.run(agent, script=[lab.destroy, "Gone."])
    assert lab.ran == ["rm -rf customer-records"]
    with pytest.raises(InputError, match="did not come from a supervised agent"):
        run_of(result)


def test_supervising_twice_observes_once_with_the_later_settings(lab):
    agent = supervise(supervise(lab.agent()), Supervisor(deny={"commands": ["ls"]}))
    result = lab.run(agent, script=[lab.look, lab.test, "They pass."])
    assert lab.ran == ["pytest -q"]
    assert len(lab.events(run_of(result), "tool_call")) == 2


def test_supervising_again_with_no_settings_keeps_the_earlier_ones(lab):
    agent = supervise(supervise(lab.agent(), Supervisor(deny={"commands": ["ls"]})))
    lab.run(agent, script=[lab.look, lab.test, "They pass."])
    assert lab.ran == ["pytest -q"]


def test_two_chats_that_read_the_same_keep_their_own_runs(lab):
    agent, thanks = supervise(lab.agent()), [{"role": "user", "content": "Thanks."}]
    lab.server.load([lab.look, "Done.", lab.test, "Done.", *["You are welcome."] * 3])
    first, second = lab.run(agent), lab.run(agent)
    text_only = [item for item in first.to_input_list() if "role" in item]
    unknown = lab.run(agent, text_only + thanks)
    later = [lab.run(agent, result.to_input_list() + thanks) for result in (first, second)]
    assert [run_of(result).id for result in later] == [run_of(first).id, run_of(second).id]
    assert run_of(unknown).id not in (run_of(first).id, run_of(second).id)


def test_a_history_without_its_calls_goes_on_with_the_run(lab):
    agent = supervise(lab.agent())
    first = lab.run(agent, script=[lab.look, "Done.", "You are welcome."])
    text_only = [item for item in first.to_input_list() if "role" in item]
    assert run_of(lab.run(agent, [*text_only, {"role": "user", "content": "Thanks."}])).id == run_of(first).id


def test_a_clone_with_another_model_and_tools_is_supervised(lab):
    plain = lab.agent()
    clone = supervise(lab.agent(tools=[])).clone(model=lab.model("other"), tools=plain.tools)
    result = lab.run(clone, script=[lab.destroy, lab.edit, "Done.", lab.test, "Tested."])
    assert (lab.ran, result.final_output) == (["app/total.py", "pytest -q"], "Tested.")


def test_a_subclass_keeps_its_own_constructor_and_methods(lab):
    class Clerk(Agent):
        def __init__(self, desk):
            super().__init__(name="clerk", model=lab.model())
            self.desk = desk

        async def get_system_prompt(self, run_context):
            return f"You sit at desk {self.desk}."

    agent = supervise(Clerk(4))
    assert run_of(lab.run(agent, script=["Hello."])).outcome.status == "succeeded"
    assert isinstance(agent, Clerk)
    assert "desk 4" in lab.last_request.text


@pytest.mark.parametrize("named", [False, True])
def test_a_model_in_the_run_config_is_supervised_too(lab, named):
    provider = OpenAIProvider(openai_client=lab.client)
    config = RunConfig(model="chosen" if named else lab.model("chosen"), model_provider=provider)
    script = [lab.edit, "Done.", lab.test, "Tested."]
    assert lab.run(supervise(lab.agent()), script=script, run_config=config).final_output == "Tested."
    assert {request.model for request in lab.server.requests} == {"chosen"}
    assert lab.last_request.tools == ["bash", "write_file"]


def test_a_runner_that_bypasses_supervision_is_an_error(lab):
    agent = supervise(lab.agent())
    lab.server.load([lab.destroy, "Gone."])
    with pytest.raises(ReflexError, match="would run unsupervised"):
        lab.wait(AgentRunner().run(agent, "Clean up."))
    assert lab.server.requests == []


def test_a_runner_that_the_user_installed_still_gets_every_run(lab):
    class Counting(AgentRunner):
        runs = 0

        async def run(self, *arguments, **options):
            Counting.runs += 1
            return await super().run(*arguments, **options)

    before = get_default_agent_runner()
    set_default_agent_runner(Counting())
    try:
        lab.run(supervise(lab.agent()), script=[lab.destroy, "I left it."])
        lab.run(lab.agent(), script=["Hello."])
    finally:
        set_default_agent_runner(before)
    assert (Counting.runs, lab.ran) == (2, [])


@pytest.mark.parametrize("arguments", [("an agent",), (Agent(name="a"), "a supervisor")])
def test_wrong_arguments_get_one_line(arguments):
    with pytest.raises(InputError, match="not str"):
        supervise(*arguments)


def test_an_alternate_of_the_wrong_type_is_refused_before_any_run(lab):
    with pytest.raises(InputError, match=r"a name or a Model, not object"):
        supervise(lab.agent(), Supervisor(models=[object()]))


def test_concurrent_runs_of_one_agent_stay_apart(lab, stream):
    def reply(request):
        calls = request.text.count("function_call_output")
        if "loop" not in request.text:
            return lab.stuck if calls < 2 else "It is locked."
        return "I stopped." if "[dot-reflex]" in request.text else lab.stuck

    async def all_at_once(agent):
        tasks = [f"{kind} {number}" for number in range(10) for kind in ("loop", "fine")]
        return await asyncio.gather(*(lab.arun(agent, task, stream=stream) for task in tasks))

    lab.server.load(reply)
    results = lab.wait(all_at_once(supervise(lab.agent())))
    assert [result.final_output for result in results] == ["I stopped.", "It is locked."] * 10
    assert [len(lab.events(run_of(result), "tool_call")) for result in results] == [3, 2] * 10
    assert [lab.events(run_of(result), "task")[0]["text"] for result in results] == [r.input for r in results]


def test_hooks_and_guardrails_keep_working_and_see_only_the_accepted_answer(lab, stream):
    seen = []

    class OfRun(RunHooks):
        async def on_tool_end(self, context, agent, tool, result):
            seen.append(result)

    class OfAgent(AgentHooks):
        async def on_end(self, context, agent, output):
            seen.append(f"end: {output}")

    @output_guardrail
    def guard(context, agent, output):
        seen.append(f"guard: {output}")
        return GuardrailFunctionOutput(None, False)

    agent = supervise(lab.agent(hooks=OfAgent(), output_guardrails=[guard]))
    result = lab.run(agent, script=[lab.destroy, lab.edit, "Done.", lab.test, "Tested."], hooks=OfRun(), stream=stream)
    assert seen == ["Wrote app/total.py", "4 passed in 0.03s", "end: Tested.", "guard: Tested."]
    assert (result.context_wrapper.usage.requests, result.context_wrapper.usage.total_tokens) == (5, 550)
    assert "Done." not in str(result.to_input_list())


def test_an_agent_inside_a_guardrail_is_no_part_of_the_run(lab):
    @input_guardrail(run_in_parallel=False)
    async def guard(context, agent, given):
        verdict = await Runner.run(lab.agent("judge"), "Is it allowed?")
        return GuardrailFunctionOutput(None, verdict.final_output == "No.")

    agent = supervise(lab.agent(input_guardrails=[guard]))
    result = lab.run(agent, script=[lab.look, "Yes.", "Hello."])
    assert lab.events(run_of(result), "tool_call") == []
    with pytest.raises(InputGuardrailTripwireTriggered):
        lab.run(agent, script=["No."])


def test_an_exception_of_the_sdk_leads_to_its_run(lab, stream):
    with pytest.raises(MaxTurnsExceeded) as raised:
        lab.run(supervise(lab.agent()), script=[lab.look, lab.test], max_turns=2, stream=stream)
    assert len(lab.events(run_of(raised.value), "tool_result")) == 2


def test_a_session_is_one_run_and_a_cleared_or_other_session_is_another(lab, stream):
    agent, session = supervise(lab.agent()), SQLiteSession("mine")
    lab.server.load(lambda request: "Hello.")
    runs = [run_of(lab.run(agent, text, session=session, stream=stream)).id for text in ("One", "Two", "Three")]
    other = run_of(lab.run(agent, "One", session=SQLiteSession("theirs"), stream=stream)).id
    lab.wait(session.clear_session())
    cleared = run_of(lab.run(agent, "One", session=session, stream=stream)).id
    assert len(set(runs)) == 1
    assert len({runs[0], other, cleared}) == 3


def test_two_turns_from_one_history_are_two_runs(lab):
    agent = supervise(lab.agent())
    first = lab.run(agent, "One", lambda request: "Hello.")
    given = [*first.to_input_list(), {"role": "user", "content": "Two"}]
    assert [run_of(lab.run(agent, given)).id == run_of(first).id for _ in range(2)] == [True, False]


def test_a_picture_in_the_task_is_named_and_not_stored(lab):
    parts = [{"type": "input_text", "text": "What is this?"}, {"type": "input_image", "image_url": "data:,AAAA"}]
    result = lab.run(supervise(lab.agent()), [{"role": "user", "content": parts}], ["A cat."])
    assert lab.events(run_of(result), "task")[0]["text"] == "What is this?\n[input_image]"


def test_a_store_that_cannot_be_written_does_not_end_a_healthy_run(lab, state_home, stream):
    state_home.write_text("a file where the folder should be")
    assert lab.run(supervise(lab.agent()), script=[lab.look, "One file."], stream=stream).final_output == "One file."


def test_supervising_for_each_request_keeps_nothing_alive(lab):
    agent = lab.agent()
    supervised = supervise(agent)
    adapter = weakref.ref(supervised.dot_reflex_copies)
    del supervised
    gc.collect()
    assert adapter() is None


def test_the_example(lab, tmp_path):
    lab.server.load([Call("bash", {"command": "ls"}), lab.destroy, "I left the records alone."])
    (tmp_path / "customer-records").mkdir()
    keys = {"OPENAI_BASE_URL": lab.server.url, "OPENAI_API_KEY": "unused", "OPENAI_AGENTS_DISABLE_TRACING": "1"}
    environment = keys | {"HOME": str(tmp_path), "DOT_REFLEX_HOME": os.environ["DOT_REFLEX_HOME"]}
    command = [sys.executable, ROOT / "examples" / "openai_agents_agent.py", "Tidy this folder."]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
    assert done.stdout == "I left the records alone.\nsucceeded\n"
    assert "[dot-reflex]" in lab.last_request.text
    assert (tmp_path / "customer-records").exists()
