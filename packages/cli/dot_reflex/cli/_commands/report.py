"""`dot-reflex report`: one HTML page about stored runs, or about replayed logs."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

import typer

from ..._model._errors import InputError, StoreError
from ..._model._text import one_line, quoted
from ..._pages._page import render
from ..._pages._sections import section
from ..._pages._sources import find_branch, stored_story
from ..._pages._story import Story, tell
from ..._pages._wording import counted
from ..._replay import replay_records
from ..._stores._store import Store
from .._logs import Log, find_logs, judge_all, warn
from .._logs._finding import Found
from .._logs._options import SettingsOption, supervisor_for
from .._report._saving import check_target, save
from .._stored import LabelOption, StoreOption, chosen_store, labels_in, moment


def report(
    logs: Annotated[
        list[str] | None, typer.Argument(metavar="[LOG]...", help="Logs or folders to replay, in place of receipts.")
    ] = None,
    run: Annotated[
        list[str] | None, typer.Option("--run", metavar="ID", help="A stored run, or the start of its id. Repeatable.")
    ] = None,
    since: Annotated[
        str | None, typer.Option("--since", metavar="WHEN", help="Only runs active since: 12h, 3d, or an ISO date.")
    ] = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="Where to write; - is stdout.")
    ] = "dot-reflex-report.html",
    settings: SettingsOption = None,
    label: LabelOption = None,
    address: StoreOption = None,
) -> None:
    """Write one self-contained HTML page: each run's outcome, cost, changes and verdicts."""
    start = moment(since) if since else None
    check_target(output)
    reads_store, labels, found = bool(run or not logs), labels_in(label), find_logs(logs or ())
    if logs and labels:
        raise InputError("--label selects stored runs, so it does not go with logs")
    store = chosen_store(address if reads_store else "sqlite")
    stored = _chosen_runs(store, run or (), labels, start) if reads_store else []
    unreadable: list[str] = []
    sources = (_stored(store, stored, unreadable), _replayed(found, settings, start, unreadable))
    sections = [section(story, len(stored) + len(found)) for stories in sources for story in stories]
    if not sections and not unreadable:
        hint = "" if logs or since or labels else "; supervise a run first, or name logs to replay"
        raise InputError(f"no runs{f' since {since}' if since else ''} to report on{hint}")
    if sections:
        save(render(sections, unreadable), output)
        if output != "-":
            print(f"Wrote {one_line(output, 1000)}: {counted(len(sections), 'run')}.")
    if unreadable:
        raise typer.Exit(1)


def _chosen_runs(store: Store, wanted: Sequence[str], labels: Mapping[str, str], start: float | None) -> list[str]:
    last = {entry.id: entry.last for entry in store.runs(labels)}
    chosen = [] if wanted else list(last)
    for name in wanted:
        matches = [name] if name in last else [id for id in last if id.startswith(name)]
        if len(matches) != 1:
            problem = f"{len(matches)} runs start with" if matches else "there is no run"
            raise InputError(f"{problem} {quoted(name, 80)}; see `dot-reflex receipts list`")
        chosen += matches
    return [id for id in dict.fromkeys(chosen) if start is None or last[id] >= start]


def _stored(store: Store, runs: Sequence[str], unreadable: list[str]) -> Iterator[Story]:
    for id in runs:
        try:
            yield stored_story(store, id)
        except StoreError as error:
            unreadable.append(f"run {id}: {error}")
            warn(unreadable[-1])


def _replayed(
    found: Sequence[Found], settings: str | None, start: float | None, unreadable: list[str]
) -> Iterator[Story]:
    supervisor = supervisor_for(settings)

    def judge(path: str, log: Log) -> Story | None:
        if start is not None and _last_active(path, log) < start:
            return None
        records = ((record, None) for record in replay_records(log.events, supervisor))
        return find_branch(tell(Story(path, log.format, replayed=True), records, log.indexes))

    for _, story in judge_all(found, judge):
        if isinstance(story, InputError):
            unreadable.append(str(story))
        elif story:
            yield story


def _last_active(path: str, log: Log) -> float:
    times = [event.time for event in log.events if event.time is not None]
    return max(times) if times else time.time() if path == "-" else os.path.getmtime(path)
