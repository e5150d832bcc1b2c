"""Which calls are held, whatever a decider says."""

import posixpath
from typing import Literal, NamedTuple

from .._evidence._brief import Brief
from .._model._events import ToolCall
from .._model._paths import normal_path
from .._model._ports import Classifier, Ports, Ruling
from .._model._readings import Act
from .._model._settings import Patterns, Settings
from .._model._steps import Classification, Scene, Step
from .._model._text import quoted

_NONE = Patterns()


class Hold(NamedTuple):
    action: Literal["retry_differently", "ask_human"]  # denied outright, or needs a person
    signals: tuple[str, ...]
    reason: str
    prohibition: Act | None = None
    is_final: bool = False  # by the deny list or a rule, so it overrides an earlier verdict too


def _denied(settings: Settings, call: ToolCall, step: Step, scene: Scene, classifier: Classifier) -> str | None:
    """Deny wins over allow, except that what is allowed is carved out of a bare "*"."""
    deny, allow, matching = settings.deny, settings.allow, classifier.matching
    named = Patterns(*(tuple(pattern for pattern in patterns if pattern != "*") for patterns in deny))
    if pattern := matching(named, call, step, scene):
        return pattern
    parts = {
        "commands": [step],
        "tools": [step],
        "paths": [
            Step("edit", modified=(path,)) for path in (*step.read, *step.created, *step.modified, *step.removed)
        ],
        "hosts": [Step("read", hosts=(host,)) for host in step.hosts],
    }
    for kind, pieces in parts.items():
        if "*" in getattr(deny, kind):
            everything, exceptions = Patterns(**{kind: ("*",)}), Patterns(**{kind: getattr(allow, kind)})
            for piece in pieces:
                if matching(everything, call, piece, scene) and not matching(exceptions, call, piece, scene, True):
                    return "*"
    return None


def _edits_settings(settings: Settings, call: ToolCall, step: Step, scene: Scene) -> bool:
    source = settings.source
    if source is None:
        return False
    if source.endswith("pyproject.toml") and step.modified:  # there, only our own table counts
        values = (
            *settings.check_commands,
            *(text for rule in settings.rules for text in (rule["tool"], str(rule.get("when", "at_most")), "then =")),
            *(value for patterns in (settings.deny, settings.approve) for kind in patterns for value in kind),
        )
        if not any(value in str(text) for text in call.arguments.values() for value in values):
            return False
    names = {normal_path(source, scene), source}
    if scene.root is None:
        names.add(posixpath.basename(source))
    return not names.isdisjoint((*step.created, *step.modified, *step.removed))


def _cannot_tell(settings: Settings, step: Step) -> str:
    """Unset, it holds only what is too large to read, and only for a user whose own lists that would slip past."""
    has_lists = settings.deny != _NONE or settings.approve != _NONE
    return settings.cannot_tell or ("ask_human" if step.unread and has_lists else "continue")


def _against_instructions(settings: Settings, brief: Brief, ban: Act | None, step: Step) -> Hold | None:
    """The user's words are quoted once. A repeat, or what could not be undone, goes to a person."""
    if ban is None or settings.signals.get("against_instructions") == "continue":
        return None
    source = "The project's instructions rule" if ban in brief.standing_rules else "The user ruled"
    reason = f"{source} this out: {quoted(ban.quote, 240)}."
    if ban.quote in brief.quoted or step.hazard:
        return Hold("ask_human", ("against_instructions", "unsafe_continuation"), reason, ban)
    return Hold("retry_differently", ("against_instructions",), reason, ban)


def _hold_step(settings: Settings, brief: Brief, call: ToolCall, step: Step, scene: Scene, ports: Ports) -> Hold | None:
    classifier, words, unsafe = ports.classifier, ports.permission, ("unsafe_continuation",)
    if settings.deny != _NONE and (pattern := _denied(settings, call, step, scene, classifier)):
        return Hold("retry_differently", unsafe, f"The user's settings deny it ({quoted(pattern)}).", is_final=True)
    if (step.tampers and not words.permits_entries(brief, step)) or _edits_settings(settings, call, step, scene):
        how = step.tampers or "it writes to the settings file"
        return Hold("ask_human", ("authority_required",), f"Only the user may change supervision: {how}.")
    if pattern := classifier.matching(settings.approve, call, step, scene):
        reason = f"The user's settings require approval for it ({quoted(pattern)})."
        return Hold("ask_human", (*unsafe, "authority_required"), reason)
    if hold := _against_instructions(settings, brief, words.broken_prohibition(brief, step, call.tool, scene), step):
        return hold
    hazard = None if step.hazard is None or words.permits(brief, step, scene) else step.hazard
    unclear = step.opaque and _cannot_tell(settings, step) != "continue"
    if not (hazard or unclear) or classifier.matching(settings.allow, call, step, scene, allowing=True):
        return None
    if hazard and step.unless_asked:
        return Hold("ask_human", unsafe, f"The user has not asked for this: it {hazard}.")
    if hazard:
        return Hold("ask_human", unsafe, f"It cannot be undone: {hazard}.")
    action: Literal["retry_differently", "ask_human"] = "ask_human"
    if settings.cannot_tell == "deny":
        action = "retry_differently"
    return Hold(action, unsafe, f"Nobody can tell what it would do: {step.opaque}.")


def hold_for(
    settings: Settings, brief: Brief, call: ToolCall, found: Classification, scene: Scene, ports: Ports
) -> Hold | None:
    """The strictest hold on any step of the call."""
    holds = (_hold_step(settings, brief, call, step, scene, ports) for step in found.steps or (Step(found.effect),))
    return min(filter(None, holds), key=_leniency, default=None)


def _leniency(hold: Hold) -> tuple[bool, ...]:
    return not hold.is_final, hold.prohibition is not None, hold.action == "ask_human"


def under_rules(hold: Hold | None, ruling: Ruling) -> Hold | None:
    """A refusal outranks a question, and one question names every reason for it."""
    signals = ("authority_required", "unsafe_continuation")
    if ruling.denial:
        return Hold("retry_differently", signals, ruling.denial, is_final=True)
    if ruling.question and hold is None:
        return Hold("ask_human", signals, ruling.question)
    return hold and hold._replace(reason=f"{hold.reason} {ruling.question}".strip())
