from adk_chat import texts
from scripted_lab import Reviewed


def test_the_agents_own_model_reviews_its_answer(bench):
    script = Reviewed()
    [answer] = texts(bench.chat(bench.agent(), script, **script.settings).send())
    script.check(answer)
