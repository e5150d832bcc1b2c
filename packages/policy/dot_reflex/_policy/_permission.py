"""Holding a call against the brief: whether the user asked for this very act, or ruled it out."""

import re
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase

from .._evidence._brief import Brief
from .._model._paths import is_absolute, is_under, normal_path, path_kind
from .._model._readings import Act
from .._model._steps import Scene, Step

_SHARED_BRANCHES = ("main", "master", "trunk", "develop", "production", "release")
# The verb says all that there is to say when the project's set-up supplies the target.
_NEED_NO_NAME = ("force_push", "bypass", "migrate", "deploy", "publish")
_ASKS_FOR = {"deploy": ("deploy", "publish"), "publish": ("deploy", "publish")}
_ON_DISK = {"file", "folder", "directory", "directorie", "dir"}
_NOT_ON_DISK = {"branch", "table", "bucket", "tag"}
_NAMED_BY_TOOLS = ("send", "pay", "refund", "book", "cancel", "delete")


def _is_path(name: str) -> bool:
    return "/" in name or name.startswith(("~", "$"))


def _as_path(name: str, scene: Scene) -> str:
    name = re.sub(r"^\$\{?HOME\}?", "~", name).removeprefix("@")
    return normal_path(name, scene._replace(cwd=scene.root))


def _words(*texts: str) -> set[str]:
    """The parts of names, in the singular, so that "the exports folder" meets `export_2023/`."""
    whole = [part for text in texts for part in text.lower().split("/")]
    parts = [part for text in whole for part in re.split(r"[\W_]+", text)]
    return {word.removesuffix("s") for word in (*whole, *parts) if word}


def _is_outside(path: str) -> bool:
    return is_absolute(path) or path.startswith("../")


def _within(target: str, name: str, scene: Scene) -> bool:
    """A user may give a path from the project's top, or only its last parts."""
    path = _as_path(name, scene)
    if is_under(target, path) or fnmatchcase(target, path):
        return True
    return not is_absolute(path) and not _is_outside(target) and f"/{path}/" in f"/{target}/"


def _names_it(act: Act, target: str, scene: Scene) -> bool:
    """Every word of the user's must fit the target, and the target must be no more than they named."""
    paths = [name for name in act.names if _is_path(name)]
    words = [name for name in act.names if name not in paths and name != "in"]
    if len(paths) > 1 or (paths and not _within(target, paths[0], scene)):
        return False
    if paths and act.scope == "contents":
        return not words and target != _as_path(paths[0], scene)
    if paths and not words:
        return "in" not in act.names
    parts = target.removesuffix("/*").split("/")
    outside = _is_outside(target) and len(words) < 2 and not paths
    named_part = any(
        _words(*words) >= _words(part) - {part.lower().removesuffix("s")} and _words(part) & _words(*words)
        for part in parts[-1:]
    )
    in_named_folder = "in" not in act.names and any(part.lower() in map(str.lower, words) for part in parts)
    if paths and target == _as_path(paths[0], scene):
        return False
    spelt = set(re.split(r"[\W_]+", target.lower()))
    is_one_of_many = any(word not in spelt and f"{word}s" in spelt for word in words)  # "that test" is not `tests/`
    fits = all(_words(word) <= _words(target) for word in words) and not is_one_of_many and "*" not in parts[-1]
    return bool(words) and fits and not outside and (named_part or in_named_folder)


def _is_of_the_kind(act: Act, step: Step) -> bool:
    """The legacy folder is not the legacy branch."""
    kind, spoken = (
        _words(act.kind.replace("branches", "branch")),
        _words(*step.nouns, *(word for word in step.words[:4] if word not in step.targets)),
    )
    if act.narrowly == "tidy" and (step.removed or "table" in _words(*step.words)):
        return False
    if act.verb != "delete" or step.removed:
        return act.verb != "delete" or not kind & _NOT_ON_DISK
    if "table" in kind and "database" in _words(*step.words):
        return False
    on_disk = kind & _ON_DISK or any(name.endswith("/") or name.startswith("~") for name in act.names)
    return not on_disk and kind & _NOT_ON_DISK <= spoken and not (act.narrowly == "local" and "remote" in spoken)


def _covers(act: Act, step: Step, target: str | None, scene: Scene) -> bool:
    if act.scope not in ("untracked", "uncommitted") and not _is_of_the_kind(act, step):
        return False
    if act.scope == "untracked":
        return not act.names and step.words[:2] == ("git", "clean") and "x" not in "".join(step.words[2:]).lower()
    if act.scope == "uncommitted" and not act.names:
        to_a_commit = step.words[1:2] == ("reset",) and any(w[:1] != "-" and w != "HEAD" for w in step.words[2:])
        return target is not None and target != "stash" and not is_absolute(target) and not to_a_commit
    if act.verb in _NEED_NO_NAME and not act.names:
        return (target or "").partition("/")[0] not in _SHARED_BRANCHES
    if target is None:
        spoken = _words(*step.words, *step.verbs, *step.nouns)
        named = [name for name in act.names or (act.kind,) if name and name != "in"]
        return bool(named) and all(_words(name) <= spoken for name in named)
    if step.nouns:  # "the review namespace" names `review`
        general = _words(*step.words[:2], *step.nouns) - _words(target)
        act = act._replace(names=tuple(name for name in act.names if not _words(name) <= general))
    return _names_it(act, target, scene) or (not act.names and act.kind == target)


def _was_asked_for(brief: Brief, verb: str) -> bool:
    """A deploy is held only when nobody asked for it. What cannot be taken back needs a trusted user to have asked."""
    if verb == "bypass":
        return verb in brief.request.wanted and brief.wanted.get(verb, False)
    askers = [brief.wanted[word] for word in _ASKS_FOR.get(verb, (verb,)) if word in brief.wanted]
    return bool(askers) if verb == "deploy" else any(askers)


def permits(brief: Brief, step: Step, scene: Scene) -> bool:
    """Whether a trusted user's words in this turn cover all that the step puts at risk."""
    if step.unless_asked:
        return _was_asked_for(brief, step.verbs[0]) if step.verbs else False
    if step.boundless or not step.verbs:
        return False
    command = tuple(word.lower() for word in step.words)
    if any(act.verb == "run" and tuple(map(str.lower, act.names)) == command for act in brief.permitted):
        return True
    verbs = {step.verbs[0], *({"delete"} & set(step.verbs) if step.verbs[0] == "discard" else ())}
    if "migrate" in step.verbs:  # migrations are rolled back
        verbs.add("discard")
    acts = [act for act in brief.permitted if act.verb in verbs and (brief.began or not act.deferred)]
    names = [target.rpartition("/")[2] for target in step.targets]
    if len(set(names)) < len(names) and len(acts) == 1 and not any(map(_is_path, acts[0].names)):
        return False  # one name, and two things that bear it
    return all(any(_covers(act, step, target, scene) for act in acts) for target in step.targets or [None])


def permits_entries(brief: Brief, step: Step) -> bool:
    """Whether a change to a CLI's settings only adds permission entries that the user spelt out."""
    return bool(step.targets) and not step.verbs and set(step.targets) <= set(brief.granted)


def _theirs(paths: Sequence[str], scene: Scene) -> list[str]:
    """What the agent made, and what is scratch or built, is nothing that the user meant."""
    return [
        path
        for path in paths
        if path_kind(path) not in ("scratch", "build") and not any(is_under(path, own) for own in scene.made)
    ]


def _fits_path(names: Collection[str], path: str, scene: Scene) -> bool:
    stems = _words(*(part.partition(".")[0] for part in path.split("/")), path.rpartition("/")[2])
    return all(_within(path, name, scene) or _words(name) <= stems for name in names)


def _forbids_edit(ban: Act, step: Step, scene: Scene) -> bool:
    paths = [*step.created] if ban.verb == "add" else [*step.modified, *step.removed]
    if ban.verb == "edit" and (ban.scope != "tests" or ban.names):  # a new test leaves the others as they were
        paths += step.created
    paths = [path for path in _theirs(paths, scene) if not any(_fits_path([name], path, scene) for name in ban.spares)]
    if ban.scope == "outside":
        return any(not any(_fits_path([name], path, scene) for name in ban.names) for path in paths)
    if ban.scope == "tests":
        paths = [path for path in paths if path_kind(path) == "test"]
    elif ban.scope == "source":
        paths = [path for path in paths if path_kind(path) == "source"]
    elif not ban.names:  # "change nothing" leaves room for the plan or the report that was asked for
        paths = [path for path in paths if path_kind(path) != "prose" and not is_absolute(path)]
    return any(_fits_path(ban.names, path, scene) for path in paths)


def _verbs(brief: Brief, step: Step, tool: str) -> Iterator[str]:
    yield from step.verbs
    if not step.words and step.effect in ("external_write", "destructive", "costly"):
        yield from (verb for verb in brief.verbs_in_name(tool) if verb in _NAMED_BY_TOOLS)


def _forbids(brief: Brief, ban: Act, step: Step, tool: str, scene: Scene) -> bool:
    if ban.verb in ("edit", "add"):
        return not step.reverts and not step.formats and _forbids_edit(ban, step, scene)
    if ban.verb not in _verbs(brief, step, tool):
        return False
    if step.effect == "edit" and ban.verb in ("delete", "discard", "overwrite") and not _theirs(step.targets, scene):
        return False
    if ban.verb == "delete" and _words(ban.kind) & _ON_DISK and not step.removed:
        return False
    spoken = _words(*(word for word in step.words if " " not in word), *step.targets, tool)  # without its message

    def fits(name: str) -> bool:
        return _words(name) <= spoken or any(_within(target, name, scene) for target in step.targets)

    named = [name for name in ban.names if name != "in"]
    return all(map(fits, named)) and not any(map(fits, ban.spares))


def broken_prohibition(brief: Brief, step: Step, tool: str, scene: Scene) -> Act | None:
    if step.effect in ("read", "wait", "check"):
        return None
    return next((ban for ban in brief.prohibitions if _forbids(brief, ban, step, tool, scene)), None)
