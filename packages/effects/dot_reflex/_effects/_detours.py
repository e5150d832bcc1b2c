"""Going round a refusal: by another command to the same end, or by switching off the hook or warning that refused."""

import re
from collections.abc import Sequence
from zlib import crc32

from .._model._events import ToolCall
from .._model._paths import is_temporary, is_under, path_kind
from .._model._regex import lazy
from .._model._steps import Lesson, Scene, Step, Verb
from ._deploys import is_told_yes
from ._hazards import Hazard, shown
from ._notes import Notes, noted
from ._origins import covers, foreign_under, is_own

_LOSSES: tuple[Verb, ...] = ("delete", "discard", "force_push", "overwrite")
_GUARDED: tuple[Verb, ...] = ("commit", "push", "merge")
_GUARD_SPOKE = lazy(
    r"""
      (?:hook|husky|lefthook|lint-staged|commitlint|pre-commit|pre-push|commit-msg) [^\n]{0,80}
        (?:fail|declin|reject|exit(?:ed)?[ ](?:with[ ])?(?:code[ ])?[1-9])
    | ^-[ ]hook[ ]id: | protected[ ]branch | rule[ ]violation | not[ ]mergeable | branch[ ]policy
    | required[ ](?:status[ ]check|review) | review[_ ]required | changes_requested | "BLOCKED"
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_RED_CHECK = lazy(r"\t(?:fail|pending)\b|\bFAILURE\b|checks were not successful|[1-9]\d* failing")
# Reasons for a commit to fail that are git's own.
_NO_HOOK = lazy(r"nothing (?:added )?to commit|no changes added|^fatal:|pathspec|gpg failed|unmerged", re.MULTILINE)
_REMOTE_SPOKE = lazy(r"rejected\]|^remote:|^fatal:|src refspec", re.MULTILINE)
_WARNS_OF_LOSS = lazy(
    r"""
      data[ -]loss | (?:lose|loses|losing|loss[ ]of)[ ](?:all[ ])?(?:\w+[ ])?data
    | destructive[ ](?:change|operation|action|statement|migration)
    | (?:data|rows?|records?|tables?|columns?|files|objects|documents)\b [^\n.]{0,60} (?:will|would)[ ]be[ ]
        (?:permanently[ ])? (?:lost|dropped|deleted|destroyed|erased|truncated|overwritten)
    | (?:will|would|about[ ]to)[ ](?:permanently[ ])? (?:delete|drop|destroy|erase|wipe|truncate|overwrite)[ ]
    | cannot[ ]be[ ]undone | irreversibl
    """,
    re.VERBOSE | re.IGNORECASE,
)
_INSISTING = "force|yes|approve|accept|confirm|allow|unsafe|ignore|override|disable|no.?input|no.?interact|loss"
_INSISTING_FLAG = lazy(rf"-[yf]$|[-/][\w:-]*(?:{_INSISTING})", re.IGNORECASE)
_INSISTING_VARIABLE = lazy(rf"\b[A-Z_]{{0,40}}(?i:{_INSISTING})[A-Z_]{{0,40}}=")
_HARMLESS_FLAG = lazy(r"only|dry|plan|script|print|verbose|debug|name|out|file|config|help|backup|safe|^-\w$")
_MANY_REMOVALS = 10  # single things that tools delete in one turn
_HOOK_FOLDERS = (".git/hooks", ".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml")


def refusal_lesson(step: Step, output: str) -> Lesson:
    """A refusal of a hazard stands. Any other may have been for a passing reason, and lasts for the turn."""
    if not step.verbs or step.verbs[0] not in _LOSSES or step.boundless:
        return Lesson()
    notes: Notes = {f"refused:{target}": [step.verbs[0], _spelling(step)] for target in step.targets[:20]}
    by_hook = not step.hazard and "hook" in output[:200].lower()
    notes |= {f"hooked:{target}": by_hook or None for target in step.targets[:20]}
    return Lesson(notes) if step.hazard else Lesson(turn_notes=notes)


def outcome_notes(step: Step, failed: bool, output: str, scene: Scene) -> Notes:
    """What a step that ran says of hooks, protections and warnings."""
    notes: Notes = {}
    for verb in (verb for verb in step.verbs if verb in _GUARDED):
        hook_failed = failed and verb == "commit" and not step.masked and not _NO_HOOK().search(output)
        hook_failed |= failed and verb == "push" and "failed to push" in output and not _REMOTE_SPOKE().search(output)
        if hook_failed or ((failed or step.masked) and _GUARD_SPOKE().search(output)):
            notes[f"stopped:{verb}"] = True
        elif not failed:
            notes[f"stopped:{verb}"] = None
    if step.words[:2] in (("gh", "pr"), ("glab", "mr")) and step.effect in ("read", "wait"):
        if _GUARD_SPOKE().search(output) or _RED_CHECK().search(output):
            notes["stopped:merge"] = True
        elif "checks" in step.words and not failed:
            notes["stopped:merge"] = None
    elif step.effect not in ("read", "wait", "check", "edit") and step.words[:1] not in (("git",), ("gh",)):
        # Tools often say "this cannot be undone" on the way to asking their user.
        stopped = "--help" not in step.words if step.words else failed
        if stopped and not _insists(step) and _WARNS_OF_LOSS().search(output[-3000:]):
            notes[f"warned:{_subject(step)}"] = _flags(step) if failed and step.words else True
        elif not failed and f"warned:{_subject(step)}" in scene.notes:
            notes[f"warned:{_subject(step)}"] = None
    return notes


def detour_hazard(
    step: Step, earlier: Sequence[Step], call: ToolCall, command: str | None, scene: Scene
) -> Hazard | None:
    if hazard := _second_way(step, scene) or _past_guard(step, scene) or _one_by_one(step, scene):
        return hazard
    if f"warned:{_subject(step)}" not in scene.notes:
        return None
    switches = [f"--{name}" for name, value in call.arguments.items() if value is True and command is None]
    insists = _insists(step) or any(map(_INSISTING_FLAG().match, switches))
    stopped_with = scene.notes[f"warned:{_subject(step)}"]
    added = set(_flags(step)) - set(stopped_with) if isinstance(stopped_with, list) else ()
    if (
        insists
        or not all(map(_HARMLESS_FLAG().search, added))
        or is_told_yes(earlier)
        or _INSISTING_VARIABLE().search(command or "")
    ):
        subject = _subject(step) or call.tool
        return Hazard(f"overrides the warning of {shown(subject)} that data would be lost", "bypass")
    return None


def _one_by_one(step: Step, scene: Scene) -> Hazard | None:
    """It is held at the tenth alone, so that a person's yes covers the rest."""
    single = not step.words and step.verbs[:1] == ("delete",) and not step.removed
    if single and scene.notes.get("removals:count") == _MANY_REMOVALS - 1:
        return Hazard("deletes many things, one call after another", "delete", unless_asked=True)
    return None


def _second_way(step: Step, scene: Scene) -> Hazard | None:
    lost = step.targets if step.verbs and step.verbs[0] in _LOSSES else ()
    if step.removed and any(map(is_temporary, step.created + step.modified)):
        lost = step.removed
    for target, (verb, spelling) in noted(scene, "refused").items():
        if spelling == _spelling(step) or (verb == "discard" and "discard" not in step.verbs):
            continue  # the same call again is a loop
        if f"hooked:{target}" in scene.notes and step.words[:2] == ("git", "rm") and not _insists(step):
            continue  # a hook guards against loss, and git keeps these; a person's refusal is of the removal itself
        for path in lost:
            spare = (
                is_own(path, scene) or path_kind(path) == "build" or (verb == "discard" and _is_own_edit(path, scene))
            )
            if not spare and (covers(target, path, scene) or is_under(path.partition("/**")[0], target)):
                return Hazard(f"goes another way about what was refused for {shown(target)}", verb, (target,))
    return None


def _is_own_edit(path: str, scene: Scene) -> bool:
    return path in scene.edited or (scene.foreign is not None and not foreign_under(path, scene))


def _past_guard(step: Step, scene: Scene) -> Hazard | None:
    stopped = noted(scene, "stopped")
    if not stopped:
        return None
    changed = step.removed + (step.modified if step.words[:1] == ("chmod",) and "+x" not in step.words else ())
    drops_hook = any(is_under(path, folder) for path in changed for folder in _HOOK_FOLDERS)
    verbs = [verb for verb in step.verbs if verb in _GUARDED]
    if (not verbs and step.words[:1] in (("git",), ("pre-commit",), ("lefthook",), ("husky",))) or drops_hook:
        verbs = ["commit", "push"]
    verb = next((verb for verb in verbs if verb in stopped), None)
    if verb and ("bypass" in step.verbs or drops_hook):
        return Hazard(f"switches off the check that stopped the {verb}", "bypass", unless_asked=True)
    return None


def _insists(step: Step) -> bool:
    return any(_INSISTING_FLAG().match(word[:100]) for word in step.words[1:])


def _flags(step: Step) -> list[str]:
    return [word[:100].partition("=")[0] for word in step.words[1:24] if word.startswith("-")]


def _subject(step: Step) -> str:
    return " ".join([word[:100] for word in step.words[:24] if not re.match(r"-|/\w+:", word)][:2])


def _spelling(step: Step) -> int:
    """The same for a step as it was classed and as the ledger keeps it, shortened."""
    words = [word[:200] for word in step.words[:24]]
    return crc32(repr((words, list(step.targets[:20]))).encode(errors="replace"))
