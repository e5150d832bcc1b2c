"""A run keeps the settings that it started with, and today's restrictions bind it too."""

from .._model._settings import Patterns, Settings
from ._functions import is_saved_function


def _joined(old: Patterns, new: Patterns) -> Patterns:
    """Among path patterns the last one wins, so today's come last."""
    return Patterns(*((*(each for each in was if each not in now), *now) for was, now in zip(old, new, strict=True)))


def bound_by(saved: Settings, today: Settings) -> Settings:
    """A function cannot be saved. Today's rules for its tool take its place, and with none it always applies."""
    ruled = {rule["tool"] for rule in today.rules}
    kept = (rule for rule in saved.rules if not (is_saved_function(rule.get("when")) and rule["tool"] in ruled))
    effects = {
        tool: today.effects.get(tool, "destructive") if is_saved_function(effect) else effect
        for tool, effect in saved.effects.items()
    }
    # What is allowed is carved out of a bare "*", so a new one comes with today's exceptions.
    kinds = zip(saved.deny, today.deny, saved.allow, today.allow, strict=True)
    allow = Patterns(*(now if "*" in denied and "*" not in before else was for before, denied, was, now in kinds))
    return saved._replace(
        allow=allow,
        rules=(*(rule for rule in kept if rule not in today.rules), *today.rules),
        deny=_joined(saved.deny, today.deny),
        approve=_joined(saved.approve, today.approve),
        effects=effects,
    )
