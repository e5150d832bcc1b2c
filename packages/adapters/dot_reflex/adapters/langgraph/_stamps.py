"""What a conversation remembers of its run. It rides on the messages, so a graph's state needs no new key."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypedDict
from zlib import crc32

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_messages
from langgraph.types import Command

from ...kit import Recent, checked

KEY = "dot_reflex"  # in `response_metadata`, which no provider is sent
# Saved stamps hold a digest of these settings. Any other counts only once it is set, so an upgrade keeps its threads.
_ALWAYS_DIGESTED = """
    mode workspace checks effects allow deny approve commands tools paths hosts cannot_tell ask models signals decider
    decision_points fallback context redact halt_message limits steps seconds tokens cost retries replans rollbacks
    branches switches verifications check_attempts check_seconds decider_seconds wait_seconds answer_seconds receipts
    keep days megabytes checkpoints enabled file_megabytes source
"""


class Stamp(TypedDict):
    """On each response of the model."""

    version: int
    run: str
    parent: str | None  # the run whose tool called this agent
    settings: int  # a digest: agents under different settings do not share a run
    responses: int  # of the run so far
    summary: str | None  # the id of the summary that the history began with
    told: list[str]  # the supervisor's messages, which the model saw just before this response


# For a message that the user's own hook has rebuilt, and for the chunks of a streamed one.
_BY_MESSAGE_ID: Recent[str | None, Stamp] = Recent(4096)


def digest_of(settings: Any) -> int:
    def shown(table: Any) -> str:
        if not hasattr(table, "_field_defaults"):
            return ascii(table)
        always, defaults = _ALWAYS_DIGESTED.split(), table._field_defaults
        values = {name: value for name, value in table._asdict().items() if name in always or value != defaults[name]}
        return f"{type(table).__name__}({', '.join(f'{name}={shown(value)}' for name, value in values.items())})"

    return crc32(
        shown(
            settings._replace(models=(), store=None, rules=(), cannot_tell=settings.cannot_tell or "continue")
        ).encode()
    )


def put_stamp(message: AIMessage, stamp: Stamp) -> None:
    message.response_metadata = {**message.response_metadata, KEY: stamp}
    if message.id:
        _BY_MESSAGE_ID.put(message.id, stamp)


def stamp_of(message: object) -> Stamp | None:
    if not isinstance(message, AIMessage):
        return None
    return checked_stamp(message.response_metadata.get(KEY) or _BY_MESSAGE_ID.get(message.id))


def checked_stamp(stamp: object) -> Stamp | None:
    return None if stamp is None else checked(stamp, Stamp.__required_keys__)


def unstamped(message: Any) -> Any:
    """A run's id would make every prompt new to LangChain's response cache."""
    if KEY not in message.response_metadata:
        return message
    metadata = {key: value for key, value in message.response_metadata.items() if key != KEY}
    return message.model_copy(update={"response_metadata": metadata})


def leave_word(message: ToolMessage, steers: list[str], halt: str | None) -> None:
    """For the next request to the model, which another process may make."""
    message.response_metadata = {**message.response_metadata, KEY: {"steers": steers, "halt": halt}}


def words_left(messages: Sequence[BaseMessage]) -> list[dict[str, Any]]:
    results = (message for message in messages if isinstance(message, ToolMessage))
    return [result.response_metadata[KEY] for result in results if KEY in result.response_metadata]


def woven(messages: Sequence[Any], run: str, latest: Sequence[BaseMessage]) -> list[Any]:
    """The history as the model sees it, with each of the supervisor's messages where it was first shown."""
    shown: list[Any] = []
    for message in messages:
        if (stamp := stamp_of(message)) and stamp["run"] == run:
            shown += map(HumanMessage, stamp["told"])
        shown.append(message)
    return [*shown, *latest]


def is_summary(message: BaseMessage) -> bool:
    return message.additional_kwargs.get("lc_source") == "summarization"


def user_text(messages: Sequence[BaseMessage]) -> str | None:
    """What the user said last, with whatever they said straight before it."""
    said: list[str] = []
    for message in reversed(messages):
        if isinstance(message, HumanMessage) and not is_summary(message):
            said.insert(0, str(message.text))
        elif said:
            break
    return "\n\n".join(said) if said else None


def held_in(state: Any, key: str) -> Any:
    """What a state or an update holds as its messages. It is a mapping, an object, or the list itself."""
    return state.get(key) if isinstance(state, Mapping) else getattr(state, key, state)


def raw_messages(state: Any, key: str) -> list[Any]:
    found = held_in(state, key)
    return list(found) if isinstance(found, list) else [found] if isinstance(found, BaseMessage) else []


def history_in(state: Any, key: str) -> list[BaseMessage]:
    return convert_to_messages(raw_messages(state, key))


def messages_written(output: Any, key: str) -> Iterator[BaseMessage]:
    """The messages in what a node or a tool returned."""
    if isinstance(output, BaseMessage):
        yield output
    elif isinstance(output, Command):
        yield from messages_written(output.update, key)
    else:
        for item in raw_messages(output, key):
            yield from messages_written(item, key)
