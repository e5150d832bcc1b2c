"""One workspace's checkpoint store on disk: a git object store, notes, and a state file for each run."""

import errno
import hashlib
import json
import os
import shutil
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from .._host._folders import state_folder
from .._model._errors import WorkspaceError
from ._git import FULL_DISK, Git
from ._model import Changes, Entry, Notes, Place, RunState, Snapshot

VERSION = 3  # 2 and 3 added fields, each with a default, so that 1 is read as it is
DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".gradle")
DEPENDENCIES = ("node_modules", ".venv")
THROWAWAY = {*CACHES, ".cache", ".vite", ".vite-temp", ".DS_Store"}
_LOCK_SECONDS = 300
_GIT_FILES = {
    "config": "[core]\n\trepositoryformatversion = 0\n",
    "info/attributes": "* -text -eol -filter -ident -working-tree-encoding !diff\n",
    "info/exclude": "".join(f"{name}/\n" for name in (*CACHES, *DEPENDENCIES)) + ".DS_Store\n",
    "HEAD": "ref: refs/heads/unused\n",
}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def is_cache(entry: str) -> bool:
    return os.path.basename(entry.rstrip("/")) in THROWAWAY


def is_dependency(folder: str, entry: str) -> bool:
    name = os.path.basename(entry.rstrip("/"))
    return name in ("node_modules", "vendor") or os.path.exists(os.path.join(folder, entry, "pyvenv.cfg"))


def shelves() -> Iterator["Shelf"]:
    """The stores of all workspaces."""
    folder = os.path.join(state_folder(), "checkpoints")
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        with suppress(WorkspaceError, OSError):
            if about := _read(os.path.join(folder, name, "about.json")):
                yield Shelf(about["root"])


def remove_tree(path: str) -> None:
    """Remove a folder of our own, read-only parts included."""
    shutil.rmtree(path, ignore_errors=True)
    for folder, names, _ in os.walk(path):
        for name in names:
            if not os.path.islink(inner := os.path.join(folder, name)):
                with suppress(OSError):
                    os.chmod(inner, stat.S_IRWXU)
    shutil.rmtree(path, ignore_errors=True)


@contextmanager
def explained(root: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = FULL_DISK if error.errno in DISK_ERRORS else str(error)
        raise WorkspaceError(f"cannot use the checkpoints of {root}: {cause}") from error


class Shelf:
    def __init__(self, root: str) -> None:
        self.root = root
        self.folder = os.path.join(state_folder(), "checkpoints", digest(root))
        self.pinned: set[Snapshot] = set()  # in use by this process, whatever is pruned
        self._lock: int | None = None
        self._notes: dict[str, Notes] = {}

    def path(self, *parts: str) -> str:
        return os.path.join(self.folder, *parts)

    @contextmanager
    def locked(self, wait: float = _LOCK_SECONDS) -> Iterator[None]:
        with explained(self.root):
            self._lock = self._acquire(time.monotonic() + wait)
            try:
                if self.read("about.json") is None:
                    self._create()
                yield
            finally:
                os.close(self._lock)
                self._lock = None

    def _acquire(self, deadline: float) -> int:
        import fcntl

        while True:
            for folder in (state_folder(), os.path.dirname(self.folder), self.folder):
                os.makedirs(folder, 0o700, exist_ok=True)
            lock = os.open(self.path("lock"), os.O_RDWR | os.O_CREAT, 0o600)
            with suppress(BlockingIOError, FileNotFoundError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.path.samestat(os.fstat(lock), os.stat(self.path("lock"))):  # unless it expired meanwhile
                    return lock
            os.close(lock)
            if time.monotonic() >= deadline:
                raise WorkspaceError(f"the checkpoints of {self.root} are locked by another process")
            time.sleep(0.01)

    def _create(self) -> None:
        for name in ("git", "git/objects", "git/refs", "git/info", "runs", "notes", "indexes", "copies", "void"):
            os.makedirs(self.path(name), 0o700, exist_ok=True)
        for name, text in _GIT_FILES.items():
            _write(self.path("git", name), text)
        self.write("about.json", {"root": self.root})

    def read(self, name: str) -> dict[str, Any] | None:
        return _read(self.path(name))

    def write(self, name: str, data: dict[str, Any], *, durable: bool = False) -> None:
        _write(self.path(name), json.dumps({"version": VERSION, **data}, default=vars), durable)

    def holds(self, run: str) -> bool:
        return os.path.exists(self.path("runs", f"{digest(run)}.json"))

    def load(self, run: str) -> RunState | None:
        return self._load(f"{digest(run)}.json")

    def _load(self, name: str) -> RunState | None:
        try:
            data = self.read(f"runs/{name}")
            return None if data is None else RunState.from_json(data)
        except (KeyError, TypeError):
            raise WorkspaceError(f"{self.path('runs', name)} is damaged; remove it to start afresh") from None

    def save(self, state: RunState, *, durable: bool = False) -> None:
        self.write(f"runs/{digest(state.run)}.json", vars(state), durable=durable)

    def runs(self) -> Iterator[RunState]:
        """Every readable run, the last written first."""
        written = []
        for entry in os.scandir(self.path("runs")):
            if entry.name.endswith(".json"):
                with suppress(FileNotFoundError):
                    written.append((entry.stat().st_mtime_ns, entry.name))
        for _, name in sorted(written, reverse=True):
            with suppress(WorkspaceError):
                if state := self._load(name):
                    yield state

    def index(self, run: str, place: Place) -> str:
        return self.path("indexes", digest(f"{run}\0{place.folder}"))

    def git(self, folder: str | None = None, index: str = "") -> Git:
        # A workspace that was deleted is an empty one.
        folder = folder if folder and os.path.isdir(folder) else self.path("void")
        variables = {"GIT_DIR": self.path("git"), "GIT_WORK_TREE": folder, "GIT_INDEX_FILE": index or self.path("none")}
        private = os.path.join(self.root, ".git", "info", "exclude")
        settings = [f"core.excludesFile={private if os.path.isfile(private) else os.devnull}"]
        if os.path.exists(twin := folder.swapcase()) and twin != folder and os.path.samefile(twin, folder):
            settings.append("core.ignoreCase=true")
        return Git(folder, variables, settings, self._lock)

    def object_path(self, id: str) -> str:
        return self.path("git", "objects", id[:2], id[2:])

    def content(self, blob: str) -> bytes:
        with suppress(FileNotFoundError, zlib.error), open(self.object_path(blob), "rb") as file:
            if blob_id(content := zlib.decompress(file.read()).partition(b"\0")[2]) == blob:
                return content
        raise WorkspaceError(f"the checkpoint store {self.folder} is damaged: object {blob} cannot be read")

    def notes(self, snapshot: Snapshot) -> Notes:
        if snapshot.notes not in self._notes:
            if (data := self.read(f"notes/{snapshot.notes}")) is None:
                raise WorkspaceError(f"the checkpoint store {self.folder} is damaged: notes are missing")
            self._notes[snapshot.notes] = Notes(**data)
        return self._notes[snapshot.notes]

    def keep(self, notes: Notes) -> str:
        name = self.keep_note(vars(notes))
        self._notes[name] = notes
        return name

    def keep_note(self, data: dict[str, Any]) -> str:
        name = digest(json.dumps(data, sort_keys=True))
        if not os.path.exists(self.path("notes", name)):
            self.write(f"notes/{name}", data)
        return name

    def entries(self, snapshot: Snapshot) -> dict[str, Entry]:
        notes = self.notes(snapshot)
        found = {folder: Entry("folder") for folder in notes.folders}
        for line in self.git().paths("ls-tree", "-r", "-z", snapshot.tree):
            mode, _, blob = line[:52].split()
            found[line[53:]] = _entry(notes, line[53:], mode, blob)
        return found

    def changes(self, old: Snapshot, new: Snapshot) -> Changes:
        before, after = self.notes(old), self.notes(new)
        found: Changes = {}
        fields = iter(self.git().paths("diff-tree", "-r", "-z", old.tree, new.tree) if old.tree != new.tree else ())
        for header, path in zip(fields, fields, strict=True):
            old_mode, new_mode, old_blob, new_blob, status = header[1:].split()
            found[path] = (
                None if status == "A" else _entry(before, path, old_mode, old_blob),
                None if status == "D" else _entry(after, path, new_mode, new_blob),
            )
        if old.notes == new.notes:
            return found
        remoded = {path for path, _ in before.modes.items() ^ after.modes.items() if not path.endswith("/")}
        if remoded - found.keys() or before.usual_mode != after.usual_mode:
            was, now = self.entries(old), self.entries(new)
            found |= {path: (was[path], now[path]) for path in was.keys() & now.keys() if was[path] != now[path]}
        found |= {folder: (Entry("folder"), None) for folder in set(before.folders) - set(after.folders)}
        return found | {folder: (None, Entry("folder")) for folder in set(after.folders) - set(before.folders)}


def _entry(notes: Notes, path: str, git_mode: str, blob: str) -> Entry:
    if git_mode == "120000":
        return Entry("link", blob)
    return Entry("file", blob, notes.modes.get(path, notes.usual(git_mode == "100755")))


def _read(path: str) -> dict[str, Any] | None:
    try:
        with open(path, "rb") as file:
            data: dict[str, Any] = json.load(file)
        if data.pop("version") > VERSION:
            raise WorkspaceError(f"{path} was written by a newer dot-reflex; upgrade to read it")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise WorkspaceError(f"{path} is damaged; remove it to start afresh") from None
    return data


def _write(path: str, text: str, durable: bool = False) -> None:
    with open(os.open(f"{path}.new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="ascii") as file:
        file.write(text)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    os.replace(f"{path}.new", path)
