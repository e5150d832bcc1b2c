"""The table of commands. Only the module of the command that was asked for is imported."""

import io
import logging
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from .. import __version__
from .._model._errors import ReflexError
from .._model._text import one_line
from ._audiences import AUDIENCE_OF

# Command -> its module in `_commands`, which holds a function or a Typer group of the command's name.
COMMANDS = {
    "demo": "demo",
    "replay": "replay",
    "decide": "decide",
    "report": "report",
    "watch": "watch",
    "receipts": "receipts",
    "checkpoints": "checkpoints",
    "undo": "undo",
    "checks": "checks",
    "status": "status",
    "pending": "approvals",
    "approve": "approvals",
    "deny": "approvals",
    "trust": "trust",
    "install": "install",
    "uninstall": "install",
    "hook": "hooks",
    "why": "hooks",
    "snooze": "hooks",
    "doctor": "doctor",
    "route": "routing",
    "context": "routing",
    "config": "routing",
    "logs": "routing",
    "serve": "serve",
    "eval": "evaluate",
    "test": "policy",
    "conformance": "conformance",
}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"dot-reflex {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Supervise AI agents: catch loops, untested claims and destructive calls."""


def _build(names: list[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    for name in names:
        command = getattr(import_module(f"{__package__}._commands.{COMMANDS[name]}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=AUDIENCE_OF.get(name))
        else:
            app.command(name, rich_help_panel=AUDIENCE_OF.get(name))(command)
    return app


def run(arguments: list[str]) -> None:
    logging.basicConfig(format="dot-reflex: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # agents write more than an ASCII terminal can show
    names = arguments[:1] if arguments and arguments[0] in COMMANDS else list(AUDIENCE_OF | COMMANDS)
    try:
        _build(names)(arguments, prog_name="dot-reflex")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (ReflexError, OSError) as error:
        sys.exit(f"dot-reflex: {one_line(str(error), 1000)}")
