"""Reading the monitors' state as release 0.1.0 saved it, when there was no brief and no record of actions."""

from collections.abc import Mapping
from typing import Any

from .._evidence._actions import Action, Actions
from .._evidence._brief import Brief
from .._model._readings import Request

_UNCOUNTED = 10**6  # what it added for a run that showed no count


def migrated(saved: Mapping[str, Any], brief: Brief) -> Mapping[str, Any]:
    """`brief` is the run's own, still blank."""
    if "Brief" in saved:
        return saved
    work, writes = dict(saved["Verification"]), dict(saved["Writes"])
    brief.request = Request(
        wants_green=work.pop("wants_green", False),
        no_checks=work.pop("checks_forbidden", False),
        asks_test_change=saved["Tampering"].get("asked_for", False),
    )
    work["uncounted"] = work["tests_seen"] >= _UNCOUNTED
    actions = Actions()
    actions.clock, actions.calls = 2, work["calls"]
    wrote, succeeded = writes.pop("may_have_written"), writes.pop("succeeded")
    failure, unconfirmed = writes.pop("last_error"), writes.pop("unconfirmed", None)
    if wrote or work["edits"]:  # what was done is not known, so it may have been anything
        actions.changed_at = actions.opaque_at = 1
    if account := unconfirmed or (failure if not succeeded else None):
        actions.latest[""] = Action(at=2, verbs=[], tool="", ending="failed", account=account)
    # Nothing is known of what it had read.
    sources = {"blind": True, "incomplete": True}
    parts = {"Brief": brief.dump(), "Verification": work, "Actions": actions.dump(), "Sources": sources}
    return {**saved, **parts, "Writes": writes}
