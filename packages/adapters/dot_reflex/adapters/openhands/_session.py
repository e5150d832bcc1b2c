"""One conversation's run, and how far the supervisor has read in the conversation's events."""

import logging
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, cast

from openhands.sdk import Event, LocalConversation
from openhands.sdk.conversation.state import ConversationExecutionStatus, ConversationState
from openhands.sdk.event import ActionEvent, MessageEvent, ObservationBaseEvent, PauseEvent
from openhands.sdk.event.conversation_error import ConversationErrorEvent

from ..._deciding._messages import PREFIX
from ..._flow._drivers import Flow
from ..._model._errors import InputError, ReflexError
from .._shared.relay import Relay
from .._shared.relays import Relays
from . import _private
from ._translation import text_in

if TYPE_CHECKING:
    from ._step import Step

_KEY = "dot_reflex"
_log = logging.getLogger("dot_reflex")


@dataclass
class Saved:
    """Kept in the conversation's `agent_state`."""

    conversation: str
    version: int = 1
    relay: dict[str, Any] = field(default_factory=dict)
    read: int = 0  # how many events have been looked at
    requests: list[int] = field(default_factory=list)  # the places of user messages that have yet to open a turn
    calls: dict[str, str] = field(default_factory=dict)  # judged and without a result: action id -> the model's id
    asked: dict[str, str] = field(default_factory=dict)  # question id -> the id of the action that waits on it
    answer: str | None = None  # the event, as JSON, of an answer that waits for a person
    halt_shown: bool = False


def saved_in(conversation: LocalConversation) -> Saved | None:
    """None for a fork too, which has its source's state but needs a run of its own."""
    saved = conversation.state.agent_state.get(_KEY)
    if saved and saved.get("version") != 1:
        raise InputError("this conversation was saved by a newer dot-reflex; upgrade to go on with it")
    return Saved(**saved) if saved and saved["conversation"] == str(conversation.state.id) else None


class Session:
    """Lives on the conversation object, since one agent may serve many."""

    relay: Relay

    def __init__(self, conversation: LocalConversation, relays: Relays, parent: str | None) -> None:
        self.conversation, self.relays, self.parent = conversation, relays, parent
        self.saved = saved_in(conversation) or self._afresh()
        self.step: Step | None = None
        self.pending: dict[str, ActionEvent] = {}  # actions without a result, by id
        self.own: set[str] = set()  # messages that the SDK wrote in the user's name
        self.raised: dict[str, Exception] = {}
        self.model: object = None  # the alternate that the conversation was last switched to
        self.view_is_whole = False
        self.is_open = self._ends = False

    @staticmethod
    def of(conversation: LocalConversation) -> "Session | None":
        return vars(conversation).get("_dot_reflex")

    def open(self) -> Flow[None]:
        if self.is_open:
            return
        conversation, earlier = self.conversation, self.saved.relay
        options: dict[str, Any] = {"cwd": conversation.state.workspace.working_dir, "parent": self.parent}
        if earlier:
            self.relay = yield _private.either(
                lambda: self.relays.open(earlier, **options), lambda: self.relays.aopen(earlier, **options)
            )
            if self.relay.run.id != earlier["run"]:
                self.saved = self._afresh()
        elif self.parent:  # the SDK's task tool says yes to whatever a sub-agent pauses on
            self.relay = self.relays.start(unable=["pause"], **options)
        else:
            self.relay = self.relays.start(**options)
        unmatched = ConversationState.get_unmatched_actions(conversation.state.active_branch())
        self.pending, self.is_open = {action.id: action for action in unmatched}, True
        if not Session.of(conversation):
            self._attach()

    def read(self) -> list[Event]:
        """The events since the last reading. Messages from the user are put by, for the start of the next step."""
        events, start = self.conversation.state.events, self.saved.read
        news = [events[place] for place in range(start, len(events))]
        self.saved.read += len(news)
        for place, event in enumerate(news, start):
            if _is_users(event) and event.id not in self.own:
                self.saved.requests.append(place)
            elif isinstance(event, ActionEvent) and event.action is not None and self.step and self.step.begun:
                self.pending[event.id] = event
            elif isinstance(event, ObservationBaseEvent) and self.step and self.step.begun:
                self.pending.pop(answered(event, {id: a.tool_call_id for id, a in self.pending.items()}), None)
        return news

    def take_request(self) -> str | None:
        """What the user has said since the last turn opened, but for anything that a prompt hook refused."""
        state = self.conversation.state
        places, self.saved.requests = self.saved.requests, []
        messages = [cast(MessageEvent, state.events[place]) for place in places]
        texts = [text_in(event.llm_message) for event in messages if event.id not in state.blocked_messages]
        return "\n\n".join(texts) if texts else None

    def end_step(self) -> bool:
        """Note where things stand. True if `save` should follow."""
        step, self.step = self.step, None
        if not self.is_open:
            return False
        state, completed = self.conversation.state, bool(step and step.completed)
        if not completed:  # nobody was shown these questions, so the next `run()` is no answer to them
            self.saved.asked = {}
        self.saved.relay = self.relay.snapshot()
        state.agent_state = {**state.agent_state, _KEY: asdict(self.saved)}
        self._ends = not completed or state.execution_status != ConversationExecutionStatus.RUNNING
        return self._ends or state.persistence_dir is not None  # a conversation on disk outlives a killed process

    def save(self) -> None:
        if self._ends:
            return self._close()
        try:
            return self.relay.run.save()
        except ReflexError as error:
            return _log.warning("run %s could not be saved: %s", self.relay.run.id, error)

    def _close(self) -> None:
        self.is_open = False
        self.relays.close(self.relay)

    def _attach(self) -> None:
        vars(self.conversation)["_dot_reflex"] = self
        _private.listen(self.conversation, self._on_any_event)
        if detector := self.conversation.stuck_detector:
            detector.state = cast(ConversationState, _SinceTheLastSteer(detector.state))

    def _on_any_event(self, event: Event) -> None:
        """`pause()` and the conversation's own limits end a run between steps."""
        if isinstance(event, PauseEvent | ConversationErrorEvent) and self.is_open and not self.step:
            self._close()

    def _afresh(self) -> Saved:
        """A new run reads on from the user's latest words."""
        events = self.conversation.state.events
        start = len(events)
        while start and not _is_users(events[start - 1]):
            start -= 1
        requests: list[int] = []
        while start and _is_users(events[start - 1]):
            start -= 1
            requests.insert(0, start)
        return Saved(str(self.conversation.state.id), read=len(events), requests=requests)


def answered(result: ObservationBaseEvent, calls: dict[str, str]) -> str:
    """The id of the action that a result is for. An error names only the model's id for the call."""
    by_call_id = (id for id, call_id in calls.items() if call_id == result.tool_call_id)
    return getattr(result, "action_id", None) or next(by_call_id, "")


def _is_users(event: Event) -> bool:
    return isinstance(event, MessageEvent) and event.source == "user"


class _SinceTheLastSteer:
    """The stuck detector's view. It would otherwise end a run before the model could act on a steer."""

    def __init__(self, state: ConversationState) -> None:
        self._state = state

    def __getattr__(self, name: str) -> Any:
        return getattr(self._state, name)

    def active_branch(self, limit: int | None = None) -> list[Event]:
        events = self._state.active_branch(limit=limit)
        for place, event in reversed(list(enumerate(events))):
            is_told = isinstance(event, MessageEvent) and event.source == "environment"
            if is_told and text_in(cast(MessageEvent, event).llm_message).startswith(PREFIX):
                return events[place + 1 :]
        return events
