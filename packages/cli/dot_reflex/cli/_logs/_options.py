"""The options that the commands which judge recorded work share."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..._host._importing import imported
from ..._model._errors import InputError

if TYPE_CHECKING:
    from ..._supervisor import Supervisor

SettingsOption = Annotated[
    str | None, typer.Option("--settings", metavar="FILE", help="Judge with these settings, not the defaults.")
]
DeciderOption = Annotated[
    str | None,
    typer.Option("--decider", metavar="SPEC", help="Ask this, not the rules: a URL, module:object, or see the docs."),
]
SupervisorOption = Annotated[
    str | None,
    typer.Option("--supervisor", metavar="MODULE:NAME", help="Your Supervisor, or its factory."),
]


def decider_for(spec: str) -> Any:
    from .._deciders import from_spec

    return from_spec(spec)


def supervisor_for(settings: str | None, spec: str | None = None, own: str | None = None) -> "Supervisor":
    """No settings file is looked for: a replay gives the same verdicts in any folder."""
    from ..._supervisor import Supervisor

    if own:
        if settings or spec:
            raise InputError("--supervisor brings its own settings and decider")
        found = imported(own, "supervisor", lambda found: isinstance(found, Supervisor))
        if not isinstance(found, Supervisor):
            raise InputError(f"{own} is not a Supervisor")
        return found
    return Supervisor(settings=False if settings is None else settings, decider=decider_for(spec) if spec else None)
