"""Reading a large event takes long enough to stall an event loop, so it is done in a thread."""

import asyncio
import sys
import threading

import pytest

from dot_reflex import Completion, Supervisor, ToolCall, ToolResult

READING = {"parse_event", "_redacted", "classify", "hold_for", "exact_digest", "fingerprint", "read_answer"}


def events(text):
    call = ToolCall("1", "write_file", {"path": "notes.txt", "content": text})
    return [call, call, {"type": "tool_result", "id": "1", "output": text}, Completion(text)]


def readers_by_thread(events):
    """The reading functions that ran on the loop's thread, and those that ran on another."""
    on_loop, elsewhere, loop = set(), set(), threading.get_ident()
    run = Supervisor(settings=False).start("Take notes.")
    run.observe(ToolCall("0", "bash", {"command": "ls"})), run.observe(ToolResult("0"))

    def watch(frame, event, _):
        if event == "call" and frame.f_code.co_name in READING:
            (on_loop if threading.get_ident() == loop else elsewhere).add(frame.f_code.co_name)

    async def work():
        for event in events:
            await run.aobserve(event)

    threading.setprofile(watch), sys.setprofile(watch)
    try:
        asyncio.run(work())
    finally:
        threading.setprofile(None), sys.setprofile(None)
    return on_loop, elsewhere


def test_a_large_call_result_and_answer_are_read_off_the_loop():
    assert readers_by_thread(events("one more line\n" * 3000)) == (set(), READING)


def test_small_events_pay_for_no_thread():
    assert readers_by_thread(events("one line")) == (READING, set())


@pytest.mark.parametrize("rows", [["a"] * 3000, {str(number): number for number in range(3000)}])
def test_many_small_values_are_large_too(rows):
    on_loop, elsewhere = readers_by_thread([ToolCall("1", "insert_rows", {"rows": rows})])
    assert not on_loop and "_redacted" in elsewhere
