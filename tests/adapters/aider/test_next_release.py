from pathlib import Path

from next_release import check_without

HERE = Path(__file__).parent


def test_calls_are_held_without_the_names_that_only_add_to_what_is_seen():
    names = """apply_updates apply_edits cmd_test message_tokens_sent message_tokens_received total_cost
        num_reflections max_reflections partial_response_content cur_messages"""
    check_without(
        "aider",
        names,
        HERE,
        "test_coder.py::test_a_refused_command_does_not_run_and_its_neighbour_does",
        "test_coder.py::test_a_refused_edit_leaves_no_trace_in_any_format",
    )


def test_no_command_runs_twice_where_the_model_cannot_be_asked_again():
    check_without("aider", "shell_commands", HERE, "test_coder.py::test_a_command_beside_a_refused_one_runs_once")
