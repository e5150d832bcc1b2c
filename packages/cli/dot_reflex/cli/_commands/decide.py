"""`dot-reflex decide`: one trajectory in, one decision out."""

import asyncio
import json
from typing import Annotated, Any

import typer

from ..._model._contracts import check_decision, check_trajectory, invalid_decision
from ..._model._errors import InputError, ReflexError
from ..._model._text import one_line
from ..._prompting._tokens import TRAJECTORY_TOKENS, estimate_tokens, render
from ..._rules_decider import Rules
from .._logs import warn
from .._logs._options import DeciderOption, decider_for
from .._logs._text_files import naming, parse_json, read_file

_INVALID_DECISION = 2


def decide(
    file: Annotated[
        str, typer.Argument(metavar="FILE|-", help="A trajectory as JSON; - reads stdin.", show_default=False)
    ] = "",
    validate_only: Annotated[bool, typer.Option("--validate-only", help="Check the trajectory, and stop.")] = False,
    decider: DeciderOption = None,
) -> None:
    """Print the decision for one trajectory as JSON. Exits 1 for bad input, and 2 for an invalid decision."""
    if not file:  # Typer would exit with 2, which here means an invalid decision
        raise InputError("name a file that holds a trajectory, or - for stdin")
    name = "stdin" if file == "-" else file
    with naming(name):
        text = read_file(file, [])
        if not text.strip():
            raise InputError("it is empty; expected a trajectory as JSON")
        trajectory = check_trajectory(parse_json(text))
    if validate_only:
        if (tokens := estimate_tokens(render(trajectory))) > TRAJECTORY_TOKENS:
            warn(f"{name}: about {tokens:,} tokens; a model refuses a trajectory of more than {TRAJECTORY_TOKENS:,}")
        print(json.dumps({"valid": True}))
        return
    decision = _ask(decider_for(decider) if decider else Rules(), trajectory)
    print(json.dumps(decision, default=str))
    if not decision["parse_valid"]:
        raise typer.Exit(_INVALID_DECISION)


def _ask(decider: Any, trajectory: dict[str, Any]) -> dict[str, Any]:
    try:
        if hasattr(decider, "predict"):
            return check_decision(decider.predict(trajectory))
        return check_decision(asyncio.run(decider.apredict(trajectory)))
    except ReflexError:
        raise
    except Exception as error:  # the user's own decider
        return invalid_decision(one_line(f"{type(error).__name__}: {error}", 1000))
