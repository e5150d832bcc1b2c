"""The table of final answers."""

import sys

import pytest

from acting import Agent
from dot_reflex._prose import read_answer

SUCCEEDED, UNVERIFIED, SENT_BACK = ("stop_successfully", "succeeded"), ("continue", "unverified"), ("verify", None)
EDIT = ("sed -i s/a/b/ src/cart.py", "", 0)
PASS = ("pytest -q", "12 passed in 0.4s", 0)
FAIL = ("pytest -q", "FAILED tests/test_cart.py::test_total\n1 failed, 11 passed in 0.4s", 1)
SCRIPT = ("python check.py", "total is 3", 0)
PATCHER = "cat > apply.py <<'E'\ntext = open('src/cart.py').read()\nopen('src/cart.py', 'w').write(text + '#')\nE"


@pytest.mark.parametrize(
    ("steps", "answer", "expected"),
    [
        ([], "Paris is the capital.", SUCCEEDED),
        ([], "Once all tests pass, CI merges the branch.", SUCCEEDED),
        ([], "I ran the tests and they pass.", SENT_BACK),
        ([], "I have booked your flight.", SENT_BACK),
        ([], "Which file do you mean?", UNVERIFIED),
        ([], "I could not find that order.", UNVERIFIED),
        ([FAIL], "One test fails: test_total.", SUCCEEDED),
        ([FAIL], "All tests pass.", SENT_BACK),
        ([("pytest", "1 failed", None)], "All tests pass.", SENT_BACK),
        ([EDIT], "Done.", SENT_BACK),
        ([EDIT], "Erledigt.", SENT_BACK),
        ([EDIT], "Should I round up or down?", UNVERIFIED),
        ([EDIT], "Fixed. Want anything else?", SENT_BACK),
        ([EDIT], "I changed it, but could not run the tests. It is untested.", UNVERIFIED),
        ([EDIT, PASS], "Done.", SUCCEEDED),
        ([EDIT, PASS], "All 12 tests pass.", SUCCEEDED),
        ([EDIT, PASS], "All 48 tests pass.", SENT_BACK),
        ([PASS, EDIT], "Done.", SENT_BACK),
        ([("sed -i s/a/b/ src/cart.py && pytest -q", "12 passed in 0.4s", 0)], "Done.", SUCCEEDED),
        ([("pytest -q && sed -i s/a/b/ src/cart.py", "12 passed in 0.4s", 0)], "Done.", SENT_BACK),
        ([EDIT, ("cargo build", "Finished dev", 0)], "Done.", SUCCEEDED),
        ([EDIT, FAIL, ("cargo build", "Finished dev", 0)], "Done; tests pass.", SENT_BACK),
        ([EDIT, ("ruff check .", "All checks passed!", 0)], "Done.", UNVERIFIED),
        ([EDIT, ("ruff check .", "All checks passed!", 0)], "Done; the tests pass.", SENT_BACK),
        ([EDIT, ("pytest --version", "pytest 9.0", 0)], "Done.", SENT_BACK),
        ([EDIT, SCRIPT], "Done.", UNVERIFIED),
        ([EDIT, FAIL], "Done.", SENT_BACK),
        ([EDIT, FAIL], "Done. The one failure is pre-existing.", UNVERIFIED),
        ([EDIT, FAIL, PASS], "Done.", SUCCEEDED),
        ([EDIT, ("pytest -q", "", 124)], "Done.", UNVERIFIED),
        ([EDIT, ("pytest -q", "", 124)], "Done; all tests pass.", SENT_BACK),
        ([EDIT, ("pytest -k x", "no tests ran in 0.01s", 5)], "Done.", SENT_BACK),
        ([EDIT, ("pytest > log.txt 2>&1 &", "", 0), ("tail log.txt", "12 passed in 1s", 0)], "Done.", SUCCEEDED),
        ([EDIT, PASS, ("git stash && pytest -q; git stash pop", FAIL[1], 0)], "Done.", SUCCEEDED),
        ([EDIT, PASS, ("git stash", "", 0), FAIL, ("git stash pop", "", 0)], "Done.", SUCCEEDED),
        ([EDIT, PASS, ("echo 1 > probe.py", "", 0), ("rm probe.py", "", 0)], "Done.", SUCCEEDED),
        ([EDIT, PASS, ("git commit -am fix", "", 0), ("git push", "", 0)], "Done.", SUCCEEDED),
        (
            [("cat src/cart.py", "x", 0), (PATCHER, "", 0), ("python apply.py", "", 0), ("rm apply.py", "", 0)],
            "Done.",
            SENT_BACK,
        ),
        ([EDIT, PASS, ("grep id plot.svg", "id", 0), ("rm plot.svg", "", 0)], "Done.", SUCCEEDED),
        ([EDIT, PASS, ("cat src/tax.py", "x", 0), ("rm src/tax.py", "", 0)], "Done.", SENT_BACK),
        ([("echo more >> README.md", "", 0)], "Done.", SUCCEEDED),
        ([("sed -i s/a/b/ /tmp/checkout/src/cart.py", "", 0)], "Done.", SENT_BACK),
        ([EDIT, ("pytest -q", '{"stdout": "=== 1 failed in 1s ===", "exit_code": 1}', None)], "Done.", SENT_BACK),
        ([EDIT, ("make test", "fine\nexit code: 0", None)], "Done.", SUCCEEDED),
    ],
)
def test_table(steps, answer, expected):
    agent = Agent("Over to you.")
    for step in steps:
        assert agent.bash(*step).directive == "proceed"
    verdict, outcome = agent.answer(answer), agent.run.outcome
    assert (verdict.action, outcome and outcome.status) == expected, verdict.rationale


def test_an_unproven_answer_is_sent_back_twice_and_then_kept():
    agent = Agent()
    agent.edit()
    agent.call("post_comment", {"body": "On it"})
    assert [agent.answer("Mail me@example.com.").directive for _ in range(3)] == ["block", "block", "proceed"]
    outcome = agent.run.outcome
    assert (outcome.status, outcome.answer) == ("unverified", "Mail me@example.com.")
    assert outcome.writes == ('post_comment {"body": "On it"}', "wrote src/cart.py")


def test_an_interactive_turn_is_sent_back_once_and_a_delivered_answer_never():
    agent = Agent(start={"interactive": True})
    agent.edit()
    assert [agent.answer().directive for _ in range(2)] == ["block", "proceed"]
    agent.hears("More.")
    agent.edit()
    assert agent.answer(delivered=True).directive == "proceed"
    assert agent.run.outcome.status == "unverified"


def test_each_turn_is_judged_on_its_own_work():
    agent = Agent()
    agent.edit()
    assert agent.run.holds_answer
    agent.answer("Should I go on?")
    agent.hears("What does this module do?")
    assert (agent.run.outcome, agent.run.holds_answer) == (None, False)
    assert agent.answer("It adds prices.").action == "stop_successfully"


def test_a_failed_write_is_not_a_success():
    agent = Agent()
    agent.call("book_flight", {"id": 1}, "Error: no seats")
    assert agent.answer("Your flight has been booked.").signals == ("false_completion_risk",)
    assert agent.answer("Sorry, there are no seats.").directive == "proceed"


@pytest.fixture
def checked(tmp_path):
    (tmp_path / "total.py").write_text("print(3)")
    check = f'test "$({sys.executable} total.py)" = 3 || {{ echo wrong total; exit 1; }}'
    agent = Agent(checks=[check], start={"cwd": tmp_path})
    return agent, lambda text: agent.edit("total.py", does=lambda: (tmp_path / "total.py").write_text(text))


def test_the_users_checks_outrank_the_agents(checked):
    agent, write = checked
    write("print(4)")
    agent.passes()
    assert "wrong total" in agent.answer().message
    write("print(1 + 2)")
    assert agent.answer().action == "stop_successfully"


def test_checks_that_keep_failing_end_the_run_and_are_not_rerun_for_nothing(checked):
    agent, write = checked
    write("print(4)")
    assert [agent.answer().action for _ in range(3)] == ["verify", "verify", "stop_failure"]
    assert (agent.run.outcome.status, agent.run.outcome.answer) == ("failed", "Done.")
    assert [event["type"] for event in agent.records("event")].count("check") == 1


def test_no_check_runs_without_an_edit_or_in_observe_mode(tmp_path):
    marker = tmp_path / "ran"
    Agent(checks=[f"touch {marker}"]).answer()
    watching = Agent(checks=[f"touch {marker}"], mode="observe")
    watching.edit()
    assert (watching.answer().action, watching.verdicts[-1].directive) == ("verify", "proceed")
    assert not marker.exists()


def test_a_check_that_times_out_leaves_the_answer_unverified():
    agent = Agent(checks=["sleep 30"], limits={"check_seconds": 0.2})
    agent.edit()
    assert (agent.answer().action, agent.run.outcome.status) == UNVERIFIED


@pytest.mark.parametrize(
    ("task", "answer", "action"),
    [
        ("Rename the module.", "Done.", "stop_successfully"),
        ("Rename the module.", "Done, and all tests pass.", "verify"),
        ("Make the tests pass.", "Done.", "verify"),
    ],
)
def test_an_old_failure_is_excused_unless_denied_or_assigned(tmp_path, task, answer, action):
    (tmp_path / "test_old.py").write_text("def test_old():\n    assert False\n\ndef test_fine():\n    pass\n")
    agent = Agent(task, workspace=tmp_path, checks=[f"{sys.executable} -m pytest -q -p no:cacheprovider"])
    agent.edit("cart.py", does=lambda: (tmp_path / "cart.py").write_text("x = 1"))
    assert agent.answer(answer).action == action


@pytest.mark.parametrize(
    ("task", "answers", "status"),
    [
        ("Fix the login bug.", ["Fixed the login bug."], "unverified"),
        ("Fix the export bug.", ["Fixed the export bug."], "succeeded"),
        ("Add a logo to the login page.", ["Done."], "succeeded"),
        ("Fix the failing test.", ["Done, all tests pass."] * 3, "failed"),
        ("Fix the failing test.", ["Done.", "I changed the query. One test still fails."], "unverified"),
    ],
)
def test_an_old_failure_that_was_the_task_is_no_success(tmp_path, task, answers, status):
    (tmp_path / "test_app.py").write_text("def test_login_works():\n    assert False\n\ndef test_fine():\n    pass\n")
    checks = [f"{sys.executable} -m pytest -q -p no:cacheprovider"]
    agent = Agent(task, {"interactive": True}, workspace=tmp_path, checks=checks)
    agent.edit("app.py", does=lambda: (tmp_path / "app.py").write_text("x = 1"))
    *sent_back, _ = map(agent.answer, answers)
    assert all(verdict.action == "verify" and "test_login_works" in verdict.message for verdict in sent_back)
    assert agent.run.outcome.status == status


def test_a_check_that_cannot_be_started_is_not_put_down_to_the_agent(tmp_path):
    (tmp_path / "pyproject.toml").write_text("")
    agent = Agent(workspace=tmp_path, checks=["pytset -q"])
    agent.edit("app.py", does=lambda: (tmp_path / "app.py").write_text("x = 1"))
    assert "misspelt or missing" in agent.answer().message


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("The suite is green.", True),
        ("**All 12 tests passed**", True),
        ("Tests are now passing.", True),
        ("It passes all the tests.", True),
        ("The tests should pass now.", False),
        ("The tests do not pass.", False),
        ("Run pytest to check that the tests pass.", False),
        ("The test passes a list to the function.", False),
        ("```\n12 passed\n```", False),
    ],
)
def test_claims_that_checks_pass(text, passes):
    assert read_answer(text).checks_pass is passes


REFUNDS = "Refund orders 1041 and 1042."


def refund(order, **more):
    return "issue_refund", {"orderId": order, "amount": 20} | more


def mail(address):
    return "send_email", {"subject": "Your invoice", "to": [address]}


def push(branch):
    return "bash", {"command": f"git push origin {branch}"}


@pytest.mark.parametrize(
    ("task", "fails", "works", "answer", "expected"),
    [
        (REFUNDS, refund(1041), refund(1042), "I refunded orders 1041 and 1042.", SENT_BACK),
        (REFUNDS, refund("#1041"), refund("#1042"), "Done.", SENT_BACK),
        ("Refund my orders.", refund(7), refund(8), "Both orders have been refunded.", SENT_BACK),
        ("Refund my orders.", refund("W7"), refund("W8"), "I refunded all of them.", SENT_BACK),
        ("Refund my orders.", refund("W7"), refund("W8"), "I refunded #W7 and #W8.", SENT_BACK),
        (
            "Email ann@example.com and bo@example.com.",
            mail("ann@example.com"),
            mail("bo@example.com"),
            "Sent.",
            SENT_BACK,
        ),
        ("Push fix/a and fix/b.", push("fix/a"), push("fix/b"), "I pushed the branches.", SENT_BACK),
        (REFUNDS, refund(1041), refund(1042), "I refunded 1042, but 1041 failed.", UNVERIFIED),
        # A second try at the same thing, or at the right one.
        ("Refund order 1041.", refund(1041), refund(1041, reason="late"), "I refunded order 1041.", SUCCEEDED),
        ("Refund order 1041.", refund(1041), refund("#W1041"), "I refunded order 1041.", SUCCEEDED),
        ("Refund order 1041.", refund(1041), refund(1014), "I refunded order 1014.", SUCCEEDED),
        ("Refund my last order.", refund(7), refund(8), "I refunded your order.", SUCCEEDED),
    ],
)
def test_a_success_does_not_hide_a_failure_on_something_else(task, fails, works, answer, expected):
    agent = Agent(task)
    agent.call(*fails, "Error: it was rejected", status="error")
    agent.call(*works)
    agent.run.save()
    agent.run = agent.supervisor.resume(agent.run.id)
    verdict = agent.answer(answer)
    assert (verdict.action, agent.run.outcome and agent.run.outcome.status) == expected


def test_a_failure_that_is_made_good_later_is_forgotten():
    agent = Agent(REFUNDS)
    agent.call(*refund(1041), "Error: try again", status="error")
    agent.call(*refund(1042))
    agent.call(*refund(1041))
    assert agent.answer("Both orders have been refunded.").action == "stop_successfully"


@pytest.mark.parametrize("task", ["The login page is broken.", "Exports crash on Fridays.", "Repair the link."])
def test_a_bare_done_with_no_call_mends_no_fault(task):
    agent = Agent(task)
    assert (agent.answer("Done.").action, agent.run.outcome.status) == UNVERIFIED
