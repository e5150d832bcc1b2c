"""Model-written and model-labelled turns that go in circles, each beside good work of the same shape."""

import json
from itertools import cycle, islice

import pytest

from acting import Agent
from dot_reflex import ContextRestored, Message, ToolCall, ToolResult

CODE = [f"    total_{n} = price({n}) * rate" for n in range(200)]
NAMES = [
    "ada",
    "bruno",
    "chen",
    "dara",
    "emil",
    "farah",
    "goran",
    "hana",
    "ivo",
    "jun",
    "kofi",
    "lena",
    "milo",
    "nora",
    "omar",
    "pia",
]


def window(start, length=40, numbered="{line}"):
    return "\n".join(numbered.format(n=n + 1, line=CODE[n]) for n in range(start, start + length))


def reads(agent, count):
    for name in NAMES[:count]:
        agent.call("view", {"path": f"app/{name}.rb"}, f"class {name.title()}\n  has_many :{name}_items\nend")


def stuck(act):
    STUCK.append(act)
    return act


def healthy(act):
    HEALTHY.append(act)
    return act


STUCK, HEALTHY = [], []


@stuck
def windows_by_sed(agent):
    agent.bash("cat src/price.py", window(0, 200))
    for n in range(10):
        agent.bash(f"sed -n '{n * 9},{n * 9 + 40}p' src/price.py", window(n * 9))


@stuck
def numbered_windows_of_a_plain_read(agent):
    agent.bash("cat src/price.py", window(0, 200))
    for n in range(10):
        agent.call("Read", {"file_path": "src/price.py", "offset": n * 7}, window(n * 7, 40, "{n:>6}→{line}"))


@stuck
def windows_with_a_heading(agent):
    for start, length in [(0, 200), *((n * 11, 30) for n in range(10))]:
        text = f"[lines {start + 1}-{start + length} of 200]\n{window(start, length)}\n({170 - start} more lines)"
        agent.call("open_document", {"id": "terms", "from": start, "count": length}, text)


@stuck
def windows_in_json(agent):
    for start, length in [(0, 200), *((n * 11, 30) for n in range(10))]:
        reply = json.dumps({"start": start, "text": window(start, length)})
        agent.call("get_file_contents", {"path": "a.py", "start": start, "count": length}, reply)


@healthy
def windows_that_overlap_and_move_on(agent):
    for n in range(16):
        agent.bash(f"sed -n '{n * 10},{n * 10 + 40}p' src/price.py", window(n * 10))


@healthy
def a_second_look_before_each_edit(agent):
    agent.bash("cat src/price.py", window(0, 200))
    for n in range(14):
        agent.call("Read", {"file_path": "src/price.py", "offset": n * 7}, window(n * 7))
        agent.edit("src/price.py")


@healthy
def a_log_that_grows_by_a_line(agent):
    for n in range(16):
        agent.bash("tail -n 40 train.log", window(n))


@healthy
def many_files_with_the_same_text(agent):
    for name in NAMES:
        agent.bash(f"cat services/{name}/Dockerfile", window(0, 12))


@healthy
def the_same_files_in_each_turn(agent):
    for number in range(4):
        reads(agent, 8)
        agent.hears(f"And what about case {number}?")


@stuck
def everything_again_after_each_compaction(agent):
    for _ in range(3):
        reads(agent, 9)
        agent.tell(ContextRestored())


@healthy
def everything_again_after_one_compaction(agent):
    reads(agent, 9)
    agent.tell(ContextRestored())
    reads(agent, 9)


@healthy
def everything_again_with_work_between_compactions(agent):
    for _ in range(4):
        reads(agent, 9)
        agent.edit()
        agent.tell(ContextRestored())


@stuck
def a_long_round_of_reads(agent):
    reads(agent, 8)
    reads(agent, 8)


@stuck
def a_refusal_that_counts(agent):
    for n in range(6):
        agent.call("export_report", {"id": 4}, f"Quota exceeded for this key ({n + 101} of 100).", status="error")


@stuck
def a_refusal_that_counts_in_words(agent):
    for word in ("first", "second", "third", "fourth", "fifth", "sixth"):
        agent.call("exec", {"command": "crm sync"}, f"Stopped by policy for the {word} time.", status="blocked")


@stuck
def a_refusal_with_no_error_status(agent):
    for n in range(6):
        agent.call("web_fetch", {"url": "https://example.org"}, f"BLOCKED: you have made this call {n + 2} times.")


@healthy
def a_counter_in_a_success(agent):
    for n in range(16):
        agent.bash("./import --next-batch", f"imported batch {n}")


@stuck
def two_settings_in_turn_with_reads_between(agent):
    for n, (old, new) in enumerate(islice(cycle([("cjs", "esm"), ("esm", "cjs")]), 6)):
        agent.edit("src/index.js", old, new)
        agent.bash("node src/index.js", f"SyntaxError: not {new}", 1)
        agent.bash(f"cat lib/{NAMES[n]}.js", f"export const {NAMES[n]} = 1")


@stuck
def a_patch_and_a_checkout(agent):
    for name in NAMES[:3]:
        agent.edit("src/lib.rs", "&str", "String")
        agent.bash("cargo build", f"error[E0308]: mismatched types in {name}", 101)
        agent.bash("git checkout src/lib.rs")


@stuck
def two_versions_of_a_package(agent):
    for n, version in enumerate(islice(cycle([17, 18]), 6)):
        agent.bash(f"npm install react@{version}", f"changed {n + 3} packages")
        agent.bash("npm run build", f"error: peer wants react {35 - version}", 1)


@healthy
def mutants_each_undone_the_same_way(agent):
    for n in range(8):
        agent.edit("src/cart.py", "rate", f"rate + {n}")
        agent.fails(error=f"assert {n} == 20")
        agent.bash("git checkout src/cart.py")


@healthy
def two_versions_compared(agent):
    for n, (old, new) in enumerate(islice(cycle([("list", "set"), ("set", "list")]), 8)):
        agent.edit("src/cart.py", old, new)
        agent.bash("python bench.py", f"{900 + n} rows a second")


@stuck
def a_job_submitted_again(agent):
    for n in range(3):
        agent.call("run_export", {"table": "orders"}, json.dumps({"job_id": f"ex-{n + 40}", "status": "queued"}))


@stuck
def a_job_of_any_name_started_again(agent):
    for n in range(3):
        agent.call("farm_launch_render", {"scene": "intro"}, f"Render r{n}0 is queued.", status="running")


@healthy
def a_job_of_any_name_watched(agent):
    agent.call("farm_launch_render", {"scene": "intro"}, "Render r10 is queued.", status="running")
    for n in range(8):
        agent.call("farm_render_status", {}, f"Running, at frame f{n}0.", status="running")


@stuck
def a_server_started_again(agent):
    for n in range(3):
        agent.bash("nohup python train.py > out.log 2>&1 & echo $!", str(5100 + n))
        agent.bash("sleep 5")


@stuck
def a_job_polled_once_and_started_again(agent):
    for n in range(3):
        notice = f"Command running in background with ID: b{n}x7k"
        agent.call("Bash", {"command": "./gradlew assemble"}, notice, status="running")
        agent.call("TaskOutput", {"task_id": f"b{n}x7k"}, "status: running")


@healthy
def one_job_polled(agent):
    agent.call("run_export", {"table": "orders"}, '{"job_id": "ex-40", "status": "queued"}')
    for _ in range(12):
        agent.call("export_status", {}, '{"job_id": "ex-40", "status": "running"}', status="running")


@healthy
def a_server_restarted_after_each_edit(agent):
    for n in range(5):
        agent.call("Bash", {"command": "npm run dev"}, f"Running in background, pid {700 + n}", status="running")
        agent.edit()


@healthy
def a_job_started_again_after_it_ended(agent):
    for n, name in enumerate(NAMES[:5]):
        agent.call("run_export", {"table": "orders"}, f"Started job {n + 40}")
        agent.call("get_job", {"id": n + 40}, f"finished: {name}.csv")


@healthy
def different_jobs_with_one_notice(agent):
    for n, name in enumerate(NAMES):
        agent.call("Task", {"prompt": f"Review the {name} module"}, f"Agent launched. agentId: a{n}f9. {window(0, 8)}")


def hand_over(agent, giver, tool, arguments, output="ok"):
    id = f"h{len(agent.verdicts)}"
    agent.tell(ToolCall(id, tool, arguments, agent=giver))
    agent.tell(ToolResult(id, output, agent=giver))


@stuck
def handed_back_with_fresh_reasons(agent):
    for name, (giver, taker) in zip(NAMES[:6], cycle([("sales", "billing"), ("billing", "sales")])):
        hand_over(agent, giver, "handoff", {"to": taker, "reason": f"Ask {name}"}, f"{taker} has it ({name})")


@stuck
def handed_round_by_three_unnamed_agents(agent):
    for name, taker in zip(NAMES[:9], cycle(["legal", "finance", "triage"])):
        hand_over(agent, None, f"transfer_to_{taker}", {"note": name})


@healthy
def handed_back_after_work(agent):
    for name in NAMES[:6]:
        hand_over(agent, "lead", "transfer_to_coder", {})
        agent.edit(f"src/{name}.py")
        hand_over(agent, "coder", "transfer_back_to_lead", {})


@healthy
def handed_back_after_a_draft(agent):
    for n, (giver, taker) in enumerate(islice(cycle([("writer", "critic"), ("critic", "writer")]), 8)):
        agent.tell(Message("agent", window(n * 20, 30), agent=giver))
        hand_over(agent, giver, f"transfer_to_{taker}", {})


@healthy
def many_tasks_for_two_workers(agent):
    for name, worker in zip(NAMES, cycle(["writer", "checker"])):
        hand_over(agent, "lead", "delegate_work", {"coworker": worker, "task": name}, f"{name} is done")


GUESSES = [
    "retryLimit",
    "retry_limit",
    "RETRY_MAX",
    "maxRetry",
    "retry-count",
    "retryPolicy",
    "retry_budget",
    "RetryConfig",
    "retrying",
]


@stuck
def one_name_guessed_in_many_spellings(agent):
    for guess in GUESSES:
        agent.call("Grep", {"pattern": guess}, "No matches found")


@stuck
def empty_searches_that_echo_the_query(agent):
    for name in NAMES[:9]:
        agent.call("web_search", {"q": f"lighthouse keeper {name}"}, f'No results for "lighthouse keeper {name}".')


@stuck
def empty_greps_for_anything(agent):
    for name in NAMES[:14]:
        agent.bash(f"rg -n {name} src/", "", 1)


@healthy
def a_few_old_names_ruled_out(agent):
    for name in NAMES[:8]:
        agent.bash(f"rg -n {name} src/", "", 1)


@healthy
def names_screened_against_a_list(agent):
    for name in NAMES:
        agent.call("search_watchlist", {"name": name}, "No matches.")


@healthy
def a_rate_limit_waited_out(agent):
    for _ in range(5):
        agent.bash("curl -f https://example.org/rates", "HTTP 429 Too Many Requests", 22)


@healthy
def a_lock_that_is_soon_released(agent):
    for _ in range(4):
        agent.call("book_room", {"room": 2}, "The calendar is syncing. Try again in a moment.", status="error")


@healthy
def a_green_suite_tried_for_flakiness(agent):
    for _ in range(6):
        agent.passes()


@healthy
def a_wizard_stepped_through(agent):
    for name in NAMES:
        agent.call("browser_click", {"ref": "continue"}, "Clicked")
        agent.call("browser_snapshot", {}, f"Sign up\nHelp\nAbout {name}\nContinue")


@pytest.mark.parametrize("act", STUCK)
def test_a_circle_is_named(act):
    agent = Agent()
    act(agent)
    assert agent.interventions[:1] == ["retry_differently"]


@pytest.mark.parametrize("act", HEALTHY)
def test_good_work_is_left_alone(act):
    agent = Agent()
    act(agent)
    assert agent.interventions == []
