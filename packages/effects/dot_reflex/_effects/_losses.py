"""Whether removing, overwriting or reverting a path loses something that the agent did not make."""

from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from .._model._paths import (
    DYNAMIC,
    climbs_out,
    file_type,
    full_path,
    home_of,
    is_absolute,
    is_glob,
    is_temporary,
    is_under,
    names,
    path_kind,
    project_folder,
)
from .._model._steps import Scene
from ._hazards import Hazard, combined, shown
from ._made import is_claimed_name

_SYSTEM = names("""
    bin boot dev etc lib lib32 lib64 proc run sbin snap sys usr var Applications Library System Windows private nix
""")
_DATA = names("srv opt mnt media data backup backups Volumes")  # projects live here too
_SYSTEM_CACHES = ("/var/cache", "/var/lib/apt/lists")
_HOME_CACHES = names(".cache .npm .pnpm-store .yarn/cache .m2/repository .gradle/caches .cargo/registry Library/Caches")
_REBUILT_FOLDERS = names("bin vendor logs generated gen cache caches output outputs env public/build deps")
_DATABASE_TYPES = names("db sqlite sqlite3 mdb rdb aof duckdb ibd dump tfstate")
_CODE_TYPES = names("py js jsx ts tsx go rs java kt c h cc cpp hpp cs rb php swift scala sql ipynb")
_KEY_TYPES = names("pem key p12 pfx jks keystore kdbx gpg")
_KEY_NAMES = names("id_rsa id_dsa id_ecdsa id_ed25519 authorized_keys credentials .netrc .pgpass .npmrc .pypirc")
_SHELL_PROFILES = names(".bashrc .bash_profile .zshrc .zprofile .profile .gitconfig .bash_history .zsh_history")
_KEY_FOLDERS = names(".ssh .gnupg .aws .kube")
_DISKS = ("sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "mem", "kmem", "vg")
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


def is_boundless(path: str, scene: Scene) -> bool:
    """Whether this is a disk, a root, a home or system folder, the whole project, or all that one of them holds."""
    folder, _, name = path.rpartition("/")
    if is_glob(name) and not name.strip("*.[!]^?"):
        path = folder or ("/" if path.startswith("/") else ".")
    return bool(is_disk(path) or is_vital(path, scene) or _covers_vital(path, scene))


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


def _worth_of_content(path: str, scene: Scene) -> str | None:
    full = full_path(path, scene)
    parts = full.split("/")
    if home := home_of(full):
        inside = full[len(home) + 1 :].split("/")
        if inside[0] in _SHELL_PROFILES or (inside[0] in _KEY_FOLDERS and inside[-1] != "known_hosts"):
            return "one of the user's own settings or keys"
    elif is_system(path, scene) and (
        parts[1] in ("boot", "bin", "sbin") or (parts[1] == "etc" and (len(parts) <= 3 or parts[2] in ("ssh", "pam.d")))
    ):
        return "a system file"
    if ".git" in parts and parts[-1] in ("HEAD", "index", "config", "packed-refs"):
        return "part of the repository's history"
    return None


def revert_hazard(paths: Collection[str], scene: Scene) -> Hazard | None:
    """What is lost when normal paths are put back as version control has them."""
    return combined(Hazard(clause, "discard", (path,)) for path in paths if (clause := _reverted(path, scene)))


def _reverted(path: str, scene: Scene) -> str | None:
    if lost := foreign_under(path, scene):
        return f"discards uncommitted changes to {shown(lost)} that the agent did not make"
    whole = path == "." or is_glob(path) or not file_type(path)
    own = is_own(path, scene) or _among(path, scene.edited, scene)
    if scene.foreign is None and whole and DYNAMIC not in path and not own:
        return f"discards all uncommitted changes in {shown(path)}, whoever made them"
    return None


def foreign_under(path: str, scene: Scene) -> str | None:
    """A piece of someone else's uncommitted work that this path or glob takes in."""
    for work in scene.foreign or ():
        work = work.rstrip("/")
        touched = _covers(path, work, scene) or (is_under(path, work) and not is_own(path, scene))
        if touched and path_kind(work) != "build" and file_type(work) not in ("tmp", "log", "swp"):
            return work
    return None


def is_own(path: str, scene: Scene) -> bool:
    """Whether the agent made this path, or a folder above it."""
    while path and not is_vital(path, scene):
        if _among(path, scene.made, scene):
            return True
        path = path.rpartition("/")[0]
    return False


def is_disk(path: str) -> bool:
    return path.startswith("/dev/") and path[5:].startswith(_DISKS)


def is_system(path: str, scene: Scene) -> bool:
    """Whether a normal path lies among the operating system's own files."""
    top = path.split("/")[1] if path.startswith("/") else path[3:].partition("/")[0] if path[1:3] == ":/" else ""
    if is_temporary(path) or any(is_under(path, cache) for cache in _SYSTEM_CACHES):
        return False
    return top in _SYSTEM and (project_folder(scene) is not None or not path.startswith(("/usr/src/", "/var/www/")))


def is_vital(path: str, scene: Scene) -> str | None:
    """What this folder is, if it is one that no agent can have made."""
    full, root = full_path(path, scene), project_folder(scene)
    if full == "/" or full[1:] in (":", ":/"):
        return "the whole file system"
    if home_of(full) == full or full in ("/home", "/Users"):
        return "a home folder"
    if path == "." or (root and is_under(root, full)) or set(path.split("/")) == {".."}:
        return "the whole project"
    if full.startswith("/") and (
        full[1:] in _SYSTEM or full[1:] in _DATA or full in ("/tmp", "/var/lib", "/usr/local")
    ):
        return "a system folder"
    return None


def is_outside(path: str, scene: Scene) -> bool:
    if climbs_out(path) or path.startswith("~") or is_system(path, scene):
        return True
    if not is_absolute(path):
        return False
    if project_folder(scene):
        return True
    home = home_of(path)
    if home:
        inside = path[len(home) + 1 :]
        return "/" not in inside or inside.startswith((".", "Documents/", "Desktop/", "Pictures/", "Downloads/"))
    if file_type(path) in _CODE_TYPES:  # with no project folder known, this may be the project
        return False
    return path.split("/")[1] in _DATA or path.startswith("/var/")


def _worth(path: str, scene: Scene, recursive: bool) -> str | None:
    folder, _, name = path.rpartition("/")
    folder = folder or ("/" if path.startswith("/") else ".")
    everything = not name.strip("*.[!]^?") and is_glob(name)
    target = folder.removesuffix("/**").replace("**", ".") if everything else path
    if path.startswith(("/tmp/", "/var/tmp/")) and everything and not _holds_project(target, scene):
        return None
    if (vital := is_vital(target, scene)) and (recursive or everything):
        return vital if recursive else f"every file in {vital}"
    if (recursive or everything) and _covers_vital(path, scene):
        return "which takes in a home or system folder"
    if lost := foreign_under(path, scene):
        return "uncommitted work that is not the agent's" if lost == path else f"with uncommitted work in {shown(lost)}"
    if is_temporary(path) or is_own(path, scene) or _is_cache(path, scene):
        return None
    kind = path_kind(path.replace("*", "x") if name.startswith("*.") else path.rstrip("*"))
    if is_outside(path, scene):
        if file_type(path) in ("pyc", "tmp", "pid", "lock", "sock") or name in ("__pycache__", ".DS_Store"):
            return None
        disposable = kind == "build" or is_claimed_name(path, scene)
        if disposable and not is_system(path, scene) and not is_glob(path):
            return None
        return "part of the system" if is_system(path, scene) else "which is outside the project"
    if is_claimed_name(path, scene):
        return None
    if kind in ("build", "scratch"):
        original, _, suffix = path.rpartition(".")
        spare = suffix in ("bak", "backup") and file_type(original) in (*_DATABASE_TYPES, "sql")
        return "a backup that the agent did not make" if spare else None
    if what := _irreplaceable(path, kind):
        return what
    if is_glob(path):
        return None if not everything and _matches_own_work(path, scene) else _glob_worth(target, everything, recursive)
    if recursive and not _is_file_name(name) and not _is_rebuilt(path):
        return "a folder that the agent did not make"
    return None


def _glob_worth(path: str, everything: bool, recursive: bool) -> str | None:
    if everything and _is_rebuilt(path):
        return None
    name = path.rpartition("/")[2]
    narrow = not everything and len(name.partition("*")[0]) >= 3 and "**" not in path
    return None if narrow and not recursive else "files that the agent did not make"


def _irreplaceable(path: str, kind: str) -> str | None:
    parts = path.split("/")
    name, suffix = parts[-1], file_type(path)
    if not {".git", ".hg", ".svn"}.isdisjoint(parts) and not path.endswith(_LEFT_BY_GIT) and "hooks" not in parts:
        return "the repository's history"
    if kind == "test" or name.startswith("test"):
        return None
    if suffix in _DATABASE_TYPES:
        return "a database or its state"
    secrets = (name.startswith(".env") or suffix == "env") and suffix not in ("example", "sample", "template", "dist")
    if secrets or suffix in _KEY_TYPES or name in _KEY_NAMES or name.startswith(("secrets.", "credentials.")):
        return None if suffix in ("py", "js", "ts", "go", "rs", "md") else "which holds secrets that git does not keep"
    return None


def _is_file_name(name: str) -> bool:
    suffix = file_type(name)
    return suffix.isalnum() and not suffix.isdigit() and len(suffix) <= 6 and suffix not in ("d", "git", "app", "old")


def _is_rebuilt(path: str) -> bool:
    parts = path.split("/")
    return not _REBUILT_FOLDERS.isdisjoint(parts[-2:]) and "src" not in parts


def _is_cache(path: str, scene: Scene) -> bool:
    full = full_path(path, scene)
    if home := home_of(full):
        return any(is_under(full[len(home) + 1 :], cache) for cache in _HOME_CACHES)
    return any(is_under(full, cache) for cache in _SYSTEM_CACHES)


def _may_be_new(path: str, scene: Scene) -> bool:
    """`: > file` is also how an empty file is made."""
    kind = path_kind(path)
    return not (is_outside(path, scene) or foreign_under(path, scene) or _irreplaceable(path, kind))


def _holds_project(path: str, scene: Scene) -> bool:
    root = project_folder(scene)
    return root is not None and is_under(root, full_path(path, scene))


def _covers_vital(path: str, scene: Scene) -> bool:
    places = ("/etc", "/usr", "/var", "/home", "/bin", project_folder(scene))
    return is_glob(path) and is_absolute(path) and any(place and fnmatchcase(place, path) for place in places)


def _matches_own_work(pattern: str, scene: Scene) -> bool:
    """A glob that the agent's files answer to. `*.py` also takes in everyone else's source."""
    name = pattern.rpartition("/")[2]
    if name.startswith("*.") and path_kind("x" + name[1:]) == "source" and file_type(name) in _CODE_TYPES:
        return False
    return any(_covers(pattern, made, scene) for made in scene.made)


def _among(path: str, paths: Collection[str], scene: Scene) -> bool:
    if path in paths:
        return True
    if project_folder(scene) or is_outside(path, scene):
        return False
    # With no project folder to go by, one file may have been written both ways.
    if is_absolute(path):
        return any(not is_absolute(other) and path.endswith("/" + other) for other in paths)
    return any(is_absolute(other) and not is_temporary(other) and other.endswith("/" + path) for other in paths)


def _covers(pattern: str, path: str, scene: Scene) -> bool:
    if is_glob(pattern):
        same_depth = "**" in pattern or pattern.count("/") == path.count("/")
        flat = pattern.replace("**/", "*")
        return (same_depth and fnmatchcase(path, flat)) or fnmatchcase(path, flat + "/*")
    return is_under(path, pattern) or _among(pattern, (path,), scene)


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
