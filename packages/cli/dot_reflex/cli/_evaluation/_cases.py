"""The case file: JSON Lines, each a trajectory and the action that it calls for."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ..._model._contracts import check_trajectory
from ..._model._errors import InputError
from ..._model._event_log import UnknownEventError, parse_event
from ..._model._events import Event
from ..._model._text import quoted
from ..._model._vocabulary import ACTIONS, Action
from .._logs._source import parse_source
from .._logs._text_files import read_file

CASE_VERSION = 1


class Case(NamedTuple):
    id: str
    trajectory: dict[str, Any]
    expected: Action | None


def read_cases(path: str, warnings: list[str]) -> list[Case]:
    try:
        text = read_file(path, warnings)
        if text.strip() and text.lstrip()[0] not in "{[":
            raise InputError("cases must be JSON Lines or a JSON list")
        source = parse_source(text, warnings)
        if source.faults:  # a score over fewer cases than were written would mislead
            raise InputError(source.faults[0])
        return [_case(place, row) for place, row in source.rows]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _case(place: str, row: Mapping[str, Any]) -> Case:
    try:
        if row.get("version") not in (None, CASE_VERSION):
            raise InputError(f"this release reads cases of version {CASE_VERSION} only")
        if "trajectory" not in row:
            raise InputError('a case needs "trajectory" and "expected"')
        name = place if row.get("id") is None else str(row["id"])
        return Case(name, check_trajectory(row["trajectory"]), _label(row.get("expected")))
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _label(value: object) -> Action | None:
    """Labels are typed by hand, so case and spacing are forgiven."""
    name = "" if value is None else "_".join(str(value).lower().replace("-", " ").split())
    action = next((action for action in ACTIONS if action == name), None)
    if name and action is None:
        raise InputError(f'"expected" is {quoted(str(value), 60)}; it must be null or one of {", ".join(ACTIONS)}')
    return action


def from_receipts(receipts: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """An unlabelled case for each decision in the receipts of one or more runs."""
    for run, records in by_run(receipts).items():
        rebuilt: dict[int, dict[str, Any]] | None = None
        for record in records:
            if record["kind"] != "decision":
                continue
            body = record["body"]
            trajectory = body.get("input", {}).get("trajectory")
            if trajectory is None:  # the rules need none, so none was stored
                rebuilt = _rebuild(run, records) if rebuilt is None else rebuilt
                trajectory = rebuilt.get(body["event"])
            if trajectory is not None:
                yield {
                    "version": CASE_VERSION,
                    "id": f"{run}:{body['event']}",
                    "expected": None,
                    "decided": body["decision"]["action"],
                    "trajectory": trajectory,
                }


def by_run(receipts: Iterable[Mapping[str, Any]]) -> dict[str, list[Mapping[str, Any]]]:
    runs: dict[str, list[Mapping[str, Any]]] = {}
    for receipt in receipts:
        runs.setdefault(receipt["run"], []).append(receipt)
    return runs


def _rebuild(run: str, records: list[Mapping[str, Any]]) -> dict[int, dict[str, Any]]:
    from ..._replay import trajectories

    try:
        events: list[Event] = [parse_event(record["body"]) for record in records if record["kind"] == "event"]
    except UnknownEventError:
        raise
    except InputError:
        raise InputError(f'run {quoted(run, 80)} has no text to make cases of; that takes keep = "full"') from None
    return dict(trajectories(events))
