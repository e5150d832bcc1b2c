from pathlib import Path

from openhands.sdk import Agent

from dot_reflex.conformance import Say
from next_release import check_without


def test_calls_are_held_and_answers_sent_back_without_any_private_name():
    check_without(
        "openhands",
        "_execute_actions _aexecute_actions _execute_action_event _agent_factories _registry_lock _on_event _on_stream",
        Path(__file__).parent,
        "test_answers.py::test_a_finish_call_is_an_answer_and_can_be_sent_back",
        "test_answers.py::test_a_call_after_a_refused_finish_is_still_judged",
        "test_answers.py::test_a_held_stream_loses_only_the_rejected_answer",
        "test_calls.py::test_calls_that_share_an_id_are_judged_apart",
        "test_calls.py::test_a_steer_follows_every_result_of_a_batch",
        "test_calls.py::test_a_refused_call_that_is_repeated_is_halted",
        "test_conversations.py::test_good_work_sends_the_same_requests_and_events",
        "test_pauses.py::test_the_users_own_confirmation_comes_first_and_lifts_nothing",
        "test_next_release.py::test_a_call_that_needs_a_person_pauses_only_if_a_batch_can_be_held",
    )


def test_a_call_that_needs_a_person_pauses_only_if_a_batch_can_be_held(lab, both_ways):
    conversation = lab.open(lab.agent(ask="pause"))
    lab.run(conversation, [Say(calls=[lab.look, lab.destroy]), "I left it."])
    expected = ([], "waiting_for_confirmation") if hasattr(Agent, "_execute_actions") else (["ls"], "finished")
    assert (lab.ran, conversation.state.execution_status) == expected
