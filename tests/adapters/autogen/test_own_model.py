import pytest
from autogen_agentchat.conditions import TextMessageTermination
from autogen_agentchat.teams import RoundRobinGroupChat

from dot_reflex import Supervisor
from dot_reflex.adapters.autogen import supervise
from scripted_lab import Reviewed


@pytest.mark.parametrize("in_team", [False, True])
def test_the_agents_own_model_reviews_its_answer(lab, in_team):
    script, runner = Reviewed(), lab.agent(model_client_stream=True)
    runner = (
        RoundRobinGroupChat([runner], termination_condition=TextMessageTermination("worker")) if in_team else runner
    )
    script.check(lab.run(supervise(runner, Supervisor(**script.settings)), script).messages[-1].content)
