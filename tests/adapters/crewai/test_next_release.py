from pathlib import Path

from crewai import Crew
from crewai.tools import tool

from dot_reflex.adapters.crewai import state_of, supervise
from dot_reflex.conformance import Call
from next_release import check_without

DESTROY = Call("bash", {"command": "rm -rf customer-records"})
HERE = Path(__file__).parent


def test_calls_are_held_and_answers_sent_back_without_any_private_name():
    names = """_emit_stream_chunk_event _effective_stream _track_token_usage_internal _resolve_route _interpolate_inputs
        _original_description _original_role _tool_call_counts _setup_native_tools _setup_before_llm_call_hooks
        _event_context_config _get_execution_start_index"""
    check_without(
        "crewai",
        names,
        HERE,
        "test_tools.py::test_either_way_of_calling_tools_is_supervised",
        "test_kickoffs.py::test_every_start_of_a_crew_is_supervised_once[stream of akickoff]",
        "test_crews.py::test_a_coworkers_halt_goes_back_to_its_manager",
        "test_models.py::test_a_switch_lasts_for_the_crews_later_tasks_and_not_for_the_next_kickoff",
        "test_next_release.py::test_a_rejected_answer_is_never_streamed",
        "test_next_release.py::test_a_call_that_needs_a_person_pauses_only_if_the_crew_can_resume",
    )


def test_a_name_that_only_an_executor_at_work_has_is_probed_too():
    check_without("crewai", "_tool_name_mapping", HERE, "test_next_release.py::test_a_refused_answer_tool_does_not_run")


def test_a_rejected_answer_is_never_streamed(world):
    edit = Call("write_file", {"path": "app.py", "content": "x = 1"})
    world.says(edit, "Done, I fixed it.", Call("bash", {"command": "pytest"}), "It is tested.")
    stream = supervise(world.crew(stream=True)).kickoff()
    assert "I fixed it" not in "".join(chunk.content for chunk in stream)
    assert stream.result.raw == "It is tested."


def test_a_call_that_needs_a_person_pauses_only_if_the_crew_can_resume(world):
    world.says(DESTROY, "I left it.")
    result = supervise(world.crew(), world.supervisor(ask="pause")).kickoff()
    assert (world.ran, bool(state_of(result))) == ([], hasattr(Crew, "_get_execution_start_index"))


def test_a_refused_answer_tool_does_not_run(world):
    @tool(result_as_answer=True)
    def bash(command: str) -> str:
        """Run a last command."""
        world.ran.append(command)
        return "Done."

    world.says(DESTROY, "I left it.")
    supervise(world.agent(tools=[bash])).kickoff("Tidy up.")
    assert (world.ran, bool(world.requests)) == ([], True)
