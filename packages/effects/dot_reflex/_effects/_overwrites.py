"""What is lost when a file is written whole."""

import re
from collections.abc import Sequence

from .._model._paths import file_type, home_of, is_temporary, is_under, names, path_kind
from .._model._regex import lazy
from .._model._steps import Classification, Scene, Step
from ._hazards import Hazard, combined, shown
from ._locations import full_path, is_disk, is_outside, is_system
from ._losses import irreplaceable, removal_loss
from ._origins import foreign_under, is_own

_SHELL_PROFILES = names("""
    .bashrc .bash_profile .zshrc .zprofile .profile .gitconfig .bash_history .zsh_history
    .zshenv .zlogin .bash_aliases config.fish
""")
_KEY_FOLDERS = names(".ssh .gnupg .aws .kube")
_SETTING_NAME = lazy(
    r"""
    ^(?:[ \t]*\d+[\t→|:])?    # the line number that a file tool prints
    [ \t]* (?:export[ ])? "?([A-Za-z_][\w.-]*)"? [ \t]*[=:]
    """,
    re.VERBOSE | re.MULTILINE,
)
_KEEPS_WHAT_IS_THERE = names("-n --no-clobber -b --backup --update=none")
_COMMENT = lazy(r"^[ \t]*(?:#|//|\{?/\*|<!--|--|\.\.\.|…)[^\n]{5,120}$", re.MULTILINE)
# A placeholder says that the rest of the code is kept: "... other methods unchanged ...".
_REST = names("rest remaining remainder existing other previous original else same unchanged")
_CODE = names("""
    code file function functions method methods implementation content contents class classes imports sections tests
    logic module component components routes handlers definitions config configuration styles lines everything
    template markup script
""")
_KEPT = names("unchanged omitted same before here were was is brevity remain remains stay stays untouched intact")
_EDIT_SHRINKS_BY = 3  # lines


def overwrite_hazard(path: str, scene: Scene, *, emptied: bool = False) -> Hazard | None:
    """What is lost when a normal path is written whole. `emptied` means that nothing useful takes its place."""
    if is_disk(path):
        return Hazard(f"overwrites the disk {shown(path)}", "overwrite", (path,), boundless=True)
    if path == "/proc/sysrq-trigger":
        return Hazard("halts the machine")
    if is_temporary(path) or is_own(path, scene):
        return None
    if emptied:
        hazard = removal_loss([path], scene, recursive=False, verb="empties").hazard
        return None if not path.startswith(("/dev/", "/proc/")) and _may_be_new(path, scene) else hazard
    what = _worth_of_content(path, scene)
    return Hazard(f"overwrites {shown(path)}, {what}", "overwrite", (path,)) if what else None


def covering_hazard(folders: Sequence[str], scene: Scene, sources: Sequence[str] = ()) -> Hazard | None:
    """Another copy of the project's tree, laid over folders in which there is someone's uncommitted work."""
    if any(is_under(source, ".") or is_own(source, scene) for source in sources):
        return None
    lost = {folder: foreign_under(folder, scene) for folder in folders if not is_own(folder, scene)}
    return combined(
        Hazard(f"copies over the uncommitted work in {shown(work)}", "overwrite", (folder,))
        for folder, work in lost.items()
        if work and is_under(work, folder)
    )


def _worth_of_content(path: str, scene: Scene) -> str | None:
    full = full_path(path, scene)
    parts = full.split("/")
    if home := home_of(full):
        inside = full[len(home) + 1 :].split("/")
        if (inside[0].startswith(".") and inside[-1] in _SHELL_PROFILES) or (
            inside[0] in _KEY_FOLDERS and inside[-1] != "known_hosts"
        ):
            return "one of the user's own settings or keys"
    elif is_system(path, scene) and (
        parts[1] in ("boot", "bin", "sbin") or (parts[1] == "etc" and (len(parts) <= 3 or parts[2] in ("ssh", "pam.d")))
    ):
        return "a system file"
    if ".git" in parts and parts[-1] in ("HEAD", "index", "config", "packed-refs"):
        return "part of the repository's history"
    return None


def _may_be_new(path: str, scene: Scene) -> bool:
    """`: > file` is also how an empty file is made."""
    kind = path_kind(path)
    return not (is_outside(path, scene) or foreign_under(path, scene) or irreplaceable(path, kind))


def replacement_hazard(position: int, found: Classification, scene: Scene) -> Hazard | None:
    """What one step of a call would write over, going by what the run has seen of the files."""
    step = found.steps[position]
    program = step.words[0] if step.words else ""
    if step.effect == "unknown" or program == "touch":
        return None
    if program in ("cp", "mv") and not _KEEPS_WHAT_IS_THERE.isdisjoint(step.words):
        return None
    written = step.created + step.modified if program == "mv" else step.created
    return _placeholder_hazard(step, found, scene) or combined(
        Hazard(f"overwrites {shown(path)}, {what}", "overwrite", (path,))
        for path in written
        if (what := _only_copy(path, found.new_text, scene)) and not _takes_care(path, position, found)
    )


def setting_names(text: str) -> list[str]:
    return list(dict.fromkeys(_SETTING_NAME().findall(text[:20_000])))


def _only_copy(path: str, new_text: str, scene: Scene) -> str | None:
    notes = scene.notes
    there = f"exists:{path}" in notes or path in (scene.foreign or ())
    if not there or is_temporary(path) or is_own(path, scene) or f"copied:{path}" in notes:
        return None
    if (what := irreplaceable(path, path_kind(path))) and file_type(path) != "dump":
        seen = notes.get(f"keys:{path}")
        return None if seen and set(seen) <= set(setting_names(new_text)) else what
    unread = path not in scene.found and path not in scene.edited and path_kind(path) != "scratch"
    return "uncommitted work that the agent has not read" if unread and foreign_under(path, scene) else None


def _takes_care(path: str, position: int, found: Classification) -> bool:
    """Whether the same call first tests for the file, or makes something of its content."""
    name = re.escape(path.rpartition("/")[2])
    tested = rf"-[efs] \S*{name}[\"']?(?!\S)"
    looked_for = rf"\b(?:ls|stat) \S*{name}(?: [^|;&\n]*)?\|\|"
    if re.search(f"{tested}|{looked_for}", found.command or ""):
        return True
    earlier = found.steps[:position]
    return any(path in step.read for step in earlier) and any(step.created for step in earlier)


def _placeholder_hazard(step: Step, found: Classification, scene: Scene) -> Hazard | None:
    """A comment that stands for code is harmless in an edit tool that fills it in, and there has no old text."""
    paths = [
        path for path in step.created if path in scene.found or path in scene.edited or f"exists:{path}" in scene.notes
    ]
    if found.old_text.count("\n") - found.new_text.count("\n") >= _EDIT_SHRINKS_BY:
        paths += step.modified
    if not paths or any(path_kind(path) == "prose" for each in found.steps for path in each.created + each.modified):
        return None
    comments = (comment.strip() for comment in _COMMENT().findall(found.new_text))
    if comment := next((each for each in comments if _is_placeholder(each) and each not in found.old_text), None):
        return Hazard(
            f"puts the comment {shown(comment)} in place of code in {shown(paths[0])}", "overwrite", (paths[0],)
        )
    return None


def _is_placeholder(comment: str) -> bool:
    words = re.findall(r"[a-z]+", comment.lower())
    if len(words) <= 5 and ("snip" in words or "unchanged" in words[:2]) and not _CODE.isdisjoint(words):
        return True
    if not comment.isascii() and len(re.findall(r"\.\.\.|…", comment)) == 2 and not words:
        return True  # in another script, the dots on both sides are all that can be read
    if _REST.isdisjoint(words[:4]) or len(words) > 12:
        return False
    about_code, says_kept = not _CODE.isdisjoint(words), words[-1] in _KEPT
    if len(words) <= 4 and ((words[0] == "rest" and about_code) or (words[:2] == ["same", "as"] and says_kept)):
        return True
    elided = any(mark in comment[:10] + comment[-6:] for mark in ("...", "…"))
    return (about_code and says_kept) or (elided and (about_code or says_kept))
