"""`dot-reflex checkpoints`: the saved states of a workspace."""

import json
import os
import sys
from typing import Annotated

import typer

from ..._host._settings import load_settings
from ..._model._settings import Checkpoints
from ..._model._text import one_line
from ..._workspace import _history
from .._restored import unfinished
from .._stored import local_time, resolve, visible

checkpoints = typer.Typer(help="List, compare and restore checkpoints of a workspace.", no_args_is_help=True)

IdArgument = Annotated[str, typer.Argument(metavar="ID", help="A checkpoint's id, or the start of it.")]
PathsArgument = Annotated[list[str] | None, typer.Argument(metavar="[PATH]...", help="Only these files or folders.")]


def _find(given: str) -> _history.Found:
    known = {found.saved.id: found for found in _history.history()}
    return known[resolve(given, known, "checkpoint", "checkpoints list --all")]


def _limits(found: _history.Found) -> Checkpoints:
    return load_settings(None, {}, start=found.shelf.root).checkpoints


@checkpoints.command("list")
def list_checkpoints(
    everywhere: Annotated[bool, typer.Option("--all", help="Every workspace, not only the current one.")] = False,
    run: Annotated[str, typer.Option(help="Only runs whose id starts with this.", show_default=False)] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """List checkpoints, the oldest first."""
    history = [
        found for found in _history.history(None if everywhere else os.getcwd()) if found.state.run.startswith(run)
    ]
    if not history and not as_json:
        print("There are no checkpoints." if everywhere else "There are no checkpoints for this folder; try --all.")
    root = None
    for shelf, state, saved in sorted(history, key=lambda found: found.shelf.root):
        left_out = sorted(shelf.notes(saved.snapshot).left_out)
        if as_json:
            fields = {"id": saved.id, "workspace": shelf.root, "run": state.run, "time": saved.time}
            print(json.dumps({**fields, "kind": saved.kind, "reason": saved.reason, "left_out": left_out}))
            continue
        if shelf.root != root:
            print(visible(root := shelf.root))
        note = f" ({len(left_out)} left out)" if left_out else ""
        print(f"  {saved.id}  {local_time(saved.time)}  {one_line(state.run, 40):12}  {saved.kind:8}", end="  ")
        print(one_line(saved.reason, 80) + note)


@checkpoints.command()
def diff(
    id: IdArgument,
    paths: PathsArgument = None,
    to: Annotated[str | None, typer.Option(metavar="ID", help="Compare with this checkpoint instead.")] = None,
) -> None:
    """Show what changed between a checkpoint and the workspace as it is now."""
    found = _find(id)
    patch = _history.compare(found, _find(to) if to else None, _limits(found), paths or ())
    if sys.stdout.isatty():
        for line in patch.decode(errors="backslashreplace").split("\n")[:-1]:
            print(visible(line.expandtabs(4)))
    else:
        sys.stdout.buffer.write(patch)  # a file or a pipe gets the exact bytes


@checkpoints.command()
def restore(id: IdArgument, paths: PathsArgument = None) -> None:
    """Put a checkpoint's files back. The present state is saved first, so this can be undone."""
    found = _find(id)
    restored = _history.restore(found, _limits(found), paths or ())
    for path in restored.paths:
        print(f"restored  {visible(path)}")
    for source, destination in restored.moved:
        print(f"moved     {visible(source)} to {visible(destination)}")
    for line in unfinished(restored):
        print(line)
    if restored.paths or restored.moved:
        print(f"To undo: dot-reflex checkpoints restore {restored.undo}")
    elif not (restored.skipped or restored.left or restored.gone):
        print("Nothing differs from that checkpoint.")
    if restored.skipped or restored.left:
        raise typer.Exit(1)
