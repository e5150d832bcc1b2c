"""Which run a chat's next turn belongs to. The SDK keeps no state per conversation, so this process remembers."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from ...kit import Adapter, Recent, field
from ._items import said_by

_REMEMBERED = 10_000
_MOST_ALIKE = 256
_BY_ID = ("conversation ", "response ")  # keys that name one chat for certain


class LastTurn(NamedTuple):
    run: str
    unsent: Sequence[Any]  # results that a halt kept from a conversation on the provider's side
    calls: Sequence[str]  # the ids of its latest calls, which tell apart chats that read the same


class HistoryAdapter(Adapter):
    def __init__(self, supervisor: Any, **options: Any) -> None:
        super().__init__(supervisor, **options)
        self._chats: Recent[str, list[LastTurn]] = Recent(_REMEMBERED)

    def remember(self, key: str, chat: LastTurn) -> None:
        with self._lock:
            alike = [] if key.startswith(_BY_ID) else self._chats.get(key) or []
            self._chats.put(key, [chat, *(other for other in alike if other.run != chat.run)][:_MOST_ALIKE])

    def take(self, key: str, calls: Collection[str], named: str | None) -> LastTurn | None:
        """Only one turn continues a run; a second from the same history is a fork, with a run of its own."""
        with self._lock:
            alike = self._chats.get(key) or []
            possible = [chat for chat in alike if named in (None, chat.run)]
            chat = _meant(possible, set() if key.startswith(_BY_ID) else set(calls))
            if chat:
                alike.remove(chat)
            return chat


def _meant(alike: Sequence[LastTurn], calls: set[str]) -> LastTurn | None:
    """The chat that made the calls in a history. Where nothing tells, a new run is better than someone else's."""
    if calls:
        sharing = [chat for chat in alike if not calls.isdisjoint(chat.calls)]
        return max(sharing, key=lambda chat: len(calls.intersection(chat.calls)), default=None)
    return alike[0] if len(alike) == 1 else next((chat for chat in alike if not chat.calls), None)


def name_of(options: Mapping[str, Any], history: Sequence[object]) -> str:
    """What stays the same through a chat: its id if it has one, and otherwise how it began."""
    if conversation := options.get("conversation_id"):
        return f"conversation {conversation}"
    if session := options.get("session"):
        return digest("session", str(session.session_id))
    return digest("history", *said_by("user", history))


def shared_key(options: Mapping[str, Any]) -> str | None:
    """What another replica can know the chat by. How it began would not do: many chats begin alike."""
    has_id = options.get("conversation_id") or options.get("session")
    return f"openai-agents {name_of(options, ())}" if has_id else None


def key_before(options: Mapping[str, Any], history: Sequence[object]) -> str:
    """The key that the turn before this one was remembered under, if there was one."""
    if previous := options.get("previous_response_id"):
        return f"response {previous}"
    end = _turn_start(history)
    earlier = history[:end]
    last = said_by("assistant", earlier[-1:])
    is_continued = end or options.get("conversation_id")
    return key_after(name_of(options, earlier), last[0] if last else "") if is_continued else ""


def key_after(name: str, answer: str) -> str:
    return name if name.startswith("conversation ") else digest(name, answer)


def request_in(history: Sequence[object]) -> str:
    """The user's messages that open this turn."""
    return "\n".join(said_by("user", history[_turn_start(history) :]) or said_by("user", history)[-1:])


async def said_since(session: Any, request: str | None) -> list[str]:
    """What the user has said in a session, in any process, after the message that has this digest."""
    said = said_by("user", await session.get_items()) if session and request else []
    places = [place for place, text in enumerate(said) if digest(text) == request]
    return said[places[-1] + 1 :] if places else []


def _turn_start(history: Sequence[object]) -> int:
    theirs = ("user", "system", "developer")
    return max((index + 1 for index, item in enumerate(history) if field(item, "role") not in theirs), default=0)


def digest(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
