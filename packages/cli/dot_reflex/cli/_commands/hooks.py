"""`dot-reflex hook`, `why` and `snooze`."""

import re
import time
from typing import Annotated

import typer

from ..._hooks._snooze import snooze_until, snoozed_until
from ..._hooks._timeouts import ANSWER_DEADLINE, DEADLINE
from ..._model._errors import InputError
from ..._model._text import quoted
from ...adapters._hook_protocol.model import PROGRAMS
from .._explaining import explain
from .._stored import StoreOption, local_time, stores_with_hooks

_UNITS = {"s": 1, "m": 60, "": 60, "h": 3600, "d": 86_400}
_DEADLINE_HELP = f"Keep it below the program's timeout. By default {DEADLINE}, and {ANSWER_DEADLINE} for an answer."


def hook(
    name: Annotated[str, typer.Argument(metavar="NAME", help=" | ".join((*PROGRAMS, "auto")))],
    observe: Annotated[bool, typer.Option("--observe", help="Record verdicts, and change nothing.")] = False,
    deadline: Annotated[float | None, typer.Option(metavar="SECONDS", help=_DEADLINE_HELP)] = None,
    strict: Annotated[bool, typer.Option("--strict", help="End with status 2 if the hook cannot start.")] = False,
) -> None:
    """Answer one event of a coding CLI, read from standard input. The program runs this; see `install`."""
    from .._hook import main

    flags = {"--observe": observe, "--strict": strict, f"--deadline={deadline}": deadline}
    raise typer.Exit(main([name, *(flag for flag, is_given in flags.items() if is_given)]))


def why(
    run: Annotated[
        str | None, typer.Argument(metavar="[RUN]", help="A run's id, or its start. By default, this project's runs.")
    ] = None,
    address: StoreOption = None,
) -> None:
    """Explain the last time that the supervisor stepped in."""
    print(*explain(stores_with_hooks(address), run), sep="\n")
    if until := snoozed_until():
        print(f"Steering is snoozed until {local_time(until)}.")


def snooze(
    duration: Annotated[str, typer.Argument(metavar="[DURATION]", help="Such as 90s, 30m or 2h.")] = "30m",
    off: Annotated[bool, typer.Option("--off", help="End the snooze now.")] = False,
) -> None:
    """Stop steering coding CLIs and sending their answers back, for a while. Risky calls are still held."""
    found = re.fullmatch(r"(\d{1,6}(?:\.\d{1,6})?) ?([smhd]?)", duration.strip().lower(), re.ASCII)
    if not found or float(found[1]) * _UNITS[found[2]] > 30 * _UNITS["d"]:
        raise InputError(f"{quoted(duration, 40)} is not a duration of at most 30 days, such as 90s, 30m or 2h")
    seconds = 0 if off else float(found[1]) * _UNITS[found[2]]
    until = time.time() + seconds
    snooze_until(until)
    print(
        f"Steering is snoozed until {local_time(until)}. Risky calls are still held." if seconds else "Steering is on."
    )
