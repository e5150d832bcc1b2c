from manual import example, execute
from reflex_lessons import LESSONS


def test_the_adapter_in_this_process(adapter, template):
    """The small adapter stands in for the published one."""
    code = example("model.md", "DotReflex(").replace("usedot/Dot-Reflex-14B", str(adapter))
    trajectory, action, *_ = LESSONS[0]
    assert execute(code.replace("prompt.txt", str(template)), trajectory=trajectory)["decision"]["action"] == action
