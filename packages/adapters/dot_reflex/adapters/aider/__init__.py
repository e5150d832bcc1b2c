"""Supervise Aider: `coder = supervise(coder)` in Python, or `python -m dot_reflex.adapters.aider ARGS` for `aider`."""

from typing import TYPE_CHECKING, TypeVar

from ..._model._errors import InputError

if TYPE_CHECKING:
    from ..._flow._run import Run
    from ..._supervisor import Supervisor

__all__ = ["run_of", "supervise"]

_Coder = TypeVar("_Coder")


def supervise(coder: _Coder, supervisor: "Supervisor | None" = None) -> _Coder:
    """Supervise this `Coder`, in place, and every coder that Aider makes from it. They share one run."""
    from ._private import attach, is_coder  # here, so that the launcher can report a missing Aider in one line
    from ._session import Session, session_of

    if not is_coder(coder):
        raise InputError(f"supervise() takes an aider.coders.Coder, not {type(coder).__name__}")
    current = session_of(coder)
    if current is None or supervisor not in (None, current.relays.supervisor):
        attach(coder, Session(coder, supervisor))
    return coder


def run_of(coder: object) -> "Run":
    """The run, with its outcome and receipts, of a supervised coder. Aider's own result is only text."""
    from ._session import session_of

    session = session_of(coder)
    if session is None:
        raise InputError(f"run_of() takes a supervised Coder, and this {type(coder).__name__} is not one")
    return session.relay.run
