"""Spelling paths one way, and telling from a name what kind of file it is."""

import re
from posixpath import normpath
from typing import Literal

from ._steps import Scene

PathKind = Literal["scratch", "build", "prose", "test", "source"]

DYNAMIC = "\0"  # marks a part of a word whose value is known only when the command runs


def names(text: str) -> frozenset[str]:
    """A table, written as words."""
    return frozenset(text.split())


_kinds: dict[tuple[int, int], PathKind] = {}  # a dozen readers ask about each path; its text may hold a secret
_TEMP = ("/tmp/", "/var/tmp/", "/private/tmp/", "/var/folders/", "/private/var/folders/", "/dev/shm/")
_SCRATCH_FOLDERS = names("tmp temp .tmp .temp scratch .scratch")
_SCRATCH_TYPES = names("tmp temp bak backup orig rej swp swo log out pid prof pstats stackdump")
_SCRATCH_STEMS = names("repro reproduce reproducer reproduction scratch")
_SHALLOW_SCRATCH_STEMS = ("tmp", "temp", "debug", "dummy")  # deeper down these are ordinary module names
_CACHES = names("""
    __pycache__ node_modules bower_components .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .eggs .cache
    .venv venv .gradle .next .nuxt .svelte-kit .turbo .parcel-cache .angular .docusaurus .vite .expo .nyc_output
    .dart_tool .terraform .ipynb_checkpoints .sass-cache .stack-work .zig-cache zig-cache zig-out _build .build _site
    htmlcov .doctrees doctrees CMakeFiles CMakeCache.txt DerivedData Pods dist-newstyle .coverage coverage.xml junit.xml
    .DS_Store Thumbs.db .eslintcache .benchmarks autom4te.cache test-results playwright-report storybook-static
    .phpunit.cache .serverless .aws-sam cdk.out .output .astro .dmypy.json .pytype .pyre
""")
_OUTPUT_FOLDERS = names("build dist target out obj coverage")
_OUTPUT_PREFIXES = ("build-", "build_", "cmake-build-", "bazel-", "dist-", ".venv", "venv-", "venv_")
_SOURCE_FOLDERS = names("src lib app pkg internal cmd include scripts tools")
_BUILD_TYPES = names("""
    pyc pyo pyd o obj a so dylib dll exe class whl egg egg-info dist-info gcda gcno tsbuildinfo rlib aux toc lo la
""")
_PROSE_TYPES = names("md mdx markdown rst txt adoc asciidoc org rdoc")
_PROSE_NAMES = names("readme changelog changes license licence notice authors contributors copying news history todo")
_CONFIGURING_TEXT = ("requirements", "constraints", "cmakelists")
_TEST_FOLDERS = names("test tests testing spec specs __tests__ __snapshots__ e2e testdata")
_TEST_ENDINGS = ("_test", "_tests", "_spec", ".test", ".spec", "Test", "Tests", "Spec", "-test", ".cy")


def normal_path(path: str, scene: Scene) -> str:
    """The one spelling of a path that `Step` describes. The project folder itself is "."."""
    path = _slashed(path.removeprefix("file://"))
    root = project_folder(scene)
    if not is_absolute(path) and not path.startswith(DYNAMIC):
        if scene.cwd:
            path = f"{_slashed(scene.cwd)}/{path}"
        if root and not is_absolute(path) and not path.startswith(DYNAMIC):
            path = f"{root}/{path}"
    path = collapsed(path)
    if root:
        full = with_home(path, root)
        if full == root:
            return "."
        if full.startswith(root + "/"):
            return full[len(root) + 1 :]
    return path


def project_folder(scene: Scene) -> str | None:
    """The absolute project folder. The top of the file system is nobody's project."""
    root = collapsed(_slashed(scene.root)) if scene.root else ""
    return root if is_absolute(root) and root != "/" else None


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "~")) or path[1:3] == ":/"


def climbs_out(path: str) -> bool:
    """Whether a collapsed path may start at the parent folder. `..data` is an ordinary name."""
    return path.startswith("..") and path[2:3] in ("", "/", "\\", "*", DYNAMIC)


def is_under(path: str, folder: str) -> bool:
    """Whether a normal path is this folder or lies in it."""
    if folder == ".":
        return not is_absolute(path) and not climbs_out(path)
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_temporary(path: str) -> bool:
    return path.startswith(_TEMP) or "/AppData/Local/Temp/" in path


def home_of(path: str) -> str | None:
    """The home folder that an absolute path lies in, going by where systems keep them."""
    found = re.match(r"(?:~[^/]*|/root|(?:/home|(?:[A-Za-z]:)?/Users)/[^/]+)(?=/|$)", path)
    return found[0] if found else None


def file_type(path: str) -> str:
    stem, _, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if stem else ""


def path_kind(path: str) -> PathKind:
    """What a normal path holds, going by its name alone."""
    if (kind := _kinds.get(key := (hash(path), len(path)))) is None:
        if len(_kinds) > 500:
            _kinds.clear()
        kind = _kinds[key] = _kind_of(path)
    return kind


def _kind_of(path: str) -> PathKind:
    if is_temporary(path):
        return "scratch"
    parts = path.split("/")
    name, suffix = parts[-1], file_type(path)
    if suffix in _BUILD_TYPES or name.startswith(".coverage.") or _in_build_folder(parts):
        return "build"
    if suffix in _SCRATCH_TYPES or name.endswith("~") or _is_scratch(parts):
        return "scratch"
    stem = name.rpartition(".")[0] or name
    if suffix in _PROSE_TYPES:
        if name.lower().startswith(_CONFIGURING_TEXT) or "requirements" in parts:
            return "source"
        return "prose" if _TEST_FOLDERS.isdisjoint(parts) or stem.lower() in _PROSE_NAMES else "test"
    if name.lower() in _PROSE_NAMES and name.isupper():
        return "prose"
    tested = stem.startswith(("test_", "test-")) or stem.endswith(_TEST_ENDINGS) or stem in ("conftest", "tests")
    return "test" if tested or not _TEST_FOLDERS.isdisjoint(parts) else "source"


def _in_build_folder(parts: list[str]) -> bool:
    in_source, top = False, 0 if parts[0] else 2  # the first folder of an absolute path, such as /build, says nothing
    for index, part in enumerate(parts):
        if part in _CACHES or part.endswith((".egg-info", ".dist-info")):
            return True
        if index >= top and not in_source:
            if part in _OUTPUT_FOLDERS or _is_named_as_output(part):
                return True
            in_source = part in _SOURCE_FOLDERS
    return False


def _is_named_as_output(name: str) -> bool:
    return (name.startswith(_OUTPUT_PREFIXES) or name.endswith(("-dist", "_dist"))) and not file_type(name)


def _is_scratch(parts: list[str]) -> bool:
    top = 2 if not parts[0] else 0
    for index, part in enumerate(parts[top:]):
        words = re.split(r"[-_.\d]+", part.lower().rpartition(".")[0] or part.lower())
        if part in _SCRATCH_FOLDERS or not _SCRATCH_STEMS.isdisjoint(words):
            return True
        if index == 0 and (words[0] in _SHALLOW_SCRATCH_STEMS or words[-1] in ("tmp", "temp")):
            return part != "debug"
    return False


def _slashed(path: str) -> str:
    return path.replace("\\", "/") if path[1:3] == ":\\" else path


def collapsed(path: str) -> str:
    if path.startswith("~"):
        home, _, rest = path.partition("/")
        rest = normpath(rest.lstrip("/"))
        if climbs_out(rest):
            return normpath(f"/home/user/{rest}")
        return home if rest == "." else f"{home}/{rest}"
    if DYNAMIC in path and ".." in path:
        return path  # nobody knows where `$x/..` leads
    path = normpath(path)
    return path[1:] if path.startswith("//") else path


def with_home(path: str, root: str) -> str:
    if (path == "~" or path.startswith("~/")) and (home := home_of(root)):
        return home + path[1:]
    return path
