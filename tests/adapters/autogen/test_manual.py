from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient

from dot_reflex.adapters.autogen import run_of, supervise
from manual import ANSWER, REFUSED, assert_approved, assert_refused, example, execute, tempted


def agent_in(lab):
    client = OpenAIChatCompletionClient(model="gpt-4.1", base_url=lab.server.url, api_key="unused")
    return AssistantAgent("coder", client, tools=[lab.bash], max_tool_iterations=5)


def team_in(lab):
    return RoundRobinGroupChat([agent_in(lab)], max_turns=1)


def test_supervising(tmp_path):
    with tempted(tmp_path, REFUSED) as lab:
        names = execute(example("autogen.md", "import run_of"), agent=agent_in(lab), team=team_in(lab))
        assert_refused(lab, run_of(names["result"]))


def test_pausing(tmp_path):
    with tempted(tmp_path, ANSWER) as lab:
        names = execute(example("autogen.md", 'ask="pause"'), team=team_in(lab), supervise=supervise, task="Tidy up")
        assert_approved(lab, run_of(names["result"]))
