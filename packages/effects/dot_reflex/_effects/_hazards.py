"""A reason to hold a step, with the verb and the targets by which a user would ask for it."""

from collections.abc import Iterable
from typing import NamedTuple

from .._model._paths import DYNAMIC
from .._model._steps import Step, Verb
from .._model._text import quoted


class Hazard(NamedTuple):
    clause: str
    verb: Verb | None = None  # without one, no words can permit it
    targets: tuple[str, ...] = ()
    boundless: bool = False
    unless_asked: bool = False
    nouns: str = ""  # as in `Step`, parted by spaces


def shown(text: str) -> str:
    """A path or a name, fit to stand in a clause."""
    return quoted(text.replace(DYNAMIC, ""), 80)


def combined(hazards: Iterable[Hazard | None]) -> Hazard | None:
    """The first of one step's hazards, with the targets of them all."""
    found = [hazard for hazard in hazards if hazard]
    if not found:
        return None
    return found[0]._replace(
        targets=tuple(dict.fromkeys(target for hazard in found for target in hazard.targets)),
        boundless=any(hazard.boundless or not hazard.verb for hazard in found),
        unless_asked=all(hazard.unless_asked for hazard in found),
    )


def with_hazard(step: Step, hazard: Hazard | None) -> Step:
    if hazard is None:
        return step
    unknown_target = any(DYNAMIC in target for target in hazard.targets)
    verbs = (hazard.verb, *step.verbs) if hazard.verb else step.verbs
    return step._replace(
        effect=step.effect if hazard.unless_asked else "destructive",
        hazard=hazard.clause,
        verbs=tuple(dict.fromkeys(verbs)),
        targets=hazard.targets,
        nouns=tuple(hazard.nouns.split()),
        boundless=hazard.boundless or unknown_target or not hazard.verb,
        unless_asked=hazard.unless_asked,
    )


def without_hazard(step: Step) -> Step:
    return step._replace(hazard=None, boundless=False, unless_asked=False)
