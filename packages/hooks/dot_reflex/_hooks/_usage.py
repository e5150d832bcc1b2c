"""What a session has spent, read from its transcripts as they grow."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from .._host._prices import Spent, cost_of, has_price_at_hand, no_price_for
from .._model._events import Event
from .._model._settings import Settings
from .._model._state import Stateful, push, remember
from ..adapters._hook_protocol.model import Hook
from ..adapters._hook_protocol.usage import TRANSCRIPTS, Transcripts

_MOST_SEEN = 100
_MOST_WAITING = 500
_CALLS_WITH_NO_USAGE = 20  # more than one response makes, while its row lags
_IN_VAIN = "limits.tokens and limits.cost cannot be enforced, because this session"


class Meter(Stateful):
    """It is saved with the run, so a row is counted if and only if the event that carried it was stored."""

    def __init__(self) -> None:
        self.files: dict[str, list[Any]] = {}  # a transcript -> the bytes that were read, and the model last named
        self.seen: dict[str, list[int]] = {}  # the counts of the latest responses, by id
        self.waiting: list[list[Any]] = []  # each a `Spent` whose price is being looked up
        self.owed: dict[str, float] = {}  # for the next event
        self.calls_with_no_usage = 0
        self.warned: list[str] = []

    def read(self, program: str, hook: Hook, settings: Settings, *, is_first: bool) -> list[str]:
        """Take in the new rows. Gives what keeps a limit from being enforced, each fault once."""
        if (transcripts := TRANSCRIPTS.get(program)) is None:
            return []
        limits = settings.limits
        responses = [spent for path in _paths(transcripts, hook) for spent in self._new_in(path, transcripts)]
        if is_first and hook.kind == "prompt":  # a past that the session was forked or resumed with
            responses = []
        for spent in responses:
            self._owe(input_tokens=spent.input, output_tokens=spent.output)
            push(self.waiting, list(spent), _MOST_WAITING + len(responses))
        faults = ["; ".join(no_price_for(model)) for model in self._price(settings) if limits.cost]
        is_kept = os.path.isfile(hook.transcript) if hook.kind == "answer" else bool(hook.transcript)
        self.calls_with_no_usage = 0 if self.seen else self.calls_with_no_usage + (hook.kind == "call")
        if limits.tokens or limits.cost:
            if not is_kept and hook.kind in ("prompt", "answer"):
                faults.append(f"{_IN_VAIN} keeps no transcript")
            elif is_kept and self.calls_with_no_usage >= _CALLS_WITH_NO_USAGE:
                faults.append(f"{_IN_VAIN}'s transcript shows no token counts; try upgrading dot-reflex")
        new = [fault for fault in dict.fromkeys(faults) if fault not in self.warned]
        self.warned += new
        return new

    def charged_to(self, event: Event) -> Event:
        owed, self.owed = self.owed, {}
        return replace(event, usage={"cost": None, **owed}) if owed else event

    def _owe(self, **amounts: float) -> None:
        self.owed |= {key: self.owed.get(key, 0) + amount for key, amount in amounts.items()}

    def _price(self, settings: Settings) -> list[str]:
        """Gives the models that have no price. Only a limit is worth loading the list of prices for."""
        responses, unpriced = [Spent(*saved) for saved in self.waiting], []
        models = {spent.model for spent in responses}
        ready = {model for model in models if settings.limits.cost or has_price_at_hand(model, settings)}
        self.waiting = [list(spent) for spent in responses if spent.model not in ready]
        for spent in (spent for spent in responses if spent.model in ready):
            if (cost := cost_of(spent, settings)) is None:
                unpriced.append(spent.model)
            else:
                self._owe(cost=cost)
        return unpriced

    def _new_in(self, path: str, transcripts: Transcripts) -> Iterator[Spent]:
        for row in self._new_rows(path, transcripts.marks):
            if (response := transcripts.response_in(row)) is None:
                continue
            model = self.files[path][1] = response.model or self.files[path][1]
            pairs = list(zip_longest(response.counts, self.seen.get(response.id, ()), fillvalue=0))
            more = [max(0, now - before) for now, before in pairs]
            if response.id:
                remember(self.seen, response.id, [max(pair) for pair in pairs], _MOST_SEEN)
            if any(more):
                yield Spent(model, *more)

    def _new_rows(self, path: str, marks: tuple[bytes, ...]) -> Iterator[Mapping[str, Any]]:
        """A last line that does not parse is still being written. A file that shrinks is followed from its end."""
        with suppress(OSError, ValueError):
            size, place = os.path.getsize(path), self.files.setdefault(path, [0, ""])
            if size <= place[0] or not os.path.isfile(path):
                place[0] = min(place[0], size)
                return
            with open(path, "rb") as file:
                file.seek(place[0])
                for line in file:
                    if not line.endswith(b"\n") and _parsed(line) is None:
                        return
                    place[0] += len(line)
                    if any(mark in line for mark in marks) and isinstance(row := _parsed(line), dict):
                        yield row


def _parsed(line: bytes) -> object:
    try:
        return json.loads(line.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None


def _paths(transcripts: Transcripts, hook: Hook) -> Iterator[str]:
    if not hook.transcript:
        return
    yield hook.transcript
    if transcripts.subagents and os.path.basename(hook.session) == hook.session != os.pardir:
        for folder, _, names in os.walk(transcripts.subagents(hook.transcript, hook.session)):
            yield from (os.path.join(folder, name) for name in sorted(names) if name.endswith(".jsonl"))
