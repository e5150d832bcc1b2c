"""What a page keeps of each run, and the order of the runs."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from .._model._text import clip
from ._changes import ChangedFile, Changes
from ._diffs import Diff, diffs_of
from ._sequels import add_sequels
from ._story import STATUSES, Ruling, Step, Story

# A timeline shows every verdict. These bound the rest, and are shared among the runs of a page.
_QUIET_STEPS = 5000
_DIFF_LINES = 10_000
_FEWEST_DIFF_LINES = 120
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
    last: float | None
    interventions: list[Ruling]
    refusals: list[tuple[Step, Ruling]]
    files: list[ChangedFile]
    diffs: list[Diff]
    edits_left_out: int

    @property
    def edited_tests(self) -> list[ChangedFile]:
        return [file for file in self.files if file.is_an_edited_test]

    @property
    def other_writes(self) -> list[str]:
        """Those that the list of files does not give already."""
        listed = {f"wrote {file.path}" for file in self.files}
        return [write for write in self.story.writes if write not in listed]


def section(story: Story, runs: int) -> Section:
    """`runs` is how many share the page."""
    add_sequels(story)
    times, edits = story.times, story.changes.edits
    diffs = list(diffs_of(edits, max(_DIFF_LINES // runs, _FEWEST_DIFF_LINES)))
    kept = Section(
        story=story,
        stretches=list(_stretches(story.steps, _QUIET_STEPS // runs)),
        calls=sum(step.kind == "tool_call" for step in story.steps),
        started=min(times, default=None),
        last=max(times, default=None),
        interventions=story.interventions,
        refusals=[(step, ruling) for step in story.steps if (ruling := step.refusal)],
        files=sorted(story.changes.files.values(), key=lambda file: (not file.is_an_edited_test, file.path)),
        diffs=diffs,
        edits_left_out=len(edits) - len(diffs),
    )
    story.steps, story.changes = [], Changes()
    if runs > _FULL_TEXT_RUNS:
        for step in (step for stretch in kept.stretches for step in stretch.steps):
            step.text = clip(step.text, _SHORT_TEXT)
        for turn in story.turns:
            turn.request, turn.answer = clip(turn.request, _SHORT_TEXT), clip(turn.answer, _SHORT_TEXT)
    return kept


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


def worst_first(section: Section) -> tuple[bool, int, bool, int, int, float]:
    story = section.story
    counts = (-len(section.refusals), -len(section.interventions))
    return not story.damage, STATUSES.index(story.status), not section.edited_tests, *counts, -(section.started or 0)
