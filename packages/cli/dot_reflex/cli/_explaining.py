"""The last time that the supervisor stepped in, in words."""

import os
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from .._model._event_log import as_text
from .._model._text import one_line
from .._model._vocabulary import LETS_PASS
from .._stores._runs import is_intervention
from .._stores._store import Store
from ._stored import local_time, resolve

Receipt = dict[str, Any]
_RECENT_RUNS = 30
# Each reads rightly after "would have" too.
_DEEDS = {
    "verify": "asked the agent to check its work",
    "retry_differently": "told the agent to try another way",
    "replan": "told the agent to make a new plan",
    "rollback": "put the files back as they were",
    "branch": "moved the work to a copy",
    "switch_model": "switched to another model",
    "ask_human": "held the work for your approval",
    "stop_successfully": "ended the run, as its work was done",
    "stop_failure": "stopped the run",
}


def explain(stores: Sequence[Store], given: str | None) -> Iterator[str]:
    homes = {run.id: (run.last, store) for store in stores for run in store.runs(limit=None if given else _RECENT_RUNS)}
    if given:
        name = resolve(given, homes, "run", "receipts list")
        chosen = [homes[name][1].receipts(name)]
    else:
        latest = sorted(homes, key=lambda name: -homes[name][0])[:_RECENT_RUNS]
        recent = [receipts for name in latest if (receipts := homes[name][1].receipts(name))]
        chosen = [receipts for receipts in recent if is_here(receipts)]
        if recent and not chosen:
            yield "No recent run is known to be from this folder, so this may be another project's."
            chosen = recent
    decisions = [(receipt, run) for run in chosen for receipt in run if receipt["kind"] == "decision"]
    if not decisions:
        yield "No verdict has been recorded yet." if chosen else "Nothing is recorded yet. See `dot-reflex doctor`."
        return
    last, run = max(reversed(decisions), key=lambda pair: (is_intervention(pair[0]["body"]), pair[0]["time"]))
    if not is_intervention(last["body"]):
        yield "The supervisor has not stepped in."
    yield from _described(last, run)


def is_here(receipts: list[Receipt]) -> bool:
    root = next((receipt["body"].get("cwd") for receipt in receipts if receipt["kind"] == "event"), None) or ""
    return bool(root) and (os.getcwd() + os.sep).startswith(os.path.realpath(root).rstrip(os.sep) + os.sep)


def _described(receipt: Receipt, run: list[Receipt]) -> Iterator[str]:
    body, name = receipt["body"], one_line(receipt["run"])
    dispatch, signal = body["dispatch"], _leading_signal(body)
    deed = _deed(dispatch, body.get("point"))
    if dispatch["enforced"] or not is_intervention(body):
        yield f"At {local_time(receipt['time'])} the supervisor {deed}."
    else:
        yield f"At {local_time(receipt['time'])} the supervisor would have {deed}, but it was only observing."
    done = dispatch["directive"] if dispatch["enforced"] else "only recorded"
    rows = {
        "On": _event([each["body"] for each in run if each["kind"] == "event"][: body["event"] + 1]),
        "Because": _reason(body) or signal.replace("_", " "),  # receipts may keep names only
        "Receipt": ", ".join(filter(None, [f"{dispatch['action']} ({done})", signal])),
        "More": f"dot-reflex receipts show {shlex.quote(name)}",
    }
    yield from (f"  {label + ':':<9}{one_line(text, 1000)}" for label, text in rows.items() if text)


def _deed(dispatch: Receipt, point: str | None) -> str:
    action, directive = dispatch["action"], dispatch["directive"]
    if directive == "block" and action not in ("ask_human", "rollback", "branch"):
        return "sent the answer back" if point == "answer" else "refused a call"
    if directive == "proceed" and action in LETS_PASS:
        return "let the answer stand" if point == "answer" else "let the work go on"
    return _DEEDS.get(action, "stepped in")


def _reason(body: Receipt) -> str:
    """If the decider would have let it pass and was overruled, the reason is the gate's."""
    decision, notes = body["decision"], body["gate"].get("notes")
    overruled = notes and is_intervention(body) and decision.get("action") in LETS_PASS
    return str(notes[-1] if overruled else decision.get("rationale") or "")


def _leading_signal(body: Receipt) -> str:
    """Of all that the monitors saw, the one that the reason speaks of."""
    signals: dict[str, str] = body["input"]["signals"]
    quoted = [name for name, evidence in signals.items() if evidence and evidence in _reason(body)]
    return next(iter(quoted or signals), "")


def _event(events: list[Receipt]) -> str:
    event = events[-1] if events else {}
    kind = event.get("type", "")
    if kind not in ("tool_call", "tool_result"):
        return f"{'the answer' if kind == 'completion' else kind} {event.get('text', '')}"
    call = next((each for each in reversed(events) if each["type"] == "tool_call" and each["id"] == event["id"]), {})
    arguments = call.get("arguments", {})
    shown = f"{call.get('tool', 'a call')} {as_text(arguments.get('command', arguments or ''))}"
    return shown if kind == "tool_call" else f"the result of {shown}"
