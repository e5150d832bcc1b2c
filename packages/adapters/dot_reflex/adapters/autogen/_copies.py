"""Making the supervised copy of an agent or a team, and of everything in it."""

import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar

from autogen_agentchat.agents import (
    AssistantAgent,
    BaseChatAgent,
    CodeExecutorAgent,
    MessageFilterAgent,
    SocietyOfMindAgent,
    UserProxyAgent,
)
from autogen_agentchat.teams import BaseGroupChat, MagenticOneGroupChat
from autogen_core.models import ChatCompletionClient

from ..._model._errors import InputError
from ..._supervisor import Supervisor
from .._shared.relays import Relays
from . import _private
from ._agents import Person, SupervisedAgent, SupervisedAssistant, SupervisedExecutor, SupervisedStranger
from ._chat import Chat
from ._client import SupervisedClient
from ._supervised import Supervised
from ._teams import SupervisedTeam
from ._turn import Role

_Thing = TypeVar("_Thing")
_FRONTS: dict[type, type[Supervised]] = {
    AssistantAgent: SupervisedAssistant,
    CodeExecutorAgent: SupervisedExecutor,
    SocietyOfMindAgent: SupervisedAgent,
    UserProxyAgent: Person,
    BaseGroupChat: SupervisedTeam,
    BaseChatAgent: SupervisedStranger,
}


def supervised(thing: _Thing, supervisor: Supervisor | None) -> _Thing:
    if isinstance(thing, UserProxyAgent):
        raise InputError("a UserProxyAgent is a person, and needs no supervision; supervise its team")
    if isinstance(thing, Supervised) and supervisor in (None, thing.dot_reflex_role.chat.relays.supervisor):
        return thing
    earlier = [part.dot_reflex_role.chat.relays for part in _within(thing) if isinstance(part, Supervised)]
    relays = Relays("autogen", supervisor or next((relays.supervisor for relays in earlier), None))
    if not isinstance(thing, Supervised) and any(other.settings != relays.settings for other in earlier):
        warnings.warn("dot-reflex: a team is one run, so its members' own settings give way to its", stacklevel=3)
    relays.check_alternates(ChatCompletionClient, "`models` takes names and AutoGen model clients")
    return _leader(thing, relays)


def _within(thing: object) -> Iterator[Any]:
    _private.check(thing)
    yield thing
    for part in _private.parts_of(thing):
        yield from _within(part)


def _leader(thing: _Thing, relays: Relays) -> _Thing:
    chat = Chat(relays)
    everything = list(_within(thing))
    # These give no way back to a speaker in the middle of its turn.
    chat.is_resumable = not isinstance(thing, MagenticOneGroupChat) and not any(
        isinstance(part, BaseGroupChat) for part in everything[1:]
    )
    if not chat.is_resumable and relays.settings.ask == "pause":
        warnings.warn("dot-reflex: Magentic-One and nested teams cannot pause, so questions get a no", stacklevel=4)
    agents = [part for part in everything if not _private.parts_of(part)]
    workers = [agent for agent in agents if not isinstance(agent, UserProxyAgent)]
    talks_to_a_person = len(workers) == 1 and len(agents) > 1
    return _copy(thing, Role(chat, leads=True, answers=not talks_to_a_person), talks_to_a_person)


def _copy(thing: _Thing, role: Role, members_answer: bool) -> _Thing:
    if isinstance(thing, BaseGroupChat) and _private.has_run(thing):
        raise InputError("this team has already run or loaded a state; supervise it first")
    is_filter = isinstance(thing, MessageFilterAgent)
    kind = type(thing).__bases__[1] if isinstance(thing, Supervised) else type(thing)
    made: Any = object.__new__(kind if is_filter else _class_for(kind))
    vars(made).update(vars(thing), dot_reflex_role=role)
    inner = role if is_filter else Role(role.chat, leads=False, answers=members_answer)
    _private.set_parts(made, [_copy(part, inner, members_answer) for part in _private.parts_of(thing)])
    if client := _private.client_of(made):
        _private.set_client(made, SupervisedClient(client, made))
    if isinstance(made, AssistantAgent):
        _private.copy_workbenches(made, lambda sub: _sub_agent(sub, thing, role.chat.relays))
    if isinstance(made, SupervisedTeam):
        parts = list(_within(made))
        made.dot_reflex_members = {part.name: part for part in parts if isinstance(part, SupervisedAgent)}
        made.dot_reflex_people = {part.name for part in parts if isinstance(part, Person)}
    if isinstance(made, SupervisedStranger):
        warnings.warn(
            f"dot-reflex: {made.name} has a loop of its own. Its answers are judged and the calls that it reports "
            "are recorded, but its calls cannot be blocked, nor its model steered or switched.",
            stacklevel=1,
        )
    result: _Thing = made
    return result


def _sub_agent(sub: object, caller: object, relays: Relays) -> object:
    """One that the user supervised apart keeps its own supervisor. Any other has its caller's."""
    inherited = caller.dot_reflex_role.chat.relays if isinstance(caller, Supervised) else None
    is_apart = isinstance(sub, Supervised) and sub.dot_reflex_role.chat.relays is not inherited
    return sub if is_apart else _leader(sub, relays)


@cache
def _class_for(kind: type) -> type:
    front = next((front for base, front in _FRONTS.items() if issubclass(kind, base)), None)
    if front is None:
        raise InputError(f"cannot supervise a {kind.__name__}: it is neither a BaseChatAgent nor a BaseGroupChat")
    names = {"__module__": kind.__module__, "__qualname__": kind.__qualname__, "__doc__": kind.__doc__}
    return type(kind.__name__, (front, kind), names)
