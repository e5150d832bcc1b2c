"""What a success rests on, in the report and the timeline, and `why` in plain words."""

import re

import pytest

from dot_reflex import Completion, Verdict
from dot_reflex._pages._page import render
from dot_reflex._pages._sections import section
from dot_reflex._pages._story import Story, tell
from dot_reflex._redaction._redactor import Redactor
from dot_reflex.cli._report._judged import Judged
from dot_reflex.cli._report._terminal import Replayed, show_timeline
from night_of_runs import supervised
from recorded import shell, task, untested_run

GREEN = "\x1b[1;32m"
OUTCOMES = pytest.mark.parametrize(
    ("outcome", "status", "basis"),
    [
        ({"status": "succeeded", "basis": "none"}, "answered", None),
        ({"status": "succeeded", "basis": "checks"}, "succeeded", "checks that passed"),
        ({"status": "succeeded", "basis": "sources"}, "succeeded", "sources that were read"),
        ({"status": "succeeded"}, "succeeded", None),
    ],
)


@OUTCOMES
def test_the_report_is_green_only_for_a_success_that_rests_on_something(outcome, status, basis):
    records = [
        ("event", {"type": "completion", "text": "Yes."}),
        ("decision", {"event": 0, "dispatch": {"action": "stop_successfully"}}),
        ("outcome", outcome),
    ]
    page = render([section(tell(Story("run", "receipts"), [(record, None) for record in records]), 1)], [])
    assert f'class="run card {status}"' in page
    assert ('class="ruling passes"' in page) == ("This run succeeded" in page) == (status == "succeeded")
    assert "needs a look" not in page
    assert re.findall(r"Rests on ([\w ]+)", page) == ([basis] if basis else [])


@OUTCOMES
def test_so_is_the_timeline(capsys, monkeypatch, outcome, status, basis):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    steps = [Judged(0, Completion("Yes."), Verdict("stop_successfully"), outcome)]
    show_timeline(Replayed("run", 1, []), "event log", steps, Redactor(()))
    text = capsys.readouterr().out
    assert (GREEN in text, "=> answered" in text) == (status == "succeeded", status == "answered")
    assert re.findall(r"resting on ([\w ]+)", text) == ([basis] if basis else [])


@pytest.mark.parametrize(
    ("events", "settings", "deed"),
    [
        (untested_run(), {}, "the supervisor sent the answer back."),
        (untested_run(), {"mode": "observe"}, "would have sent the answer back, but it was only observing."),
        (untested_run(), {"receipts": {"keep": "metadata"}}, "the supervisor sent the answer back."),
        ([task("Tidy"), shell("p", "git push --force")[0]], {"ask": "pause"}, "held the work for your approval."),
    ],
)
def test_why_says_what_was_done_and_gives_one_reason_in_plain_words(cli, events, settings, deed):
    supervised(events, "night", **settings)
    first, *rows = cli("why", "night").out.splitlines()
    assert first.endswith(deed)
    assert [row.split()[0] for row in rows] == ["On:", "Because:", "Receipt:", "More:"]
    assert "_" not in first + rows[1]
