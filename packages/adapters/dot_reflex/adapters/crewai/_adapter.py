"""What one call of `supervise()` keeps between kickoffs: its runs, its alternates and its chats."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from contextvars import Context
from typing import Any, NamedTuple

from crewai import LLM, BaseLLM
from crewai.llms.base_llm import call_stream_override
from crewai.types.streaming import CrewStreamingOutput

from ... import InputError, Run, Supervisor
from ...kit import Adapter, Conversation, Links, Recent
from . import _private

ADAPTER = "_dot_reflex"
_ENDPOINTS = ("base_url", "api_base")
_log = logging.getLogger("dot_reflex")


class Ending(NamedTuple):
    run: Run
    state: str | None = None  # set on a pause


ENDINGS: Links[Ending] = Links()  # by output; an attribute of ours would be compared and pickled with it


class CrewAdapter(Adapter):
    def __init__(self, supervisor: Supervisor | None) -> None:
        super().__init__(supervisor, model=BaseLLM, unable=() if _private.check() else ["pause"])
        self.latest: Ending | None = None
        self._named: dict[tuple[object, ...], BaseLLM | None] = {}
        self._answers: Recent[int, tuple[str, list[str]]] = Recent(2000)  # by id(), which the text keeps taken

    def model_for(self, model: Any, primary: BaseLLM) -> BaseLLM:
        """The LLM for an entry of `models`. A name of the primary's provider keeps the primary's endpoint and key."""
        if not isinstance(model, str):
            return model or primary
        access = {option: value for option in (*_ENDPOINTS, "api_key") if (value := getattr(primary, option, None))}
        key = model, type(primary), primary.provider, *access.items()
        if key not in self._named:
            name = model if "/" in model or access.keys().isdisjoint(_ENDPOINTS) else f"{primary.provider}/{model}"
            try:
                near = name.startswith(f"{primary.provider}/") or _private.is_served_like(name, primary)
                self._named[key] = LLM(model=name, **(access if near else {}))
            except Exception as error:
                _log.warning("cannot switch to %s, so %s goes on: %s", model, primary.model, error)
                self._named[key] = None
        return self._named[key] or primary

    def review(self, conversation: Conversation, agent: Any, prompt: str) -> str:
        """Ask the agent's model outside the kickoff's context, whose hooks and streams would take the reply in."""
        llm = self.model_for(conversation.run.model, agent.llm)

        def ask() -> str:
            with call_stream_override(llm, False):
                return str(llm.call(prompt))

        return Context().run(ask)

    def note_answer(self, texts: Iterable[object], run_id: str) -> None:
        """CrewAI has no chat id. A chat is known by the very string that it was given: equal text proves nothing."""
        unclaimed = [run_id]  # shared by the texts, since only one kickoff can go on from them
        for text in texts:
            if isinstance(text, str) and len(text) > 1:  # shorter strings are shared by the whole process
                self._answers.put(id(text), (text, unclaimed))

    def chat_in(self, given: object) -> str | None:
        """The run whose last answer is among a kickoff's messages or inputs."""
        for text in reversed(list(_strings(given))):
            if found := self._answers.pop(id(text)):
                with suppress(IndexError):
                    return found[1].pop()
        return None


def adapter_of(thing: object) -> CrewAdapter | None:
    return _private.notes_on(thing).get(ADAPTER)


def ending_of(result: object) -> Ending:
    if isinstance(result, CrewStreamingOutput):
        if not result.is_completed or result.is_cancelled:
            raise InputError("read the stream to its end first; CrewAI starts the run only when it is read")
        result = result.result
    adapter = adapter_of(result)
    if ending := adapter.latest if adapter else ENDINGS.get(result):
        return ending
    raise InputError(f"this {type(result).__name__} did not come from a supervised kickoff")


def _strings(value: object, depth: int = 4) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item, depth - 1)
