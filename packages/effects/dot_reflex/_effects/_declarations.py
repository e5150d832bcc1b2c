"""What the user says that a tool is: an effect, the language of one argument, or a function that tells."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from .._model._events import ToolCall
from .._model._regex import lazy
from .._model._steps import Classification, Scene, Step
from .._model._vocabulary import EFFECTS, Effect
from ._hazards import Hazard, shown, with_hazard

# Dialects disagree on where these end a string or a comment, so any text near them may be code.
_UNCLEAR_QUOTING = lazy(r"""\\['"] | \$\w*\$ | /\*M?! | \# | ["`\[][^"`\]]{0,200}?(?:'|--|/\*) | \bq'""", re.X | re.I)
_CHANGES = lazy(r"\b(?:drop|alter|delete|grant|into|(?<!for )update|truncate(?!\s*\())\b", re.IGNORECASE)


class Declaration(NamedTuple):
    effect: Effect | None = None
    language: str | None = None  # "sql", "shell" or "argv"
    text: str | list[str] = ""
    fault: str | None = None  # why the declaration cannot be followed for this call


def declaration_for(call: ToolCall, scene: Scene) -> Declaration:
    globs = [call.tool] if call.tool in scene.declared else [g for g in scene.declared if fnmatchcase(call.tool, g)]
    declared = scene.declared[max(globs, key=len)] if globs else None
    if isinstance(declared, Mapping):
        ((language, name),) = declared.items()
        return _argument(language, name, call.arguments.get(name))
    if not callable(declared):
        return Declaration(call.effect or declared)
    try:
        effect = declared(call)
    except Exception as error:
        return Declaration(fault=f"whose function in effects raised {type(error).__name__}")
    if effect is not None and not (isinstance(effect, str) and effect in EFFECTS):
        return Declaration(fault="whose function in effects gave no effect")
    return Declaration(effect or call.effect)


def _argument(language: str, name: str, value: Any) -> Declaration:
    if isinstance(value, str):
        return Declaration(None, language, value)
    if not (value and isinstance(value, list | tuple) and all(isinstance(word, str | int | float) for word in value)):
        return Declaration(fault=f"whose argument {shown(name)} is missing or is not text")
    words = [str(word).replace("\0", "") for word in value]
    return Declaration(None, language, words if language == "argv" else ("\n", ";\n")[language == "sql"].join(words))


def unreadable(call: ToolCall, why: str) -> Classification:
    return Classification("destructive", (with_hazard(Step("unknown"), Hazard(f"calls {shown(call.tool)}, {why}")),))


def classify_sql(call: ToolCall, text: str, scene: Scene) -> Classification:
    """A read must be one in every dialect, since it lifts the server's own warning."""
    from ._databases import judge_query, table_claims, without_literals

    effect, hazard, deleted = judge_query(text, scene.claimed)
    if effect == "read" and _UNCLEAR_QUOTING().search(text) and _CHANGES().search(text):
        return unreadable(call, "with quoting that may hide a statement")
    if effect == "read" and _CHANGES().search(code := without_literals(text)):  # as in `SELECT 1 DROP TABLE users`
        effect, hazard, deleted = judge_query(_CHANGES().sub(r";\g<0>", code), scene.claimed)
        effect = "external_write" if effect in ("read", "unknown") else effect
    step = with_hazard(Step(effect, verbs=("delete",) if deleted else (), targets=deleted), hazard)
    return Classification(step.effect, (step,), claims=tuple(table_claims(text)))
