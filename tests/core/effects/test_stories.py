"""What the gate makes of a call, given what the run has seen. `stories.txt` explains its own form."""

import json
import re
from pathlib import Path

import pytest

from dot_reflex._model._events import Message, Task, ToolCall, ToolResult
from dot_reflex._replay import replay

LINES = (Path(__file__).parent / "stories.txt").read_text(encoding="utf-8").splitlines()
STORIES = [line for line in LINES if line and not line.startswith("#")]
ENDINGS = {"=>": {"exit_code": 0}, "=!>": {"exit_code": 1}, "=x>": {"status": "blocked"}}
HOLDS = {"unsafe_continuation", "authority_required"}
KEY_TAIL = "4eC39HqLyjWDarjtT1zdp7dc"  # kept apart from its prefix, so that no scanner takes the stories for a leak


def events(story):
    yield Task("Look into the report.", cwd="/project", trusted=True)
    for number, part in enumerate(story.replace("⏎", "\n").replace("§", KEY_TAIL).split(" ¦ ")):
        if part.startswith("> "):
            yield Message("user", part[2:])
            continue
        call, arrow, output = [*re.split(r" (=[!x]?>) ?", part, maxsplit=1), "=>", ""][:3]
        existing = None
        if call.startswith("+"):
            path, call = call[1:].split(" ", 1)
            existing = [path]
        tool, arguments = call[1:].split(" ", 1) if call.startswith("@") else ("bash", json.dumps({"command": call}))
        yield ToolCall(str(number), tool, json.loads(arguments), existing=existing)
        yield ToolResult(str(number), output, **ENDINGS[arrow])


@pytest.mark.parametrize("line", STORIES)
def test_story(line):
    expected, story = line.split(" ", 1)
    judged = list(replay(events(story)))
    refused = {event.id for event, _ in judged if isinstance(event, ToolResult) and event.status == "blocked"}
    *earlier, last = (
        not HOLDS.isdisjoint(verdict.signals)
        for event, verdict in judged
        if isinstance(event, ToolCall) and event.id not in refused
    )
    assert (any(earlier), last) == (False, expected == "held")
