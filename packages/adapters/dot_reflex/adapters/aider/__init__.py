"""Supervise Aider: `coder = supervise(coder)` in Python, or `python -m dot_reflex.adapters.aider ARGS` for `aider`."""

from typing import TypeVar

from ... import InputError, Run, Supervisor
from ...kit import check_type
from ._adapter import CoderAdapter, adapter_of

__all__ = ["run_of", "supervise"]

_Coder = TypeVar("_Coder")


def supervise(coder: _Coder, supervisor: Supervisor | None = None) -> _Coder:
    """Supervise this `Coder`, in place, and every coder that Aider makes from it. They share one run."""
    from ._coder import CODER, attach  # here, so that the launcher can report a missing Aider in one line

    check_type(coder, CODER, "supervise() takes an aider.coders.Coder")
    current = adapter_of(coder)
    if current is None or supervisor not in (None, current.supervisor):
        attach(coder, CoderAdapter(coder, supervisor))
    return coder


def run_of(coder: object) -> Run:
    """The run, with its outcome and receipts, of a supervised coder. Aider's own result is only text."""
    adapter = adapter_of(coder)
    if adapter is None:
        raise InputError(f"run_of() takes a supervised Coder, and this {type(coder).__name__} is not one")
    return adapter.conversation.run
