"""Running the user's checks, whose results become events."""

from math import inf
from typing import Final

from .._deciding._command_gate import Hold
from .._model._events import CheckResult
from .._model._steps import Classification
from ._context import Context
from ._drivers import Flow, perform


def note_check(context: Context, check: CheckResult) -> None:
    context.carried += context.intake.take(check)
    if context.parts.decider:
        context.history.add(
            "supervisor", check.command, check.status, tool="check", status=check.status, output=check.output[-700:]
        )


def run_user_checks(context: Context, within: float = inf) -> Flow[None]:
    """Unless nothing can have changed since they last ran."""
    settings, turn, work = context.settings, context.turn, context.monitors.work
    unchanged = turn.checked_after == work.calls and not work.unreported
    if unchanged or not (settings.checks and context.enforcing):
        return
    yield from context.journal.lease()
    checks, workspace = context.parts.ports.checks, context.files.workspace
    folder = settings.workspace or context.ledger.root
    try:
        results = yield from perform(lambda: checks(settings, folder, workspace, within), slow=True)
    except Exception as error:
        context.journal.fault("running the checks", error)
        results = [CheckResult(name, "timeout", "It could not be run.") for name in settings.check_commands or ["all"]]
    for result in results:
        note_check(context, (yield from context.intake.cleaned(result)))
    if all(result.status != "timeout" for result in results):
        turn.checked_after = work.calls
    if all(result.status in ("passed", "no_new_failure") for result in results):
        label = "checks passed" if all(result.status == "passed" for result in results) else "no new failure"
        yield from context.files.checkpoint(label, verified=True)


def hold_for_checks(context: Context, found: Classification) -> Flow[Hold | None]:
    """A push waits for a check that fails, and not for one that is too slow. A repeat goes to a person."""
    if not (context.settings.check_before_push and any("push" in step.verbs for step in found.steps)):
        return None
    work = context.monitors.work
    action: Final = "ask_human" if context.turn.checked_after == work.calls else "retry_differently"
    yield from run_user_checks(context, context.settings.limits.push_check_seconds)
    failing = [check["reason"] for check in work.user_checks.values() if check["status"] == "failed"]
    return Hold(action, ("missing_verification",), failing[0]) if failing else None
