"""Supervise an AI agent: events in, verdicts out."""

import sys

TYPE_CHECKING = False  # importing typing for this would slow every hook process
if TYPE_CHECKING:
    from ._deciding._dispatch import Harness, dispatch
    from ._flow._run import Run
    from ._model._errors import InputError, ReflexError
    from ._model._events import (
        Approval,
        Completion,
        ContextRestored,
        Event,
        Message,
        ModelError,
        Task,
        ToolCall,
        ToolResult,
    )
    from ._model._verdicts import Outcome, Question, Signal, Verdict
    from ._model._version import __version__ as __version__
    from ._rules_decider import Rules
    from ._supervisor import Supervisor

__all__ = [
    "Approval",
    "Completion",
    "ContextRestored",
    "Event",
    "Harness",
    "InputError",
    "Message",
    "ModelError",
    "Outcome",
    "Question",
    "ReflexError",
    "Rules",
    "Run",
    "Signal",
    "Supervisor",
    "Task",
    "ToolCall",
    "ToolResult",
    "Verdict",
    "dispatch",
]

_HOMES = {
    "_deciding._dispatch": "Harness dispatch",
    "_model._errors": "InputError ReflexError",
    "_model._events": "Approval Completion ContextRestored Event Message ModelError Task ToolCall ToolResult",
    "_rules_decider": "Rules",
    "_flow._run": "Run",
    "_supervisor": "Supervisor",
    "_model._verdicts": "Outcome Question Signal Verdict",
    "_model._version": "__version__",
}


def _source_roots() -> list[str]:
    """An editable install spreads the package over the checkout's source roots; a wheel has one folder."""
    from os.path import dirname, isdir, join

    if isdir(join(__path__[0], "cli")):
        return []
    checkout = dirname(dirname(dirname(__path__[0])))
    folders = (join(entry, __name__) for entry in sys.path if entry.startswith(checkout))
    return [folder for folder in folders if folder not in __path__ and isdir(folder)]


__path__ += _source_roots()

if not TYPE_CHECKING:

    def __getattr__(name):
        from importlib import import_module

        for module, names in _HOMES.items():
            if name in names.split():
                value = globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__"]
