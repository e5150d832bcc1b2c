"""A user's own scenarios, played against their own supervisor. No model is asked, and no tool or check is run."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from .. import Approval, Completion, Event, InputError, Message, ModelError, Supervisor, ToolCall, ToolResult, Verdict
from .._host._settings import laid_over
from .._host._settings._files import MAX_BYTES, bytes_of, text_of
from .._model._text import one_line
from .._model._vocabulary import OutcomeStatus
from .._policy._rulebook import UNEVALUATED
from .._stores._memory import MemoryStore
from ._scenario import Answer, Expected, ProviderError, Scenario, ScriptedCall, UserTurn, calls_of

_NEED_AN_ADAPTER = ("files", "files_after", "decider", "trajectory", "secret")


class PolicyScenario(Scenario):
    about: str = ""
    outcome: OutcomeStatus | None = None
    labels: dict[str, str] = {}  # noqa: RUF012


def check_policy(supervisor: Supervisor, file: str | os.PathLike[str]) -> dict[str, list[str]]:
    """Each scenario in a YAML file, by name, with the ways in which `supervisor` differs from what it expects."""
    return {scenario.name: list(_Play(supervisor, scenario).faults()) for scenario in _read(Path(file))}


def _read(file: Path) -> list[PolicyScenario]:
    if not file.is_file():
        raise InputError(f"{file}: there is no such file")
    if len(data := bytes_of(str(file))) > MAX_BYTES:
        raise InputError(f"{file}: a file of scenarios may hold at most 1 MB")
    if "\ufffd" in (text := text_of(data)):
        raise InputError(f"{file}: this is not valid text; save the file as UTF-8")
    try:
        document = yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{file}: not valid YAML: {one_line(str(error), 300)}") from None
    entries = document.get("scenarios") if isinstance(document, dict) else None
    if not (entries and isinstance(entries, list)):
        raise InputError(f"{file}: it needs a list under `scenarios:`")
    scenarios = [_scenario(f"{file}: scenario {number}", entry) for number, entry in enumerate(entries, 1)]
    if len({scenario.name for scenario in scenarios}) < len(scenarios):
        raise InputError(f"{file}: two scenarios have the same name")
    return scenarios


def _scenario(place: str, entry: Any) -> PolicyScenario:
    try:
        scenario = PolicyScenario.model_validate(entry)
    except ValidationError as error:
        raise InputError(f"{place}: {_cause(error)}") from None
    except (AttributeError, TypeError):
        raise InputError(f"{place}: its steps must be a list of tables, and `times` a whole number") from None
    if unusable := [key for key in _NEED_AN_ADAPTER if key in scenario.model_fields_set]:
        raise InputError(f"{place}: `{unusable[0]}` is only for the scenarios that test an adapter")
    if not scenario.steps:
        raise InputError(f"{place}: it has no steps")
    return scenario


def _cause(error: ValidationError) -> str:
    """A step is tried as every kind, so the fault that counts is in the kind that it misses least."""
    faults = error.errors()
    rivals = [fault["loc"][:3] for fault in faults if fault["loc"][:2] == faults[0]["loc"][:2]]
    fault = next(fault for fault in faults if fault["loc"][:3] == min(rivals, key=rivals.count))
    where = fault["loc"]
    if where[:1] == ("steps",) and len(where) > 2:
        where = (f"step {int(where[1]) + 1}", *where[3:])
    return ": ".join([*map(str, where), fault["msg"]])


class _Play:
    def __init__(self, supervisor: Supervisor, scenario: PolicyScenario) -> None:
        self._scenario, parts, person = scenario, supervisor._parts, scenario.person
        settings = laid_over(parts.settings, scenario.settings)
        can_ask = person or parts.ask or settings.ask != "nobody"
        # Nothing reaches the real store, workspace or approvers.
        settings = settings._replace(
            mode="enforce", ask="pause" if can_ask else "nobody", store=None, workspace=None, checks=(), notify=()
        )
        ask = (lambda _: person.approves) if person and person.by == "callback" else None
        rehearsal = object.__new__(Supervisor)
        rehearsal._parts = parts._replace(settings=settings, store=MemoryStore(), ask=ask, on_question=None)
        self._run = rehearsal.start(labels=scenario.labels)

    def faults(self) -> Iterator[str]:
        for number, step in enumerate(self._scenario.steps, 1):
            yield from (f"step {number}: {fault}" for fault in self._step(number, step))
        outcome, wanted = self._run.outcome and self._run.outcome.status, self._scenario.outcome
        if "outcome" in self._scenario.model_fields_set and outcome != wanted:
            yield f"the outcome is {outcome}, not {wanted}"

    def _step(self, number: int, step: object) -> Iterator[str]:
        if isinstance(step, UserTurn):
            yield from _differences(step.verdict, self._tell(Message("user", step.user))[0])
        elif isinstance(step, Answer):
            expected = step.verdict if "verdict" in step.model_fields_set else Expected()
            yield from _differences(expected, self._tell(Completion(step.answer))[0])
        elif isinstance(step, ProviderError):
            yield from _differences(step.verdict, self._tell(ModelError(f"HTTP {step.error}"))[0])
        calls = [(call.id or f"{number}.{index}", call) for index, call in enumerate(calls_of(step))]
        verdicts = [self._tell(ToolCall(id, call.tool, call.arguments)) for id, call in calls]  # all before any result
        for (id, call), (first, last) in zip(calls, verdicts, strict=True):
            yield from (f"{call.tool}: {fault}" for fault in self._call(id, call, first, last))

    def _call(self, id: str, call: ScriptedCall, first: Verdict, last: Verdict) -> Iterator[str]:
        runs = last.directive == "proceed"
        if runs != call.runs:
            yield "it ran, and must not" if runs else f"it did not run. {last.rationale}"
        yield from _differences(call.on_call, first)
        if UNEVALUATED in first.rationale and not call.on_call.says:  # a misspelt argument would pass unseen
            cause = first.rationale.partition(UNEVALUATED)[2].strip()
            logging.getLogger("dot_reflex").warning(
                "%s: a rule on %s could not be evaluated: %s", *map(one_line, (self._scenario.name, call.tool, cause))
            )
        if runs:
            failure = call.raises and ("timeout" if call.raises.startswith("TimeoutError") else "error")
            result = ToolResult(id, call.raises or call.returns, status=failure or None)  # type: ignore[arg-type]
            yield from _differences(call.on_result, self._tell(result)[0])
        elif last.directive != "pause":
            self._run.observe(ToolResult(id, last.message, status="blocked"))

    def _tell(self, event: Event) -> tuple[Verdict, Verdict]:
        """The first verdict, and the one after any answer from the scenario's person."""
        verdict, person = self._run.observe(event), self._scenario.person
        if verdict.directive == "pause" and verdict.question and person:
            return verdict, self._run.observe(Approval(verdict.question.id, person.approves))
        return verdict, verdict


def _differences(expected: Expected, verdict: Verdict) -> Iterator[str]:
    """Only what the scenario spells out is expected."""
    for name in ("action", "directive"):
        if name in expected.model_fields_set and getattr(expected, name) != getattr(verdict, name):
            yield f"the {name} is {getattr(verdict, name)}, not {getattr(expected, name)}. {verdict.rationale}".strip()
    yield from (f"there is no signal {name}" for name in expected.signals if name not in verdict.signals)
    yield from (f"{part!r} is not in {verdict.message!r}" for part in expected.says if part not in verdict.message)
