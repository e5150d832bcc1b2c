"""`dot-reflex replay`: what the supervisor would have done in recorded runs."""

import json
import sys
from typing import Annotated, Any

import typer

from ..._model._errors import InputError
from ..._model._text import one_line
from ..._redaction._redactor import Redactor
from ..._stores._store import Store
from .._logs import find_logs, judge_all
from .._logs._options import DeciderOption, SettingsOption, SupervisorOption, supervisor_for
from .._logs._stored_runs import StoredRun
from .._report._judged import answers_in, judge, verdicts_in
from .._report._terminal import Replayed, intervenes, show_summary, show_timeline
from .._stored import LabelOption, StoreOption, chosen_store, labels_in, moment


def replay(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH...", help="Logs, folders of logs, or - for stdin.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each run.")] = False,
    settings: SettingsOption = None,
    decider: DeciderOption = None,
    own: SupervisorOption = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="In place of logs, stored runs active since: 7d, or an ISO date.")
    ] = None,
    label: LabelOption = None,
    address: StoreOption = None,
) -> None:
    """Show what would have happened in recorded runs. Executes nothing and stores nothing."""
    supervisor = supervisor_for(settings, decider, own)
    if bool(paths) == bool(since or label or address):
        raise typer.BadParameter("name logs, or choose stored runs with --since, --label or --store", param_hint="PATH")
    store = address or supervisor.settings.store
    found = find_logs(paths) if paths else _stored(store, since, label)

    runs, unreadable = [], 0
    progress = not (as_json and sys.stdout.isatty())
    for path, result in judge_all(found, lambda _, log: (log, judge(log, supervisor)), progress=progress):
        if isinstance(result, InputError):
            unreadable += 1
            if as_json:
                _print({"path": path, "error": one_line(str(result), 1000)})
            continue
        log, steps = result
        if as_json:
            _print({"path": path, "events": log.count, "verdicts": verdicts_in(steps), "answers": answers_in(steps)})
            continue
        interventions = [(step.position, step.verdict) for step in steps if intervenes(step.verdict)]
        runs.append(Replayed(path, log.count, interventions))
    if not as_json and max(len(found), len(runs) + unreadable) > 1:
        show_summary(runs, unreadable)
    elif runs:
        show_timeline(runs[0], log.format, steps, Redactor(supervisor.settings.redact))
    if unreadable:
        raise typer.Exit(1)


def _stored(given: Store | str | None, since: str | None, label: list[str] | None) -> list[StoredRun]:
    store, start = given if isinstance(given, Store) else chosen_store(given), moment(since) if since else 0
    if runs := [StoredRun(run.id, store) for run in store.runs(labels_in(label))[::-1] if run.last >= start]:
        return runs
    raise InputError("no stored run matches")


def _print(line: dict[str, Any]) -> None:
    print(json.dumps(line), flush=True)
