"""Prices, and calls for help, in a plain loop."""

import asyncio
import random
import sys

import pytest
from genai_prices import Usage, calc_price

from dot_reflex import InputError, ModelError, Supervisor, ToolCall
from dot_reflex._host import _notifying, _prices, _sender
from dot_reflex._host._prices import Spent, cost_of
from dot_reflex._model._settings import Settings
from receiver import receiving

RISKY = ToolCall("c", "bash", {"command": "rm -rf customer-records"})


@pytest.fixture(autouse=True)
def nothing_looked_up(monkeypatch):
    monkeypatch.setattr(_prices, "_looked_up", {})


@pytest.mark.parametrize(
    ("name", "provider", "model"),
    [
        ("claude-sonnet-4-5-20250929", "anthropic", "claude-sonnet-4-5"),
        ("anthropic/claude-opus-4-6", "anthropic", "claude-opus-4-6"),
        ("litellm_proxy/openai/gpt-4o", "openai", "gpt-4o"),
        ("models/gemini-2.5-pro", "google", "gemini-2.5-pro"),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", "aws", "us.anthropic.claude-sonnet-4-20250514-v1:0"),
    ],
)
def test_kept_prices_give_the_librarys_own_cost(name, provider, model):
    draw = random.Random(name).randrange
    for _ in range(30):
        _prices._looked_up.clear()  # as in the next hook
        fresh, output, read, written, long = (draw(90_000) for _ in range(5))
        spent = Spent(name, fresh + read + written + long, output, read, written + long, long)
        usage = Usage(**{f"{kind}_tokens": getattr(spent, kind) for kind in _prices.KINDS})
        expected = calc_price(usage, model, provider_id=provider).total_price
        assert cost_of(spent, Settings()) == pytest.approx(float(expected))


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"version": 1, "models": {"gpt-4o": 3}}', b'{"version": 2}'])
def test_damaged_kept_prices_are_looked_up_again(state_home, damage):
    (state_home / "prices").mkdir(parents=True)
    (state_home / "prices" / "listed.json").write_bytes(damage)
    assert cost_of(Spent("gpt-4o", 10**6), Settings()) == 2.5


def test_own_prices_come_first_and_a_name_before_a_glob():
    settings = Settings(prices={"gpt-*": {"input": 1, "output": 1}, "gpt-4o": {"input": 7, "output": 0}})
    costs = [cost_of(Spent(name, 10**6), settings, reported=99) for name in ("openai/gpt-4o", "gpt-5", "other")]
    assert costs == [7, 1, 99]
    with pytest.raises(InputError, match=r"prices\.mine needs both input and output"):
        Supervisor(settings=False, prices={"mine": {"input": 1}})


def test_usage_that_names_its_model_is_priced_and_usage_that_does_not_is_a_warning():
    run = Supervisor(settings=False, limits={"cost": 2}).start("Look round.")
    with pytest.warns(UserWarning, match="limits.cost cannot be enforced"):
        run.observe(ToolCall("a", "bash", {"command": "ls"}, usage={"input_tokens": 10**7}))
    verdict = run.observe(ToolCall("b", "bash", {"command": "ls a"}, usage={"input_tokens": 10**6, "model": "gpt-4o"}))
    assert (verdict.directive, verdict.rationale) == ("halt", "The limit on cost is 2, and the run is at 2.5.")


def test_a_pause_calls_for_help_once_however_often_it_is_polled(monkeypatch):
    notices = []
    monkeypatch.setattr(_notifying, "start_detached", lambda module, notice: notices.append(notice["occasion"]))
    run = Supervisor(settings=False, ask="pause", notify="true").start("Tidy up.")
    assert [asyncio.run(run.aobserve(RISKY)).directive, run.poll().directive, run.observe(RISKY).directive] == [
        "pause"
    ] * 3
    Supervisor(settings=False, ask=lambda question: False, notify="true").start("Tidy up.").observe(RISKY)
    assert notices == ["paused", "paused"]


def test_repeats_of_a_providers_error_are_one_notice(monkeypatch):
    monkeypatch.setattr(_notifying, "start_detached", lambda module, notice: _sender.deliver(notice))
    with receiving() as receiver:
        run = Supervisor(settings=False, notify=[receiver.url]).start("Look round.")
        run.observe(ModelError("503 overloaded"))
        run.observe(ModelError("500 internal"))
        assert ("503 overloaded" in receiver.next()[1], receiver.notices.empty()) == (True, True)


def test_a_url_without_apprise_is_a_warning_at_the_start(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "apprise", None)
    Supervisor(settings=False, notify="json://127.0.0.1/secret")
    assert caplog.messages == ['notify has a URL, but Apprise is not installed; run `pip install "dot-reflex[notify]"`']


def test_a_sender_that_cannot_start_changes_no_verdict(monkeypatch):
    monkeypatch.setattr("dot_reflex._host._detached.PYTHON", ("/no/such/python",))
    run = Supervisor(settings=False, ask="pause", notify="true").start("Tidy up.")
    assert run.observe(RISKY).directive == "pause"
    assert any("calling for help failed" in receipt["body"].get("text", "") for receipt in run.receipts())
