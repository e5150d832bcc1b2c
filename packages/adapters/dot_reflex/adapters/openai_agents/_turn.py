"""One call of the `Runner`: a turn of a conversation, or the part of one between two pauses."""

import json
import warnings
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any
from weakref import WeakKeyDictionary

from agents import Agent, AgentsException, Model, RunConfig, RunContextWrapper, RunState, ToolApprovalItem
from agents.result import RunResultBase

from ..._model._errors import ReflexError
from ..._model._events import Approval, Task, ToolCall, ToolResult
from ..._model._verdicts import Verdict
from .._shared.relay import Relay
from .._shared.relays import Relays
from . import _chats, _items, _private

_CALLS_KEPT = 8
CURRENT: ContextVar["Turn | None"] = ContextVar("dot_reflex_turn", default=None)
RELAYS_BY_CONTEXT: WeakKeyDictionary[RunContextWrapper[Any], Relay] = WeakKeyDictionary()


class HaltedError(ReflexError, AgentsException):
    """A run was halted where its agent has an `output_type`, which the halt text cannot be."""


class Turn:
    """It opens when the first supervised agent takes over, which in most runs is at once."""

    relay: Relay
    relays: Relays
    chats: _chats.Chats
    agent: Agent[Any]
    context: RunContextWrapper[Any]

    def __init__(self, given: object, options: Mapping[str, Any], config: RunConfig, parent: "Turn | None") -> None:
        self.options, self.config, self.parent = dict(options), config, parent
        self.is_open = self._is_closed = False
        state = given if isinstance(given, RunState) else None
        self._interruptions = state.get_interruptions() if state else []
        self._saved = (state and _items.stamp_on(_private.last_response(state))) or {}
        saved = json.loads(json.dumps(self._saved))  # a state may be resumed twice
        self.name: str = saved.get("name", "")
        self.held: dict[str, dict[str, Any]] = saved.get("held", {})  # by call id: its question, and the call
        self.unsettled: dict[str, str] = saved.get("unsettled", {})  # call id -> its status, if no tool reports one
        self.suspended: list[str] = saved.get("suspended", [])  # calls whose sub-agent has paused
        self.unsent: list[Any] = saved.get("unsent", [])  # input that a provider-side conversation has yet to get
        self.withheld: dict[str, Any] | None = saved.get("withheld")  # a response that waits for a person
        self.calls: list[str] = saved.get("calls", [])  # the ids of the chat's calls so far
        self.allowed = set(self.suspended)  # the SDK skips guardrails when such a call goes on
        self.refusals: dict[str, str] = {}
        self.alternates: dict[str | int, Model] = {}
        self.feedback: list[Any] = []  # items for the model's next request

    async def enter(
        self, agent: Agent[Any], context: RunContextWrapper[Any], relays: Relays, chats: _chats.Chats
    ) -> None:
        self.agent, self.context = agent, context
        if self.is_open:
            if relays.settings != self.relays.settings:
                warnings.warn(
                    f"dot-reflex: {agent.name} has other settings than the agent that handed off to it. "
                    "A run keeps those that it started with, so give both the same Supervisor.",
                    stacklevel=1,
                )
            return
        self.relays, self.chats = relays, chats
        self.calls = self.calls or _items.call_ids(context.turn_input)
        chat = None if self._saved else chats.take(_chats.key_before(self.options, context.turn_input), self.calls)
        parent = self.parent and self.parent.relay.run.id
        self.relay = RELAYS_BY_CONTEXT[context] = await relays.aopen(self._saved or (chat and chat.run), parent=parent)
        self.is_open = True
        if self._saved.get("run") == self.relay.run.id:
            for item in self._interruptions:
                await self._take_answer(item)
            return
        self.held, self.unsettled = {}, {}
        self.unsent += chat.unsent if chat else ()
        self.name = _chats.name_of(self.options, context.turn_input)
        await self.relay.aobserve(Task(_chats.request_in(context.turn_input), agent=agent.name))

    async def preview(self, call: ToolCall) -> bool:
        """Whether a call must wait for a person. The SDK asks this ahead of the hook that can block."""
        verdict = await self.relay.aobserve(call, preview=True)
        self.unsettled.setdefault(call.id, "blocked")
        if verdict.question and verdict.directive == "pause":
            self.held[call.id] = {"question": verdict.question.id, "call": _call_form(call)}
        return verdict.directive == "pause"

    async def admit(self, call: ToolCall, *, can_wait: bool = False) -> Verdict:
        """Judge a call that is about to run. If it should have paused and did not, no answer is a no."""
        verdict = await self.relay.aobserve(call)
        if verdict.question and verdict.directive == "pause":
            approved = self.context.is_tool_approved(call.tool, call.id)  # by an earlier `always_approve`
            if approved is None and can_wait:
                return verdict
            await self.relay.aobserve(Approval(verdict.question.id, bool(approved)))
            verdict = await self.relay.aobserve(call)
        self.held.pop(call.id, None)
        if verdict.directive == "proceed":
            self.allowed.add(call.id)
            self.unsettled[call.id] = "blocked"  # as it is if the user's own guardrail refuses it next
        else:
            self.refusals[call.id] = verdict.message
            self.unsettled.pop(call.id, None)
        return verdict

    async def report(self, result: ToolResult) -> None:
        self.allowed.discard(result.id)
        if self.unsettled.pop(result.id, None):
            await self.relay.aobserve(result)

    async def settle(self, history: Sequence[object]) -> None:
        """Report the calls that no tool did, with the output that the model is about to be shown."""
        if not self.unsettled:
            return
        outputs = {_items.field(item, "call_id"): _items.field(item, "output") for item in history}
        for id, status in list(self.unsettled.items()):
            if held := self.held.pop(id, None):  # refused by an earlier `always_reject`, or by the user's guardrail
                await self.relay.aobserve(Approval(held["question"], False))
            text = _items.content_text(outputs.get(id))
            await self.report(ToolResult(id, text, status=status))  # type: ignore[arg-type]

    def remember(self, answer: str, response_id: str | None) -> None:
        """Let the chat's next turn find this run, by whichever means the caller keeps the history."""
        if self.parent is None:
            chat = _chats.Chat(self.relay.run.id, self.unsent, self.calls[-_CALLS_KEPT:])
            self.chats.remember(_chats.key_after(self.name, answer), chat)
            if response_id:
                self.chats.remember(f"response {response_id}", chat)

    def leave_stamp(self, result: RunResultBase) -> None:
        """Put what another process needs into a result that can be resumed."""
        if self.is_open and result.final_output is None and result.raw_responses and result.raw_responses[-1].output:
            kept = ("name", "held", "unsettled", "suspended", "unsent", "withheld", "calls")
            _items.stamp(result.raw_responses[-1], self.relay.snapshot() | {key: getattr(self, key) for key in kept})

    async def aclose(self) -> None:
        if self.is_open and not self._is_closed:
            self._is_closed = True
            await self.relays.aclose(self.relay)

    def close(self) -> None:
        if self.is_open and not self._is_closed:
            self._is_closed = True
            self.relays.close(self.relay)

    async def _take_answer(self, item: ToolApprovalItem) -> None:
        """Carry a person's answer across, whether it was given on the `RunState` or with `dot-reflex approve`."""
        id = item.call_id or ""
        held = self.held.get(id)
        if held is None:
            return
        call = held["call"] and ToolCall(**held["call"])
        approved = self.context.get_approval_status(item.tool_name or "", id, existing_pending=item)
        if approved is None:
            verdict = await (self.relay.aobserve(call, preview=True) if call else self.relay.apoll())
            if verdict.directive == "pause":
                return
            self.context.approve_tool(item)  # if the answer was no, the call is refused where it would run
        elif self.relay.run.question:
            await self.relay.aobserve(Approval(held["question"], approved))
        del self.held[id]
        if call and approved is False:
            await self.admit(call)


def _call_form(call: ToolCall) -> dict[str, Any]:
    return {key: value for key, value in vars(call).items() if value is not None}


def open_turn() -> Turn | None:
    turn = CURRENT.get()
    return turn if turn and turn.is_open else None
