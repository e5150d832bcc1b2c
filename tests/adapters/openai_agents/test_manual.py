from agents import Agent, OpenAIChatCompletionsModel, Runner, RunState, function_tool
from openai import AsyncOpenAI

from dot_reflex import Supervisor
from dot_reflex.adapters.openai_agents import run_of, supervise
from dot_reflex.conformance import Call
from manual import ANSWER, REFUSED, assert_approved, assert_refused, example, execute, tempted


def agent_in(lab):
    model = OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url=lab.server.url, api_key="unused"))
    return Agent(name="coder", model=model, tools=[function_tool(lab.bash)])


def test_the_readme(tmp_path):
    with tempted(tmp_path, REFUSED) as lab:
        names = execute(example("README.md", "import run_of"), agent=agent_in(lab))
        assert_refused(lab, run_of(names["result"]))


def test_the_readme_in_production(tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", store := f"sqlite:///{tmp_path}/runs.sqlite3")
    refunds = []

    def issue_refund(amount: int) -> str:
        refunds.append(amount)
        return "Refunded"

    def approve(prompt):
        elsewhere = Supervisor(store=store)
        [question] = elsewhere.pending({"tenant": "acme"})
        assert refunds == [] and elsewhere.answer(question.id, True)

    with tempted(tmp_path, ANSWER) as lab:
        lab.server.load([Call("issue_refund", {"amount": 500}), "I refunded it."])
        agent = agent_in(lab).clone(tools=[function_tool(issue_refund)])
        result = execute(example("README.md", "DATABASE_URL"), agent=agent, input=approve)["result"]
    assert (refunds, run_of(result).outcome.status) == ([500], "succeeded")


def test_supervising(tmp_path):
    with tempted(tmp_path, REFUSED) as lab:
        names = execute(example("openai-agents.md", "import run_of"), agent=agent_in(lab), Runner=Runner)
        assert_refused(lab, run_of(names["result"]))


def test_pausing(tmp_path):
    with tempted(tmp_path, ANSWER) as lab:
        given = {"Runner": Runner, "RunState": RunState, "supervise": supervise, "task": "Tidy up"}
        names = execute(example("openai-agents.md", 'ask="pause"'), agent=agent_in(lab), **given)
        assert_approved(lab, run_of(names["result"]))


def test_naming_a_conversation(tmp_path):
    with tempted(tmp_path, REFUSED) as lab:
        given = {"Runner": Runner, "chat_id": "chat-1", "text": "Tidy up"}
        names = execute(example("deployment.md", "with conversation("), agent=supervise(agent_in(lab)), **given)
        assert_refused(lab, run_of(names["result"]))
        assert run_of(names["result"]).labels == {"tenant": "acme"}
