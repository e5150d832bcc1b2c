"""One ADK invocation, and the runs that supervise it.

A session is one run, named in the session's state. A branch of an invocation (a parallel agent, or a sub-agent that
is called like a tool) is a child run, and so is the whole invocation of an `AgentTool`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from google.adk.agents import BaseAgent, InvocationContext
from google.adk.events import Event
from google.adk.models import BaseLlm
from google.adk.tools.base_tool import BaseTool
from google.adk.workflow import Workflow
from google.genai import types

from ... import ContextRestored, Run
from ...kit import CALLER, Adapter, Conversation, Recent, result_event
from ._pipelines import handing_on

STATE_KEY = "dot_reflex"
HALTED = "DOT_REFLEX_HALTED"

_MAIN = ""
_runs: Recent[tuple[str, str], tuple[Adapter, str]] = Recent(20_000)  # by invocation and branch


@dataclass
class Branch:
    """The work of one run within an invocation."""

    conversation: Conversation
    handing_on: set[str]  # the agents whose last text is no answer
    covered: Callable[[BaseTool], BaseTool]
    goes_on: bool = False  # after the provider's latest error
    released: types.Content | None = None  # an answer that a person has just let through
    last_text: str | None = None
    halt_shown: bool = False
    alternates: dict[tuple[str, str], BaseLlm] = field(default_factory=dict)  # by agent and model name


def words_in(content: types.Content | None) -> str:
    return "".join(part.text for part in (content and content.parts) or () if part.text and not part.thought)


def run_behind(event: Event) -> Run | None:
    found = _runs.get((event.invocation_id, event.branch or _MAIN)) or _runs.get((event.invocation_id, _MAIN))
    return found[0].run(found[1]) if found else None


class Invocation:
    """Keeps no reference to the session, whose end is how a cancelled invocation is forgotten."""

    def __init__(
        self, adapter: Adapter, adk: InvocationContext, root: object, covered: Any, earlier: "Invocation | None"
    ) -> None:
        self.adapter, self.id, self._session = adapter, adk.invocation_id, adk.session.id
        self._known_as = f"google-adk {[adk.session.app_name, adk.session.user_id, adk.session.id]}"
        self._parent, self._own_branch = CALLER.get(), adk.branch
        saved = adk.session.state.get(STATE_KEY) or {}
        copied = bool(saved) and saved.get("session") != self._session
        # AgentTool copies the caller's state in, copies changes back out, and throws its own session away.
        self._in_agent_tool = copied and self._parent is not None
        saved = {} if copied else saved
        self._heard: str | None = saved.get("heard")
        self._compaction: str | None = saved.get("compaction")
        self._kept: dict[str, Any] = dict(saved.get("lanes", {}))
        self.branches: dict[str, Branch] = {}
        self._interrupted = False
        # A caller that breaks out of the events leaves ADK to end that invocation later, perhaps during this one.
        self._unsaved: dict[str, Branch] = {}
        self._inherited = earlier._unsaved if earlier else {}
        root = adk.agent.root_agent if isinstance(adk.agent, BaseAgent) else root
        self._in_workflow = isinstance(root, Workflow)
        self._new_branch = partial(Branch, handing_on=set(handing_on(root)), covered=covered)

    @property
    def is_halted(self) -> bool:
        return self.branches[_MAIN].halt_shown

    async def open(self, adk: InvocationContext) -> None:
        """The message is read from the session, where it is as other plugins left it."""
        branch = await self._open_branch(_MAIN, self._parent)
        await self.note_compaction(adk, branch)
        said = next((event for event in reversed(adk.session.events) if event.author == "user"), None)
        if said is None or said.id == self._heard or said.content is None:
            return
        self._heard = said.id
        if responses := said.get_function_responses():
            await self._finish_long_calls(adk.session.events, responses)
        else:
            self._kept = {}
            await branch.conversation.open_turn(words_in(said.content))

    async def branch_of(self, adk: InvocationContext) -> Branch:
        name = self._key(adk.branch)
        if branch := self.branches.get(name):
            return branch
        known, main = name in self._kept, self.branches[_MAIN]
        if main.conversation.halt is not None:
            return main
        branch = await self._open_branch(name, CALLER.get() or main.conversation.run.id)
        if not known:
            await branch.conversation.open_turn(words_in(adk.user_content))
        return branch

    async def note_compaction(self, adk: InvocationContext, branch: Branch) -> None:
        if adk.events_compaction_config is None:
            return
        latest = next((event.id for event in reversed(adk.session.events) if event.actions.compaction), None)
        if latest and latest != self._compaction:
            self._compaction = latest
            await branch.conversation.observe(ContextRestored())

    def pass_on(self, adk: InvocationContext, event: Event) -> None:
        """Called with each whole event, before the session stores it."""
        branch = self.branches.get(self._key(event.branch))
        self._interrupted |= bool(event.long_running_tool_ids)
        text = words_in(event.content) if event.is_final_response() else ""
        if branch and text and branch.conversation.run.outcome is None:
            branch.last_text = text
        halt = branch and branch.conversation.halt
        if halt and halt in (text, event.error_message) and branch is self.branches[_MAIN]:
            event.actions.escalate = True  # or a LoopAgent would go round again
            if self._in_workflow:
                adk.abort()  # or the next nodes would take the halt for a result
        elif halt and adk.is_aborted and event.error_code:
            event.error_code, event.error_message = HALTED, halt
        stored = event.actions.state_delta.get(STATE_KEY) or adk.session.state.get(STATE_KEY)
        if not self._in_agent_tool and (state := self._state()) != stored:
            event.actions.state_delta[STATE_KEY] = state

    async def finish(self) -> None:
        """A turn can end on a text that was never judged: a callback's, a tool's, or the last of a loop."""
        for branch in [*self._unsaved.values()]:
            if branch.last_text and branch.conversation.run.outcome is None and not self._interrupted:
                await branch.conversation.judge_answer(branch.last_text, shown=True)

    async def close(self) -> None:
        """Save the runs. They can still go on, as they do when only one of several calls is cancelled."""
        for branch in [*self._unsaved.values()]:
            await self.adapter.close(branch.conversation)

    async def end(self) -> None:
        await self.close()
        self._unsaved.clear()

    def _key(self, name: str | None) -> str:
        return name if name and (name != self._own_branch or name in self._kept) else _MAIN

    async def _open_branch(self, name: str, parent: str | None) -> Branch:
        saved = self._kept.get(name)
        if self._in_agent_tool:
            conversation = self.adapter.start(parent=parent, unable=("pause",))
        elif saved and (inherited := self._inherited.pop(saved["run"], None)):
            conversation = inherited.conversation
        else:
            conversation = await self.adapter.open(saved, key=self._known_as, parent=parent)
        _runs.put((self.id, name), (self.adapter, conversation.run.id))
        branch = self._unsaved[conversation.run.id] = self.branches.setdefault(name, self._new_branch(conversation))
        return branch

    async def _finish_long_calls(self, events: list[Event], responses: list[types.FunctionResponse]) -> None:
        """ADK's own requests, for a confirmation or a credential, are answered in the same way but are no calls."""
        names = {id: self._key(event.branch) for event in events for id in event.long_running_tool_ids or ()}
        for response in responses:
            if response.id in names and not (response.name or "").startswith("adk_"):
                name, main = names[response.id], self.branches[_MAIN].conversation
                branch = self.branches.get(name) or await self._open_branch(name, main.run.id)
                await branch.conversation.observe(result_event(response.id, response.response))

    def _state(self) -> dict[str, Any]:
        branches = {name: branch.conversation.snapshot() for name, branch in self.branches.items()}
        marks = {"session": self._session, "heard": self._heard, "compaction": self._compaction}
        return marks | {"lanes": self._kept | branches}
