"""The events of one of the SDK's conversations, and how far the supervisor has read in them."""

from dataclasses import asdict, dataclass, field
from typing import Any, cast

from openhands.sdk import Event
from openhands.sdk.conversation.state import ConversationState
from openhands.sdk.event import ActionEvent, MessageEvent

from ...kit import PREFIX, StandIn, checked
from ._translation import is_from, text_in

_KEY = "dot_reflex"


@dataclass
class Saved:
    """Kept in the conversation's `agent_state`."""

    conversation: str
    version: int = 1
    relay: dict[str, Any] = field(default_factory=dict)  # a `Conversation.snapshot()`, under its key in format 1
    read: int = 0  # how many events have been looked at
    requests: list[int] = field(default_factory=list)  # the places of user messages that have yet to open a turn
    calls: dict[str, str] = field(default_factory=dict)  # judged and without a result: action id -> the model's id
    asked: dict[str, str] = field(default_factory=dict)  # question id -> the id of the action that waits on it
    answer: str | None = None  # the event, as JSON, of an answer that waits for a person
    halt_shown: bool = False


def saved_in(state: ConversationState) -> Saved | None:
    """None for a fork too, which has its source's state but needs a run of its own."""
    saved = state.agent_state.get(_KEY)
    return Saved(**saved) if saved and checked(saved, ["conversation"])["conversation"] == str(state.id) else None


class Transcript:
    def __init__(self, state: ConversationState) -> None:
        self.state = state
        self.saved = saved_in(state) or self.afresh()
        self.own: set[str] = set()  # messages that the SDK wrote in the user's name

    def afresh(self) -> Saved:
        """A new run reads on from the user's latest words."""
        events, requests = self.state.events, list[int]()
        for place in reversed(range(len(events))):
            if is_from(events[place], "user"):
                requests.insert(0, place)
            elif requests:
                break
        return Saved(str(self.state.id), read=len(events), requests=requests)

    def read(self) -> list[Event]:
        """The events since the last reading. Messages from the user are put by, for the start of the next step."""
        news = {place: self.state.events[place] for place in range(self.saved.read, len(self.state.events))}
        self.saved.read += len(news)
        self.saved.requests += [at for at, event in news.items() if is_from(event, "user") and event.id not in self.own]
        return list(news.values())

    def requests(self) -> list[MessageEvent]:
        return [cast(MessageEvent, self.state.events[place]) for place in self.saved.requests]

    def pending(self) -> list[ActionEvent]:
        return ConversationState.get_unmatched_actions(self.state.active_branch())

    def save(self) -> None:
        self.state.agent_state = {**self.state.agent_state, _KEY: asdict(self.saved)}


class SinceTheLastSteer(StandIn):
    """The stuck detector's view. It would otherwise end a run before the model could act on a steer."""

    def active_branch(self, limit: int | None = None) -> list[Event]:
        events: list[Event] = self.inner.active_branch(limit=limit)
        for place, event in reversed(list(enumerate(events))):
            if is_from(event, "environment") and text_in(event.llm_message).startswith(PREFIX):
                return events[place + 1 :]
        return events
