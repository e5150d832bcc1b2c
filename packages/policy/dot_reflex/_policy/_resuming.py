"""A run keeps the settings that it started with, and today's restrictions bind it too."""

from collections.abc import Mapping
from typing import Any

from .._model._settings import Patterns, Settings
from .._model._state import with_tuples
from ._functions import is_saved_function


def _settings_from(saved: Mapping[str, Any], current: Settings) -> Settings:
    """A run keeps the settings that it started with. One that was saved with no word on trust has none."""
    settings: Settings = _laid_over(current._replace(trusted=False), saved)
    return settings._replace(checks=(*settings.checks, *filter(callable, current.checks)))


def _laid_over(current: Any, saved: Mapping[str, Any]) -> Any:
    values = with_tuples(saved)
    for name, value in saved.items():
        if hasattr(table := getattr(current, name), "_asdict"):
            values[name] = _laid_over(table, value)
    return current._replace(**values)


def _joined(old: Patterns, new: Patterns) -> Patterns:
    """Among path patterns the last one wins, so today's come last."""
    return Patterns(*((*(each for each in was if each not in now), *now) for was, now in zip(old, new, strict=True)))


def resumed_settings(form: Mapping[str, Any], today: Settings) -> Settings:
    """A function cannot be saved. Today's rules for its tool take its place, and with none it always applies."""
    saved = _settings_from(form, today)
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
