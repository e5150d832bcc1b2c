"""What the hooks and the service may do to a run."""

from acting import Agent
from dot_reflex import ToolCall
from dot_reflex._flow._control import RunControl
from dot_reflex._model._state import Stateful

PUSH = {"command": "git push --force"}


def projects(tmp_path, **texts):
    for name, text in texts.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "cart.py").write_text(text)
    return [tmp_path / name for name in texts]


def test_checks_and_rollback_follow_a_move_across_a_resume(tmp_path):
    old, new = projects(tmp_path, old="good", new="good")
    agent = Agent(workspace=old, checks=["grep -q good cart.py"])
    agent.edit("cart.py", does=lambda: (old / "cart.py").write_text("good, and better"))
    RunControl(agent.run).move_to(str(new))
    agent.run.save()
    agent.run = agent.supervisor.resume(agent.run.id)
    agent.passes()
    for _ in range(3):
        agent.edit("cart.py", does=lambda: (new / "cart.py").write_text("bad"))
        agent.fails()
    assert [(folder / "cart.py").read_text() for folder in (old, new)] == ["good, and better", "good"]
    agent.edit("cart.py", does=lambda: (new / "cart.py").write_text("bad"))
    assert agent.answer().directive == "block"
    assert [event["status"] for event in agent.records("event") if event["type"] == "check"] == ["failed"]


def test_what_the_agent_made_in_one_project_is_not_its_own_in_the_next(tmp_path):
    old, new = projects(tmp_path, old="", new="")
    (new / "reports").mkdir()
    agent = Agent(start={"cwd": old})
    agent.bash("mkdir reports")
    assert agent.tell(ToolCall("a", "bash", {"command": "rm -rf reports"})).directive == "proceed"
    RunControl(agent.run).move_to(str(new))
    assert agent.bash("rm -rf reports").directive == "block"


def test_whether_a_person_can_be_asked_holds_for_one_event():
    run = Agent().run
    assert RunControl(run).observe(ToolCall("1", "bash", PUSH), can_ask=True).directive == "pause"
    assert run.observe(ToolCall("2", "bash", {"command": "terraform destroy"})).directive == "block"


def test_notes_are_saved_with_the_run():
    agent, notes, later = Agent(), Stateful(), Stateful()
    control = RunControl(agent.run)
    control.attach("mine", notes)
    control.save_with_every_event()
    notes.seen = 3
    agent.bash("ls")
    RunControl(agent.supervisor.resume(agent.run.id)).attach("mine", later)
    assert later.seen == 3


def test_new_settings_keep_an_interactive_run_to_one_send_back():
    agent = Agent(start={"interactive": True})
    agent.run.save()
    control = RunControl(agent.supervisor.resume(agent.run.id))
    control.change_settings(agent.supervisor.settings)
    assert (agent.supervisor.settings.limits.verifications, control.settings.limits.verifications) == (2, 1)
