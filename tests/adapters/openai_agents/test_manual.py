from agents import Agent, OpenAIChatCompletionsModel, Runner, RunState, function_tool
from openai import AsyncOpenAI

from dot_reflex.adapters.openai_agents import run_of, supervise
from manual import ANSWER, REFUSED, assert_approved, assert_refused, example, execute, tempted


def agent_in(lab):
    model = OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url=lab.server.url, api_key="unused"))
    return Agent(name="coder", model=model, tools=[function_tool(lab.bash)])


def test_the_readme(tmp_path):
    with tempted(tmp_path, REFUSED) as lab:
        names = execute(example("README.md", "adapters.openai_agents"), agent=agent_in(lab))
        assert_refused(lab, run_of(Runner.run_sync(names["agent"], "Tidy up")))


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
