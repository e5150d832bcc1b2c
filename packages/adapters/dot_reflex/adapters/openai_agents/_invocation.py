"""One call of the `Runner`: a turn of a conversation, or the part of one between two pauses."""

import json
import weakref
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any

from agents import (
    Agent,
    AgentsException,
    Model,
    ModelSettings,
    ModelTracing,
    RunConfig,
    RunContextWrapper,
    RunState,
    ToolApprovalItem,
)
from agents.result import RunResultBase

from ... import ReflexError, ToolCall, ToolResult, Verdict
from ...kit import CALLER, LAPSED, Conversation, Links, field, setting, warn
from . import _histories, _items, _private

_CALLS_KEPT = 8
_SAVED = ("name", "request", "held", "unsettled", "suspended", "unsent", "withheld", "calls")
CURRENT: ContextVar["Invocation | None"] = ContextVar("dot_reflex_invocation", default=None)
BY_CONTEXT: Links["Invocation"] = Links()


class HaltedError(ReflexError, AgentsException):
    """A run was halted where its agent has an `output_type`, which the halt text cannot be."""


class Invocation:
    """It opens when the first supervised agent takes over, which in most runs is at once."""

    conversation: Conversation
    adapter: _histories.HistoryAdapter
    agent: Agent[Any]
    context: RunContextWrapper[Any]

    def __init__(self, state: RunState[Any] | None, options: Mapping[str, Any], config: RunConfig) -> None:
        self.options = {key: value for key, value in options.items() if key != "context"}
        self.config, self.parent = config, CALLER.get()
        self.is_open = self._is_closed = False
        self._interruptions = state.get_interruptions() if state else []
        self._added = _items.said_by("user", state.pending_input) if state else []
        self._saved = (state and _items.stamp_on(_private.responses_of(state))) or {}
        saved = json.loads(json.dumps(self._saved))  # a state may be resumed twice
        self.name: str = saved.get("name", "")
        self.request: str | None = saved.get("request")  # a digest of the user's last message
        self.held: dict[str, dict[str, Any]] = saved.get("held", {})  # by call id: its question, and the call
        self.unsettled: dict[str, Any] = saved.get("unsettled", {})  # call id -> its status, if no tool reports one
        self.suspended: list[str] = saved.get("suspended", [])  # calls whose sub-agent has paused
        self.unsent: list[Any] = saved.get("unsent", [])  # input that a provider-side conversation has yet to get
        self.withheld: dict[str, Any] | None = saved.get("withheld")  # a response that waits for a person
        self.calls: list[str] = saved.get("calls", [])  # the ids of the chat's calls so far
        self.allowed = set(self.suspended)  # the SDK skips guardrails when such a call goes on
        self.refusals: dict[str, str] = {}
        self.alternates: dict[str | int, Model] = {}
        self.feedback: list[Any] = []  # items for the model's next request
        self._lapsed: set[str] = set()  # calls whose approval is for a question that is closed

    async def enter(
        self, agent: Agent[Any], context: RunContextWrapper[Any], adapter: _histories.HistoryAdapter
    ) -> None:
        self.agent, self.context = agent, weakref.proxy(context)  # which keeps this in `BY_CONTEXT`
        if self.is_open:
            if adapter.settings != self.adapter.settings:
                warn(f"{agent.name} has other settings than the run that it took over. Give both the same Supervisor.")
            return
        history = context.turn_input
        self.adapter, self.calls = adapter, self.calls or _items.call_ids(history)
        key, before = _histories.shared_key(self.options), _histories.key_before(self.options, history)
        chat = None if self._saved else adapter.take(before, self.calls, adapter.named_run(key, self.parent))
        self.conversation = await adapter.open(self._saved or (chat and chat.run), key=key, parent=self.parent)
        self.conversation.own_model, self.is_open = self._review, True
        BY_CONTEXT.put(context, self)
        if self._saved.get("run") == self.conversation.run.id:
            if said := self._added or await _histories.said_since(self.options.get("session"), self.request):
                await self.conversation.open_turn("\n".join(said), agent.name)  # which closes every question
            for item in self._interruptions:
                await self._take_answer(item)
            return
        self.held, self.unsettled = {}, {}
        self.unsent += chat.unsent if chat else ()
        self.name = _histories.name_of(self.options, history)
        self.request = _histories.digest(*_items.said_by("user", history)[-1:])
        await self.conversation.open_turn(_histories.request_in(history), agent.name)

    async def preview(self, call: ToolCall) -> bool:
        """Whether a call must wait for a person. The SDK asks this ahead of the hook that can block."""
        verdict = LAPSED if call.id in self._lapsed else await self.conversation.observe(call, preview=True)
        self.unsettled.setdefault(call.id, "blocked")
        if verdict.question and verdict.directive == "pause":
            form = {key: value for key, value in vars(call).items() if value is not None}
            self.held[call.id] = {"question": verdict.question.id, "call": form}
        return verdict.directive == "pause"

    async def admit(self, call: ToolCall, *, can_wait: bool = False) -> Verdict:
        """Judge a call that is about to run. If it should have paused and did not, no answer is a no."""
        approved = self.context.is_tool_approved(call.tool, call.id)  # by an earlier `always_approve`
        if call.id in self._lapsed:
            verdict = LAPSED
        elif approved is None and can_wait:
            verdict = await self.conversation.observe(call)
        else:
            verdict = await self.conversation.settle(call, approved=bool(approved))
        if verdict.directive == "pause":
            return verdict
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
            await self.conversation.observe(result)

    async def report_rest(self, history: Sequence[object]) -> None:
        """Report the calls that no tool did, with the output that the model is about to be shown."""
        outputs = {field(item, "call_id"): field(item, "output") for item in history} if self.unsettled else {}
        for id, status in list(self.unsettled.items()):
            if held := self.held.pop(id, None):  # refused by an earlier `always_reject`, or by the user's guardrail
                await self.conversation.answer(held["question"], False)
            await self.report(ToolResult(id, _items.content_text(outputs.get(id)), status=status))

    def remember(self, answer: str, response_id: str | None) -> None:
        """Let the chat's next turn find this run, by whichever means the caller keeps the history."""
        if self.parent is None:
            chat = _histories.LastTurn(self.conversation.run.id, self.unsent, self.calls[-_CALLS_KEPT:])
            self.adapter.remember(_histories.key_after(self.name, answer), chat)
            if response_id:
                self.adapter.remember(f"response {response_id}", chat)

    def leave_stamp(self, result: RunResultBase) -> None:
        """Put what another process needs into a result that can be resumed."""
        if self.is_open and result.final_output is None and result.raw_responses and result.raw_responses[-1].output:
            ours = {key: getattr(self, key) for key in _SAVED}
            _items.stamp(result.raw_responses[-1], self.conversation.snapshot() | ours)
            if self.held:  # a message that comes in place of an answer must find the questions, to close them
                self.remember("", result.last_response_id)

    async def close(self) -> None:
        if self.is_open and not self._is_closed:
            self._is_closed = True
            await self.adapter.close(self.conversation)

    async def _review(self, prompt: str) -> str:
        model = self.conversation.run.model or self.config.model or self.agent.model
        model = model if isinstance(model, Model) else self.config.model_provider.get_model(model)
        apart: dict[str, Any] = dict.fromkeys(["previous_response_id", "conversation_id", "prompt"])
        with setting(CURRENT, None):  # so that a stand-in passes the request straight through
            reply = await model.get_response(
                None, prompt, ModelSettings(), [], None, [], ModelTracing.DISABLED, **apart
            )
        return "".join(_items.said_by("assistant", reply.output))

    async def _take_answer(self, item: ToolApprovalItem) -> None:
        """Carry a person's answer across, whether it was given on the `RunState` or with `dot-reflex approve`."""
        id = item.call_id or ""
        if (held := self.held.get(id)) is None:
            return
        call = held["call"] and ToolCall(**held["call"])
        approved = self.context.get_approval_status(item.tool_name or "", id, existing_pending=item)
        if approved is None:
            if await self.preview(call) if call else (await self.conversation.answer(held["question"], None)).question:
                return
            self.context.approve_tool(item)  # if the answer was no, the call is refused where it would run
        elif await self.conversation.answer(held["question"], approved) is LAPSED:
            self._lapsed.add(id)
        del self.held[id]
        if call and approved is False:
            await self.admit(call)


def under_way() -> Invocation | None:
    invocation = CURRENT.get()
    return invocation if invocation and invocation.is_open else None
