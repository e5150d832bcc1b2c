"""Finding a conversation's run from its messages, and saving it after each step.

LangGraph has no hook for "control is going back to the caller", and any node may end or interrupt the graph.
"""

import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from langchain_core.messages import BaseMessage, ToolCall
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.runtime import get_runtime

from ... import Supervisor
from ...kit import CALLER, Adapter, Conversation, Recent, blocking
from . import _private
from ._stamps import Stamp, digest_of, stamp_of

_LOCK = threading.RLock()
_INVOCATIONS: "Recent[str, Invocation]" = Recent(1024)


def task_name() -> str:
    """Names the running task, and is the same when LangGraph runs it again."""
    return str(get_config()["configurable"].get("checkpoint_ns"))


def graph_name() -> str:
    return task_name().rpartition("|")[0]


def agent_name() -> str | None:
    return get_config().get("metadata", {}).get("lc_agent_name")


class Invocation:
    """A conversation, as one invocation of a graph holds it."""

    def __init__(self, adapter: "GraphAdapter", conversation: Conversation, responses: int) -> None:
        self.adapter, self.conversation, self.responses = adapter, conversation, responses
        self.control = get_runtime().control
        self.steps = 0  # at work now
        self.closed_once = False  # after which the adapter does not hold it, however the graph ends
        self.graph: str | None = None  # the one that last asked the model, if any has
        self.calls: set[str] = set()  # the ids of those that this invocation has seen
        self.settled: set[str] = set()  # questions whose pauses this invocation has dealt with
        self.failed: dict[str, object] = {}  # calls that failed, by task and id: their arguments
        self.refused: list[ToolCall] = []  # by a person, in a run whose state is lost

    def stamp(self, summary: str | None = None, told: Sequence[str] = ()) -> Stamp:
        run, parent, settings, count = self.conversation.run.id, CALLER.get(), self.adapter.digest, self.responses
        return Stamp(
            version=1, run=run, parent=parent, settings=settings, responses=count, summary=summary, told=[*told]
        )

    @asynccontextmanager
    async def step(self) -> AsyncIterator[None]:
        """Around the step for which this was opened. The last step to end saves the run."""
        try:
            yield
        except Exception as error:
            if not isinstance(error, GraphBubbleUp):
                with suppress(AttributeError):
                    error.dot_reflex_run = self.conversation.run.id  # type: ignore[attr-defined]
            await self._leave(raised=True)
            raise
        except BaseException:  # cancelled, so nothing more can be awaited
            blocking(self._leave(raised=True))
            raise
        await self._leave()

    async def _leave(self, raised: bool = False) -> None:
        with _LOCK:
            self.steps -= 1
            if self.steps or not (self.conversation.unsaved or raised):
                return
            first, self.closed_once = not self.closed_once, True
        ends = first or raised or self.conversation.run.outcome
        await (self.adapter.close if ends else self.adapter.save)(self.conversation)


class GraphAdapter(Adapter):
    def __init__(self, supervisor: Supervisor | None) -> None:
        super().__init__(supervisor, unable=() if _private.can_pause() else ["pause"])
        self.digest = digest_of(self.settings)

    def last_stamp(self, history: Sequence[BaseMessage]) -> tuple[Stamp | None, Sequence[BaseMessage]]:
        """The latest stamp that is this agent's to go on from, and the messages after it."""
        mine = (CALLER.get(), self.digest)
        for index in reversed(range(len(history))):
            if (stamp := stamp_of(history[index])) and (stamp["parent"], stamp["settings"]) == mine:
                return stamp, history[index + 1 :]
        return None, history

    def begin(self) -> Invocation:
        """With a shared store, the thread's run, unless this is a subgraph or another branch is at work in that."""
        thread = get_config()["configurable"].get("thread_id")
        is_threads_own = thread is not None and not graph_name()
        with _LOCK:
            conversation = self.start(key=f"langgraph {agent_name()} {thread}" if is_threads_own else None)
            other = _INVOCATIONS.get(conversation.run.id)
            return self._enter(Invocation(self, self.start() if other and other.steps else conversation, 0))

    async def go_on(self, stamp: Stamp, *, alone: bool = False) -> Invocation:
        """The stamp's run. With `alone`, a new run if another branch of the same history has gone on with it."""
        conversation = None
        while True:
            with _LOCK:
                if alone and _has_forked(stamp):
                    return self.begin()
                found = _INVOCATIONS.get(stamp["run"])
                # Between invocations another process may have had the run, so only this invocation's is trusted.
                if found and found.adapter is self and found.control is get_runtime().control:
                    return self._enter(found)
                if conversation:
                    found = Invocation(self, conversation, stamp["responses"])
                    _INVOCATIONS.put(stamp["run"], found)  # a run that could not be loaded is found by its old id too
                    return self._enter(found)
            conversation = await self.open(stamp["run"])

    def _enter(self, invocation: Invocation) -> Invocation:
        with _LOCK:
            invocation.steps += 1
            _INVOCATIONS.put(invocation.conversation.run.id, invocation)
        return invocation


def _has_forked(stamp: Stamp) -> bool:
    latest = _INVOCATIONS.get(stamp["run"])
    if latest is None or latest.steps:
        return latest is not None
    # A guardrail that drops a response and asks again is still on the one branch.
    same_branch = latest.control is get_runtime().control and latest.graph == graph_name()
    return latest.responses > stamp["responses"] and not same_branch
