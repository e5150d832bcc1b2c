"""What kind of place a normal path is: a disk, part of the system, a home folder, outside the project."""

from fnmatch import fnmatchcase

from .._model._paths import (
    climbs_out,
    collapsed,
    file_type,
    home_of,
    is_absolute,
    is_temporary,
    is_under,
    names,
    project_folder,
    with_home,
)
from .._model._steps import Scene

_SYSTEM = names("""
    bin boot dev etc lib lib32 lib64 proc run sbin snap sys usr var Applications Library System Windows private nix
""")
_DATA = names("srv opt mnt media data backup backups Volumes")  # projects live here too
_SYSTEM_CACHES = ("/var/cache", "/var/lib/apt/lists")
_HOME_CACHES = names(".cache .npm .pnpm-store .yarn/cache .m2/repository .gradle/caches .cargo/registry Library/Caches")
CODE_TYPES = names("py js jsx ts tsx go rs java kt c h cc cpp hpp cs rb php swift scala sql ipynb")
_DISKS = ("sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "mem", "kmem", "vg")


def full_path(path: str, scene: Scene) -> str:
    """A normal path made absolute, as far as the scene allows."""
    root = project_folder(scene)
    if root is None:
        return path
    return with_home(path, root) if is_absolute(path) else collapsed(f"{root}/{path}")


def is_glob(path: str) -> bool:
    return "*" in path or "?" in path or "[" in path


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


def takes_in_vital(path: str, scene: Scene) -> bool:
    places = ("/etc", "/usr", "/var", "/home", "/bin", project_folder(scene))
    return is_glob(path) and is_absolute(path) and any(place and fnmatchcase(place, path) for place in places)


def is_boundless(path: str, scene: Scene) -> bool:
    """Whether this is a disk, a root, a home or system folder, the whole project, or all that one of them holds."""
    folder, _, name = path.rpartition("/")
    if is_glob(name) and not name.strip("*.[!]^?"):
        path = folder or ("/" if path.startswith("/") else ".")
    return bool(is_disk(path) or is_vital(path, scene) or takes_in_vital(path, scene))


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
    if file_type(path) in CODE_TYPES:  # with no project folder known, this may be the project
        return False
    return path.split("/")[1] in _DATA or path.startswith("/var/")


def is_cache(path: str, scene: Scene) -> bool:
    full = full_path(path, scene)
    if home := home_of(full):
        return any(is_under(full[len(home) + 1 :], cache) for cache in _HOME_CACHES)
    return any(is_under(full, cache) for cache in _SYSTEM_CACHES)
