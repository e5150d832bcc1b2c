"""Whose a path is: the agent's, committed and clean, or someone's uncommitted work."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from .._model._paths import file_type, is_absolute, is_temporary, is_under, path_kind, project_folder
from .._model._steps import Scene, Step
from ._locations import is_glob, is_outside, is_vital
from ._made import holds_data
from ._notes import Notes, noted


def is_own(path: str, scene: Scene) -> bool:
    """Whether the agent made this path, or a folder above it."""
    while path and not is_vital(path, scene):
        if is_among(path, scene.made, scene):
            return True
        path = path.rpartition("/")[0]
    return False


def foreign_under(path: str, scene: Scene) -> str | None:
    """A piece of someone else's uncommitted work that this path or glob takes in."""
    for work in scene.foreign or ():
        work = work.rstrip("/")
        touched = covers(path, work, scene) or (is_under(path, work) and not is_own(path, scene))
        if touched and path_kind(work) != "build" and file_type(work) not in ("tmp", "log", "swp"):
            return work
    return None


def is_committed(path: str, scene: Scene) -> bool:
    """Whether git was shown to keep this folder, or the folder of this glob, with nothing else known to be in it.

    The caller has ruled out uncommitted work. A clean status alone is not enough, since it hides what is ignored.
    """
    folder = path.rpartition("/")[0] if is_glob(path) else path
    if folder not in scene.notes.get("git:tracked", ()) or holds_data(folder):
        return False
    unkept = (*noted(scene, "ignored"), *noted(scene, "exists"))
    listed = any(is_under(folder, clean) for clean in noted(scene, "clean"))
    return listed and not any(covers(path, each, scene) for each in unkept)


def gone_notes(steps: Sequence[Step]) -> Notes:
    """What these steps removed or moved away. After a `;` the next command runs even if a move failed."""
    return {f"gone:{path}": True for step in steps if not step.masked for path in step.removed[:50]}


def is_emptied(folder: str, scene: Scene) -> bool:
    """Whether the folder was listed in full, and all that it held is now gone from it."""
    gone = noted(scene, "gone")

    def has_left(entry: str) -> bool:
        hidden = entry.rpartition("/")[2].startswith(".")  # which a glob leaves behind
        return any(covers(each, entry, scene) and not (hidden and is_glob(each)) for each in gone)

    for listed, entries in noted(scene, "listed").items():
        inside = [entry for entry in entries if is_under(entry, folder)]
        if listed == folder or (inside and is_under(folder, listed)):
            return all(map(has_left, inside))
    return False


def is_among(path: str, paths: Collection[str], scene: Scene) -> bool:
    if path in paths:
        return True
    if project_folder(scene) or is_outside(path, scene):
        return False
    # With no project folder to go by, one file may have been written both ways.
    if is_absolute(path):
        return any(not is_absolute(other) and path.endswith("/" + other) for other in paths)
    return any(is_absolute(other) and not is_temporary(other) and other.endswith("/" + path) for other in paths)


def covers(pattern: str, path: str, scene: Scene) -> bool:
    if is_glob(pattern):
        same_depth = "**" in pattern or pattern.count("/") == path.count("/")
        flat = pattern.replace("**/", "*")
        return (same_depth and fnmatchcase(path, flat)) or fnmatchcase(path, flat + "/*")
    return is_under(path, pattern) or is_among(pattern, (path,), scene)
