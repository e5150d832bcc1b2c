"""Running git on the checkpoint store, untouched by the user's configuration, hooks, filters and variables."""

import os
import signal
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from .._model._errors import WorkspaceError
from .._model._text import one_line

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
FULL_DISK = "the disk is full or a size limit was reached; free some space and try again"
_SECONDS = 900
_SETTINGS = (
    f"core.attributesFile={os.devnull}",
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.bigFileThreshold=1000g",  # every object stays a loose file
    "core.looseCompression=1",
    "core.protectNTFS=false",
    "core.protectHFS=false",
    "index.skipHash=true",
    "safe.directory=*",  # no command used here runs anything that a repository configures
)


class Git:
    """Git in `folder`: on the repository that `variables` name, or else on the user's own."""

    def __init__(
        self, folder: str, variables: Mapping[str, str] = {}, settings: Sequence[str] = (), lock: int | None = None
    ) -> None:
        self.folder = folder
        self._options = [part for setting in (*_SETTINGS, *settings) for part in ("-c", setting)]
        # A child that outlives a killed parent holds the lock until it is done.
        self._inherited = () if lock is None else (lock,)
        self._variables = {
            **{name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_OPTIONAL_LOCKS": "0",
            "HOME": os.devnull,
            "XDG_CONFIG_HOME": os.devnull,
            "LC_ALL": "C",
            **variables,
        }

    def __call__(self, *arguments: str, given: bytes = b"", allowed: Sequence[int] = (0,)) -> bytes:
        try:
            done = subprocess.run(
                ["git", *self._options, *arguments],
                cwd=self.folder,
                env=self._variables,
                input=given,
                capture_output=True,
                pass_fds=self._inherited,
                umask=0o077,
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise WorkspaceError(f"git {arguments[0]} did not finish in {_SECONDS} seconds") from None
        except FileNotFoundError as error:
            if error.filename != "git":
                raise
            raise WorkspaceError("checkpoints need git, which is not on PATH") from None
        if done.returncode in allowed:
            return done.stdout
        complaint = done.stderr.decode(errors="replace")
        full = ("No space left", "Out of diskspace", "File too large", "quota exceeded", "unable to write new")
        if done.returncode == -signal.SIGXFSZ or any(words.lower() in complaint.lower() for words in full):
            raise WorkspaceError(f"cannot store a checkpoint: {FULL_DISK}")
        raise WorkspaceError(f"git {arguments[0]} failed in {self.folder}: {one_line(complaint, 300)}")

    def paths(self, *arguments: str, given: Iterable[str] = (), allowed: Sequence[int] = (0,)) -> list[str]:
        """For commands that take and give NUL-terminated paths."""
        stream = os.fsencode("".join(f"{path}\0" for path in given))
        return os.fsdecode(self(*arguments, given=stream, allowed=allowed)).split("\0")[:-1]

    def both(self, first: Sequence[str], second: Sequence[str]) -> tuple[list[str], list[str]]:
        """`paths` for two commands at once."""
        with ThreadPoolExecutor(1) as pool:
            other = pool.submit(self.paths, *second)
            return self.paths(*first), other.result()


def head(folder: str) -> str:
    """The commit and the branch of the user's repository, or "" if there is no commit."""
    try:
        return " ".join(os.fsdecode(Git(folder)("rev-parse", "HEAD", "--symbolic-full-name", "HEAD")).split())
    except (WorkspaceError, OSError):
        return ""


def tracked_though_ignored(folder: str, excludes: str) -> list[str]:
    """Files that the user's repository holds although a rule ignores them."""
    try:
        return Git(folder).paths("ls-files", "-z", "-ci", "--exclude-standard", f"--exclude-from={excludes}")
    except (WorkspaceError, OSError):
        return []
