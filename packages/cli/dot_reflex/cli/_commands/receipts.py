"""`dot-reflex receipts`: what the supervisor saw, decided and did."""

import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from typing import Annotated, Any

import typer

from ..._host._settings import load_settings
from ..._model._errors import InputError
from ..._model._text import one_line, quoted
from ..._pages._wording import counted, describe
from ..._stores._copying import copy_runs
from ..._stores._rows import Tombstone, storable
from ..._stores._runs import RunEntry
from ..._stores._sqlite import SqliteStore
from ..._stores._store import Store
from .._stored import LabelOption, StoreOption, chosen_store, labels_in, local_time, resolve

receipts = typer.Typer(
    help="List, read, verify, export, copy, prune and erase the records of runs.", no_args_is_help=True
)

Receipt = Mapping[str, Any]
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, the start of it, or `last`.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]


class Format(StrEnum):
    events = "events"
    receipts = "receipts"
    cases = "cases"


def _run_id(store: Store, given: str, labels: Mapping[str, str] | None = None) -> str:
    if not labels and (row := store.read_run(storable(given))) and row.receipts:
        return given
    names = [run.id for run in store.runs(labels or {}, 1 if given == "last" else None)]
    if given == "last" and names:
        return names[0]
    if not any(name.startswith(given) for name in names):
        for gone in store.tombstones():
            if given and gone.run.startswith(given):
                raise InputError(f"run {quoted(gone.run, 80)} was pruned ({gone.reason}) on {local_time(gone.pruned)}")
    return resolve(given, names, "run", "receipts list")


def _print_json(rows: Iterable[Mapping[str, Any]]) -> None:
    for row in rows:
        print(json.dumps(row))


@receipts.command("list")
def list_runs(
    as_json: JsonOption = False,
    limit: Annotated[int | None, typer.Option(min=1, help="Show only this many of the latest.")] = None,
    pruned: Annotated[bool, typer.Option("--pruned", help="List the tombstones of pruned runs instead.")] = False,
    label: LabelOption = None,
    address: StoreOption = None,
) -> None:
    """List runs, the latest first."""
    store, labels = chosen_store(address), labels_in(label)
    if pruned and labels:
        raise InputError("a tombstone keeps no labels, so --pruned does not go with --label")
    if as_json:
        _print_json(row._asdict() for row in (store.tombstones()[:limit] if pruned else store.runs(labels, limit)))
    elif pruned:
        gone = [(row.run, local_time(row.pruned), row.reason, row.receipts) for row in store.tombstones()[:limit]]
        _print_table(("RUN", "PRUNED", "REASON", "RECEIPTS"), gone, "No run has been pruned.")
    else:
        rows = [
            (run.id, local_time(run.last), run.outcome or "-", run.events, run.interventions, _about(run))
            for run in store.runs(labels, limit)
        ]
        empty = "No run has those labels." if labels else "No runs are recorded yet."
        _print_table(("RUN", "LAST", "OUTCOME", "EVENTS", "STEPPED IN", "TASK"), rows, empty)


def _about(run: RunEntry) -> str:
    return " ".join([*(f"[{name}={value}]" for name, value in run.labels.items()), (run.task or "")[:60]])


def _print_table(titles: tuple[str, ...], rows: Iterable[tuple[object, ...]], empty: str) -> None:
    lines = [titles, *(tuple(one_line(str(cell)) for cell in row) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines) if lines[1:] else empty)


@receipts.command()
def show(
    run: RunArgument = "last", as_json: JsonOption = False, label: LabelOption = None, address: StoreOption = None
) -> None:
    """Show a run's events, with each verdict and its evidence."""
    store = chosen_store(address)
    name = _run_id(store, run, labels_in(label))
    records = store.receipts(name)
    if as_json:
        _print_json(records)
        return
    print(f"Run {one_line(name)}, {counted(len(records), 'receipt')}")
    index = 0
    for record in records:
        if record["kind"] == "event":
            title, text, _ = describe(record["body"])
            print(f"{index:>4}  {one_line(title, 40):<12} {one_line(text, 100)}".rstrip())
            index += 1
        else:
            for line in _LINES.get(record["kind"], _note_lines)(record["body"]):
                print(f"      {one_line(line, 600)}")


def _decision_lines(body: Receipt) -> Iterable[str]:
    decision, dispatch = body.get("decision") or {}, body.get("dispatch") or {}
    signals = (body.get("input") or {}).get("signals") or {}
    notes = (body.get("gate") or {}).get("notes") or ()
    action = dispatch.get("action")
    if action == "continue" == decision.get("action") and not signals and not notes:
        return
    manner = dispatch.get("directive") if dispatch.get("enforced", True) else "observed only"
    yield f"=> {action} ({manner}): {decision.get('rationale') or ''}".rstrip(": ")
    if decision.get("action") != action:
        yield f"- {body.get('decider')} chose {decision.get('action')}"
    for name, evidence in signals.items():
        yield f"- {name}" if evidence in (decision.get("rationale") or "") else f"- {name}: {evidence}"
    yield from (f"- gate: {note}" for note in notes)
    for key in ("model", "restored", "undo"):
        if value := dispatch.get(key):
            yield f"- {key}: {', '.join(value) if isinstance(value, list) else value}"


def _outcome_lines(body: Receipt) -> Iterable[str]:
    yield f"outcome {body.get('status')}: {body.get('reason') or ''}".rstrip(": ")
    yield from (f"- {write}" for write in body.get("writes") or ())


def _note_lines(body: Receipt) -> Iterable[str]:
    return [f"note: {body['text']}"] if body.get("text") else []


_LINES: dict[str, Callable[[Receipt], Iterable[str]]] = {"decision": _decision_lines, "outcome": _outcome_lines}


@receipts.command()
def verify(
    run: Annotated[str | None, typer.Argument(metavar="RUN", help="One run. By default, all.")] = None,
    as_json: JsonOption = False,
    label: LabelOption = None,
    address: StoreOption = None,
) -> None:
    """Check that no receipt was changed or removed. Exits 1 if one was."""
    store, labels = chosen_store(address), labels_in(label)
    if run is None and labels:
        faults = {entry.id: store.verify(entry.id)[entry.id] for entry in store.runs(labels)}
    else:
        faults = store.verify(None if run is None else _run_id(store, run, labels))
    broken = {name: fault for name, fault in faults.items() if fault}
    if as_json:
        _print_json({"run": name, "ok": fault is None, "fault": fault} for name, fault in faults.items())
    else:
        for name, fault in broken.items():
            print(f"{one_line(name)}: {fault}")
        print(f"{counted(len(faults), 'run')} checked, {len(broken) or 'none'} broken.")
    if broken:
        raise typer.Exit(1)


@receipts.command()
def export(
    runs: Annotated[list[str] | None, typer.Argument(metavar="RUN", help="Ids, their starts, or `last`.")] = None,
    format: Annotated[
        Format, typer.Option(help="events: a log for `replay`. receipts: the chained records. cases: for `eval`.")
    ] = Format.events,
    output: Annotated[str | None, typer.Option("--output", "-o", metavar="FILE", help="By default, stdout.")] = None,
    label: LabelOption = None,
    address: StoreOption = None,
) -> None:
    """Write runs as JSON Lines. Without RUN: every run's receipts or cases, or the last run's events."""
    store, labels = chosen_store(address), labels_in(label)
    if format is Format.events:
        runs = runs or (labels and [run.id for run in store.runs(labels, 2)]) or ["last"]
        if len(runs) > 1:
            raise InputError("an event log holds one run: name one, or use --format receipts")
    names = [_run_id(store, run, labels) for run in runs] if runs else [run.id for run in store.runs(labels)[::-1]]
    if not names:
        _say_none_found(store)
    lines = (f"{json.dumps(row)}\n" for name in names for row in _exported(name, store.receipts(name), format))
    first = next(lines, "")  # a refusal comes before the file is touched
    if output in (None, "-"):
        print(first, end="")
        for line in lines:
            print(line, end="")
        return
    with open(output, "w", encoding="ascii", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(first)
        file.writelines(lines)


def _say_none_found(store: Store) -> None:
    print(f"No such run is in {store}. For another store, give --store.", file=sys.stderr)


def _exported(name: str, records: list[dict[str, Any]], format: Format) -> Iterable[Mapping[str, Any]]:
    if format is Format.receipts:
        return records
    if format is Format.cases:
        from .._evaluation._cases import from_receipts

        return from_receipts(records)
    events = [record["body"] for record in records if record["kind"] == "event"]
    if any(event.get("type") in ("task", "message", "completion") and "text" not in event for event in events):
        raise InputError(f"run {quoted(name, 80)} kept metadata only, which cannot be replayed; use --format receipts")
    return events


@receipts.command()
def prune(
    runs: Annotated[list[str] | None, typer.Argument(metavar="RUN", help="Drop just these runs.")] = None,
    days: Annotated[float | None, typer.Option(min=0, help="Drop the runs last written this long ago.")] = None,
    megabytes: Annotated[float | None, typer.Option(min=0, help="Drop the oldest runs until the rest fit.")] = None,
    as_json: JsonOption = False,
    address: StoreOption = None,
) -> None:
    """Drop whole runs, leaving tombstones. By default, those past the limits in the settings."""
    if runs and (days, megabytes) != (None, None):
        raise InputError("give either runs or limits")
    if runs:
        store = chosen_store(address)
        dropped = [store.remove(name) for name in dict.fromkeys([_run_id(store, run) for run in runs])]
    else:
        dropped = chosen_store(address, load_settings(None, {}).receipts).prune(days=days, megabytes=megabytes)
    _print_dropped("Pruned", dropped, as_json)
    if not (dropped or as_json) and (days, megabytes) == (None, None):
        print("No run is past the limits. To make room, give --days or --megabytes.", file=sys.stderr)


def _print_dropped(verb: str, dropped: list[Tombstone], as_json: bool) -> None:
    if as_json:
        _print_json(tombstone._asdict() for tombstone in dropped)
    else:
        print(f"{verb} {counted(len(dropped), 'run')}, {counted(sum(gone.receipts for gone in dropped), 'receipt')}.")


@receipts.command()
def erase(
    label: LabelOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Without this, only say how much would go.")] = False,
    as_json: JsonOption = False,
    address: StoreOption = None,
) -> None:
    """Drop every run with these labels, with its state and open questions. Only tombstones stay."""
    store, labels = chosen_store(address), labels_in(label)
    if not labels:
        raise InputError("say whose runs to erase, as in --label tenant=acme")
    if not yes:
        raise InputError(f"that would erase {counted(len(store.find_runs(labels)), 'run')} from {store}; add --yes")
    _print_dropped("Erased", dropped := store.erase(labels), as_json)
    if not dropped:
        _say_none_found(store)


@receipts.command()
def copy(
    target: Annotated[str, typer.Argument(metavar="URL", help="The store to copy into.")],
    label: LabelOption = None,
    address: Annotated[
        str, typer.Option("--store", metavar="URL", help="The store to copy from. By default, the local file.")
    ] = "sqlite",
) -> None:
    """Copy runs, with their chains, states and questions, into another store. Exits 1 if one was left out."""
    source, into = chosen_store(address), chosen_store(target)
    if isinstance(source, SqliteStore) and not os.path.exists(source.path):
        raise InputError(f"there is no store at {source}")
    into.check_writable()
    results = list(copy_runs(source, into, labels_in(label)))
    for run in results:
        if run.fault:
            print(f"{one_line(run.run)} was not copied: {run.fault}")
    runs, added = Counter(run.result for run in results), sum(run.receipts for run in results)
    rest = f"; {runs['there already']} there already" if runs["there already"] else ""
    print(f"Copied {counted(runs['copied'], 'run')}, {counted(added, 'receipt')}{rest}.")
    if runs["refused"]:
        raise typer.Exit(1)
