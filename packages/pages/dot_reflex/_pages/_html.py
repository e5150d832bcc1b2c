"""The templates that both pages are made of. Whatever goes into them is escaped."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from .. import __version__
from .._model._event_log import as_text
from .._model._text import one_line
from ._next_steps import report_command, resume_command, undo_command
from ._sections import Section
from ._story import STATUSES, Story
from ._wording import counted, visible


class Inline(NamedTuple):
    """A style sheet or a script of ours, and its name in a Content Security Policy."""

    text: Markup
    source: str


class Totals(NamedTuple):
    runs: int
    statuses: dict[str, int]
    interventions: int
    runs_with_interventions: int
    calls: int
    tokens: float
    cost: float
    costed: int  # runs with a recorded cost
    damaged: int


def totals_of(sections: Sequence[Section]) -> Totals:
    stories = [section.story for section in sections]
    statuses = Counter(story.status for story in stories)
    names = {story.name for story in stories}
    payers = [story for story in stories if story.parent not in names]  # a parent's usage includes its children's
    return Totals(
        runs=len(sections),
        statuses={status: statuses[status] for status in STATUSES},
        interventions=sum(len(section.interventions) for section in sections),
        runs_with_interventions=sum(bool(section.interventions) for section in sections),
        calls=sum(section.calls for section in sections),
        tokens=sum(story.tokens or 0 for story in payers),
        cost=sum(story.cost or 0 for story in payers),
        costed=sum(story.cost is not None for story in stories),
        damaged=sum(bool(story.damage) for story in stories),
    )


def inline(*names: str) -> Inline:
    text = "".join((files(__package__) / "templates" / name).read_text(encoding="utf-8") for name in names)
    return Inline(Markup(text), f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'")


def filled(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def macros(template: str) -> Any:
    return _environment().get_template(template).module


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(line=one_line, counted=counted, moment=_moment, span=_span, money=_money, rough=_rough)
    environment.filters.update(whole=_whole, project=_project, turn_tally=_turn_tally)
    environment.filters.update(undo=undo_command, resume=resume_command, report=report_command)
    environment.globals.update(version=__version__)
    return environment


def _whole(value: object) -> str:
    """For what a person consents to: nothing is cut or hidden."""
    return "\n".join(map(visible, as_text(value).split("\n")))


def _project(folder: str) -> str:
    return one_line(PureWindowsPath(folder).name or folder, 60)  # it splits at either kind of slash


def _turn_tally(story: Story) -> list[tuple[str, int]]:
    counts = Counter(turn.status for turn in story.turns if turn.has_work or turn.status != "unfinished")
    return [(status, counts[status]) for status in STATUSES if counts[status]] if counts.total() > 1 else []


def _moment(seconds: float, form: str = "%Y-%m-%d %H:%M %Z") -> str:
    try:
        return datetime.fromtimestamp(seconds).astimezone().strftime(form)
    except (ValueError, OverflowError, OSError):
        return ""


def _span(seconds: float) -> str:
    for limit, unit, name in ((90, 1, "s"), (5400, 60, "min"), (172800, 3600, "h")):
        if seconds < limit:
            return f"{seconds / unit:.0f} {name}"
    return f"{seconds / 86400:,.0f} days"


def _money(cost: float) -> str:
    return "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def _rough(count: float) -> str:
    for unit, name in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if count >= unit:
            return f"{count / unit:,.1f}".removesuffix(".0") + name
    return f"{count:.0f}"
