import subprocess
import sys

import pytest
from pydantic_ai import Tool, ToolApproved
from pydantic_ai.capabilities import HandleDeferredToolCalls
from pydantic_ai.exceptions import UserError

from dot_reflex.adapters.pydantic_ai import run_of

pytestmark = pytest.mark.filterwarnings("error")
DESTROYED = ["rm -rf customer-records"]


def test_an_approved_history_that_is_resumed_twice_runs_its_call_once(lab):
    agent = lab.supervised(ask="pause")
    paused = lab.run(agent, [lab.destroy, "They are gone.", "Nothing more to do."])
    for _ in range(2):
        lab.answer(agent, paused, True)
    assert lab.ran == DESTROYED


def test_an_approval_lapses_once_the_user_has_spoken(lab):
    agent = lab.supervised(ask="pause")
    earlier = lab.run(agent, ["Hello.", lab.destroy, "I will wait.", "I left them."], "Hello.").all_messages()
    paused = lab.run(agent, message_history=earlier)
    lab.run(agent, prompt="Wait, I need to think.", message_history=earlier)
    assert (lab.answer(agent, paused, True).output, lab.ran) == ("I left them.", [])


def test_a_prompt_beside_the_answer_opens_the_next_turn(lab):
    agent = lab.supervised(ask="pause")
    result = lab.answer(agent, lab.run(agent, [lab.destroy, "They are gone."]), True, prompt="Is it done?")
    kinds = [event["type"] for event in lab.events(run_of(result))]
    assert (lab.ran, kinds[-3:]) == (DESTROYED, ["tool_result", "message", "completion"])


def test_an_approval_does_not_cover_other_arguments(lab):
    agent = lab.supervised(ask="pause")
    again = lab.answer(agent, lab.run(agent, [lab.destroy]), ToolApproved(override_args={"command": "rm -rf ledgers"}))
    assert (lab.ran, len(again.output.approvals)) == ([], 1)


@pytest.mark.parametrize("word", ["approve", "deny"])
def test_an_answer_from_the_command_line_is_picked_up(lab, word):
    agent = lab.supervised(ask="pause")
    paused = lab.run(agent, [lab.destroy, "That is all."])
    paused = lab.run(agent, prompt=None, message_history=paused.all_messages())  # nobody has answered yet
    [asked] = paused.output.metadata.values()
    subprocess.run([sys.executable, "-m", "dot_reflex.cli", word, asked["question"]], check=True, capture_output=True)
    result = lab.run(agent, prompt=None, message_history=paused.all_messages())
    assert (result.output, lab.ran) == ("That is all.", DESTROYED if word == "approve" else [])


@pytest.mark.parametrize("approved", [True, False])
def test_an_inline_handler_answers_without_a_pause(lab, approved):
    def answer(ctx, requests):
        return requests.build_results(approvals={call.tool_call_id: approved for call in requests.approvals})

    agent = lab.supervised({"output_type": str, "capabilities": [HandleDeferredToolCalls(answer)]}, ask="pause")
    result = lab.run(agent, [lab.destroy, "That is all."])
    assert (result.output, lab.ran) == ("That is all.", DESTROYED if approved else [])
    assert [event["approved"] for event in lab.events(run_of(result), "approval")] == [approved]


def test_the_tools_own_approval_does_not_lift_a_denial(lab):
    agent = lab.supervised({"tools": [Tool(lab.bash, requires_approval=True)]}, deny={"commands": ["rm"]})
    assert (lab.answer(agent, lab.run(agent, [lab.destroy, "I left them."]), True).output, lab.ran) == (
        "I left them.",
        [],
    )


def test_a_refused_answer_is_not_given_and_the_model_never_sees_the_question_tool(lab):
    agent = lab.supervised(ask="pause", signals={"missing_verification": "ask_human"})
    paused = lab.run(agent, [lab.edit, "Done, I fixed it.", lab.test, "Fixed, and the tests pass."])
    assert lab.answer(agent, paused, False).output != "Done, I fixed it."
    assert not any("dot_reflex_question" in str(request.body) for request in lab.server.requests)


def test_without_deferred_requests_among_its_outputs_the_call_does_not_run(lab):
    with pytest.raises(UserError, match="add `DeferredToolRequests`"):
        lab.run(lab.supervised({"output_type": str}, ask="pause"), [lab.destroy])
    assert lab.ran == []
