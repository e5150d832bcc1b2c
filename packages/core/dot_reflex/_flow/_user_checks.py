"""Running the user's checks, whose results become events."""

from .._model._events import CheckResult
from ._context import Context
from ._drivers import Flow, perform


def note_check(context: Context, check: CheckResult) -> None:
    context.carried += context.intake.take(check)
    if context.parts.decider:
        context.history.add(
            "supervisor", check.command, check.status, tool="check", status=check.status, output=check.output[-700:]
        )


def run_user_checks(context: Context) -> Flow[None]:
    """Unless nothing can have changed since they last ran."""
    settings, turn, work = context.settings, context.turn, context.monitors.work
    unchanged = turn.checked_after == work.calls and not work.unreported
    if unchanged or not (settings.checks and context.enforcing):
        return
    yield from context.journal.lease()
    checks, workspace = context.parts.ports.checks, context.files.workspace
    folder, seconds = settings.workspace or context.ledger.root, settings.limits.check_seconds
    try:
        results = yield from perform(
            lambda: checks(settings.checks, cwd=folder, seconds=seconds, workspace=workspace), slow=True
        )
    except Exception as error:
        context.journal.fault("running the checks", error)
        results = [CheckResult(command, "timeout", "It could not be run.") for command in settings.checks]
    for result in results:
        note_check(context, (yield from context.intake.cleaned(result)))
    if all(result.status != "timeout" for result in results):
        turn.checked_after = work.calls
    if all(result.status in ("passed", "no_new_failure") for result in results):
        yield from context.files.checkpoint("checks passed", verified=True)
