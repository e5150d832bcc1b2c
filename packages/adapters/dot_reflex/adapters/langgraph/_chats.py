"""Finding a conversation's run from its messages, and saving it after each step.

LangGraph has no hook for "control is going back to the caller", and any node may end or interrupt the graph.
"""

import threading
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypeVar
from weakref import WeakSet
from zlib import crc32

from langchain_core.messages import BaseMessage, ToolCall
from langgraph.config import get_config
from langgraph.runtime import get_runtime

from ..._flow._drivers import Flow, Work, drive, perform
from ..._flow._run import Run
from ..._model._errors import InputError, ReflexError, StoreError
from ..._model._events import Event
from ..._model._verdicts import Verdict
from ..._supervisor import Supervisor
from .._shared.recent import Recent
from .._shared.relay import Relay
from .._shared.relays import Relays
from . import _private
from ._stamps import Stamp, stamp_of

_T = TypeVar("_T")
_LOCK = threading.RLock()
_CHATS: "Recent[str, Chat]" = Recent(1024)
_OWNERS: "WeakSet[Chats]" = WeakSet()
CALLING_RUN: ContextVar[str | None] = ContextVar("dot_reflex_calling_run", default=None)


def either(call: Callable[[], _T], acall: Callable[[], Awaitable[_T]] | None = None) -> Flow[_T]:
    """One step of a flow that runs sync or async. Without `acall`, `call` gives an awaitable when it runs async."""
    result: _T = yield Work(call, acall or call, slow=True)  # type: ignore[arg-type]
    return result


def task_name() -> str:
    """Names the running task, and is the same when LangGraph runs it again."""
    return str(get_config()["configurable"].get("checkpoint_ns"))


def graph_name() -> str:
    return task_name().rpartition("|")[0]


def agent_name() -> str | None:
    return get_config().get("metadata", {}).get("lc_agent_name")


class Chat:
    """A run, as one invocation of a graph holds it."""

    def __init__(self, owner: "Chats", relay: Relay, responses: int) -> None:
        self.owner, self.relay, self.responses = owner, relay, responses
        self.invocation = get_runtime().control
        self.steps = 0  # at work now
        self.unsaved = True
        self.closed_once = False  # after which `Relays` does not hold it, however the graph ends
        self.asked = False  # whether this invocation has been to the model
        self.graph: str | None = None  # the one that asked last
        self.calls: set[str] = set()  # the ids of those that this invocation has seen
        self.settled: set[str] = set()  # questions whose pauses this invocation has dealt with
        self.failed: dict[str, object] = {}  # calls that failed, by task and id: their arguments
        self.refused: list[ToolCall] = []  # by a person, in a run whose state is lost

    def observe(self, event: Event, *, preview: bool = False) -> Flow[Verdict]:
        relay, self.unsaved = self.relay, True
        return either(lambda: relay.observe(event, preview=preview), lambda: relay.aobserve(event, preview=preview))

    def poll(self) -> Flow[Verdict]:
        self.unsaved = True
        return either(self.relay.poll, self.relay.apoll)

    def stamp(self, summary: str | None = None, told: Sequence[str] = ()) -> Stamp:
        run, parent, settings = self.relay.run.id, CALLING_RUN.get(), self.owner.digest
        return Stamp(
            version=1,
            run=run,
            parent=parent,
            settings=settings,
            responses=self.responses,
            summary=summary,
            told=list(told),
        )

    def during(self, step: Flow[_T]) -> Flow[_T]:
        """Run the step for which this chat was opened. The last step to end saves the run."""
        try:
            result = yield from step
        except Exception:
            yield from self._leave(raised=True)
            raise
        except BaseException:  # cancelled, so nothing more can be awaited
            drive(self._leave(raised=True))
            raise
        yield from self._leave()
        return result

    def _leave(self, raised: bool = False) -> Flow[None]:
        with _LOCK:
            self.steps -= 1
            if self.steps or not (self.unsaved or raised):
                return
            first, self.unsaved, self.closed_once = not self.closed_once, False, True
        if first or raised or self.relay.run.outcome:
            yield from perform(lambda: self.owner.relays.close(self.relay))
        else:  # in mid-turn the run still counts as at work in the workspace
            with suppress(StoreError):  # the run has logged it
                yield from perform(self.relay.run.save)


class Chats:
    """The conversations of one `supervise()` call or one middleware."""

    def __init__(self, supervisor: Supervisor | None) -> None:
        _private.check()
        self.relays = Relays("langgraph", supervisor)
        self.chosen = self.relays.chosen
        settings = self.relays.settings
        self.digest = crc32(ascii(settings._replace(models=())).encode())
        _OWNERS.add(self)

    def __deepcopy__(self, memo: object) -> "Chats":
        return self

    def last_stamp(self, history: Sequence[BaseMessage]) -> tuple[Stamp | None, Sequence[BaseMessage]]:
        """The latest stamp that is this agent's to go on from, and the messages after it."""
        mine = (CALLING_RUN.get(), self.digest)
        for index in reversed(range(len(history))):
            if (stamp := stamp_of(history[index])) and (stamp["parent"], stamp["settings"]) == mine:
                return stamp, history[index + 1 :]
        return None, history

    def start(self) -> Chat:
        return self._enter(Chat(self, self.relays.start(parent=CALLING_RUN.get()), 0))

    def open(self, stamp: Stamp, *, alone: bool = False) -> Flow[Chat]:
        """The stamp's run. With `alone`, a new run if another branch of the same history has gone on with it."""
        run_id = stamp["run"]
        with _LOCK:
            if alone and _has_forked(stamp):
                return self.start()
            if chat := self._live(run_id):
                return self._enter(chat)
        options: dict[str, Any] = {"parent": CALLING_RUN.get()}
        relays = self.relays
        relay = yield from either(lambda: relays.open(run_id, **options), lambda: relays.aopen(run_id, **options))
        with _LOCK:
            if alone and _has_forked(stamp):
                return self.start()
            chat = self._live(run_id) or Chat(self, relay, stamp["responses"])
            _CHATS.put(run_id, chat)  # a run that could not be loaded is found under its old id too
            return self._enter(chat)

    def _live(self, run_id: str) -> Chat | None:
        """Between invocations another process may have had the run, so only this invocation's is trusted."""
        chat = _CHATS.get(run_id)
        return chat if chat and chat.owner is self and chat.invocation is get_runtime().control else None

    def _enter(self, chat: Chat) -> Chat:
        with _LOCK:
            chat.steps += 1
            _CHATS.put(chat.relay.run.id, chat)
        return chat


def _has_forked(stamp: Stamp) -> bool:
    chat = _CHATS.get(stamp["run"])
    if chat is None or chat.steps:
        return chat is not None
    # A guardrail that drops a response and asks again is still on the one branch.
    same_branch = chat.invocation is get_runtime().control and chat.graph == graph_name()
    return chat.responses > stamp["responses"] and not same_branch


def find_run(run_id: str) -> Run:
    if chat := _CHATS.get(run_id):
        return chat.relay.run
    for owner in list(_OWNERS):
        try:
            return owner.relays.run(run_id)
        except ReflexError:
            continue
    raise InputError(f"no supervised agent of this process has the run {run_id!r}; use Supervisor().resume(id)")
