"""Moving the agent to an isolated copy of the workspace and home again, and following it to another project."""

from .._evidence._ledger import Ledger
from ._context import Context
from ._drivers import Flow, perform, users
from ._scans import end_all_scans

_SECONDS_TO_RELOCATE = 60


def isolate(context: Context) -> Flow[str | None]:
    """Where the agent now works: the copy, or the workspace put back to its checkpoint if the loop could not move."""
    folder = yield from context.files.attempt("branching", lambda workspace: workspace.isolate())
    if not folder:
        return None
    context.files.isolated = True
    if (yield from _relocate(context, folder)):
        return folder
    # Checks that followed the copy would pass whatever the agent went on to do at home.
    if (yield from bring_home(context)):
        return context.settings.workspace
    context.files.start, context.files.isolated = "missed", False
    return None


def bring_home(context: Context) -> Flow[bool]:
    yield from context.journal.lease()
    adopted = yield from context.files.attempt("keeping the isolated attempt", lambda workspace: workspace.adopt())
    if not adopted:
        return False
    for path, origin in adopted.left[:20]:
        context.journal.note(f"{path} was left in the workspace: it may be all there is of {origin}")
    context.files.isolated = False
    yield from _relocate(context, context.settings.workspace or "")
    return True


def leave_in_copy(context: Context) -> Flow[str]:
    """Checkpoint work that stays in the copy, and say where it is."""
    yield from context.files.checkpoint("left in an isolated copy")
    return context.redactor.text(f"The work is not in the workspace, but in the copy {context.ledger.root}.")


def move_project(context: Context, folder: str) -> Flow[None]:
    """What is known of the old project's files, and of its checks, says nothing of the new one's."""
    ledger, files = context.ledger, context.files
    if folder == ledger.root:
        return
    yield from end_all_scans(context)
    yield from files.release()
    if context.settings.workspace:
        context.terms.change_settings(context.settings._replace(workspace=folder))
    writes, shared = ledger.changes(), ledger.shared
    ledger.load(Ledger(context.settings, context.parts.ports.classifier).dump())
    ledger.root, ledger.cwd, ledger.writes, ledger.shared = folder, folder, list(writes), shared
    context.monitors.environment.revision = None
    context.turn.checked_after = None
    context.journal.note(f"the project folder is now {folder}")
    files.start, files.isolated = "due" if context.enforcing else "missed", False
    yield from files.checkpoint("start")


def _relocate(context: Context, folder: str) -> Flow[bool]:
    from inspect import iscoroutinefunction

    relocate = context.files.relocate
    try:
        if relocate and iscoroutinefunction(relocate):
            yield from users(relocate, None, folder, _SECONDS_TO_RELOCATE)
        elif relocate:
            yield from perform(lambda: relocate(folder), slow=True)
    except Exception as error:
        context.journal.fault("relocating the agent", error)
        return False
    context.ledger.root, context.ledger.cwd = folder, None
    return True
