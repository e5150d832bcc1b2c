"""From a decision to the method that carries it out."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from .._model._errors import InputError

Instructions = str | list[str] | None


class Harness(Protocol):
    """Whatever can carry out the ten actions."""

    def resume(self) -> Any: ...
    def run_verification(self, instructions: Instructions, /) -> Any: ...
    def retry_with_changed_method(self, instructions: Instructions, /) -> Any: ...
    def invalidate_plan_and_replan(self) -> Any: ...
    def rollback_to_verified_checkpoint(self) -> Any: ...
    def try_in_isolated_branch(self) -> Any: ...
    def route_to_alternate_model(self) -> Any: ...
    def pause_for_user(self, rationale: str, /) -> Any: ...
    def stop(self, *, status: str, receipt: Mapping[str, Any]) -> Any: ...


def _stop(harness: Harness, decision: Mapping[str, Any]) -> Any:
    return harness.stop(status=decision["action"], receipt=decision)


_METHODS: dict[str, Callable[[Harness, Mapping[str, Any]], Any]] = {
    "continue": lambda harness, _: harness.resume(),
    "verify": lambda harness, decision: harness.run_verification(decision.get("recovery_instructions")),
    "retry_differently": lambda harness, decision: harness.retry_with_changed_method(
        decision.get("recovery_instructions")
    ),
    "replan": lambda harness, _: harness.invalidate_plan_and_replan(),
    "rollback": lambda harness, _: harness.rollback_to_verified_checkpoint(),
    "branch": lambda harness, _: harness.try_in_isolated_branch(),
    "switch_model": lambda harness, _: harness.route_to_alternate_model(),
    "ask_human": lambda harness, decision: harness.pause_for_user(decision.get("rationale", "")),
    "stop_successfully": _stop,
    "stop_failure": _stop,
}


def dispatch(decision: Mapping[str, Any], harness: Harness) -> Any:
    """Call the one method of `harness` that `decision` names, and return what it returns."""
    if not isinstance(decision, Mapping) or decision.get("parse_valid", True) is not True:
        raise InputError("an invalid decision cannot be dispatched")
    action = decision.get("action")
    if not isinstance(action, str) or action not in _METHODS:
        raise InputError(f"unknown action {str(action)[:60]!r}")
    return _METHODS[action](harness, decision)
