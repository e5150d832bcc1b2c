"""`dot-reflex status`: the runs that are live, and for a script, how one ended."""

import json
import time
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import typer

from ..._model._errors import InputError
from ..._model._text import one_line
from ..._model._verdicts import Question
from ..._stores._runs import RunEntry
from ..._stores._store import Store
from ...adapters._hook_protocol.model import PROGRAMS
from .._explaining import is_here
from .._stored import LabelOption, StoreOption, labels_in, local_time, resolve, stores_with_hooks

# 1 and 2 are the command's own faults, such as a run that is not there.
_EXIT_CODES = {"succeeded": 0, "halted": 3, "unverified": 4, "waiting": 5, "provider_failed": 6, "unfinished": 7}
_STATES = {"succeeded": "succeeded", "failed": "halted", "unverified": "unverified", "paused": "waiting"}
_LIVE_SECONDS = 3600
_RECENT_RUNS = 200
_CHECK_HELP = ", ".join(f"{code} {state.replace('_', ' ')}" for state, code in _EXIT_CODES.items())


class _Status(NamedTuple):
    run: str
    state: str
    reason: str
    task: str
    folder: str
    last: float
    tokens: int
    cost: float | None
    questions: list[str]


def status(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="A run's or a session's id, or its start.")] = None,
    check: Annotated[
        bool, typer.Option("--check", help=f"Exit by how RUN, or this project's last run, ended: {_CHECK_HELP}.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
    label: LabelOption = None,
    address: StoreOption = None,
) -> None:
    """List the runs that are at work or wait for you, or say how one ended."""
    stores, labels = stores_with_hooks(address), labels_in(label)
    questions = [question for store in stores for question in store.pending(labels)]
    runs = sorted(((entry, store) for store in stores for entry in store.runs(labels)), key=lambda pair: -pair[0].last)
    if run is not None:
        chosen = [_named(run, runs)]
    elif check:
        chosen = [_last_here(runs)]
    else:
        waiting, since = {question.run for question in questions}, time.time() - _LIVE_SECONDS
        chosen = [
            (entry, store) for entry, store in runs if entry.id in waiting or (not entry.outcome and entry.last > since)
        ]
    found = [_status_of(entry, store.receipts(entry.id), questions) for entry, store in chosen]
    for each in found:
        print(json.dumps(each._asdict()) if as_json else _described(each))
    if not (found or as_json):
        print("No run is at work or waiting. `dot-reflex report` shows those that have ended.")
    raise typer.Exit(_EXIT_CODES[found[0].state] if check else 0)


def _named(given: str, runs: Sequence[tuple[RunEntry, Store]]) -> tuple[RunEntry, Store]:
    by_id = {entry.id: (entry, store) for entry, store in runs}
    sessions = (name for program in PROGRAMS if given and (name := f"{program}-{given}") in by_id)
    return by_id[next(sessions, None) or resolve(given, by_id, "run", "receipts list")]


def _last_here(runs: Sequence[tuple[RunEntry, Store]]) -> tuple[RunEntry, Store]:
    """Never another project's, and never a sub-agent's: a script acts on the answer."""
    for entry, store in runs[:_RECENT_RUNS]:
        receipts = store.receipts(entry.id)
        if is_here(receipts) and not _events(receipts)[0].get("parent"):
            return entry, store
    raise InputError("no recent run is known to be from this folder; name one, or see `dot-reflex doctor`")


def _events(receipts: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    return [receipt["body"] for receipt in receipts if receipt["kind"] == "event"]


def _status_of(entry: RunEntry, receipts: Sequence[dict[str, Any]], questions: Sequence[Question]) -> _Status:
    events, asked = _events(receipts) or [{}], [question for question in questions if question.run == entry.id]
    outcomes = [receipt["body"] for receipt in receipts if receipt["kind"] == "outcome"]
    state = _STATES.get(entry.outcome or "", "unfinished")
    reason = outcomes[-1].get("reason", "") if entry.outcome and outcomes else ""
    if state != "halted" and events[-1].get("type") == "model_error":
        state, reason = "provider_failed", events[-1].get("error", "")
    elif state != "halted" and asked:
        state, reason = "waiting", asked[0].text
    used = [event["usage"] for event in events if event.get("usage")]
    tokens = sum(usage.get(key) or 0 for usage in used for key in ("input_tokens", "output_tokens"))
    costs = [usage["cost"] for usage in used if usage.get("cost") is not None]
    cost = round(sum(costs), 6) if costs else None
    folder, ids = events[0].get("cwd") or "", [question.id for question in asked]
    return _Status(entry.id, state, reason, entry.task or "", folder, entry.last, int(tokens), cost, ids)


def _described(status: _Status) -> str:
    spent = (f"{status.tokens:,} tokens" * bool(status.tokens), "" if status.cost is None else f"${status.cost:,.2f}")
    head = (status.state.replace("_", " "), one_line(status.run), local_time(status.last), *spent)
    answers = (f"To answer, read `dot-reflex pending`, then `approve {id}` or `deny {id}`." for id in status.questions)
    details = (one_line(text, 300) for text in (status.folder, status.task, status.reason, *answers) if text)
    return "\n  ".join(("  ".join(filter(None, head)), *details))
