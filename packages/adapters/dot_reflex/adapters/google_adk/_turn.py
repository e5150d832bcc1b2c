"""One ADK invocation, and the runs that supervise it.

A session is one run, named in the session's state. A branch of an invocation (a parallel agent, or a sub-agent that
is called like a tool) is a child run, and so is the whole invocation of an `AgentTool`.
"""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from google.adk.agents import BaseAgent, InvocationContext
from google.adk.events import Event
from google.adk.models import BaseLlm
from google.adk.workflow import Workflow
from google.genai import types

from ..._model._events import Completion, ContextRestored, Message
from .._shared.events import result_event
from .._shared.recent import Recent
from .._shared.relay import Relay
from .._shared.relays import Relays
from ._pipelines import handing_on

if TYPE_CHECKING:
    from ..._flow._run import Run

STATE_KEY = "dot_reflex"
HALTED = "DOT_REFLEX_HALTED"
CALLER: ContextVar[str | None] = ContextVar("dot_reflex_caller", default=None)  # the run whose tool is at work

_MAIN = ""
_runs: Recent[tuple[str, str], tuple[Relays, str]] = Recent(20_000)  # by invocation and branch


@dataclass
class Lane:
    """The work of one run within an invocation."""

    relay: Relay
    released: types.Content | None = None  # an answer that a person has just let through
    last_text: str | None = None
    halt_shown: bool = False
    alternates: dict[tuple[str, str], BaseLlm] = field(default_factory=dict)  # by agent and model name


def words_in(content: types.Content | None) -> str:
    return "".join(part.text for part in (content and content.parts) or () if part.text and not part.thought)


def run_behind(event: Event) -> "Run | None":
    found = _runs.get((event.invocation_id, event.branch or _MAIN)) or _runs.get((event.invocation_id, _MAIN))
    return found[0].run(found[1]) if found else None


class Turn:
    """Keeps no reference to the session, whose end is how a cancelled invocation is forgotten."""

    def __init__(self, relays: Relays, invocation: InvocationContext, root: object, earlier: "Turn | None") -> None:
        self.relays, self.id, self._session = relays, invocation.invocation_id, invocation.session.id
        self._parent, self._branch = CALLER.get(), invocation.branch
        saved = invocation.session.state.get(STATE_KEY) or {}
        copied = bool(saved) and saved.get("session") != self._session
        # AgentTool copies the caller's state in, copies changes back out, and throws its own session away.
        self._in_agent_tool = copied and self._parent is not None
        saved = {} if copied else saved
        self._heard: str | None = saved.get("heard")
        self._compaction: str | None = saved.get("compaction")
        self._kept: dict[str, Any] = dict(saved.get("lanes", {}))
        self.lanes: dict[str, Lane] = {}
        self._interrupted = False
        # A caller that breaks out of the events leaves ADK to end that invocation later, perhaps during this one.
        self._unsaved: dict[str, Lane] = {}
        self._inherited = earlier._unsaved if earlier else {}
        root = invocation.agent.root_agent if isinstance(invocation.agent, BaseAgent) else root
        self._in_workflow = isinstance(root, Workflow)
        self.handing_on = set(handing_on(root))

    @property
    def is_halted(self) -> bool:
        return self.lanes[_MAIN].halt_shown

    async def open(self, invocation: InvocationContext) -> None:
        """The message is read from the session, where it is as other plugins left it."""
        lane = await self._open_lane(_MAIN, self._parent)
        await self.note_compaction(invocation, lane)
        said = next((event for event in reversed(invocation.session.events) if event.author == "user"), None)
        if said is None or said.id == self._heard or said.content is None:
            return
        self._heard = said.id
        if responses := said.get_function_responses():
            await self._finish_long_calls(invocation.session.events, responses)
        else:
            self._kept = {}
            await lane.relay.aobserve(Message("user", words_in(said.content)))

    async def lane_of(self, invocation: InvocationContext) -> Lane:
        branch = self._key(invocation.branch)
        if lane := self.lanes.get(branch):
            return lane
        known, main = branch in self._kept, self.lanes[_MAIN]
        if main.relay.halt is not None:
            return main
        lane = await self._open_lane(branch, CALLER.get() or main.relay.run.id)
        if not known:
            await lane.relay.aobserve(Message("user", words_in(invocation.user_content)))
        return lane

    async def note_compaction(self, invocation: InvocationContext, lane: Lane) -> None:
        if invocation.events_compaction_config is None:
            return
        latest = next((event.id for event in reversed(invocation.session.events) if event.actions.compaction), None)
        if latest and latest != self._compaction:
            self._compaction = latest
            await lane.relay.aobserve(ContextRestored())

    def pass_on(self, invocation: InvocationContext, event: Event) -> None:
        """Called with each whole event, before the session stores it."""
        lane = self.lanes.get(self._key(event.branch))
        self._interrupted |= bool(event.long_running_tool_ids)
        text = words_in(event.content) if event.is_final_response() else ""
        if lane and text and lane.relay.run.outcome is None:
            lane.last_text = text
        halt = lane and lane.relay.halt
        if halt and halt in (text, event.error_message) and lane is self.lanes[_MAIN]:
            event.actions.escalate = True  # or a LoopAgent would go round again
            if self._in_workflow:
                invocation.abort()  # or the next nodes would take the halt for a result
        elif halt and invocation.is_aborted and event.error_code:
            event.error_code, event.error_message = HALTED, halt
        stored = event.actions.state_delta.get(STATE_KEY) or invocation.session.state.get(STATE_KEY)
        if not self._in_agent_tool and (state := self._state()) != stored:
            event.actions.state_delta[STATE_KEY] = state

    async def finish(self) -> None:
        """A turn can end on a text that was never judged: a callback's, a tool's, or the last of a loop."""
        for lane in [*self._unsaved.values()]:
            run = lane.relay.run
            if lane.last_text and run.outcome is None and not self._interrupted:
                await lane.relay.aobserve(Completion(lane.last_text, delivered=True))

    async def close(self) -> None:
        """Save the runs. They can still go on, as they do when only one of several calls is cancelled."""
        for lane in [*self._unsaved.values()]:
            await self.relays.aclose(lane.relay)

    async def end(self) -> None:
        await self.close()
        self._unsaved.clear()

    def _key(self, branch: str | None) -> str:
        return branch if branch and (branch != self._branch or branch in self._kept) else _MAIN

    async def _open_lane(self, branch: str, parent: str | None) -> Lane:
        saved = self._kept.get(branch)
        if self._in_agent_tool:
            relay = self.relays.start(parent=parent, unable=("pause",))
        elif saved and (inherited := self._inherited.pop(saved["run"], None)):
            relay = inherited.relay
        else:
            relay = await self.relays.aopen(saved, parent=parent)
        _runs.put((self.id, branch), (self.relays, relay.run.id))
        lane = self._unsaved[relay.run.id] = self.lanes.setdefault(branch, Lane(relay))
        return lane

    async def _finish_long_calls(self, events: list[Event], responses: list[types.FunctionResponse]) -> None:
        """ADK's own requests, for a confirmation or a credential, are answered in the same way but are no calls."""
        branches = {id: self._key(event.branch) for event in events for id in event.long_running_tool_ids or ()}
        for response in responses:
            if response.id in branches and not (response.name or "").startswith("adk_"):
                branch = branches[response.id]
                lane = self.lanes.get(branch) or await self._open_lane(branch, self.lanes[_MAIN].relay.run.id)
                await lane.relay.aobserve(result_event(response.id, response.response))

    def _state(self) -> dict[str, Any]:
        lanes = {branch: lane.relay.snapshot() for branch, lane in self.lanes.items()}
        marks = {"session": self._session, "heard": self._heard, "compaction": self._compaction}
        return marks | {"lanes": self._kept | lanes}
