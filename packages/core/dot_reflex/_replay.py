"""Judging a recorded run. Nothing is carried out or stored, and the log goes on whatever the verdicts."""

from collections.abc import Iterable, Iterator
from typing import Any

from ._flow._context import Context
from ._flow._routing import observe
from ._flow._terms import Parts, Setup, Terms
from ._model._events import Event
from ._model._ports import Record
from ._model._settings import Settings
from ._model._verdicts import Verdict
from ._rules_decider import Rules
from ._supervisor import Supervisor
from ._wiring import PORTS


def _steps(events: Iterable[Event], parts: Parts) -> Iterator[tuple[Event, Verdict, list[Record]]]:
    context = Context("replay", Terms(parts._replace(store=None, ask=None, guide=None), Setup(), parts.settings))
    for event in events:
        verdict = parts.ports.drive(observe(context, event))
        records, context.journal.waiting = context.journal.waiting, []
        yield event, verdict, records


def _parts(supervisor: Supervisor | None) -> Parts:
    return supervisor._parts if supervisor else Parts(Settings(), PORTS, None)


def replay(events: Iterable[Event], supervisor: Supervisor | None = None) -> Iterator[tuple[Event, Verdict]]:
    return ((event, verdict) for event, verdict, _ in _steps(events, _parts(supervisor)))


def replay_steps(
    events: Iterable[Event], supervisor: Supervisor | None = None
) -> Iterator[tuple[Event, Verdict, list[Record]]]:
    """Each event with its verdict, and the receipts that it left."""
    return _steps(events, _parts(supervisor))


def replay_records(events: Iterable[Event], supervisor: Supervisor | None = None) -> list[Record]:
    """The receipts that a live run would have left."""
    return [record for _, _, records in _steps(events, _parts(supervisor)) for record in records]


def trajectories(events: Iterable[Event]) -> Iterator[tuple[int, dict[str, Any]]]:
    """What a decider would be shown at each decision point, with the index of its event."""
    for index, (_, _, records) in enumerate(_steps(events, Parts(Settings(), PORTS, None, Rules()))):
        for kind, body in records:
            if kind == "decision" and "trajectory" in body["input"]:
                yield index, body["input"]["trajectory"]
