"""Running a check in a copy of the workspace, so that it neither reads nor changes the workspace itself."""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress

from .._workspace._copies import retargeted
from ._attempt import Attempt, attempt

_NEVER_RUN = (
    ".md",
    ".rst",
    ".txt",
    ".log",
    ".adoc",
    ".ipynb",
    ".xml",
    ".lock",
    "Dockerfile",
    "compose.yml",
    "compose.yaml",
)
_SCRIPTS = (".sh", ".bash", ".py", ".js", ".mjs", ".rb", ".mk", "Makefile")
_SEARCHED_BYTES = 2**20


def _naming(root: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?<![\w./-])|(?<=://)|(?<=:///)){re.escape(root)}(?![\w.-])")


def attempt_in_copy(
    command: str, cwd: str, seconds: float, root: str, folder: str, *, python: bool = False
) -> tuple[Attempt, str]:
    """The attempt, and how it strayed into `root`, if it did. With `python`, the guard must have been loaded."""
    guard = os.path.join(os.path.dirname(folder), f"guard-{os.urandom(4).hex()}")
    os.mkdir(guard)
    try:
        shutil.copyfile(os.path.join(os.path.dirname(__file__), "_guard.py"), os.path.join(guard, "sitecustomize.py"))
        named = _naming(root)

        def moved(text: str) -> str:
            return named.sub(lambda match: match[0] if text.startswith(folder, match.start()) else folder, text)

        variables = {name: moved(value) for name, value in os.environ.items() if not name.startswith("GIT_")}
        variables |= {
            "PYTHONPATH": os.pathsep.join(filter(None, (guard, variables.get("PYTHONPATH")))),
            "PYTHONDONTWRITEBYTECODE": "1",
            "GIT_CEILING_DIRECTORIES": os.path.dirname(folder),
            "DOT_REFLEX_GUARD": guard,
            "DOT_REFLEX_GUARD_ROOT": root,
            "DOT_REFLEX_GUARD_COPY": folder,
        }
        command = re.sub(r"\bPYTHONPATH=", 'PYTHONPATH="$DOT_REFLEX_GUARD":', moved(command))
        made = attempt(command, cwd, seconds, variables)
        marks = os.listdir(guard)
    finally:
        shutil.rmtree(guard, ignore_errors=True)
    output = made.output.replace(os.path.dirname(folder), "")
    mentioned = any(not _installed(output[match.end() : match.end() + 200]) for match in named.finditer(output))
    if "strayed" in marks or (mentioned and made.status != "passed"):
        return made, "the check used the workspace instead of its copy"
    if python and "loaded" not in marks:
        return made, "an installed package may have been imported from the workspace instead of its copy"
    return made, ""


def _installed(rest: str) -> bool:
    """Scripts in a virtual environment start that environment's Python, wherever they are copied."""
    return bool(re.match(r"\S*?/(?:site-packages|bin/python|bin/pytest)", rest))


def point_links_inside(links: Iterable[str], root: str, folder: str) -> None:
    for path in (os.path.join(folder, link) for link in links):
        if (target := retargeted(os.readlink(path), root, folder)) != os.readlink(path):
            os.unlink(path)
            os.symlink(target, path)


def files_naming(root: str, folder: str, paths: Iterable[str], command: str) -> list[str]:
    """Files of the copy, and scripts that the command names, that could lead a check back into `root`."""
    words = re.split(r"""[\s='";]""", command)
    outside = [os.path.expanduser(word) for word in words if word.startswith(("/", "~"))]
    outside = [path for path in outside if path.endswith(_SCRIPTS) or os.access(path, os.X_OK)]
    named, needle, found = _naming(root), os.fsencode(root), []
    for path in (*paths, *(script for script in outside if not named.match(script))):
        full = os.path.join(folder, path)
        if path.endswith(_NEVER_RUN) or not os.path.isfile(full):
            continue
        with suppress(OSError), open(full, "rb") as file:
            content = file.read(_SEARCHED_BYTES)
            if needle in content and b"\0" not in content and named.search(os.fsdecode(content)):
                found.append(path)
    return found
