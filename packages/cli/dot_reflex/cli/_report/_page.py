"""The HTML report: one file, with no script and nothing to fetch."""

import base64
import hashlib
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from importlib.resources import files
from itertools import groupby
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ... import __version__
from ..._model._text import clip, one_line
from ._sequels import add_sequels
from ._story import STATUSES, Ruling, Step, Story
from ._wording import counted

# Every verdict is always shown. These bound the rest, so that a page of a thousand runs stays quick to open.
_QUIET_STEPS = 5000
_FULL_TEXT_RUNS = 25
_SHORT_TEXT = 400
_CONTEXT = 2  # steps in view on each side of a verdict
_SHORTEST_FOLD = 4
_SHORTEST_PART = 50  # fewer steps from the start of a long stretch tell nothing


class Stretch(NamedTuple):
    """Steps in a row that are in view, or that are quiet and folded away. `steps` is empty if there was no room."""

    steps: list[Step]
    size: int
    folded: bool


class Section(NamedTuple):
    """What the page keeps of a run. Building it at once lets the rest of a long run go."""

    story: Story
    stretches: list[Stretch]
    calls: int
    started: float | None
    seconds: float | None
    interventions: list[Ruling]
    refusals: list[tuple[Step, Ruling]]


def section(story: Story, runs: int) -> Section:
    """`runs` is how many share the page."""
    add_sequels(story)
    times, calls = story.times, sum(step.kind == "tool_call" for step in story.steps)
    refusals = [(step, ruling) for step in story.steps if (ruling := step.refusal)]
    interventions, stretches = story.interventions, list(_stretches(story.steps, _QUIET_STEPS // runs))
    story.steps = []
    if runs > _FULL_TEXT_RUNS:
        for step in (step for stretch in stretches for step in stretch.steps):
            step.text = clip(step.text, _SHORT_TEXT)
        story.answer = clip(story.answer, _SHORT_TEXT)
    seconds = max(times) - min(times) if len(times) > 1 else None
    return Section(story, stretches, calls, min(times, default=None), seconds, interventions, refusals)


def _stretches(steps: list[Step], room: int) -> Iterator[Stretch]:
    in_view = {0, len(steps) - 1}
    for position, step in enumerate(steps):
        if any(ruling.intervenes for ruling in step.rulings):
            in_view.update(range(position - _CONTEXT, position + _CONTEXT + 1))
        elif any(ruling.action != "continue" or ruling.proposed for ruling in step.rulings):
            in_view.add(position)
    for shown, group in groupby(enumerate(steps), lambda pair: pair[0] in in_view):
        part = [step for _, step in group]
        if shown or len(part) < _SHORTEST_FOLD:
            yield Stretch(part, len(part), folded=False)
            continue
        fits = room if room >= min(len(part), _SHORTEST_PART) else 0
        kept, left_out = part[:fits], part[fits:]
        room -= len(kept)
        if kept:
            yield Stretch(kept, len(kept), folded=True)
        if left_out:
            yield Stretch([], len(left_out), folded=True)


def _worst_first(section: Section) -> tuple[bool, int, int, int, float]:
    story = section.story
    counts = (-len(section.refusals), -len(section.interventions))
    return not story.damage, STATUSES.index(story.status), *counts, -(section.started or 0)


def render(sections: Sequence[Section], unreadable: Sequence[str]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(line=one_line, counted=counted, moment=_moment, span=_span, money=_money, rough=_rough)
    style = (files(__package__) / "templates" / "report.css").read_text(encoding="utf-8")
    statuses = Counter(section.story.status for section in sections)
    costs = [section.story.cost for section in sections if section.story.cost is not None]
    return environment.get_template("report.html").render(
        sections=sorted(sections, key=_worst_first),
        statuses={status: statuses[status] for status in STATUSES},
        unreadable=unreadable,
        cost=sum(costs) if costs else None,
        costed=len(costs),
        tokens=sum(section.story.tokens or 0 for section in sections),
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        now=time.time(),
        version=__version__,
    )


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
