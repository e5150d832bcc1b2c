"""The rules and the verdict gate on their own, row by row."""

import pytest

from dot_reflex._deciding._command_gate import Hold
from dot_reflex._deciding._rules import propose
from dot_reflex._deciding._situation import Choice, Situation
from dot_reflex._deciding._verdict_gate import Gate
from dot_reflex._model._settings import Limits
from dot_reflex._monitors._base import Finding
from dot_reflex._monitors._standing import Standing

ALL = ("rollback", "branch", "switch_model", "ask_human")
LIMITS = Limits(retries=1, replans=1, rollbacks=1, branches=1, switches=1, verifications=2, check_attempts=3)
LOOP, SPENT = Finding("identical_retry_loop", "Again."), Finding("budget_exhausted", "Spent.")
HELD = Hold("ask_human", ("unsafe_continuation",), "Held.")
RESULT, CALL, ERROR = Situation("result", issued=99), Situation("call"), Situation("error")


def answer(grade, **more):
    return Situation("answer", standing=Standing(grade, "Because."), **more)


def judged(situation, proposals, rules="continue", controls=ALL, limits=LIMITS):
    """What one gate makes of each proposal in turn."""
    gate = Gate(limits)
    choices = (Choice(action, "", "cause") for action in proposals.split())
    return " ".join(gate.judge(situation, c, Choice(rules, "", "cause"), controls, 1)[0].action for c in choices)


@pytest.mark.parametrize(
    ("situation", "proposals", "options", "expected"),
    [
        (
            RESULT,
            "retry_differently " * 7,
            {},
            "retry_differently replan branch switch_model ask_human stop_failure stop_failure",
        ),
        (RESULT, "retry_differently " * 3, {"controls": ()}, "retry_differently replan stop_failure"),
        (RESULT, "replan replan", {"controls": ()}, "replan stop_failure"),
        (RESULT, "rollback rollback", {}, "rollback retry_differently"),
        (RESULT, "branch", {"controls": ()}, "replan"),
        (RESULT, "switch_model " * 3, {"limits": LIMITS._replace(switches=2)}, "switch_model switch_model replan"),
        (RESULT, "verify verify verify", {}, "verify verify continue"),
        (RESULT, "verify verify verify", {"rules": "verify"}, "verify verify continue"),
        (CALL, "verify verify verify", {"rules": "verify"}, "verify verify verify"),
        (CALL, "verify verify verify", {}, "verify verify continue"),
        (RESULT, "ask_human stop_failure continue", {}, "ask_human stop_failure continue"),
        (RESULT, "ask_human", {"controls": ()}, "continue"),
        (CALL, "ask_human", {"controls": ()}, "ask_human"),
        (RESULT._replace(issued=0), "retry_differently retry_differently", {}, "retry_differently continue"),
        (RESULT._replace(issued=1), "retry_differently retry_differently", {}, "retry_differently replan"),
        (CALL, "retry_differently retry_differently", {}, "retry_differently replan"),
        (RESULT, "stop_successfully", {"rules": "stop_successfully"}, "continue"),
        (RESULT, "stop_successfully", {"rules": "replan"}, "replan"),
        (RESULT._replace(standing=Standing("untouched", "")), "stop_successfully", {}, "continue"),
        (RESULT._replace(standing=Standing("proven", "")), "stop_successfully", {}, "stop_successfully"),
        (RESULT._replace(findings=[SPENT]), "continue", {}, "stop_failure"),
        (ERROR, "retry_differently retry_differently", {}, "switch_model continue"),
        (ERROR, "switch_model", {"controls": ()}, "continue"),
        (CALL._replace(hold=HELD), "continue stop_failure", {}, "ask_human stop_failure"),
        (
            CALL._replace(hold=HELD, findings=[LOOP]),
            "continue " * 4,
            {},
            "retry_differently replan switch_model stop_failure",
        ),
        (answer("proven"), "stop_successfully continue stop_failure", {}, "stop_successfully continue stop_failure"),
        (answer("proven"), "verify verify verify", {}, "verify verify stop_successfully"),
        (answer("proven"), "ask_human", {}, "ask_human"),
        (answer("proven"), "ask_human", {"controls": ()}, "stop_successfully"),
        (answer("proven", delivered=True), "ask_human verify", {}, "stop_successfully stop_successfully"),
        (answer("inconclusive"), "stop_successfully", {"rules": "stop_successfully"}, "continue"),
        (answer("unproven"), "stop_successfully " * 3, {"rules": "verify"}, "verify verify continue"),
        (answer("unproven"), "ask_human", {"controls": ()}, "verify"),
        (answer("unproven"), "retry_differently retry_differently", {}, "retry_differently replan"),
        (answer("unproven", findings=[SPENT]), "verify", {}, "continue"),
        (
            answer("failing"),
            "continue " * 3,
            {"limits": LIMITS._replace(verifications=0)},
            "verify verify stop_failure",
        ),
        (answer("failing", delivered=True), "continue", {}, "stop_failure"),
    ],
)
def test_the_gate(situation, proposals, options, expected):
    assert judged(situation, proposals, **options) == expected


def test_a_note_says_why_a_proposal_was_changed():
    gate = Gate(LIMITS)

    def notes(action):
        return gate.judge(CALL._replace(hold=HELD), Choice(action, ""), Choice("ask_human", ""), ALL, 1)[1]

    assert notes("continue") == ["continue became ask_human: policy holds this call"]
    assert notes("ask_human") == []


def test_progress_settles_one_cause_and_new_limits_apply():
    gate = Gate(LIMITS)

    def retry(cause):
        return gate.judge(CALL, Choice("retry_differently", "", cause), Choice("continue", ""), ["ask_human"], 1)[
            0
        ].action

    assert [retry(cause) for cause in "aaab"] == ["retry_differently", "replan", "ask_human", "retry_differently"]
    assert gate.asked_about() == ["a"]
    gate.settle("a")
    assert [retry(cause) for cause in "ab"] == ["retry_differently", "replan"]
    gate.set_limits(LIMITS._replace(retries=2))
    assert retry("a") == "retry_differently"


WEAK = LOOP._replace(firm=False)
ROUTINE = Finding("dependency_failure", "Missing.", firm=False)


@pytest.mark.parametrize(
    ("situation", "action", "is_clear"),
    [
        (RESULT, "continue", True),
        (CALL._replace(risky=True), "continue", False),
        (RESULT._replace(findings=[WEAK]), "continue", False),
        (RESULT._replace(findings=[ROUTINE]), "continue", True),
        (RESULT._replace(findings=[WEAK, Finding("repeated_failure", "")]), "retry_differently", False),
        (RESULT._replace(findings=[ROUTINE, LOOP]), "retry_differently", True),
        (RESULT._replace(findings=[LOOP, Finding("provider_timeout", "")]), "switch_model", True),
        (RESULT._replace(findings=[Finding("mine", ""), Finding("regression", "")]), "rollback", False),
        (RESULT._replace(findings=[Finding("mine", "")]), "retry_differently", False),
        (RESULT._replace(findings=[WEAK], responses={LOOP.name: "replan"}), "replan", True),
        (RESULT._replace(findings=[LOOP], responses={LOOP.name: "continue"}), "continue", True),
        (CALL._replace(findings=[LOOP], hold=HELD), "retry_differently", True),
        (CALL._replace(findings=[LOOP], hold=HELD._replace(signals=(LOOP.name,))), "ask_human", True),
        (CALL._replace(findings=[SPENT], hold=HELD._replace(signals=(SPENT.name,))), "stop_failure", True),
        (answer("unproven", findings=[LOOP]), "verify", True),
        (answer("unproven", findings=[SPENT]), "stop_failure", True),
        (answer("unproven", findings=[Finding("no_progress", "")]), "retry_differently", False),
        (answer("unproven", findings=[LOOP], responses={LOOP.name: "retry_differently"}), "retry_differently", True),
        (answer("unproven", findings=[LOOP], responses={LOOP.name: "continue"}), "continue", True),
        (answer("inconclusive"), "continue", False),
        (answer("proven"), "stop_successfully", False),
        (Situation("answer", standing=Standing("proven", "", certain=True)), "stop_successfully", True),
        (RESULT._replace(standing=Standing("proven", "")), "continue", True),
    ],
)
def test_the_rules(situation, action, is_clear):
    choice = propose(situation)
    assert (choice.action, choice.confidence > 0.9) == (action, is_clear)
