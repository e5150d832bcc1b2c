"""`dot-reflex replay`: what the supervisor would have done in recorded runs."""

import json
import sys
from typing import Annotated, Any

import typer

from ... import _replay
from ..._model._errors import InputError
from ..._model._text import one_line
from ..._redaction._redactor import Redactor
from .._logs import Log, find_logs, judge_all
from .._logs._options import DeciderOption, SettingsOption, supervisor_for
from .._report._terminal import Judged, Replayed, intervenes, show_summary, show_timeline


def replay(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Logs, folders of logs, or - for stdin.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each run.")] = False,
    settings: SettingsOption = None,
    decider: DeciderOption = None,
) -> None:
    """Show what would have happened in recorded runs. Executes nothing and stores nothing."""
    supervisor = supervisor_for(settings, decider)
    found = find_logs(paths)

    def judge(_: str, log: Log) -> tuple[Log, list[Judged]]:
        pairs = zip(log.indexes, _replay.replay(log.events, supervisor), strict=True)
        return log, [Judged(position, event, verdict) for position, (event, verdict) in pairs]

    runs, unreadable = [], 0
    for path, result in judge_all(found, judge, progress=not (as_json and sys.stdout.isatty())):
        if isinstance(result, InputError):
            unreadable += 1
            if as_json:
                _print({"path": path, "error": one_line(str(result), 1000)})
            continue
        log, steps = result
        if as_json:
            verdicts = [_listed(step) for step in steps if step.verdict.action != "continue"]
            _print({"path": path, "events": log.count, "verdicts": verdicts})
            continue
        interventions = [(step.position, step.verdict) for step in steps if intervenes(step.verdict)]
        runs.append(Replayed(path, log.count, interventions))
        if len(found) == 1:
            show_timeline(runs[0], log.format, steps, Redactor(supervisor.settings.redact))
    if len(found) > 1 and not as_json:
        show_summary(runs, unreadable)
    if unreadable:
        raise typer.Exit(1)


def _listed(step: Judged) -> dict[str, Any]:
    verdict = step.verdict
    return {
        "event": step.position,
        "action": verdict.action,
        "signals": verdict.signals,
        "rationale": verdict.rationale,
    }


def _print(line: dict[str, Any]) -> None:
    print(json.dumps(line), flush=True)
