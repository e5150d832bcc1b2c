import json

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


def page(number, menu=60):
    """Pages that differ in one line of the middle."""
    frame = "\n".join(f"<li><a href='/section/{row}'>A section of this site's menu</a></li>" for row in range(menu))
    return f"{frame}\n<p>Story</p>\n<p>{'abcdefghij'[number]}</p>\n{frame}"


@pytest.mark.parametrize("menu", [60, 61, 3000])
@pytest.mark.parametrize("arguments", [lambda n: {}, lambda n: {"url": f"https://example.org/{n}"}])
def test_long_pages_with_one_menu_and_footer_are_not_the_same(menu, arguments):
    agent = Agent()
    for number in range(9):
        agent.call("get_page", arguments(number), page(number, menu))
    assert agent.interventions == []


def test_a_long_page_that_is_the_same_throughout_is_a_loop():
    agent = Agent()
    for _ in range(7):
        agent.call("get_page", {}, page(0))
    assert agent.interventions == ["retry_differently", "replan", "stop_failure"]


@pytest.mark.parametrize(
    "gap", [" [...] ", "… 812 tokens truncated …", "[40 lines omitted]", "<response clipped>", "\n(truncated)\n"]
)
@pytest.mark.parametrize("between", [lambda agent: None, lambda agent: agent.bash("ls", "src"), Agent.edit])
def test_an_output_that_was_cut_earns_one_word_and_never_a_halt(gap, between):
    agent = Agent()
    for _ in range(15):
        agent.bash("./simulate", f"{page(0, 10)}{gap}{page(0, 10)}", 1)
        between(agent)
    assert agent.interventions == ["retry_differently"]


@pytest.mark.parametrize("arguments", [lambda n: {}, lambda n: {"offset": n}])
@pytest.mark.parametrize("status", ["ok", "error"])
def test_output_that_was_not_seen_proves_nothing(arguments, status):
    agent = Agent()
    for number in range(15):
        agent.call("Read", {"file_path": "a.py", **arguments(number)}, "900 characters", status=status, unseen=True)
    assert agent.interventions == []


def test_errors_that_are_fixed_from_the_top_of_a_long_list():
    agent = Agent()
    for fixed in range(10):
        agent.bash("make", "\n".join(f"a.c:{n}:1: error: no member m{n}" for n in range(fixed, 20)), 2)
        agent.edit()
    assert agent.interventions == []


@pytest.mark.parametrize(
    "notice",
    [
        "<tool_use_error>Sibling tool call errored</tool_use_error>",
        "<tool_use_error>Cancelled: parallel tool call Bash(make) errored</tool_use_error>",
        "Skipped due to a queued user message.",
        "Tool call bash with id 7 was cancelled before it could run.",
    ],
)
@pytest.mark.parametrize("command", [lambda n: "pytest -q", lambda n: f"python job{n}.py"])
def test_a_call_that_the_harness_cancelled_never_ran(notice, command):
    agent = Agent()
    for number in range(9):
        agent.call("bash", {"command": command(number)}, notice, status="error")
    assert agent.signals == set()


def test_a_cancelled_write_may_be_sent_again_and_a_cancelled_order_is_an_error():
    agent = Agent()
    agent.call("send_email", {"to": "a@example.org"}, "Sibling tool call errored", status="error")
    assert agent.call("send_email", {"to": "a@example.org"}).directive == "proceed"
    for _ in range(3):
        agent.call("get_order", {}, "Cancelled: order 7 no longer exists", status="error")
    assert agent.interventions == ["retry_differently"]


def test_failures_of_one_batch_are_one_attempt():
    agent = Agent()
    for number in range(9):
        agent.tell(ToolCall(str(number), "Edit", {"file_path": f"{number}.go", "old_string": "a", "new_string": "b"}))
    for number in range(9):
        agent.tell(ToolResult(str(number), "File has not been read yet.", status="error"))
    assert agent.interventions == []


def first_word(act, agent=None):
    """The number of the call, from 1, at which the supervisor first steps in."""
    agent = agent or Agent()
    for number in range(1, 70):
        act(agent, number)
        if agent.interventions:
            return number
    return None


def word(number):
    return "".join("abcdefghij"[int(digit)] for digit in f"{number:02}") + "xyz"


TEXT = [f"the line called {word(number)}" for number in range(90)]


@pytest.mark.parametrize(
    ("act", "expected"),
    [
        (lambda agent, n: agent.bash("ls", "src"), 3),
        (lambda agent, n: agent.bash(f"ls {n % 5}", f"{word(n % 5)}.py"), 10),
        (lambda agent, n: agent.bash("./sync", f"Error: denied, {n} so far", 1), 5),
        (lambda agent, n: agent.passes(), 7),
        (lambda agent, n: agent.call("get_rates", {}, "Service unavailable", status="error"), 7),
        (lambda agent, n: agent.call("get_job", {}, "queued"), 31),
        (lambda agent, n: agent.bash(f"python {word(n)}.py", "Error: no database", 1), 6),
        (lambda agent, n: agent.bash(f"python {word(n)}.py", f"Error: cannot open {word(n)}", 1), 8),
        (lambda agent, n: agent.call("get_help", {"topic": word(n)}, "\n".join(TEXT[:20])), 6),
        (lambda agent, n: agent.bash(f"tail -n +{n} a.txt", "\n".join(TEXT[n:])), 8),
        (lambda agent, n: agent.call("search", {"query": f"parcel {word(n)}"}, "No results"), 6),
        (lambda agent, n: agent.call("Grep", {"pattern": f"parcel_{word(n)}"}, "No matches found"), 8),
        (lambda agent, n: agent.call("search", {"query": f"parcel {word(n)}"}, "See our prices."), 6),
        (lambda agent, n: agent.call("Glob", {"pattern": word(n)}, "No files found"), 14),
        (lambda agent, n: agent.bash(f"grep -c {word(n)} a.txt", "1"), 14),
        (lambda agent, n: agent.bash("./worker &"), 3),
        (lambda agent, n: agent.edit("src/a.py", *("ab" if n % 2 else "ba")), 5),
    ],
)
def test_how_soon_each_kind_of_repeat_is_named(act, expected):
    assert first_word(act) == expected


@pytest.mark.parametrize(("seconds", "expected"), [(59, 3), (60, None)])
def test_looks_that_are_a_minute_apart_are_polls(seconds, expected):
    def look(agent, number):
        agent.call("get_count", {}, "12 rows", time=number * seconds)

    assert first_word(look) == expected


def test_an_outage_that_is_tried_each_minute_is_waited_for():
    def retry(agent, number):
        agent.call("get_count", {}, "Rate limited", status="error", time=number * 60)

    assert first_word(retry) is None


def test_a_round_of_looks_after_each_sleep_is_no_loop():
    agent = Agent()
    for _ in range(4):
        agent.bash("sleep 60")
        for number in range(4):
            agent.bash(f"cat /sys/{word(number)}", f"{word(number + 20)} is healthy")
    assert agent.interventions == []


def test_a_long_stretch_with_nothing_new_is_noted_for_a_model_and_no_more():
    agent = Agent()
    verdicts = [agent.call("check_stock", {"sku": word(number)}, f"{number} left") for number in range(26)]
    assert [number for number, verdict in enumerate(verdicts) if verdict.signals == ("no_progress",)] == [8, 24]
    assert agent.interventions == []


def test_what_was_seen_is_saved_with_the_run():
    agent = Agent()
    for number in range(1, 8):
        agent.bash(f"tail -n +{number} a.txt", "\n".join(TEXT[number:]))
    other = Agent()
    other.bash("pwd")
    other.run._context.monitors.load(json.loads(json.dumps(agent.run._context.monitors.dump())))
    assert other.bash("tail -n +8 a.txt", "\n".join(TEXT[8:])).action == "retry_differently"


@pytest.mark.parametrize(("task", "expected"), [("Fix the cart.", 3), ("Run it several times, it is flaky.", 51)])
def test_a_repeat_that_was_asked_for_is_no_loop(task, expected):
    assert first_word(lambda agent, _: agent.fails(), Agent(task)) == expected


def test_each_turn_starts_its_own_count():
    agent = Agent()
    for number in range(4):
        agent.fails()
        agent.fails()
        agent.hears(f"I changed setting {number}. Again?")
    assert agent.interventions == []
