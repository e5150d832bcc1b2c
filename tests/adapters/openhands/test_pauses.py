import pytest
from openhands.sdk.conversation.state import ConversationState
from openhands.sdk.security import AlwaysConfirm, ConfirmRisky, LLMSecurityAnalyzer

from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.adapters.openhands import run_of
from dot_reflex.conformance import Call, Fail, Say

ASK_ON_ANSWERS = {"ask": "pause", "signals": {"missing_verification": "ask_human"}}


def waiting(conversation):
    assert conversation.state.execution_status == "waiting_for_confirmation"
    return [action.tool_name for action in ConversationState.get_unmatched_actions(conversation.state.events)]


@pytest.mark.parametrize("approved", [True, False])
def test_after_a_reload_the_model_sees_the_calls_with_their_results(lab, approved):
    first = lab.on_disk(lab.agent(ask="pause"))
    lab.run(first, [Say(calls=[lab.look, lab.destroy])])
    assert (waiting(first), lab.ran) == (["bash", "bash"], [])
    later = lab.on_disk(lab.agent(ask="pause"), first)
    if not approved:
        later.reject_pending_actions("Keep those.")
    lab.go_on(later, ["That is all."])
    assert lab.roles == ["user", "assistant", "tool", "tool"]
    assert len(lab.ran) == 2 * approved
    assert len(lab.events(later, "tool_call")) == len(lab.events(later, "tool_result")) == 2


def test_approving_a_batch_does_not_lift_a_denial(lab, both_ways):
    conversation = lab.open(lab.agent(ask="pause", deny={"commands": ["ls"]}))
    lab.run(conversation, [Say(calls=[lab.look, lab.destroy]), "It is gone."])
    lab.go_on(conversation)
    assert lab.ran == ["rm -rf customer-records"]
    assert len(lab.events(conversation, "tool_call")) == 2


def test_a_no_from_the_command_line_stands(lab):
    conversation = lab.open(lab.agent(ask="pause"))
    lab.run(conversation, [lab.destroy, "I left it."])
    SqliteStore().answer(run_of(conversation).question.id, False)
    assert (lab.go_on(conversation), lab.ran) == ("I left it.", [])


def test_a_new_message_is_no_approval(lab):
    conversation = lab.open(lab.agent(ask="pause"))
    lab.run(conversation, [lab.destroy])
    assert (lab.run(conversation, ["I left it."], say="No, leave that."), lab.ran) == ("I left it.", [])
    assert lab.last_request.text.count("No, leave that.") == 1
    assert lab.roles == ["user", "assistant", "tool", "user"]


def test_a_question_that_an_exception_hid_is_asked_again(lab):
    def fail_once(event):
        if (
            getattr(event, "key", None) == "execution_status"
            and not failed
            and event.value == "waiting_for_confirmation"
        ):
            failed.append(event)
            raise KeyboardInterrupt

    failed, conversation = [], lab.open(lab.agent(ask="pause"))
    conversation.state.set_on_state_change(fail_once)
    with pytest.raises(KeyboardInterrupt):
        lab.run(conversation, [lab.destroy])
    lab.go_on(conversation)
    assert (waiting(conversation), lab.ran) == (["bash"], [])


def test_a_fork_of_a_paused_conversation_asks_again(lab):
    source = lab.open(lab.agent(ask="pause"))
    lab.run(source, [lab.destroy])
    fork = source.fork()
    lab.go_on(fork)
    assert (waiting(fork), lab.ran) == (["bash"], [])


def test_a_pause_whose_run_is_lost_asks_again(lab, monkeypatch):
    first = lab.on_disk(lab.agent(ask="pause"))
    lab.run(first, [lab.destroy])
    monkeypatch.setenv("DOT_REFLEX_HOME", str(lab.folder / "another machine"))
    later = lab.on_disk(lab.agent(ask="pause"), first)
    lab.go_on(later)
    assert (waiting(later), lab.ran) == (["bash"], [])


def test_the_users_own_confirmation_comes_first_and_lifts_nothing(lab):
    conversation = lab.open()
    conversation.set_confirmation_policy(AlwaysConfirm())
    lab.run(conversation, [lab.destroy, "I left it."])
    assert waiting(conversation) == ["bash"]
    assert (lab.go_on(conversation), lab.ran) == ("I left it.", [])


def test_the_users_analyzer_keeps_its_place(lab):
    conversation = lab.open()
    conversation.set_security_analyzer(LLMSecurityAnalyzer())
    conversation.set_confirmation_policy(ConfirmRisky())
    lab.run(conversation, [Call("bash", {"command": "ls", "security_risk": "HIGH"}), "I looked."])
    assert (waiting(conversation), lab.ran) == (["bash"], [])
    assert (lab.go_on(conversation), lab.ran) == ("I looked.", ["ls"])


@pytest.mark.parametrize("answer", ["Done.", Call("finish", {"message": "Done."})], ids=["text", "finish"])
@pytest.mark.parametrize("approved", [True, False])
def test_a_pause_on_an_answer(lab, answer, approved):
    conversation = lab.open(lab.agent(**ASK_ON_ANSWERS))
    lab.run(conversation, [lab.edit, answer, lab.test, "The tests pass."])
    assert waiting(conversation) == ["dot_reflex_question" if answer == "Done." else "finish"]
    if not approved:
        conversation.reject_pending_actions("Test it first.")
    final = lab.go_on(conversation)
    assert (final == "Done.", conversation.state.execution_status) == (approved, "finished")
    assert run_of(conversation).outcome.status != "paused"


def test_the_model_never_sees_a_question(lab, both_ways):
    conversation = lab.open(lab.agent(ask="pause", signals={"provider_timeout": "ask_human"}))
    lab.run(conversation, [Fail(503)])
    assert waiting(conversation) == ["dot_reflex_question"]
    assert lab.go_on(conversation, ["Hello."]) == "Hello."
    assert lab.roles == ["user"]
    assert not lab.events(conversation, "context_restored")


def test_a_new_message_drops_a_held_answer(lab):
    conversation = lab.open(lab.agent(**ASK_ON_ANSWERS))
    lab.run(conversation, [lab.edit, "Done."])
    assert lab.run(conversation, [lab.test, "The tests pass."], say="Test it first.") == "The tests pass."
    assert lab.roles == ["user", "assistant", "tool", "user", "assistant", "tool"]
