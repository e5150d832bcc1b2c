"""The HTML report: one file, with no script and nothing to fetch."""

import time
from collections.abc import Sequence
from itertools import chain, groupby

from markupsafe import Markup

from ._html import filled, inline, macros, totals_of
from ._sections import Section, worst_first

# Every run has a row. These bound the rest, so that a month of runs opens quickly.
_DETAIL_CHARACTERS = 2_500_000
_ROWS_IN_VIEW = 100  # of each outcome; a browser does not lay out the folded ones
_REFUSALS = 200


def render(sections: Sequence[Section], unreadable: Sequence[str]) -> str:
    ordered = sorted(sections, key=worst_first)
    numbered = list(enumerate(ordered, 1))
    refusals = [(number, section, *refusal) for number, section in numbered for refusal in section.refusals]
    return filled(
        "report.html",
        groups=[list(group) for _, group in groupby(numbered, lambda pair: worst_first(pair[1])[:2])],
        rows_in_view=_ROWS_IN_VIEW,
        details=_details(numbered),
        totals=totals_of(ordered),
        refusals=refusals,
        refusals_listed=_REFUSALS,
        has_replays=any(section.story.replayed for section in ordered),
        unreadable=unreadable,
        style=inline("report.css"),
        now=time.time(),
    )


def _details(worst: Sequence[tuple[int, Section]]) -> dict[int, Markup]:
    """The room goes to the worst runs and to the latest, by turns."""
    latest = sorted(worst, key=lambda pair: -(pair[1].last or 0))
    details, room = {}, _DETAIL_CHARACTERS
    for number, section in chain.from_iterable(zip(worst, latest, strict=True)):
        if room > 0 and number not in details:
            details[number] = macros("run.html").detail(section, f"run-{number}")
            room -= len(details[number])
    return details
