"""The commands of the docs and skills router."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ..._model._errors import InputError
from ..._model._text import one_line, quoted
from ..._redaction._redactor import Redactor
from ...context import _log, _provider
from .. import _context, _route

_SETTABLE = ("api-key", "api-key-env", "model", "base-url", "api", "router")

context = typer.Typer(help="See which docs and skills can be suggested.", no_args_is_help=True)
config = typer.Typer(help="Show or change the router's model, in ~/.config/reflex/config.yaml.", no_args_is_help=True)


def route(
    config: Annotated[str | None, typer.Option(metavar="FILE", help="Read this file after the usual one.")] = None,
) -> None:
    """Pick docs and skills for a conversation: JSON on standard input, one line of JSON out. Always exits 0."""
    _route.main(["--config", config] if config else [])


@context.command("list")
def list_entries(
    folder: Annotated[Path, typer.Argument(help="The project's folder.")] = Path("."),
    as_json: Annotated[bool, typer.Option("--json", help="Print a registry that `route` accepts.")] = False,
) -> None:
    """List a project's docs and skills, and each Markdown file that was left out, with the reason."""
    catalog = _project(folder).catalog()
    print(json.dumps(_context.registry(catalog)) if as_json else "\n".join(_context.listed(catalog)))
    if catalog.cut_short:
        _route.warn(_context.TOO_LARGE)


@context.command()
def why(
    prompt: Annotated[str, typer.Argument(help="A message, as a user would type it.")],
    folder: Annotated[Path, typer.Argument(help="The project's folder.")] = Path("."),
) -> None:
    """Show what a prompt would be pointed at, and the scores of the closest docs and skills."""
    print("\n".join(_project(folder).why(prompt)))


def _project(folder: Path) -> _context.Project:
    project = _context.Project(folder)
    if project.fault:
        _route.warn(project.fault)
    return project


@config.command()
def show() -> None:
    """Show the configuration in effect. The key is never printed."""
    loaded = _provider.load_config(_route.warn)
    provider = loaded.provider
    values = {
        "file": _provider.config_file(),
        "router": loaded.chosen_router,
        "base-url": Redactor().text(provider.base_url),
        "model": provider.model,
        "api": "responses" if provider.responses_api else "chat",
        "api-key-env": provider.api_key_env or "(not set)",
        "api-key": "(set)" if provider.key else "(not set)",
    }
    for name, value in values.items():
        print(f"{name + ':':<13}{one_line(value, 1000)}")


@config.command("set")
def set_value(
    name: Annotated[str, typer.Argument(help=", ".join(_SETTABLE))],
    value: Annotated[str, typer.Argument(help="The value, or - to read it from standard input.")],
) -> None:
    """Set one value."""
    if name not in _SETTABLE:
        raise InputError(f"there is no setting {quoted(name, 20)}; choose from {', '.join(_SETTABLE)}")
    value = sys.stdin.readline().strip() if value == "-" else value
    if name in ("api-key-env", "model") and Redactor().text(value) != value:  # `show` would print it
        raise InputError(f"that looks like a key, and was not stored; {name} takes a name, and api-key takes a key")
    _provider.store(name, value)
    print(f"Set {name} in {_provider.config_file()}")


@config.command()
def reset() -> None:
    """Delete the configuration file, with any key in it."""
    with suppress(FileNotFoundError):
        os.unlink(_provider.config_file())
    print("The router is back to its defaults.")


def logs(
    last: Annotated[int, typer.Option(min=1, metavar="N", help="How many to show.")] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """Show what the docs and skills router chose lately."""
    lines = _log.last(last)
    for line in lines:
        result = line["result"]
        picks = ", ".join([*result["docs"], *result["skills"]]) or "nothing"
        note = line["error"] or result["reasoning"]
        text = f"{line['ts']} {line['status']} {line['router']} {line['latency_ms']} ms {line['cwd']}: {picks} ({note})"
        print(json.dumps(line) if as_json else one_line(text, 1000))
    if not lines and not as_json:
        print("Nothing has been routed yet.")
