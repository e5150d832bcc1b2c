"""The last time that the supervisor stepped in, in words."""

import os
from collections.abc import Iterator
from typing import Any

from .._model._event_log import as_text
from .._model._text import one_line
from .._stores._runs import is_intervention
from .._stores._sqlite import SqliteStore
from ._stored import local_time, resolve

Receipt = dict[str, Any]
_RECENT_RUNS = 30


def explain(store: SqliteStore, given: str | None) -> Iterator[str]:
    runs = store.runs()
    if given:
        name = resolve(given, [run.id for run in runs], "run", "receipts list")
        chosen = [store.receipts(name)]
    else:
        recent = [receipts for run in runs[:_RECENT_RUNS] if (receipts := store.receipts(run.id))]
        chosen = [receipts for receipts in recent if _is_here(receipts)]
        if recent and not chosen:
            yield "No recent run is known to be from this folder, so this may be another project's."
            chosen = recent
    decisions = [(receipt, run) for run in chosen for receipt in run if receipt["kind"] == "decision"]
    if not decisions:
        yield "No verdict has been recorded yet." if chosen else "Nothing is recorded yet. See `dot-reflex doctor`."
        return
    last, run = max(reversed(decisions), key=lambda pair: (is_intervention(pair[0]["body"]), pair[0]["time"]))
    if not is_intervention(last["body"]):
        yield "The supervisor has not stepped in. Its last verdict:"
    yield from _described(last, run)


def _is_here(receipts: list[Receipt]) -> bool:
    root = next((receipt["body"].get("cwd") for receipt in receipts if receipt["kind"] == "event"), None) or ""
    return bool(root) and (os.getcwd() + os.sep).startswith(os.path.realpath(root).rstrip(os.sep) + os.sep)


def _described(receipt: Receipt, run: list[Receipt]) -> Iterator[str]:
    body = receipt["body"]
    dispatch, index = body["dispatch"], body["event"]
    done = dispatch["directive"] if dispatch["enforced"] else "only recorded"
    yield f"{dispatch['action']} ({done}) at {local_time(receipt['time'])}, in run {one_line(receipt['run'])}"
    rows = [
        ("On", _event([each["body"] for each in run if each["kind"] == "event"][: index + 1])),
        *(("Signal", f"{name}: {evidence}".removesuffix(": ")) for name, evidence in body["input"]["signals"].items()),
        ("Because", body["decision"].get("rationale")),
        *(("Gate", note) for note in body["gate"].get("notes", ())),
        ("Message", dispatch["enforced"] and dispatch.get("message")),
    ]
    yield from (f"  {label + ':':<9}{one_line(text, 1000)}" for label, text in rows if text)


def _event(events: list[Receipt]) -> str:
    event = events[-1] if events else {}
    kind = event.get("type", "")
    if kind not in ("tool_call", "tool_result"):
        return f"{'the answer' if kind == 'completion' else kind} {event.get('text', '')}"
    call = next((each for each in reversed(events) if each["type"] == "tool_call" and each["id"] == event["id"]), {})
    arguments = call.get("arguments", {})
    shown = f"{call.get('tool', 'a call')} {as_text(arguments.get('command', arguments or ''))}"
    return shown if kind == "tool_call" else f"the result of {shown}"
