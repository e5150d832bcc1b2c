"""The trajectory and the decision: what every decider takes and gives. Loaded only when a decider is asked."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from ._errors import InputError
from ._vocabulary import Action

_Model = TypeVar("_Model", bound=BaseModel)


class HistoryItem(BaseModel):
    model_config = ConfigDict(extra="allow", strict=True)
    step: int = Field(ge=0)
    actor: str = Field(min_length=1, max_length=200)
    action: str = Field(min_length=1, max_length=4000)
    result: str = Field(max_length=8000)


class ToolItem(BaseModel):
    model_config = ConfigDict(extra="allow", strict=True)
    tool: str = Field(min_length=1, max_length=300)
    status: str = Field(min_length=1, max_length=100)
    summary: str = Field(max_length=8000)


class Trajectory(BaseModel):
    """The evidence that a decider is shown."""

    model_config = ConfigDict(extra="forbid", strict=True)
    task_summary: str = Field(min_length=1, max_length=4000)
    execution_history: list[HistoryItem] = Field(max_length=100)
    tool_results: list[ToolItem] = Field(max_length=100)
    current_state: str = Field(min_length=1, max_length=8000)
    detected_failure_signals: list[Annotated[str, Field(min_length=1, max_length=200)]] = Field(
        max_length=50, json_schema_extra={"uniqueItems": True}
    )

    @field_validator("detected_failure_signals")
    @classmethod
    def _unique(cls, signals: list[str]) -> list[str]:
        if len(set(signals)) < len(signals):
            raise ValueError("signals must be unique")
        return signals


class Usage(BaseModel):
    model_config = ConfigDict(extra="allow", strict=True)
    input_tokens: int = Field(ge=0)
    output_tokens: int = Field(ge=0)


class Decision(BaseModel):
    """A decider's choice. When `parse_valid` is false the generation was unusable, and `action` may be null."""

    model_config = ConfigDict(extra="allow", strict=True, allow_inf_nan=False)
    action: Action | None
    rationale: str
    confidence: float = Field(ge=0, le=1)
    recovery_instructions: str | list[str] | None
    parse_valid: bool
    usage: Usage | None = None
    latency_ms: float | None = Field(default=None, ge=0)
    parse_error: str | None = None
    raw_text: str | None = None

    @model_validator(mode="after")
    def _valid_ones_act(self) -> "Decision":
        if self.parse_valid and self.action is None:
            raise ValueError("a valid decision needs an action")
        return self


def _checked(model: type[_Model], data: object) -> _Model:
    name = model.__name__.lower()
    if not isinstance(data, Mapping):
        raise InputError(f"a {name} must be an object, not {type(data).__name__}")
    try:
        return model.model_validate(dict(data))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"]))[:200]
        raise InputError(f"invalid {name}: {place + ': ' if place else ''}{first['msg']}") from None


def check_trajectory(data: object) -> dict[str, Any]:
    """Return the trajectory as a plain dictionary, or raise `InputError`."""
    return _checked(Trajectory, data).model_dump()


def check_decision(data: object) -> dict[str, Any]:
    """Return the decision as a plain dictionary. Whatever breaks the contract comes back as an invalid decision."""
    if isinstance(data, Mapping) and data.get("parse_valid") is False:
        return invalid_decision(str(data.get("parse_error") or "the generation was invalid"), data.get("raw_text"))
    try:
        return _checked(Decision, data).model_dump(exclude_unset=True)
    except InputError as error:
        return invalid_decision(str(error))


def invalid_decision(error: str, raw_text: object = None) -> dict[str, Any]:
    return {
        "action": None,
        "rationale": "",
        "confidence": 0.0,
        "recovery_instructions": None,
        "parse_valid": False,
        "parse_error": error,
        "raw_text": raw_text if isinstance(raw_text, str) else "",
    }
