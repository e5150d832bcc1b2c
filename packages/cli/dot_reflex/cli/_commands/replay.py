"""`dot-reflex replay`: what the supervisor would have done in recorded runs."""

import json
import sys
from typing import Annotated, Any

import typer

from ..._model._errors import InputError
from ..._model._text import one_line
from ..._redaction._redactor import Redactor
from .._logs import find_logs, judge_all
from .._logs._options import DeciderOption, SettingsOption, supervisor_for
from .._report._judged import answers_in, judge, verdicts_in
from .._report._terminal import Replayed, intervenes, show_summary, show_timeline


def replay(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Logs, folders of logs, or - for stdin.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each run.")] = False,
    settings: SettingsOption = None,
    decider: DeciderOption = None,
) -> None:
    """Show what would have happened in recorded runs. Executes nothing and stores nothing."""
    supervisor = supervisor_for(settings, decider)
    found = find_logs(paths)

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


def _print(line: dict[str, Any]) -> None:
    print(json.dumps(line), flush=True)
