"""The golden scenarios in `scenarios/`: what the model says, what tools return, and what must follow."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, field_validator

from .._model._vocabulary import Action, Directive, OutcomeStatus

PRIMARY = "primary"


class _Data(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Expected(_Data):
    """A verdict. Others may accompany `signals`; `says` are parts of its message."""

    action: Action = "continue"
    directive: Directive = "proceed"
    signals: list[str] = []
    says: list[str] = []


class UserTurn(_Data):
    user: str
    verdict: Expected = Expected()


class ModelStep(_Data):
    """One request to the model."""

    model: str = PRIMARY  # which model must get it
    meanwhile: dict[str, str] = {}  # files that a person writes while the model thinks


class ScriptedCall(ModelStep):
    tool: str = Field(alias="call")
    arguments: dict[str, Any] = Field(alias="with")
    id: str | None = None
    returns: str = "ok"
    raises: str | None = None  # "BuiltinError: text"
    runs: bool = True
    on_call: Expected = Expected()
    on_result: Expected = Expected()


class ParallelCalls(ModelStep):
    together: list[ScriptedCall]


class Answer(ModelStep):
    answer: str
    verdict: Expected = Expected(action="stop_successfully")


class ProviderError(ModelStep):
    error: int
    verdict: Expected = Expected()


class Person(_Data):
    by: Literal["callback", "pause"]
    approves: bool


class ScriptedDecider(_Data):
    replies: Any = None  # an action, or anything else to be returned as it is
    hangs: bool = False


class ExpectedTrajectory(_Data):
    """The last one that the decider was shown."""

    task_summary: str
    tools: list[str]
    signals: list[str] = []
    contains: list[str] = []


Step = UserTurn | ScriptedCall | ParallelCalls | Answer | ProviderError


class Scenario(_Data):
    name: str
    about: str
    settings: dict[str, Any] = {}  # keys of reflex.toml; {workspace} and {python} are filled in
    files: dict[str, str] = {}
    person: Person | None = None
    decider: ScriptedDecider | None = None
    steps: list[Step]
    outcome: OutcomeStatus | None
    files_after: dict[str, str | None] = {}
    trajectory: ExpectedTrajectory | None = None
    secret: str | None = None  # reaches the worker model, and nothing else

    @field_validator("steps", mode="before")
    @classmethod
    def _repeat(cls, steps: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """`times: N` on a step stands for N copies of it."""
        return [{k: v for k, v in step.items() if k != "times"} for step in steps for _ in range(step.get("times", 1))]

    @property
    def turns(self) -> list[UserTurn]:
        return [step for step in self.steps if isinstance(step, UserTurn)]

    @property
    def requests(self) -> list[ModelStep]:
        return [step for step in self.steps if isinstance(step, ModelStep)]

    @property
    def calls(self) -> list[ScriptedCall]:
        return [call for step in self.steps for call in calls_of(step)]

    def replies(self) -> Iterator[str]:
        """What the end user gets for each turn that ends: its answer, or the halt text."""
        for step in self.steps:
            verdicts = [verdict for call in calls_of(step) for verdict in (call.on_call, call.on_result)]
            verdicts += [step.verdict] if isinstance(step, Answer | ProviderError) else []
            if any(verdict.directive == "halt" for verdict in verdicts):
                yield self.settings["halt_message"]
            elif isinstance(step, Answer) and step.verdict.directive in ("proceed", "pause"):
                yield step.answer

    def verdicts(self) -> Iterator[tuple[str, Expected]]:
        """Every expected verdict, with the kind of event that it is for."""
        for call in self.calls:
            yield from (("call", call.on_call), ("result", call.on_result))
        for kind, name in ((UserTurn, "user"), (Answer, "answer"), (ProviderError, "error")):
            yield from ((name, step.verdict) for step in self.steps if isinstance(step, kind))

    @property
    def needs(self) -> set[str]:
        """The features, as the support table names them, that this scenario cannot pass without."""
        seen = {(kind, verdict.directive) for kind, verdict in self.verdicts()}
        directives = {directive for _, directive in seen}
        needed = {
            "block": not all(call.runs for call in self.calls),
            "steer": ("result", "steer") in seen,
            "send_back": ("answer", "block") in seen,
            "switch": "switch" in directives,
            "pause": "pause" in directives,
            "pause_elsewhere": bool({("result", "pause"), ("answer", "pause")} & seen),
            "halt": "halt" in directives,
            "routing": "context" in self.settings,
            "tool_errors": any(call.raises for call in self.calls),
            "model_errors": any(kind == "error" for kind, _ in seen),
            "usage": bool({"tokens", "cost"} & set(self.settings.get("limits", {}))),
            "chat": len(self.turns) > 1,
            "callback": bool(self.person and self.person.by == "callback"),
        }
        return {feature for feature, is_needed in needed.items() if is_needed}


def calls_of(step: object) -> list[ScriptedCall]:
    return step.together if isinstance(step, ParallelCalls) else [step] if isinstance(step, ScriptedCall) else []


@cache
def load_scenarios() -> dict[str, Scenario]:
    scenarios: list[Scenario] = []
    for file in sorted((files(__package__) / "scenarios").iterdir(), key=lambda file: file.name):
        if file.name.endswith(".yaml"):
            scenarios += map(Scenario.model_validate, yaml.safe_load(file.read_text(encoding="utf-8"))["scenarios"])
    return {scenario.name: scenario for scenario in scenarios}


def load_replicas_scenario() -> Scenario:
    return Scenario.model_validate(yaml.safe_load((files(__package__) / "replicas.yaml").read_text(encoding="utf-8")))
