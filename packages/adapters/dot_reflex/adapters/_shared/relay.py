"""One run's bookkeeping between a framework's hooks: verdicts arrive in one hook and are carried out in another."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar
from zlib import crc32

from ..._model._events import Completion, Event, ToolCall, ToolResult, request_in
from ..._model._verdicts import Question, Verdict

if TYPE_CHECKING:
    from ..._flow._run import Run

_Item = TypeVar("_Item")
_Woven = tuple[int, int, Any]  # a place in the history, the mark of the item before it, and what goes there


class Relay:
    """Stands in front of a `Run`. Safe to use from parallel calls, on threads or tasks."""

    def __init__(self, run: "Run", snapshot: Mapping[str, Any] | None = None) -> None:
        saved = snapshot or {}
        self.run = run
        self.halt: str | None = saved.get("halt")  # once set, show this to the end user and ask the model nothing
        self._steers: list[str] = list(saved.get("steers", ()))
        self._woven: list[_Woven] = [(place, mark, entry) for place, mark, entry in saved.get("woven", ())]
        self._refused: set[str] = set()
        self._usage: Counter[str] = Counter()
        self._lock = threading.Lock()

    @property
    def waiting(self) -> Question | None:
        """An open question that holds no call: pause on it before the next request to the model."""
        question = self.run.question
        return question if question and question.tool is None else None

    def observe(self, event: Event, *, preview: bool = False) -> Verdict:
        """Report an event, and keep any steer or halt for the next request to the model.

        A call that may not run has its blocked result reported here, and a result sent for it later is ignored.
        With `preview` a call is only judged, for a hook that is asked ahead of the one that can block.
        """
        if self._was_refused(event):
            return Verdict()
        verdict = self.run.observe(self._prepare(event))
        if refusal := self._note(event, verdict, preview):
            self._note(refusal, self.run.observe(refusal))
        return verdict

    async def aobserve(self, event: Event, *, preview: bool = False) -> Verdict:
        if self._was_refused(event):
            return Verdict()
        verdict = await self.run.aobserve(self._prepare(event))
        if refusal := self._note(event, verdict, preview):
            self._note(refusal, await self.run.aobserve(refusal))
        return verdict

    async def apoll(self) -> Verdict:
        """The verdict on the oldest open question, if it was answered with `dot-reflex approve` or `deny`."""
        verdict = await self.run.apoll()
        self._note(None, verdict)
        return verdict

    def poll(self) -> Verdict:
        verdict = self.run.poll()
        self._note(None, verdict)
        return verdict

    def spend(self, input_tokens: int | None, output_tokens: int | None, cost: float | None = None) -> None:
        """Count one model response. It goes out with the next event."""
        spent = {"input_tokens": input_tokens, "output_tokens": output_tokens, "cost": cost}
        with self._lock:
            self._usage.update({key: amount for key, amount in spent.items() if amount})

    def take_steers(self) -> list[str]:
        """Messages that the model has yet to see, for a framework whose history the adapter can add to."""
        with self._lock:
            steers, self._steers = self._steers, []
        return steers

    def weave(self, history: Sequence[_Item], as_item: Callable[[str], _Item], also: Sequence[Any] = ()) -> list[_Item]:
        """`history` with this turn's steers where each was first shown, for a framework that forgets them.

        `also` are ready-made JSON items to keep in the same way, ahead of the new steers.
        """
        self._woven += [(len(history), _mark(history, len(history)), entry) for entry in (*also, *self.take_steers())]
        self._woven = sorted((_placed(history, *woven) for woven in self._woven), key=lambda woven: woven[0])
        items = list(history)
        for place, _, entry in reversed(self._woven):
            items.insert(place, as_item(entry) if isinstance(entry, str) else entry)
        return items

    def snapshot(self) -> dict[str, Any]:
        """JSON for the framework's own saved state, to be handed to `Relays.open` when the run goes on."""
        return {"version": 1, "run": self.run.id, "halt": self.halt, "steers": [*self._steers], "woven": [*self._woven]}

    def _was_refused(self, event: Event) -> bool:
        return isinstance(event, ToolResult) and event.id in self._refused

    def _prepare(self, event: Event) -> Event:
        with self._lock:
            if request_in(event) is not None:
                self.halt, self._steers, self._woven, self._refused = None, [], [], set()
            usage, self._usage = self._usage, Counter()
        return replace(event, usage=dict(usage)) if usage else event

    def _note(self, event: Event | None, verdict: Verdict, preview: bool = False) -> ToolResult | None:
        """Keep what the verdict leaves for later. Gives the result to report for a call that may not run."""
        with self._lock:
            if verdict.directive == "halt":
                self.halt = verdict.message
            if isinstance(event, ToolCall):
                self._refused.discard(event.id)
                if verdict.directive in ("block", "switch", "halt") and not preview:
                    self._refused.add(event.id)
                    return ToolResult(event.id, verdict.message, status="blocked", agent=event.agent)
            elif verdict.directive in ("steer", "switch") and verdict.message and not isinstance(event, Completion):
                self._steers.append(verdict.message)
        return None


def _mark(history: Sequence[object], place: int) -> int:
    return crc32(ascii(history[place - 1]).encode()) if 0 < place <= len(history) else 0


def _placed(history: Sequence[object], place: int, mark: int, entry: Any) -> _Woven:
    """Histories get trimmed. A stale index could part a call from its result, which providers refuse."""
    places = range(min(place, len(history)), -1, -1)
    place = next((earlier for earlier in places if _mark(history, earlier) == mark), len(history))
    return place, _mark(history, place), entry
