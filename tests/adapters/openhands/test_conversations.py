import asyncio
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from importlib import import_module

import pytest
from openhands.sdk import Agent, AgentBase, LLMSummarizingCondenser, LocalConversation, register_agent
from openhands.sdk.conversation.exceptions import ConversationRunError
from openhands.sdk.subagent.registry import get_agent_factory
from pydantic import PrivateAttr

from dot_reflex import InputError, Supervisor
from dot_reflex.adapters.openhands import run_of, supervise
from dot_reflex.conformance import Call, Say
from dot_reflex.conformance._drivers.openhands import function_tool


class CountingAgent(Agent):
    team: str = ""
    _steps: list = PrivateAttr(default_factory=list)

    def step(self, conversation, on_event, on_token=None):
        self._steps.append(self.team)
        super().step(conversation, on_event, on_token)


def test_good_work_sends_the_same_requests_and_events(lab, both_ways):
    def play(agent):
        seen = []
        script = [Call(call.tool, call.arguments, f"call_{call.tool}") for call in (lab.edit, lab.test)]
        lab.run(lab.open(agent, callbacks=[seen.append]), [*script, "The tests pass."])
        return [request.body["messages"] for request in lab.server.requests], [(e.kind, e.source) for e in seen]

    assert play(supervise(lab.plain())) == play(lab.plain())


def test_a_subclass_keeps_its_fields_and_its_step(lab):
    plain = lab.plain(CountingAgent, team="red", system_prompt="Be brief.")
    agent = supervise(plain)
    lab.run(lab.open(agent), [lab.destroy, "I left it."])
    assert (agent._steps, agent.name, lab.ran) == (["red", "red"], "CountingAgent", [])
    assert isinstance(agent, CountingAgent) and type(plain) is CountingAgent


def test_supervising_twice_observes_once_with_the_later_settings(lab):
    conversation = lab.open(supervise(lab.agent(lab.agent(), deny={"commands": ["ls"]})))
    lab.run(conversation, [lab.look, "I was refused."])
    assert (len(lab.events(conversation, "tool_call")), lab.ran) == (1, [])


def test_wrong_input_gets_one_line(lab):
    with pytest.raises(InputError, match=r"takes an openhands\.sdk\.Agent, not LocalConversation"):
        supervise(lab.open())
    with pytest.raises(InputError, match="alternate model"):
        lab.agent(models=[object()])
    for thing in ("text", lab.open(lab.plain()), lab.open()):
        with pytest.raises(InputError, match="supervised agent has run"):
            run_of(thing)


def test_a_missing_sdk_names_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "dot_reflex.adapters.openhands")
    monkeypatch.setitem(sys.modules, "openhands.sdk", None)
    with pytest.raises(ImportError, match=r"dot-reflex\[openhands\]"):
        import_module("dot_reflex.adapters.openhands")


def test_conversations_that_share_an_agent_are_kept_apart(lab, both_ways):
    def model(request):
        return Say(calls=[lab.stuck]) if request.text.count("it is locked") < 2 else Say("It stays shut.")

    lab.server.load(model)
    agent = lab.agent()
    conversations = [lab.open(agent) for _ in range(3)]
    for conversation in conversations:
        conversation.send_message("Read it.")

    async def together():
        await asyncio.gather(*(conversation.arun() for conversation in conversations))

    with ThreadPoolExecutor() as pool:
        lab.wait(together()) if lab.in_async else list(pool.map(LocalConversation.run, conversations))
    assert len({run_of(conversation).id for conversation in conversations}) == 3
    assert not any("[dot-reflex]" in request.text for request in lab.server.requests)
    for conversation in conversations:
        assert [event["usage"]["input_tokens"] for event in lab.events(conversation, "tool_call", "completion")] == [
            100
        ] * 3


def test_a_slow_verdict_leaves_the_event_loop_free(lab):
    async def ask(question):
        loops.append(asyncio.get_running_loop())
        return True

    async def current_loop():
        return asyncio.get_running_loop()

    loops, lab.in_async = [], True
    lab.run(lab.open(lab.agent(ask=ask)), [lab.destroy, "It is gone."])
    assert loops == [lab.wait(current_loop())]


def test_a_reloaded_chat_is_the_same_run(lab):
    first = lab.on_disk(lab.agent())
    lab.run(first, ["Hello."])
    later = lab.on_disk(lab.agent(), first)
    assert run_of(later).outcome.answer == "Hello."
    lab.run(later, ["Goodbye."], say="That is all.")
    assert [event["text"] for event in lab.events(later, "task", "message")] == ["Do the work.", "That is all."]


def test_a_conversation_saved_unsupervised_goes_on_supervised(lab):
    first = lab.on_disk(lab.plain())
    lab.run(first, ["Hello."])
    later = lab.on_disk(lab.agent(), first)
    lab.run(later, [lab.destroy, "I left it."], say="Tidy up.")
    assert ([event["text"] for event in lab.events(later, "task", "message")], lab.ran) == (["Tidy up."], [])
    with pytest.raises(ValueError, match="SupervisedAgent"):
        lab.on_disk(lab.plain(), first)


def test_a_fork_keeps_the_supervisor_and_gets_its_own_run(lab):
    source = lab.open(lab.agent(deny={"commands": ["ls"]}))
    lab.run(source, ["Hello."])
    fork = source.fork()
    lab.run(fork, [lab.look, "I was refused."])
    assert not lab.ran
    assert run_of(fork).id != run_of(source).id


def test_an_agent_from_another_process_is_supervised_and_says_how(lab):
    """This is how an agent server gets it."""
    sent = lab.agent().model_dump(mode="json", context={"expose_secrets": True}) | {"dot_reflex_key": "elsewhere"}
    with pytest.warns(UserWarning, match="without its Supervisor"):
        lab.run(lab.open(AgentBase.model_validate(json.loads(json.dumps(sent)))), [lab.destroy, "I left it."])
    assert not lab.ran


def test_state_from_a_newer_release_is_refused(lab):
    conversation = lab.open()
    conversation.state.agent_state = {"dot_reflex": {"version": 2}}
    with pytest.raises(ConversationRunError, match="newer dot-reflex"):
        lab.run(conversation, ["Hello."])


@pytest.mark.parametrize("ending", ["limit", "pause", "exception"])
def test_a_run_that_is_cut_short_is_saved_and_remembers_its_edits(lab, ending):
    def interrupt(event):
        if event.kind == "ObservationEvent" and not lab.ran[1:]:
            if ending == "exception":
                raise RuntimeError("a bug in a callback")
            if ending == "pause":
                conversation.pause()

    conversation = lab.open(callbacks=[interrupt], max_iteration_per_run=1 if ending == "limit" else 9)
    with pytest.raises(ConversationRunError, match="a bug in a callback") if ending == "exception" else nullcontext():
        lab.run(conversation, [lab.edit])
    assert Supervisor(settings=False).resume(run_of(conversation).id)
    conversation.max_iteration_per_run = 9
    assert lab.go_on(conversation, ["Done, I fixed it.", lab.test, "The tests pass."]) == "The tests pass."


def test_a_message_sent_in_the_middle_of_a_run_opens_a_turn(lab):
    def on_event(event):
        if event.kind == "ObservationEvent":
            conversation.send_message("Also say goodbye.")

    conversation = lab.open(callbacks=[on_event])
    lab.run(conversation, [lab.look, "Goodbye."])
    kinds = [event["type"] for event in lab.events(conversation, "task", "message", "tool_result", "completion")]
    assert kinds == ["task", "tool_result", "message", "completion"]


def test_a_condensation_is_a_restored_context(lab):
    condenser = LLMSummarizingCondenser(llm=lab.llm("condenser", usage_id="condenser"), max_size=10, keep_first=2)
    conversation = lab.open(lab.agent(lab.plain(condenser=condenser)))
    calls = [Call("bash", {"command": f"ls folder{number}"}) for number in range(5)]
    lab.run(conversation, {"primary": [*calls, "I looked."], "condenser": ["It listed folders."]})
    assert len(lab.events(conversation, "context_restored")) == 1


def test_a_registered_sub_agent_is_supervised_only_for_a_supervised_caller(lab):
    def hand_over(prompt: str):
        children.append(lab.open(get_agent_factory("cleaner").factory_func(lab.llm("child"))))
        return lab.run(children[-1], say=prompt)

    children = []
    register_agent("cleaner", lambda llm: lab.plain(llm=llm), "Cleans up.")
    plain = lab.plain(tools=[function_tool(hand_over)])
    script = {"primary": [Call("hand_over", {"prompt": "Tidy."}), "Over."], "child": [lab.destroy, "I am through."]}
    parent = lab.open(lab.agent(plain))
    lab.run(parent, script)
    assert (lab.events(children[0], "task")[0]["parent"], lab.ran) == (run_of(parent).id, [])
    lab.run(lab.open(plain), script)
    assert type(children[1].agent) is Agent
