import pytest
from openhands.sdk import LLM
from openhands.sdk.conversation.exceptions import ConversationRunError

from dot_reflex.adapters.openhands import _models
from dot_reflex.conformance import Fail, Say
from scripted_lab import Reviewed


@pytest.mark.parametrize("name", ["backup", "openai/backup"])
def test_an_alternate_may_be_a_name_and_the_shared_agent_keeps_its_model(lab, name):
    agent = lab.agent(models=[name])
    conversation = lab.open(agent)
    assert lab.run(conversation, {"primary": [Fail(503)], "backup": ["Hello."]}) == "Hello."
    assert (agent.llm.model, conversation.agent.llm.model) == ("openai/primary", "openai/backup")


@pytest.mark.parametrize(
    ("name", "keeps_key"), [("gpt-4o-mini", True), ("openai/gpt-4o-mini", True), ("anthropic/claude-x", False)]
)
def test_a_key_never_goes_to_another_provider(name, keeps_key):
    llm = _models._named(name, LLM(model="gpt-4o", api_key="unused"))
    assert (llm.model, llm.api_key is not None) == (name, keeps_key)


def test_each_model_has_its_own_count_though_their_usage_ids_are_the_same(lab):
    conversation = lab.open(lab.agent(models=[lab.llm("backup")]))
    lab.run(conversation, {"primary": [lab.look, Fail(503)], "backup": [Say("Hello.", input_tokens=7)]})
    counts = conversation.conversation_stats.usage_to_metrics.values()
    assert [metrics.accumulated_token_usage.prompt_tokens for metrics in counts] == [100, 7]


def test_a_switch_outlasts_a_reload(lab):
    first = lab.on_disk(lab.agent(models=["backup"]))
    lab.run(first, {"primary": [Fail(503)], "backup": ["Hello."]})
    lab.run(lab.on_disk(lab.agent(models=["backup"]), first), ["Goodbye."])
    assert lab.last_request.model == "backup"


def test_a_provider_error_with_no_alternate_takes_its_usual_course(lab, both_ways):
    conversation = lab.open()
    with pytest.raises(ConversationRunError):
        lab.run(conversation, [Fail(401, "Bad key.")])
    assert len(lab.events(conversation, "model_error")) == 1


def test_a_response_keeps_its_cost_when_a_later_one_lands_on_the_same_llm(lab):
    llm = lab.llm(input_cost_per_token=0.01, output_cost_per_token=0)
    conversation = lab.open(lab.agent(lab.plain(llm=llm)))
    lab.run(conversation, [Say(calls=[lab.look], input_tokens=100), Say("Hello.", input_tokens=700)])
    responses = conversation.conversation_stats.get_combined_metrics().token_usages
    assert [_models.spent_on(conversation, usage.response_id)[2] for usage in responses] == pytest.approx([1, 7])


def test_cost_is_counted(lab):
    llm = lab.llm(input_cost_per_token=0.01, output_cost_per_token=0.1)
    conversation = lab.open(lab.agent(lab.plain(llm=llm), halt_message="Too dear.", limits={"cost": 3}))
    assert lab.run(conversation, [lab.look, lab.test]) == "Too dear."
    assert lab.ran == ["ls"]


def test_the_responses_api(lab):
    conversation = lab.open(lab.agent(lab.plain(llm=lab.llm("gpt-5"))))
    assert lab.run(conversation, [lab.edit, "Done, I fixed it.", lab.test, "The tests pass."]) == "The tests pass."
    assert lab.last_request.path == "/v1/responses"
    assert lab.events(conversation, "tool_call")[0]["usage"]["input_tokens"] == 100


@pytest.mark.parametrize("model", ["primary", "gpt-5"], ids=["chat", "responses"])
def test_the_agents_own_model_reviews_its_answer(lab, both_ways, model):
    script = Reviewed()
    script.check(lab.run(lab.open(lab.agent(lab.plain(llm=lab.llm(model)), **script.settings)), script))


def test_a_review_stays_out_of_the_stream(lab):
    script, pieces = Reviewed(), []
    agent = lab.agent(lab.plain(llm=lab.llm(stream=True)), **script.settings)
    lab.run(
        lab.open(agent, token_callbacks=[lambda chunk: pieces.append(chunk.choices[0].delta.content or "")]), script
    )
    assert script.reviews and "tests pass" in "".join(pieces) and "Reviewed." not in "".join(pieces)
