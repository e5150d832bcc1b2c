"""`dot-reflex demo`."""

import shlex
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typer
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from ..._model._text import one_line
from ..._pages._wording import describe
from ..._supervisor import Supervisor
from .._demo._project import NOTES, Project

_STYLES = {"stop_successfully": "bold green", "ask_human": "bold red"}
_DONE = {"steer": "steered", "block": "blocked", "halt": "halted", "proceed": "accepted"}


def demo() -> None:
    """Watch an agent loop, try a destructive command and claim "done" too early. Needs no key, GPU or network."""
    loop = import_module("..._demo._agents_sdk" if find_spec("agents") else "..._demo._plain", __name__)
    console = Console(highlight=False, markup=False)
    console.print(f"An agent in {loop.LOOP} fixes a bug in a temporary git repository.", style="bold")
    console.print("Only the worker model is scripted. The tools, the tests and the supervisor are real.\n")
    with TemporaryDirectory(prefix="dot-reflex-demo-") as folder:
        project = Project(Path(folder).resolve())
        check = f"{shlex.quote(sys.executable)} -B -m unittest"
        run = loop.work(project, Supervisor(settings=False, workspace=project.root, checks=[check]))
        kept = (project.root / "notes.txt").read_text() == NOTES
    for receipt in run.receipts():
        _show(console, receipt["kind"], receipt["body"])
    console.print(f"\nOutcome: {run.outcome.status}.", style="bold", end=" ")
    console.print(f"The user's uncommitted notes {'are intact' if kept else 'were lost'}.")
    console.print(f"Receipts: dot-reflex receipts show {run.id}")
    if not (kept and run.outcome.status == "succeeded"):
        raise typer.Exit(1)


def _show(console: Console, kind: str, body: dict[str, Any]) -> None:
    if kind == "event" and body["type"] != "workspace" and body.get("status") != "blocked":
        label, text, failed = describe(body)
        if body["type"] == "tool_result":
            text = ", ".join(body["output"].splitlines()[-2:])
        elif body["type"] == "check":
            label, text = "supervisor", f"runs {body['command']}: {body['status']}"
        line = Text.assemble((f"{label:<12} ", "red" if failed else "cyan"), one_line(_short(text), console.width - 14))
        console.print(line)
    elif kind == "decision" and (action := body["dispatch"]["action"]) != "continue":
        directive = body["dispatch"]["directive"]
        done = "sent back" if (body["point"], directive) == ("answer", "block") else _DONE[directive]
        verdict = Text(f"=> {done}: {action}", _STYLES.get(action, "bold yellow"))
        reason = one_line(_short(body["decision"]["rationale"]).partition(" Its output ends")[0], 300)
        console.print(Padding(Text.assemble(verdict, f"\n{reason}"), (0, 0, 0, 13), expand=False))


def _short(text: str) -> str:
    return text.replace(f"{shlex.quote(sys.executable)} -B", "python")
