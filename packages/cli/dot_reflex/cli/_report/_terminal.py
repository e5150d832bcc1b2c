"""The timeline of one replayed run, and the summary of many. All text is Rich `Text`, so none is read as markup."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from io import TextIOWrapper
from textwrap import wrap
from typing import Any, NamedTuple

from rich.console import Console
from rich.text import Text

from ..._model._event_log import log_form
from ..._model._text import one_line
from ..._model._verdicts import Verdict
from ..._model._vocabulary import LETS_PASS
from ..._pages._wording import basis_of, counted, describe, status_of
from ..._redaction._redactor import Redactor
from ._judged import Judged

_LABEL_WIDTH = 12
_STYLES = {
    "continue": "dim",
    "answered": "bold",
    "stop_successfully": "bold green",
    "ask_human": "bold red",
    "rollback": "bold red",
    "stop_failure": "bold red",
}


class Replayed(NamedTuple):
    """What the summary keeps of a run: where the supervisor would have stepped in."""

    path: str
    events: int
    interventions: list[tuple[int, Verdict]]


def intervenes(verdict: Verdict) -> bool:
    return verdict.action not in LETS_PASS


def _console(*, soft_wrap: bool = False) -> Console:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a run may hold characters that the terminal's encoding lacks
    return Console(highlight=False, soft_wrap=soft_wrap)


def show_timeline(run: Replayed, format: str, steps: Sequence[Judged], redactor: Redactor) -> None:
    console = _console()
    title = Text.assemble((one_line(run.path, 1000), "bold"), f"  {format}, {counted(run.events, 'event')}\n")
    console.print(title, soft_wrap=True)
    digits = len(str(run.events))
    for position, event, verdict, outcome in steps:
        label, text, failed = describe(redactor.value(log_form(event)))
        quiet = "dim" if event.type == "tool_result" else ""
        line = Text.assemble((f"{position:>{digits}}  ", "dim"))
        line.append(f"{one_line(label, 40):<{_LABEL_WIDTH}} ", "red" if failed else quiet or "cyan")
        line.append(one_line(text, max(console.width - len(line), 20)), quiet)
        console.print(line, no_wrap=True, overflow="ellipsis")
        if verdict.action != "continue" or verdict.signals or outcome:
            _show_verdict(console, verdict, outcome or {}, " " * (digits + 2))
    actions = Counter[str](verdict.action for _, verdict in run.interventions)
    closing = f"{counted(actions.total(), 'intervention')}: {_tally(actions)}." if actions else "No intervention."
    console.print(Text(f"\n{closing}", "bold"))


def _show_verdict(console: Console, verdict: Verdict, outcome: Mapping[str, Any], indent: str) -> None:
    name = "answered" if status_of(outcome) == "answered" else verdict.action
    basis = f", resting on {basis_of(outcome)}" if basis_of(outcome) else ""
    signals = f" ({one_line(', '.join(verdict.signals), 400)})" if verdict.signals else ""
    console.print(
        Text.assemble((f"{indent}=> {name}", _STYLES.get(name, "bold yellow")), basis, (signals, "dim")), soft_wrap=True
    )
    if verdict.action != "continue":
        for line in wrap(one_line(verdict.rationale, 600), max(console.width - len(indent) - 3, 20)):
            console.print(Text(f"{indent}   {line}"), soft_wrap=True)


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{one_line(str(name))} {count:,}" for name, count in counts.most_common())


def show_summary(runs: Sequence[Replayed], unreadable: int) -> None:
    console = _console(soft_wrap=True)
    flagged = [run for run in runs if run.interventions]
    for run in flagged:
        position, first = run.interventions[0]
        line = Text.assemble(one_line(run.path, 1000), "  ", (first.action, _STYLES.get(first.action, "bold yellow")))
        line.append(f" at event {position}" + (f" ({one_line(', '.join(first.signals))})" if first.signals else ""))
        if len(run.interventions) > 1:
            line.append(f", and {len(run.interventions) - 1} more", "dim")
        console.print(line)
    if flagged:
        console.print()
    totals = f"{counted(len(runs), 'run')}, {counted(sum(run.events for run in runs), 'event')}"
    console.print(Text(f"{totals}. dot-reflex would have stepped in on {len(flagged):,}.", "bold"))
    actions: Counter[str] = Counter()
    signals: Counter[str] = Counter()
    for run in flagged:
        actions.update(sorted({verdict.action for _, verdict in run.interventions}))
        signals.update(sorted({name for _, verdict in run.interventions for name in verdict.signals}))
    for title, counts in (("Runs by action", actions), ("Runs by signal", signals)):
        if counts:
            console.print(Text(f"{title}: {_tally(counts)}"))
    if unreadable:
        console.print(Text(f"{counted(unreadable, 'file')} could not be read.", "red"))
