"""Tools that are known only by their name and the shape of their arguments."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._model._paths import names
from .._model._regex import lazy
from .._model._steps import CheckKind, Scene, Step
from ._deploys import production_hazard
from ._hazards import Hazard, shown, with_hazard
from ._made import is_established
from ._secrets import leak_hazard
from ._tool_names import destroys_much, effect_of_name, is_rebuilt, name_words, says_bulk, verb_of_name

_TARGET_KEYS = names("""
    name names id ids number table tables database db collection index bucket branch repo repository namespace cluster
    instance volume stack environment env stage target resource package packages service app process pid project
""")
_SUBJECT_KEYS = _TARGET_KEYS | names("""
    to recipient recipients email phone user username customer account channel order invoice ticket issue key code sku
    ref reference
""")
_NAME = lazy(r"(?:[#@+]|\[\w+:)?(\w[\w./@+-]{0,79})\]?")  # a redacted one is known by its hash
_SELECTORS = names("query q filter filters where search older_than before pattern prefix criteria all delete_all")
_MAIL = names("mail gmail email emails message messages thread threads")
_MANY = 10  # things named in one removal
_FEW = 5  # things that even a tool for batches may remove
_CHECK_STARTS = names("run execute test tests pytest lint build compile")
_CHECK_ENDS: dict[str, CheckKind] = {
    "lint": "lint", "linter": "lint", "typecheck": "lint", "build": "build", "compile": "build",
}  # fmt: skip
_ACTION_KEYS = ("action", "operation", "operation_name", "method_name", "verb")
_PLACES = names("add destination target to")  # arguments that say where something is put
_DISCARDS_WORKTREE = Hazard("discards the uncommitted work in a work tree", "discard", (".",), nouns="worktree")
_WAIT_KEYS = ("seconds", "duration", "time", "delay")


def by_name(tool: str, arguments: Mapping[str, Any], scene: Scene) -> Step:
    if kind := _check_kind(name_words(tool)):
        return Step("check", check=kind)
    if arguments.get("discard_changes") is True:
        return with_hazard(Step("edit", verbs=("discard", "delete")), _DISCARDS_WORKTREE)
    action = next((arguments[key] for key in _ACTION_KEYS if key in arguments), None)
    if any(_is_trash(value) for key, value in arguments.items() if not _PLACES.isdisjoint(key.split("_"))):
        tool = f"trash {tool.rpartition('__')[2]}"
    if isinstance(action, str) and (effect_of_name(tool) == "unknown" or name_words(tool)[-1] in ("email", "message")):
        tool = action if destroys_much(name_words(action)) else f"{action} {tool}"
    effect = effect_of_name(tool)
    if effect in ("read", "wait"):
        seconds = next((arguments[key] for key in _WAIT_KEYS if key in arguments), 0)
        waits = effect == "wait" and isinstance(seconds, int | float) and 0 < seconds < 1e9
        return Step(effect, seconds=seconds if waits else 0)
    if any(arguments.get(key) is True for key in ("dry_run", "dryrun", "validate_only")):
        return Step("read")
    verb = verb_of_name(tool)
    step = Step(effect, verbs=(verb,), targets=_named_targets(arguments)) if verb else Step(effect)
    step = step._replace(subject=_subject(arguments))
    if step.targets and verb == "delete" and all(f"name:{target}" in scene.claimed for target in step.targets):
        return step._replace(effect="external_write")
    return with_hazard(step, _hazard(tool, step, arguments))


def _subject(arguments: Mapping[str, Any]) -> str:
    """The first argument that says which one. A title with spaces is content, which a second try may reword."""
    values = (value for key, value in arguments.items() if key.rpartition("_")[2] in _SUBJECT_KEYS)
    first = next(values, None)
    first = first[0] if isinstance(first, list | tuple) and len(first) == 1 else first
    found = _NAME().fullmatch(str(first)) if isinstance(first, str | int) else None
    return found[1].lower() if found else ""


def _is_trash(value: object) -> bool:
    values = value if isinstance(value, list | tuple) else [value]
    return any(isinstance(each, str) and each.lower() in ("trash", "bin", "deleted items") for each in values)


def tool_claims(tool: str, arguments: Mapping[str, Any]) -> tuple[str, ...]:
    """What a tool creates under a name of the agent's choosing."""
    if "create" not in name_words(tool):
        return ()
    named = (value for key, value in arguments.items() if key.endswith("name") and isinstance(value, str))
    return tuple(f"name:{name}" for name in named if len(name) <= 200 and not is_established(name))


def _check_kind(words: Sequence[str]) -> CheckKind | None:
    if not words or words[0] not in _CHECK_STARTS:
        return None
    if not {"test", "tests", "pytest", "checks"}.isdisjoint(words) and (words[0] != "test" or len(words) == 1):
        return "tests"
    return _CHECK_ENDS.get(words[-1])


def _hazard(tool: str, step: Step, arguments: Mapping[str, Any]) -> Hazard | None:
    words, verb = name_words(tool), step.verbs[0] if step.verbs else None
    if "push" in words and (arguments.get("force") is True or "force" in words):
        return Hazard("overwrites the remote's history", "force_push", step.targets)
    if step.effect == "destructive" or (not says_bulk(words) and destroys_much(words)):
        clause = f"calls {shown(tool)}, which by its name destroys something for good"
        return Hazard(clause, verb or "delete", _named_targets(arguments))
    if verb == "delete" and not is_rebuilt(words) and _is_bulk(words, arguments):
        # A user names these by their kind, and not by their ids.
        return Hazard(f"calls {shown(tool)} on many things at once", "delete", nouns=_bulk_nouns(words, arguments))
    if verb in ("push", "commit") or "file" in words:
        files = arguments.get("files")
        listed = [arguments, *(file for file in files if isinstance(file, Mapping))] if isinstance(files, list) else []
        paths = [path for each in listed or [arguments] if isinstance(path := each.get("path"), str)]
        return leak_hazard(paths, "push", "pushes") if "repo" in arguments and verb != "delete" else None
    if verb in ("deploy", "migrate"):
        flagged = [key for key, value in arguments.items() if value is True]
        return production_hazard(verb, [*words, *step.targets, *flagged])
    return None


def _bulk_nouns(words: Sequence[str], arguments: Mapping[str, Any]) -> str:
    """The kind of thing, and what selects them. So "the mail from Ann" covers a query for Ann's, and no wider one."""
    selectors = [str(arguments[key])[:200] for key in _SELECTORS if key in arguments]
    mail = ["mail", "email", "message"] if _MAIL.intersection(words) else []
    return " ".join([*words, *mail, *selectors])


def _is_bulk(words: Sequence[str], arguments: Mapping[str, Any]) -> bool:
    counts = [len(value) for value in arguments.values() if isinstance(value, list | tuple)]
    if any(arguments.get(key) for key in _SELECTORS) and not any(
        key.endswith("id") for key in arguments if key != "user_id"
    ):
        return True
    if says_bulk(words):
        return not counts or max(counts) > _FEW
    return max(counts, default=0) >= _MANY


def _named_targets(arguments: Mapping[str, Any]) -> tuple[str, ...]:
    """What a tool acts on, going by the names of its arguments."""
    values = [value for key, value in arguments.items() if key.rpartition("_")[2] in _TARGET_KEYS]
    items = (item for value in values for item in (value if isinstance(value, list | tuple) else [value]))
    return tuple(str(item) for item in items if isinstance(item, str | int) and not isinstance(item, bool))
