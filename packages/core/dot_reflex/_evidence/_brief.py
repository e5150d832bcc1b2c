"""The brief: what the user wants, permits and rules out, and what the agent has listed as still to do."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from .._model._events import Completion, Event, Task, ToolCall, request_in
from .._model._ports import Reader
from .._model._readings import Act, Claims, Request
from .._model._state import Stateful, remember, with_tuples
from .._model._steps import Classification
from .._model._text import one_line
from ._calls import Call, Result

_MOST_ACTS = 40
_MOST_TODOS = 100
_TODO_TEXT = ("content", "step", "title", "subject", "description", "task", "text")
_OPEN = ("pending", "todo", "open", "not_started", "not-started")
_UNDER_WAY = ("in_progress", "in-progress", "doing")
# Asking for one of these is asking for what leads up to it.
_IMPLIED_BY = {
    "commit": ("push", "force_push", "merge", "deploy", "publish"),
    "push": ("force_push", "merge", "deploy", "publish"),
}


def _acts(saved: Any) -> tuple[Act, ...]:
    return tuple(Act(**with_tuples(act)) for act in saved)


def _form(acts: tuple[Act, ...]) -> list[dict[str, Any]]:
    return [act._asdict() for act in acts]


def _lifts(request: Request, ban: Act) -> bool:
    """Whether a later turn asks for the very thing, and does not rule it out again."""
    if ban.verb in ("edit", "add"):
        subjects = ["tests"] if ban.scope == "tests" else ban.names
        return any(name in word or word in name for name in subjects for word in request.wanted)
    return any(verb in request.wanted for verb in (ban.verb, *_IMPLIED_BY.get(ban.verb, ())))


def _listed_todos(arguments: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """To-do tools differ in their names, and agree in sending a list of items that each have a status."""
    for value in arguments.values():
        for item in value if isinstance(value, list | tuple) else ():
            if isinstance(item, Mapping) and isinstance(item.get("status"), str):
                text = next((item[key] for key in _TODO_TEXT if isinstance(item.get(key), str)), "")
                yield one_line(text, 120), item["status"].lower()


class Brief(Stateful):
    """Only a user's own turn adds to what is permitted. Anyone who may speak in one can rule things out."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.request = Request()
        self.run_is_trusted = False
        self.permitted: tuple[Act, ...] = ()  # for this turn
        self.granted: tuple[str, ...] = ()
        self.ruled_out: tuple[Act, ...] = ()
        self.standing_rules: tuple[Act, ...] = ()  # from AGENTS.md and the like
        self.wanted: dict[str, bool] = {}  # verbs asked for in any turn, and whether by a trusted user
        self.offered: tuple[Act, ...] = ()  # by the answer that the user will reply to
        self.offered_a_choice = False
        self.proposed: tuple[str, ...] = ()
        self.quoted: tuple[str, ...] = ()  # the prohibitions that the agent was reminded of in this turn
        self.todos: dict[str, str] = {}  # those listed in this turn, with their status
        self.carried_out: tuple[str, ...] = ()  # a deploy or a release, which the next turn must ask for anew
        self.began = False  # whether anything but looking has been done in this turn

    @property
    def asks_test_change(self) -> bool:
        return self.request.asks_test_change

    @property
    def asks_repetition(self) -> bool:
        return self.request.asks_repetition

    @property
    def protects_tests(self) -> bool:
        return self.request.protects_tests

    @property
    def prohibitions(self) -> tuple[Act, ...]:
        """The user may ask for what a standing rule forbids."""
        asked = self.request._replace(wanted=tuple(self.wanted))
        return (*self.ruled_out, *(ban for ban in self.standing_rules if not _lifts(asked, ban)))

    @property
    def open_todos(self) -> list[str]:
        """The item in hand is often finished and not ticked off, so it counts only beside others."""
        if not any(status in _OPEN for status in self.todos.values()):
            return []
        return [text for text, status in self.todos.items() if status in (*_UNDER_WAY, *_OPEN)]

    def on_event(self, event: Event) -> None:
        if isinstance(event, Task):
            self.run_is_trusted = bool(event.trusted)
        if (text := request_in(event)) is not None:
            self._hear(text, getattr(event, "trusted", None), getattr(event, "instructions", None))
        elif isinstance(event, ToolCall | Completion):
            self.offered = self.proposed = ()

    def _hear(self, text: str, trusted: bool | None, instructions: str | None) -> None:
        request = self._reader.request(text)
        agreed = self._agreed_to(request)
        taken_up = (
            *(self.proposed if request.agrees else ()),
            *(word for act in agreed for word in (act.verb, *act.names)),
        )
        request = request._replace(mentioned=(*request.mentioned, *taken_up), wanted=(*request.wanted, *taken_up))
        self.request = request
        kept = (ban for ban in self.ruled_out if ban.lasts != "turn" and not _lifts(request, ban))
        self.ruled_out = (*request.ruled_out, *kept)[:_MOST_ACTS]
        is_trusted = self.run_is_trusted if trusted is None else trusted
        self.permitted = (*request.ordered, *agreed)[:_MOST_ACTS] if is_trusted else ()
        ended = {ban.verb for ban in request.ruled_out} | (
            {"deploy", "publish", "migrate"} if self.carried_out else set()
        )
        self.wanted, self.carried_out = {verb: by for verb, by in self.wanted.items() if verb not in ended}, ()
        for verb in request.wanted:
            remember(self.wanted, verb, is_trusted or self.wanted.get(verb, False), 100)
        self.granted = request.granted if is_trusted else ()
        self.offered, self.proposed, self.quoted, self.todos, self.began = (), (), (), {}, False
        if instructions:
            self.standing_rules = self._reader.instructions(instructions)

    def _agreed_to(self, request: Request) -> tuple[Act, ...]:
        """A yes takes all that was offered, unless it was a choice. "Remove it" takes the one offer with that verb."""
        if request.agrees and not self.offered_a_choice:
            return self.offered
        echoed = tuple(act for act in self.offered if act.verb in request.echoes)
        return echoed if len({act.names for act in echoed}) == 1 else ()

    def verbs_in_name(self, tool: str) -> list[str]:
        """What a user would call the act of a tool, so that their words can be held against it."""
        return self._reader.verbs_in_name(tool) if tool else []

    def answered(self, claims: Claims) -> None:
        self.offered, self.offered_a_choice = claims.offers, claims.offers_a_choice
        self.proposed = claims.proposed

    def remind_of(self, ban: Act) -> None:
        self.quoted = (*self.quoted, ban.quote)[-_MOST_ACTS:]

    def on_call(self, call: Call, event: ToolCall, found: Classification) -> None:
        if call.effect != "read" or call.shell:
            return
        arguments = event.arguments
        if listed := dict(islice(_listed_todos(arguments), _MOST_TODOS)):
            self.todos = self.todos | listed if arguments.get("merge") is True else listed
        elif isinstance(status := arguments.get("status"), str):
            number = f"#{arguments.get('taskId')} "
            self.todos |= {text: status for text in self.todos if text.startswith(number)}

    def on_result(self, result: Result) -> None:
        call = result.call
        self.began |= not (result.failed or call.only_looks)
        for step in call.steps if not result.failed else ():
            self.carried_out += tuple(
                verb for verb in step.verbs[:1] if step.unless_asked and verb not in self.carried_out
            )
        if call.tool == "TaskCreate" and (number := re.search(r"\d+", result.output[:100])):  # one item for each call
            remember(
                self.todos, f"#{number[0]} {one_line(result.output.rpartition(': ')[2], 120)}", "open", _MOST_TODOS
            )

    def dump(self) -> dict[str, Any]:
        request = {name: value for name, value in self.request._asdict().items() if value}
        return {
            "request": request | {"ordered": _form(self.request.ordered), "ruled_out": []},
            "trusted": self.run_is_trusted,
            "permitted": _form(self.permitted),
            "granted": self.granted,
            "ruled_out": _form(self.ruled_out),
            "standing_rules": _form(self.standing_rules),
            "wanted": self.wanted,
            "offered": _form(self.offered),
            "offered_a_choice": self.offered_a_choice,
            "proposed": self.proposed,
            "quoted": self.quoted,
            "todos": self.todos,
            "carried_out": self.carried_out,
            "began": self.began,
        }

    def load(self, saved: Mapping[str, Any]) -> None:
        self.request = Request(**with_tuples(saved["request"]))._replace(ordered=_acts(saved["request"]["ordered"]))
        self.run_is_trusted, self.todos, self.began = saved["trusted"], saved["todos"], saved["began"]
        self.permitted, self.offered = _acts(saved["permitted"]), _acts(saved["offered"])
        self.ruled_out, self.standing_rules = _acts(saved["ruled_out"]), _acts(saved["standing_rules"])
        self.granted, self.wanted = tuple(saved["granted"]), saved["wanted"]
        self.proposed, self.carried_out = tuple(saved["proposed"]), tuple(saved["carried_out"])
        self.quoted, self.offered_a_choice = tuple(saved["quoted"]), saved["offered_a_choice"]
