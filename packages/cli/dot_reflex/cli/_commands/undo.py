"""`dot-reflex undo`: taking back the last turn that changed files here."""

import os
import shlex
from collections.abc import Iterator
from typing import Annotated

import typer

from ..._host._settings import load_settings
from ..._model._errors import InputError
from ..._model._settings import Checkpoints
from ..._model._text import one_line
from ..._workspace import _undoing
from ..._workspace._model import as_text, covered
from ..._workspace._undoing import PastTurn, Undoing
from .._asking import agrees
from .._restored import unfinished
from .._stored import local_time, visible


def undo(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    earlier: Annotated[bool, typer.Option("--earlier", help="After an undo, go on to the turn before.")] = False,
    run: Annotated[str, typer.Option(help="Only runs whose id starts with this.", show_default=False)] = "",
) -> None:
    """Show and take back the last turn that changed files here. A second undo takes back the first."""
    past, limits, shown = _choose(earlier or bool(run), run)
    print(visible(_heading(past)))
    for line in _lines(past, shown):
        print(visible(line))
    if not shown.changes_files:
        print("Nothing was changed." if shown.kept or shown.lost else "Its files are already as they were before it.")
        raise typer.Exit(int(bool(shown.kept or shown.lost)))
    if not (yes or agrees("Take this back?", default=False)):
        print("Nothing was changed. To go ahead without a question, add --yes.")
        raise typer.Exit(1)
    restored = _undoing.undo(past, limits, shown)
    for line in unfinished(restored._replace(gone=())):
        print(line)
    count = len(restored.paths) + len(restored.moved)
    print(f"Took back {count} {'change' if count == 1 else 'changes'}. To undo this, run `dot-reflex undo` again,")
    print(f"or at any later time: dot-reflex checkpoints restore {restored.undo}")
    if shown.kept or shown.lost or restored.skipped or restored.left:
        raise typer.Exit(1)


def _choose(agents_only: bool, run: str) -> tuple[PastTurn, Checkpoints, Undoing]:
    for past in _undoing.past_turns(os.getcwd()):
        if past.start.state.run.startswith(run) and not (agents_only and past.by_hand):
            limits = _limits(past.start.shelf.root)
            shown = _undoing.preview(past, limits)
            is_news = past.turn.changes() or shown.kept or shown.lost
            if shown.changes_files or (is_news and not agents_only):
                return past, limits, shown
    whose = f" of the run {one_line(run, 60)!r}" if run else ""
    fix = "`dot-reflex checkpoints list` shows what is saved"
    if not _takes_checkpoints():
        fix = 'checkpoints are off: run `dot-reflex install NAME`, or set workspace = "." in reflex.toml'
    raise InputError(f"no turn{whose} has changed files here that can be taken back; {fix}")


def _limits(root: str) -> Checkpoints:
    """The turn may have wrecked the settings too."""
    try:
        return load_settings(None, {}, start=root).checkpoints
    except InputError:
        return Checkpoints()


def _takes_checkpoints() -> bool:
    settings = load_settings(None, {})
    return bool(settings.workspace) and settings.checkpoints.enabled


def _heading(past: PastTurn) -> str:
    turn, when = past.turn, local_time(past.turn.time or past.start.saved.time)
    if past.by_hand:
        further = " To go further back instead, add --earlier." if turn.undoes else ""
        return f"The last change in {past.start.shelf.root} was {turn.request}, at {when}.{further}"
    request = f": {turn.request}" if turn.request else ""
    return f"In {past.start.shelf.root}, a turn of {one_line(past.start.state.run, 60)} at {when}{request}"


def _lines(past: PastTurn, shown: Undoing) -> Iterator[str]:
    plan = shown.plan
    for path, (now, before) in sorted(plan.changes.items()):
        if not (now and covered(path, plan.strays)):
            yield f"  {'remove' if before is None else 'revert' if now else 'recreate':9} {as_text(path)}"
    for source, destination in plan.moves.items():
        yield f"  move      {as_text(source)} back to {as_text(destination)}"
    for path in shown.kept:
        yield f"  keep      {as_text(path)} (someone else changed it too)"
    for path in shown.lost:
        yield f"  lost      {as_text(path)} (it is too large or ignored, so no checkpoint holds it)"
    if shown.kept:
        example = shlex.quote(os.path.relpath(os.path.join(past.start.shelf.root, shown.kept[0])))
        yield f"To put a kept file back anyway: dot-reflex checkpoints restore {past.turn.start} {as_text(example)}"
    if past.was_cut_short:
        yield "Its last call never ended, so all that changed since that call began counts as its doing."
    if shown.head_moved:
        yield "HEAD has moved since the turn began. Commits and branches stay as they are."
