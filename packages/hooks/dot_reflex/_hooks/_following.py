"""Keeping checks and checkpoints in the git worktree where the agent works."""

import os

from ..adapters._hook_protocol.model import Hook
from ._session import Session


def follow(session: Session, hook: Hook) -> None:
    """Work that is kept in a worktree is still checked there after the agent has left, until it does something else."""
    notes, cwd = session.notes, hook.cwd
    if hook.worktree == "":
        notes.has_left = True
    if notes.folder and not os.path.isdir(notes.folder):
        _move(session, _project_around(session, cwd) or notes.home)
    if hook.worktree:
        _move(session, _project_around(session, hook.worktree) or hook.worktree)
    elif notes.has_left and hook.kind in ("call", "prompt") and not (hook.call and hook.call.agent):
        _move(session, _project_around(session, cwd) or notes.home)
    elif hook.edited and cwd:
        # Both must agree: a shell may be left standing in a worktree, and a note may be written outside one.
        project = _project_around(session, cwd)
        if project and project == _project_around(session, os.path.dirname(os.path.join(cwd, hook.edited))):
            _move(session, project)


def _project_around(session: Session, folder: str | None) -> str | None:
    """Where the project lies in this folder's checkout, if that is a worktree of the project's repository."""
    from .._host._worktrees import checkout_of

    home = session.notes.home
    ours, theirs = checkout_of(home), checkout_of(folder) if folder else None
    if not (ours and theirs and ours.repository == theirs.repository):
        return None
    if ours == theirs:
        return home
    project = ours.counterpart(home, theirs)
    return project if os.path.isdir(project) else theirs.top


def _move(session: Session, folder: str) -> None:
    notes = session.notes
    notes.has_left = False
    if folder != (notes.folder or notes.home) and os.path.isdir(folder):
        notes.folder = folder
        session.control.move_to(folder)
