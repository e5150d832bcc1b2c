"""One conversation under supervision."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from .._model._errors import InputError, StoreError
from .._model._event_log import UnknownEventError, parse_event
from .._model._events import Event, Task
from .._model._readings import Claims
from .._model._verdicts import Outcome, Question, Verdict
from ._context import Context
from ._drivers import Flow, compute
from ._journal import Stale
from ._records import FREE
from ._sharing import Reader

if TYPE_CHECKING:
    import asyncio

_T = TypeVar("_T")
_CALLED_FROM: ContextVar[object] = ContextVar("dot_reflex_flow", default=None)  # callbacks inherit it
_BUSY = "this run is judging an event: do not observe from its own callbacks, and use aobserve in an event loop"


class Run(Reader):
    """Made by `Supervisor.start` or `Supervisor.resume`. Threads and tasks may share it."""

    def __init__(self, context: Context, task: Task | None = None, *, joins: bool = False) -> None:
        super().__init__(context, joins)
        self._task = task
        self._lock = threading.Lock()
        self._queue: tuple[asyncio.AbstractEventLoop, asyncio.Lock] | None = None
        self._holder: tuple[int, object] | None = None  # the thread and the flow that have the lock
        self._deferred: list[Flow[None]] = []

    def __repr__(self) -> str:
        return f"<Run {self.id}>"

    @property
    def id(self) -> str:
        return self._context.id

    @property
    def labels(self) -> Mapping[str, str]:
        return dict(self._context.terms.setup.labels)

    @property
    def outcome(self) -> Outcome | None:
        """How the last turn ended, or None while it goes on."""
        outcome = self._context.turn.outcome
        if outcome is None or outcome.answer is None or self._answer is None:
            return outcome
        return replace(outcome, answer=self._answer)  # the stored one is redacted; its owner gets it as it was given

    @property
    def model(self) -> Any:
        """The alternate model that is in use, or None."""
        return self._context.model

    @property
    def question(self) -> Question | None:
        """The oldest question that waits for a person."""
        held = self._context.questions.oldest
        return held.question if held else None

    @property
    def holds_answer(self) -> bool:
        """Whether an answer given now should be judged before it is shown."""
        context = self._context
        if not context.enforcing or context.turn.over:
            return False
        if context.settings.checks and context.monitors.work.worked:
            return True
        return bool(context.gate.sent_back) or context.monitors.case(Claims()).is_in_doubt

    def observe(self, event: Event | Mapping[str, Any]) -> Verdict:
        """Judge one event, given as an object or in its log form."""
        return self._drive(self._observing(event))

    async def aobserve(self, event: Event | Mapping[str, Any]) -> Verdict:
        """As `observe`, and never blocks the event loop."""
        return await self._adrive(self._observing(event))

    def poll(self) -> Verdict:
        """The verdict on `question`: a pause again, until a person has answered. With no question, a block."""
        return self._drive(self._judging(None))

    async def apoll(self) -> Verdict:
        return await self._adrive(self._judging(None))

    def refresh(self) -> None:
        """Take in what other processes have done with this run. Judging an event does so by itself."""
        self._drive(self._catching_up())

    async def arefresh(self) -> None:
        await self._adrive(self._catching_up())

    def receipts(self) -> list[dict[str, Any]]:
        """All that is stored of this run, oldest first."""
        self._store(self._saving(state=False))
        store = self._context.parts.store
        return store.receipts(self.id) if store else []

    def save(self) -> None:
        """Store the run's state, so that `Supervisor.resume` finds it in any process."""
        self._store(self._saving(state=True))

    def close(self) -> None:
        """Save the run, and stop counting it as at work in the workspace."""
        self._store(self._context.files.release())
        self.save()

    def _opening(self) -> Flow[None]:
        """`start` does no I/O, so its task is taken in with the first thing that follows."""
        task, self._task = self._task, None
        if task:
            self._context.guiding.undelivered = (yield from self._judging(task)).message

    def _observing(self, given: Event | Mapping[str, Any]) -> Flow[Verdict]:
        try:
            event = yield from compute(lambda: parse_event(given), self._context.intake.is_large(given))
        except UnknownEventError as error:
            self._context.journal.fault("reading an event", error)
            return Verdict()
        yield from self._opening()
        return (yield from self._judging(event))

    def _saving(self, state: bool) -> Flow[None]:
        yield from self._opening()
        while True:
            context = self._context
            context.journal.begin_event()
            for pending in context.pending if state and context.questions.held else ():
                if pending.holder == context.holder:  # a paused loop is not running it, and may go on elsewhere
                    pending.holder = FREE
            try:
                if (yield from context.journal.flush(insist=True, state=context.dump() if state else None)):
                    return
                raise StoreError(context.journal.waiting[-1][1]["text"])
            except Stale:  # what is stored is newer, and stands
                yield from self._catching_up(discard=True)

    def _waits_on_caller(self) -> bool:
        """Whether the flow that has the lock cannot finish until the caller returns."""
        holder = self._holder
        return holder is not None and (holder[0] == threading.get_ident() or holder[1] is _CALLED_FROM.get())

    def _store(self, flow: Flow[None]) -> None:
        if self._waits_on_caller():
            self._deferred.append(flow)
        else:
            self._drive(flow)

    def _holding(self, flow: Flow[_T]) -> Flow[_T]:
        self._holder = threading.get_ident(), flow
        outer = _CALLED_FROM.get()
        _CALLED_FROM.set(flow)
        try:
            result = yield from flow
            while self._deferred:
                with suppress(StoreError):  # it is on the record, and is not this caller's
                    yield from self._deferred.pop(0)
            return result
        finally:
            self._holder = None
            _CALLED_FROM.set(outer)

    def _drive(self, flow: Flow[_T]) -> _T:
        if self._waits_on_caller():
            raise InputError(_BUSY)
        with self._lock:
            result: _T = self._context.parts.ports.drive(self._holding(flow))
            return result

    async def _adrive(self, flow: Flow[_T]) -> _T:
        import asyncio

        if self._holder and self._holder[1] is _CALLED_FROM.get():
            raise InputError(_BUSY)
        loop = asyncio.get_running_loop()
        if self._queue is None or self._queue[0] is not loop:
            self._queue = loop, asyncio.Lock()
        async with self._queue[1]:  # keeps tasks in order; the other lock keeps threads out
            while not self._lock.acquire(blocking=False):
                await asyncio.sleep(0.002)
            try:
                result: _T = await self._context.parts.ports.adrive(self._holding(flow))
                return result
            finally:
                self._lock.release()
