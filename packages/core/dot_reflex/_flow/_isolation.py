"""Moving the agent to an isolated copy of the workspace, and home again."""

from ._context import Context
from ._drivers import Flow, perform, users
from ._files import checkpoint, in_workspace

_SECONDS_TO_RELOCATE = 60


def isolate(context: Context) -> Flow[str | None]:
    """Where the agent now works: the copy, or the workspace put back to its checkpoint if the loop could not move."""
    folder = yield from in_workspace(context, "branching", lambda workspace: workspace.isolate())
    if not folder:
        return None
    context.progress.isolated = True
    if (yield from _relocate(context, folder)):
        return folder
    # Checks that followed the copy would pass whatever the agent went on to do at home.
    if (yield from bring_home(context)):
        return context.settings.workspace
    context.progress.checkpoints = context.progress.isolated = False
    return None


def bring_home(context: Context) -> Flow[bool]:
    if not (yield from in_workspace(context, "keeping the isolated attempt", lambda workspace: workspace.adopt())):
        return False
    context.progress.isolated = False
    yield from _relocate(context, context.settings.workspace or "")
    return True


def leave_in_copy(context: Context) -> Flow[str]:
    """Checkpoint work that stays in the copy, and say where it is."""
    yield from checkpoint(context, "left in an isolated copy")
    return context.redactor.text(f"The work is not in the workspace, but in the copy {context.ledger.root}.")


def _relocate(context: Context, folder: str) -> Flow[bool]:
    from inspect import iscoroutinefunction

    relocate = context.relocate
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
