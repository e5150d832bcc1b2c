"""One run, as an adapter holds it. A verdict arrives in one hook of a framework and is carried out in another."""

import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any, TypeVar
from zlib import crc32

from .. import (
    Approval,
    Completion,
    Event,
    InputError,
    Message,
    ModelError,
    Question,
    ReflexError,
    Run,
    ToolCall,
    ToolResult,
    Verdict,
)
from .._deciding._messages import NOT_RECORDED, PREFIX
from .._host._prices import Spent
from .._model._events import request_in
from ._flows import either, setting
from ._framework import warn
from ._spending import Account
from ._translating import text_of

_Item = TypeVar("_Item")
_Woven = tuple[int, int, Any]  # a place in the history, the mark of the item before it, and what goes there
OwnModel = Callable[[str], str | Awaitable[str]]  # from a prompt to the text of the reply

_LENT: ContextVar[OwnModel | None] = ContextVar("dot_reflex_lent", default=None)
CALLER: ContextVar[str | None] = ContextVar("dot_reflex_caller", default=None)  # the run whose tool is at work
LAPSED = Verdict("ask_human", "block", f"{PREFIX} This call was not run. It has no approval, or one that has lapsed.")
UNJUDGED = Verdict("ask_human", "block", f"{PREFIX} This call was not run. {NOT_RECORDED}")


class Conversation:
    """Made by `Adapter.open`. Safe to use from parallel calls, on threads or tasks."""

    def __init__(self, run: Run, snapshot: Mapping[str, Any] | None = None) -> None:
        saved = snapshot or {}
        self.run = run
        self.halt: str | None = saved.get("halt")  # once set, show this to the end user and ask the model nothing
        self.unsaved = True
        self.own_model: OwnModel | None = None  # set it to ask the agent's model with no tools and no supervision
        self._steers: list[str] = list(saved.get("steers", ()))
        self._woven: list[_Woven] = [(place, mark, entry) for place, mark, entry in saved.get("woven", ())]
        self._refused: set[str] = set()
        self._account = Account(run)
        self._lock = threading.Lock()

    @property
    def waiting(self) -> Question | None:
        """An open question that holds no call: pause on it before the next request to the model."""
        question = self.run.question
        return question if question and question.tool is None else None

    @property
    def must_stop(self) -> bool:
        """Whether a halt or a question keeps the model from being asked."""
        return self.halt is not None or self.waiting is not None

    async def observe(self, event: Event, *, preview: bool = False) -> Verdict:
        """Report an event, and keep any steer or halt for the next request to the model.

        A call that may not run has its blocked result reported here, and a result sent for it later is ignored.
        With `preview` a call is only judged, for a hook that is asked ahead of the one that can block.
        """
        if isinstance(event, ToolResult) and event.id in self._refused:
            return Verdict()
        verdict = await self._observed(await self._prepare(event))
        if refusal := self._note(event, verdict, preview):
            self._note(refusal, await self._observed(refusal))
        return verdict

    async def settle(self, event: Event, *, approved: bool = False, why: str | None = None) -> Verdict:
        """As `observe`, where the framework cannot pause: a question gets this answer, and `why` is the warning."""
        verdict = await self.observe(event)
        if verdict.directive != "pause" or not verdict.question:
            return verdict
        if why:
            warn(why)
        verdict = await self.answer(verdict.question.id, approved)
        return await self.observe(event) if isinstance(event, ToolCall | Completion) else verdict

    async def witness(self, call: ToolCall, why: str | None) -> None:
        """Report a call that nothing can stop, with a warning that says `why` if it would have been held."""
        verdict = await self.observe(call, preview=True)
        if why and verdict.directive != "proceed":
            warn(why)
        if verdict.directive == "pause" and verdict.question:
            await self.answer(verdict.question.id, False)

    async def answer(self, question: str, approved: bool | None) -> Verdict:
        """Give a person's answer to the question that they were shown. With None, look for one in the store.

        This gives `LAPSED` if that question is closed: its answer was used, or the user has spoken since.
        """
        if approved is not None:
            try:
                return await self.observe(Approval(question, approved))
            except InputError:
                return LAPSED
        verdict: Verdict = await either(self.run.poll, self.run.apoll)
        self._note(None, verdict)
        return verdict

    async def open_turn(self, text: str, agent: str | None = None) -> None:
        """Report what the user said."""
        await self.observe(Message("user", text, agent=agent))

    async def narrate(self, text: str, agent: str | None = None) -> None:
        """Report what the agent said beside its calls, if anything."""
        if text.strip():
            await self.observe(Message("agent", text.strip(), agent=agent))

    async def judge_answer(self, text: str, agent: str | None = None, *, shown: bool = False) -> Verdict:
        """A final answer that the user was already `shown` is judged, and never sent back."""
        return await self.observe(Completion(text, shown or None, agent=agent))

    async def model_failed(self, error: object, agent: str | None = None) -> bool:
        """Report a provider's error. True if the loop goes on, to a switch, a halt or a pause; otherwise raise it."""
        verdict = await self.observe(ModelError(text_of(error), agent=agent))
        return verdict.directive == "switch" or self.must_stop

    def calling(self) -> AbstractContextManager[None]:
        """Put around a tool, so that a supervised agent that it starts gets a child of this run."""
        return setting(CALLER, self.run.id)

    def spend(
        self,
        input_tokens: int | None,
        output_tokens: int | None,
        cost: float | None = None,
        *,
        model: object = None,
        cache_read: int | None = None,
        cache_write: int | None = None,
    ) -> None:
        """Count one model response, priced by the `model`'s name. `input_tokens` includes the cached ones."""
        counts = (count or 0 for count in (input_tokens, output_tokens, cache_read, cache_write))
        self._account.add(Spent(model if isinstance(model, str) else "", *counts), cost)

    def tell(self, *messages: str) -> None:
        """Queue messages for the next request to the model."""
        with self._lock:
            self._steers += messages

    def take_steers(self) -> list[str]:
        """Messages that the model has yet to see, for a framework whose history the adapter can add to."""
        with self._lock:
            steers, self._steers = self._steers, []
        return list(dict.fromkeys(steers))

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
        """JSON for the framework's own saved state, to be handed to `Adapter.open` when the run goes on."""
        return {"version": 1, "run": self.run.id, "halt": self.halt, "steers": [*self._steers], "woven": [*self._woven]}

    async def _observed(self, event: Event) -> Verdict:
        with setting(_LENT, self.own_model):  # one decider serves every run, and each lends its own model
            verdict: Verdict = await either(self.run.observe, self.run.aobserve, event)
        return verdict

    async def _prepare(self, event: Event) -> Event:
        with self._lock:
            if request_in(event) is not None:
                self.halt, self._steers, self._woven, self._refused = None, [], [], set()
        return await self._account.charged_to(event)

    def _note(self, event: Event | None, verdict: Verdict, preview: bool = False) -> ToolResult | None:
        """Keep what the verdict leaves for later. Gives the result to report for a call that may not run."""
        with self._lock:
            self.unsaved = True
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


def ask_own_model(messages: Sequence[Mapping[str, str]]) -> str | Awaitable[str]:
    """The chat function behind `decider.own_model`."""
    if (own_model := _LENT.get()) is None:
        raise ReflexError("decider.own_model is set, but no adapter has lent this run a model")
    return own_model("\n\n".join(message["content"] for message in messages))


def _mark(history: Sequence[object], place: int) -> int:
    return crc32(ascii(history[place - 1]).encode()) if 0 < place <= len(history) else 0


def _placed(history: Sequence[object], place: int, mark: int, entry: Any) -> _Woven:
    """Histories get trimmed. A stale index could part a call from its result, which providers refuse."""
    places = range(min(place, len(history)), -1, -1)
    place = next((earlier for earlier in places if _mark(history, earlier) == mark), len(history))
    return place, _mark(history, place), entry
