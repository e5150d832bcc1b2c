"""Usage that hooks read from a transcript, and what becomes of a limit that cannot be enforced."""

import json
import subprocess
import sys

import pytest

from dot_reflex._host import _prices
from real_sessions import wait_for

PRICES = "prices.own = { input = 10, output = 100, cache_read = 1 }\n"


@pytest.fixture
def log(agent, tmp_path, monkeypatch):
    monkeypatch.setattr(_prices, "_looked_up", {})
    agent.common["transcript_path"] = str(tmp_path / "s.jsonl")
    return tmp_path / "s.jsonl"


def row(id, model="own", **usage):
    return json.dumps({"type": "assistant", "message": {"id": id, "model": model, "usage": usage}}) + "\n"


def add(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.writelines(each if isinstance(each, bytes) else each.encode() for each in rows)


def total(agent, key):
    return sum(event.get("usage", {}).get(key, 0) for event in agent.recorded("event"))


def test_a_response_counts_once_however_it_is_written(agent, log):
    agent.settings(PRICES)
    agent.prompt()
    grown = row("a", input_tokens=1000, cache_read_input_tokens=9000, output_tokens=50)
    add(log, row("a", input_tokens=1000, cache_read_input_tokens=9000, output_tokens=1), grown[:40])
    agent.passes("ls")
    add(log, grown[40:], grown)
    agent.stop()
    assert (total(agent, "input_tokens"), total(agent, "output_tokens")) == (10_000, 50)
    assert total(agent, "cost") == pytest.approx(0.01 + 0.009 + 0.005)


def test_odd_rows_hide_no_others(agent, log):
    agent.settings(PRICES)
    agent.prompt()
    odd = [b'\xff{"usage"\n', '["usage"]\n', "\n", row("x", input_tokens=-5, output_tokens="9"), '"usage"' * 3 + "\n"]
    add(log, "\ufeff" + row("a", input_tokens=1), *odd, row("b", input_tokens=2).replace("\n", "\r\n"))
    agent.passes("ls")
    log.write_text("")
    agent.passes("ls a")
    add(log, row("c", input_tokens=4.0).strip())
    agent.passes("ls b")
    assert total(agent, "input_tokens") == 7


def test_a_sub_agent_counts_and_the_limit_outlasts_the_turn(agent, log):
    agent.settings(PRICES + "limits.cost = 1.5")
    agent.prompt()
    add(log, row("a", input_tokens=100_000))
    agent.passes("ls")
    add(log.with_suffix("") / "subagents" / "agent-1.jsonl", row("b", input_tokens=100_000))
    assert agent.before("ls src")["continue"] is False
    assert agent.recorded("outcome")[-1]["reason"] == "The limit on cost is 1.5, and the run is at 2."
    assert agent.prompt("Go on.")["continue"] is False
    agent.settings(PRICES + "limits.cost = 5")
    agent.send("SessionStart", source="resume")
    assert agent.prompt("Go on now.") == {}


def test_the_past_that_a_session_was_forked_with_is_not_its_spending(agent, log):
    agent.settings("limits.tokens = 100\n" + PRICES)
    add(log, row("a", input_tokens=5000))
    assert (agent.prompt(), agent.before("ls")) == ({}, {})


def test_with_no_limit_a_hook_loads_no_prices_and_the_cost_is_still_recorded(agent, log, state_home):
    agent.prompt()
    add(log, row("a", "gpt-4o", input_tokens=1_000_000))
    code = (
        "import sys; from dot_reflex._hooks._answering import Exchange, Options;"
        "Exchange(sys.stdin.buffer.read(), Options('claude-code')).judged(); print(*sys.modules)"
    )
    data = agent.data("PreToolUse", tool_name="Bash", tool_input={"command": "ls"}, tool_use_id="c")
    loaded = subprocess.run([sys.executable, "-c", code], input=data, capture_output=True, check=True).stdout.split()
    assert not {b"genai_prices", b"pydantic", b"httpx2", b"apprise"} & set(loaded)
    wait_for((state_home / "prices" / "listed.json").exists)
    agent.stop()
    assert (total(agent, "input_tokens"), total(agent, "cost")) == (1_000_000, 2.5)


def test_a_model_with_no_price_is_a_warning_once_and_a_fault_in_doctor(agent, log, cli):
    agent.settings("limits.cost = 1")
    agent.prompt()
    add(log, row("a", input_tokens=5))
    assert 'no price is known for "own"' in agent.before("ls")["systemMessage"]
    add(log, row("b", input_tokens=5))
    assert agent.before("ls src") == {}
    code, report = cli("doctor")
    assert (code, 'FAULT limits: limits.cost cannot be enforced, because no price is known for "own"' in report) == (
        1,
        True,
    )
    agent.settings(PRICES + "limits.cost = 1")
    assert "ok    limits: cost at most 1" in cli("doctor")[1]


def test_a_session_with_no_transcript_is_warned_at_its_start(agent):
    agent.settings("limits.tokens = 100")
    assert "keeps no transcript" in agent.prompt()["systemMessage"]


def test_a_transcript_in_a_form_that_is_not_known_is_a_warning(agent, log):
    agent.settings("limits.tokens = 100")
    agent.prompt()
    add(log, '{"type": "turn", "spent": 5000}\n')
    warnings = [agent.before(f"ls {step}").get("systemMessage", "") for step in range(22)]
    assert [step for step, text in enumerate(warnings) if "shows no token counts" in text] == [19]


@pytest.mark.parametrize("program", ["cursor", "opencode"])
def test_a_program_that_shows_no_usage_is_a_fault_in_doctor(agent, cli, program):
    cli("install", program)
    agent.settings("limits.tokens = 100")
    assert f"FAULT limits: limits.tokens cannot be enforced in {program}" in cli("doctor")[1]
