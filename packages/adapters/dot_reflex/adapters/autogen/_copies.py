"""Making the supervised copy of an agent or a team, and of everything in it."""

from collections.abc import Iterator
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

from ... import InputError, Supervisor
from ...kit import Adapter, mixed, unmixed, warn
from . import _private
from ._agents import Person, SupervisedAgent, SupervisedAssistant, SupervisedExecutor, SupervisedStranger
from ._client import SupervisedClient
from ._invocation import Role
from ._state import SharedState
from ._supervised import Supervised
from ._teams import SupervisedTeam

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
    if isinstance(thing, Supervised) and supervisor in (None, thing.dot_reflex_role.state.adapter.supervisor):
        return thing
    earlier = [part.dot_reflex_role.state.adapter for part in _within(thing) if isinstance(part, Supervised)]
    adapter = Adapter(supervisor or next((other.supervisor for other in earlier), None), model=ChatCompletionClient)
    if not isinstance(thing, Supervised) and any(other.settings != adapter.settings for other in earlier):
        warn("a team is one run, so its members' own settings give way to its")
    return _leader(thing, adapter)


def _within(thing: object) -> Iterator[Any]:
    _private.check(thing)
    yield thing
    for part in _private.parts_of(thing):
        yield from _within(part)


def _leader(thing: _Thing, adapter: Adapter) -> _Thing:
    everything = list(_within(thing))
    # These give no way back to a speaker in the middle of its turn.
    is_plain = not isinstance(thing, MagenticOneGroupChat) and not any(
        isinstance(part, BaseGroupChat) for part in everything[1:]
    )
    if not is_plain and adapter.pauses:
        warn("Magentic-One and nested teams cannot pause, so questions get a no")
    state = SharedState(adapter, is_resumable=is_plain and all(map(_private.can_resume, everything)))
    state.stops_its_team = _private.can_stop(thing)
    agents = [part for part in everything if not _private.parts_of(part)]
    workers = [agent for agent in agents if not isinstance(agent, UserProxyAgent)]
    talks_to_a_person = len(workers) == 1 and len(agents) > 1
    return _copy(thing, Role(state, leads=True, answers=not talks_to_a_person), talks_to_a_person)


def _copy(thing: _Thing, role: Role, members_answer: bool) -> _Thing:
    if isinstance(thing, BaseGroupChat) and _private.has_run(thing):
        raise InputError("this team has already run or loaded a state; supervise it first")
    is_filter = isinstance(thing, MessageFilterAgent)
    kind = unmixed(Supervised, type(thing))
    made: Any = object.__new__(kind if is_filter else _class_for(kind))
    vars(made).update(vars(thing), dot_reflex_role=role)
    inner = role if is_filter else Role(role.state, leads=False, answers=members_answer)
    _private.set_parts(made, [_copy(part, inner, members_answer) for part in _private.parts_of(thing)])
    if client := _private.client_of(made):
        _private.set_client(made, SupervisedClient(client, made))  # type: ignore[abstract]
    if _private.has(made, "workbench"):
        _private.copy_workbenches(made, lambda sub: _sub_agent(sub, thing, role.state.adapter))
    if isinstance(made, SupervisedTeam):
        parts = list(_within(made))
        made.dot_reflex_members = {part.name: part for part in parts if isinstance(part, SupervisedAgent)}
        made.dot_reflex_people = {part.name for part in parts if isinstance(part, Person)}
    if isinstance(made, SupervisedStranger):
        warn(
            f"{made.name} has a loop of its own. Its answers are judged and the calls that it reports "
            "are recorded, but its calls cannot be blocked, nor its model steered or switched."
        )
    result: _Thing = made
    return result


def _sub_agent(sub: object, caller: object, adapter: Adapter) -> object:
    """One that the user supervised apart keeps its own supervisor. Any other has its caller's."""
    inherited = caller.dot_reflex_role.state.adapter if isinstance(caller, Supervised) else None
    is_apart = isinstance(sub, Supervised) and sub.dot_reflex_role.state.adapter is not inherited
    return sub if is_apart else _leader(sub, adapter)


def _class_for(kind: type) -> Any:
    front: Any = next((front for base, front in _FRONTS.items() if issubclass(kind, base)), None)
    if front is None:
        raise InputError(f"cannot supervise a {kind.__name__}: it is neither a BaseChatAgent nor a BaseGroupChat")
    return mixed(front, kind)
