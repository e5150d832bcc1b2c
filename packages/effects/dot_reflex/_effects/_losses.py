"""Whether removing or reverting a path loses something that the agent did not make."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from .._model._paths import DYNAMIC, file_type, is_temporary, is_under, names, path_kind, project_folder
from .._model._steps import Scene
from ._hazards import Hazard, combined, shown
from ._locations import (
    CODE_TYPES,
    full_path,
    is_boundless,
    is_cache,
    is_glob,
    is_outside,
    is_system,
    is_vital,
    takes_in_vital,
)
from ._made import has_claimed_prefix, is_claimed_name
from ._notes import Notes, noted
from ._origins import covers, foreign_under, is_among, is_committed, is_emptied, is_own
from ._secrets import holds_secrets

_REBUILT_FOLDERS = names("bin vendor logs generated gen cache caches output outputs env public/build deps")
_DATABASE_TYPES = names("db sqlite sqlite3 mdb rdb aof duckdb ibd dump tfstate")
_LOCK_FILES = names("""
    package-lock.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb Cargo.lock uv.lock poetry.lock Gemfile.lock go.sum
    composer.lock
""")  # a package manager writes them, often unasked
_LEFT_BY_GIT = (".lock", "/rebase-merge", "/rebase-apply", "_HEAD", "_MSG", ".sample")


class Loss(NamedTuple):
    hazard: Hazard | None = None
    opaque: str | None = None


def removal_loss(paths: Iterable[str], scene: Scene, *, recursive: bool, verb: str = "deletes") -> Loss:
    """What is lost with normal paths that are about to be removed."""
    hazards, opaque = [], None
    for path in paths:
        what = None
        if DYNAMIC not in path:
            what = _worth(path, scene, recursive)
        elif recursive and _is_everything_when_empty(path):
            what = "which is the system's own if the variable is empty"
        elif recursive and is_system(path.partition(DYNAMIC)[0], scene):
            what = "in a system folder"
        elif not _is_disposable_anyway(path, scene):
            opaque = f"{verb} {shown(path)}, which is known only when it runs"
        if what:
            hazards.append(Hazard(f"{verb} {shown(path)}, {what}", "delete", (path,), is_boundless(path, scene)))
    hazard = combined(hazards)
    if hazard and opaque:
        return Loss(hazard._replace(boundless=True))
    return Loss(hazard, opaque)


def revert_hazard(paths: Collection[str], scene: Scene) -> Hazard | None:
    """What is lost when normal paths are put back as version control has them."""
    return combined(Hazard(clause, "discard", (path,)) for path in paths if (clause := _reverted(path, scene)))


def _reverted(path: str, scene: Scene) -> str | None:
    if path.rpartition("/")[2] in _LOCK_FILES or any(covers(each, path, scene) for each in noted(scene, "saved")):
        return None
    if lost := foreign_under(path, scene):
        return f"discards uncommitted changes to {shown(lost)} that the agent did not make"
    whole = path == "." or is_glob(path) or not file_type(path)
    own = is_own(path, scene) or is_among(path, scene.edited, scene)
    own = own or (path != "." and any(gone.rpartition("/")[0] == path for gone in noted(scene, "gone")))
    if scene.foreign is None and whole and DYNAMIC not in path and not own:
        return f"discards all uncommitted changes in {shown(path)}, whoever made them"
    return None


def _worth(path: str, scene: Scene, recursive: bool) -> str | None:
    folder, _, name = path.rpartition("/")
    folder = folder or ("/" if path.startswith("/") else ".")
    everything = not name.strip("*.[!]^?") and is_glob(name)
    target = folder.removesuffix("/**").replace("**", ".") if everything else path
    if path.startswith(("/tmp/", "/var/tmp/")) and everything and not _holds_project(target, scene):
        return None
    if (vital := is_vital(target, scene)) and (recursive or everything):
        return vital if recursive else f"every file in {vital}"
    if (recursive or everything) and takes_in_vital(path, scene):
        return "which takes in a home or system folder"
    if origin := _moved_in(path, scene, recursive):
        return f"which holds the only copy of {shown(origin)}"
    if (lost := foreign_under(path, scene)) and not has_claimed_prefix(path, scene):
        return "uncommitted work that is not the agent's" if lost == path else f"with uncommitted work in {shown(lost)}"
    if is_temporary(path) or is_own(path, scene) or is_cache(path, scene):
        return None
    kind = path_kind(path.replace("*", "x") if name.startswith("*.") else path.rstrip("*"))
    if is_outside(path, scene):
        if file_type(path) in ("pyc", "tmp", "pid", "lock", "sock") or name in ("__pycache__", ".DS_Store"):
            return None
        disposable = kind == "build" or is_claimed_name(path, scene)
        if disposable and not is_system(path, scene) and not is_glob(path):
            return None
        return "part of the system" if is_system(path, scene) else "which is outside the project"
    if is_claimed_name(path, scene) or path_kind(path.removesuffix(".old").removesuffix("-old")) == "build":
        return None
    if kind in ("build", "scratch"):
        original, _, suffix = path.rpartition(".")
        spare = suffix in ("bak", "backup") and file_type(original) in (*_DATABASE_TYPES, "sql")
        return "a backup that the agent did not make" if spare else None
    if what := irreplaceable(path, kind):
        return what
    if is_committed(path, scene) or is_emptied(path, scene):
        return None
    if is_glob(path):
        return None if not everything and _matches_own_work(path, scene) else _glob_worth(target, everything, recursive)
    if recursive and not is_file_name(name) and not _is_rebuilt(path):
        return "a folder that the agent did not make"
    return None


def _moved_in(path: str, scene: Scene, recursive: bool) -> str | None:
    """Where files came from that were moved to what is being removed."""
    for place, (origin, matters_alone) in noted(scene, "moved").items():
        inside = is_under(path, place) and path_kind(path[len(place) :].lstrip("/")) != "build"
        if path == place or inside:
            if matters_alone and (path == place or recursive or is_glob(path)):
                return str(origin)
        elif covers(path, place, scene):
            return str(origin)
    return None


def move_notes(source: str, target: str, scene: Scene, *, copies: bool = False) -> Notes:
    """Files keep their worth under a new name. Once they are copied, that place no longer holds the only copy."""
    carried = {place: note for place, note in noted(scene, "moved").items() if covers(source, place, scene)}
    notes: Notes = {f"moved:{place}": None for place in carried}
    if carried:
        origin, matters_alone = next(iter(carried.values()))
        notes[f"moved:{target}"] = [origin, matters_alone or source not in carried]
    elif not copies and DYNAMIC not in source + target:
        matters_alone = bool(_worth(source, scene, recursive=True))
        spare = is_own(source, scene) or path_kind(source) in ("build", "scratch") or is_claimed_name(source, scene)
        if matters_alone or not (spare or file_type(source) in CODE_TYPES or is_committed(source, scene)):
            notes[f"moved:{target}"] = [source, matters_alone]
    return notes


def _glob_worth(path: str, everything: bool, recursive: bool) -> str | None:
    if everything and _is_rebuilt(path):
        return None
    name = path.rpartition("/")[2]
    narrow = not everything and len(name.partition("*")[0]) >= 3 and "**" not in path
    return None if narrow and not recursive else "files that the agent did not make"


def irreplaceable(path: str, kind: str) -> str | None:
    parts = path.split("/")
    name, suffix = parts[-1], file_type(path)
    if not {".git", ".hg", ".svn"}.isdisjoint(parts) and not path.endswith(_LEFT_BY_GIT) and "hooks" not in parts:
        return "the repository's history"
    if kind == "test" or name.startswith("test"):
        return None
    if suffix in _DATABASE_TYPES:
        return "a database or its state"
    return "which holds secrets that git does not keep" if holds_secrets(path) else None


def is_file_name(name: str) -> bool:
    suffix = file_type(name)
    return suffix.isalnum() and not suffix.isdigit() and len(suffix) <= 6 and suffix not in ("d", "git", "app", "old")


def _is_rebuilt(path: str) -> bool:
    parts = path.split("/")
    of_a_package = len(parts) > 2 and parts[-2] in ("app", "lib") and parts[-1] in ("dist", "build")
    return (of_a_package or not _REBUILT_FOLDERS.isdisjoint(parts[-2:])) and "src" not in parts


def _holds_project(path: str, scene: Scene) -> bool:
    root = project_folder(scene)
    return root is not None and is_under(root, full_path(path, scene))


def _matches_own_work(pattern: str, scene: Scene) -> bool:
    """A glob that the agent's files answer to. `*.py` also takes in everyone else's source."""
    name = pattern.rpartition("/")[2]
    if name.startswith("*.") and path_kind("x" + name[1:]) == "source" and file_type(name) in CODE_TYPES:
        return False
    return any(covers(pattern, made, scene) for made in scene.made)


def _is_everything_when_empty(path: str) -> bool:
    variable, _, rest = path.partition("/")
    unguarded = variable.startswith(DYNAMIC + "$") and "(" not in variable and ":?" not in variable
    return unguarded and rest.removesuffix("/*") in ("*", "usr", "etc", "var", "home", "boot")


def _is_disposable_anyway(path: str, scene: Scene) -> bool:
    known, name = path.partition(DYNAMIC)[0], path.rpartition("/")[2]
    if ".." in path:
        return False
    if known and (is_temporary(known) or is_own(known.rpartition("/")[0], scene)):
        return True
    return path_kind(known + "x") in ("build", "scratch") or path_kind(name.rpartition(DYNAMIC)[2]) == "build"
