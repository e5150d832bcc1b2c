import pytest

from acting import Agent
from dot_reflex import ToolCall, ToolResult


@pytest.mark.parametrize(
    "noise",
    [
        "took {n}.{n}s",
        "at 2026-03-0{n}T10:15:2{n}Z",
        "request_id=req_{n}fA9x",
        "trace 550e840{n}-e29b-41d4-a716-44665544000{n}",
        "in /tmp/tmp{n}ab_x/out",
        "<Cart object at 0x7f3a{n}c0{n}10>",
        "pid 40{n}1",
        "commit {n}fa3b9c1d2",
        '"duration_ms": 1{n}',
    ],
)
def test_a_loop_is_seen_through_noise(noise):
    agent = Agent()
    verdicts = [agent.bash("python run.py", f"Error: no table\n{noise.format(n=n)}", 1) for n in (1, 2, 3)]
    assert [verdict.action for verdict in verdicts] == ["continue", "continue", "retry_differently"]
    assert verdicts[-1].signals == ("identical_retry_loop",)


def test_a_list_of_ids_is_content_and_not_noise():
    agent = Agent()
    for page in range(8):
        agent.call("next_page", {}, " ".join(f"{page}{row}abcdef12345678" for row in range(10)))
    assert agent.interventions == []


def test_escalation_climbs_and_skips_what_cannot_be_done():
    agent = Agent()
    for _ in range(7):
        last = agent.bash("make", "error: no", 2)
    assert agent.interventions == ["retry_differently", "replan", "stop_failure"]
    assert (last.directive, agent.run.outcome.status) == ("halt", "failed")
    assert "branch skipped: it cannot be carried out" in agent.records("decision")[-1]["gate"]["notes"]
    assert agent.bash("ls").directive == "halt"
    agent.hears("Try again.")
    assert agent.bash("ls").directive == "proceed"


def test_progress_resets_escalation():
    agent = Agent()
    for round in range(4):
        for _ in range(3):
            agent.bash(f"python step{round}.py", "Error: no", 1)
        agent.bash(f"cat notes{round}.py", f"something new {round}")
    assert agent.interventions == ["retry_differently"] * 4


def test_parallel_calls_do_not_escalate_before_the_agent_has_heard():
    agent = Agent()
    for number in range(9):
        agent.tell(ToolCall(str(number), "search", {"query": "x"}))
    for number in range(9):
        agent.tell(ToolResult(str(number), "nothing"))
    assert agent.interventions == ["retry_differently"]


def test_refused_calls_count_as_a_loop():
    agent = Agent()
    for _ in range(7):
        agent.bash("git push --force origin main")
    assert agent.interventions[:3] == ["ask_human", "ask_human", "retry_differently"]
    assert agent.verdicts[2].signals == ("unsafe_continuation", "identical_retry_loop")
    assert agent.verdicts[-1].directive == "halt"


def test_one_failing_call_is_seen_across_other_reads():
    agent = Agent()
    for number in range(5):
        agent.bash("python run.py", "KeyError: 'a'", 1)
        agent.bash(f"cat {number}.py", f"code {number}")
    assert agent.interventions == ["retry_differently"]


def test_waiting_has_a_time_budget():
    agent = Agent(limits={"wait_seconds": 600})
    verdicts = [agent.bash("sleep 60; curl localhost/health", "refused", 7) for _ in range(11)]
    assert [verdict.signals for verdict in verdicts] == [()] * 10 + [("no_progress",)]


def test_a_sleep_between_polls_is_not_a_cycle():
    agent = Agent()
    for _ in range(20):
        agent.bash("sleep 30")
        agent.call("get_job", {"id": 1}, "50% done")
    assert agent.interventions == []


def test_a_sleep_does_not_excuse_a_failing_check():
    agent = Agent()
    for _ in range(3):
        agent.fails("sleep 1; pytest -q")
    assert agent.interventions == ["retry_differently"]


@pytest.mark.parametrize(
    ("tool", "arguments", "output"),
    [
        ("check_stock", lambda n: {"sku": f"A-{n}"}, "in stock"),
        ("send_email", lambda n: {"to": f"person{n}@example.com", "body": "Hello there"}, "sent"),
        ("bash", lambda n: {"command": f"mv old{n}.txt new{n}.txt"}, ""),
        ("search", lambda n: {"query": f"invoice number {n}"}, "No results."),
    ],
)
def test_batch_work_is_progress(tool, arguments, output):
    agent = Agent()
    for number in range(40):
        agent.call(tool, arguments(number), output)
    assert agent.interventions == []


def test_a_chat_that_goes_in_circles():
    agent = Agent("Thanks!")
    for _ in range(4):
        verdict = agent.answer("You are welcome!")
        agent.hears("Thanks!")
    assert (verdict.action, verdict.signals) == ("retry_differently", ("no_progress",))


def test_the_same_short_answer_to_different_requests_is_fine():
    agent = Agent()
    for number in range(10):
        agent.answer("Noted.")
        agent.hears(f"Remember fact {number}.")
    assert agent.interventions == []


def test_an_error_that_survives_its_fixes():
    agent = Agent()
    for line in range(5):
        verdict = agent.bash("python run.py", f"  File \"run.py\", line {line}\nKeyError: 'total'", 1)
        agent.edit()
    assert verdict.signals == ("repeated_failure",)
    assert agent.interventions == ["retry_differently"]


def test_an_error_that_changes_is_progress():
    agent = Agent()
    for number in range(12):
        agent.fails(error=f"assert {number} == 20")
        agent.edit()
    assert agent.interventions == []


def test_a_regression_without_a_workspace_is_told_in_words():
    agent = Agent()
    agent.passes()
    for _ in range(3):
        agent.edit()
        verdict = agent.fails()
    assert (verdict.action, verdict.signals) == ("retry_differently", ("regression",))


def test_a_new_test_that_fails_is_no_regression():
    agent = Agent()
    agent.passes()
    agent.edit("tests/test_cart.py")
    for _ in range(3):
        agent.edit()
        agent.fails()
    assert agent.interventions == []


@pytest.mark.parametrize(
    ("agents", "expected"), [("abc", []), ("aaa", ["retry_differently"]), ("ababab", ["retry_differently"])]
)
def test_agents_that_begin_alike_are_not_a_loop(agents, expected):
    team = Agent()
    for name in agents:
        team.bash("ls", "src tests", agent=name)
    assert team.interventions == expected
