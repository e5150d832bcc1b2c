"""Taking a snapshot of a folder.

Git's index finds what changed among known files. Unknown folders are walked here, not by git, which would stop at a
nested repository and pass over an empty folder.
"""

import glob
import os
import shutil
import stat
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from .._host._folders import state_folder
from .._model._errors import WorkspaceError
from ._git import EMPTY_TREE, FULL_DISK, tracked_though_ignored
from ._ignored import MOST_HELD, worth_holding
from ._model import Notes, Place, Snapshot, covered, parents, stamp, within
from ._pruning import Space
from ._shelf import Shelf, blob_id

_CLOCK_TICK = 2 * 10**9  # git may compare times in whole seconds


def snapshot(
    shelf: Shelf, run: str, place: Place, space: Space, forced: Iterable[str] = (), at_risk: Sequence[str] = ()
) -> Snapshot:
    """The folder as it is now. The caller sets `place.last`.

    `forced` paths are taken even if ignored, and so are those `at_risk` if they are small.
    """
    forced = list(forced)
    passes = 3  # a file that changes while git reads it spoils one
    while True:
        try:
            return _Scanner(shelf, run, place, space).scan(forced, at_risk)
        except WorkspaceError as error:
            for partial in glob.glob("*/tmp_obj_*", root_dir=shelf.path("git", "objects")):
                os.unlink(shelf.path("git", "objects", partial))  # or a full disk would stay full
            if not (passes := passes - 1) or FULL_DISK in str(error):
                raise


def _index_stamp(path: str) -> str | None:
    try:
        return stamp(os.stat(path))
    except FileNotFoundError:
        return None


class _Scanner:
    def __init__(self, shelf: Shelf, run: str, place: Place, space: Space) -> None:
        self.shelf, self.place, self.space = shelf, place, space
        self.index = shelf.index(run, place)
        self.git = shelf.git(place.folder, self.index)
        self.folder = self.git.folder
        self.began = time.time_ns()
        self.files: dict[str, os.stat_result] = {}  # to be stored
        self.notes = Notes()
        self._real_folders: dict[str, bool] = {}
        home = os.path.realpath(state_folder())
        self._own = {os.path.relpath(home, place.folder) + "/"} if within(home, place.folder) else set()

    def scan(self, forced: list[str], at_risk: Sequence[str]) -> Snapshot:
        last, recent = self._prepare_index()
        old = self.shelf.notes(last) if last else Notes()
        self.notes = Notes(old.usual_mode, dict(old.modes), nested=[p for p in old.nested if self._status(p + ".git")])
        dirty, unknown = self.git.both(["diff-files", "-z", "--name-only"], ["ls-files", "-zo", "--directory"])
        # Git has to forget these first, or it would trust their unchanged times.
        missed = {p for p in recent.keys() - set(dirty) if not (s := self._status(p)) or s.st_ctime_ns != recent[p]}
        known = {*dirty, *missed}
        for path in known:
            if (status := self._status(path)) and stat.S_ISDIR(status.st_mode):
                unknown.append(path + "/")
            elif status:
                self._take(path, status)
            else:
                self._note_if_emptied(path)
        self._walk(unknown)
        if self.place.last is None or self.notes.nested != old.nested:
            self._force(self._tracked_by_user())
        self._keep_small_ignored(old.kept if self.place.last else [], known, at_risk)
        self._force(forced)
        self._fit(known, old)
        self._note_modes(known, first=last is None)

        dropped = missed | (known - self.files.keys())
        if dropped:
            self.git.paths("update-index", "--force-remove", "-z", "--stdin", given=dropped)
        if self.files:
            self.git.paths("update-index", "--add", "--remove", "--replace", "-z", "--stdin", given=sorted(self.files))
        unchanged = self.place.last is not None and not dropped and not self.files
        tree = last.tree if last and unchanged else self.git("write-tree").decode().strip()

        times = {p: t for p, t in recent.items() if p not in known} | {p: s.st_ctime_ns for p, s in self.files.items()}
        notes = replace(self.notes, folders=sorted({*self.notes.folders}), ignored=sorted({*self.notes.ignored}))
        taken = Snapshot(tree, self.shelf.keep(notes))
        self.place.recent = {path: when for path, when in times.items() if when > self.began - _CLOCK_TICK}
        self.place.index = _index_stamp(self.index) or ""
        return taken

    def _prepare_index(self) -> tuple[Snapshot | None, dict[str, int]]:
        """Make the index match a known snapshot, whatever a killed process left."""
        with suppress(FileNotFoundError):
            os.unlink(self.index + ".lock")
        if self.place.last and _index_stamp(self.index) == self.place.index:
            return self.place.last, self.place.recent
        with suppress(FileNotFoundError):
            os.unlink(self.index)
        if self.place.last is None and (lender := self._borrow_index()):
            # The other run may have kept files that are ignored by now.
            ignored = self.git.paths("ls-files", "-z", "-ci", "--exclude-standard")
            self.git.paths("update-index", "--force-remove", "-z", "--stdin", given=ignored)
            return lender.last, {path: lender.recent[path] for path in lender.recent.keys() - set(ignored)}
        self.git("read-tree", self.place.last.tree if self.place.last else EMPTY_TREE)
        return self.place.last, {}

    def _borrow_index(self) -> Place | None:
        """Start from an earlier run's index, so that unchanged files are not read again."""
        for _, state in zip(range(8), self.shelf.runs(), strict=False):
            index = self.shelf.index(state.run, state.home)
            if state.home.folder == self.place.folder and state.home.last and _index_stamp(index) == state.home.index:
                shutil.copy2(index, self.index)
                return state.home
        return None

    def _status(self, path: str) -> os.stat_result | None:
        """What is at `path`, if no link leads there."""
        parent = next(parents(path), "")
        if parent and parent not in self._real_folders:
            status = self._status(parent[:-1])
            self._real_folders[parent] = bool(status and stat.S_ISDIR(status.st_mode))
        try:
            return os.lstat(f"{self.folder}/{path}") if not parent or self._real_folders[parent] else None
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            self.notes.left_out[path] = "unreadable"
            return None

    def _walk(self, paths: list[str]) -> None:
        while paths := [path for path in set(paths) if not (self._own and covered(path, self._own))]:
            asked = (f"./{path.rstrip('/')}" for path in paths)  # "./" keeps a leading ":" from being read as magic
            ignored = set(self.git.paths("check-ignore", "--no-index", "-z", "--stdin", given=asked, allowed=(0, 1)))
            inner: list[str] = []
            for path in paths:
                if f"./{path.rstrip('/')}" in ignored:
                    if path not in self.files:
                        self.notes.ignored.append(path)
                elif path.endswith("/"):
                    inner += self._list(path)
                elif status := self._status(path):
                    self._take(path, status)
            paths = inner

    def _list(self, folder: str) -> list[str]:
        try:
            entries = {e.name: e.is_dir(follow_symlinks=False) for e in os.scandir(f"{self.folder}/{folder}")}
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError:
            self.notes.left_out[folder] = "unreadable"
            return []
        if "pyvenv.cfg" in entries and entries.get("bin"):  # a virtual environment, whatever its name
            self.notes.ignored.append(folder)
            return []
        if not entries:
            self.notes.folders.append(folder)
        if ".git" in entries and folder not in self.notes.nested:
            self.notes.nested.append(folder)
        return [f"{folder}{name}/" if entries[name] else folder + name for name in entries if name != ".git"]

    def _take(self, path: str, status: os.stat_result) -> None:
        link = stat.S_ISLNK(status.st_mode)
        if not link and not stat.S_ISREG(status.st_mode):
            return
        parts = path.lower().split("/")
        refused_by_git = ".git" in parts or (link and ".gitmodules" in parts)
        readable = link or os.access(f"{self.folder}/{path}", os.R_OK)
        if refused_by_git or not readable or status.st_size > self.space.file_bytes:
            self.notes.left_out[path] = stamp(status)
        else:
            self.files[path] = status

    def _note_if_emptied(self, path: str) -> None:
        for folder in parents(path):
            if (status := self._status(folder[:-1])) and stat.S_ISDIR(status.st_mode):
                with suppress(OSError), os.scandir(f"{self.folder}/{folder}") as entries:
                    if next(entries, None) is None:
                        self.notes.folders.append(folder)
                return

    def _tracked_by_user(self) -> list[str]:
        excludes = self.shelf.path("git", "info", "exclude")
        return [
            repository + path
            for repository in ("", *self.notes.nested)
            for path in tracked_though_ignored(os.path.join(self.folder, repository), excludes)
        ]

    def _force(self, paths: list[str]) -> None:
        ignored = set(self.notes.ignored)
        for path in paths:
            if not path.endswith("/") and covered(path, ignored) and (status := self._status(path)):
                self._take(path, status)
        self.notes.ignored = list(ignored - self.files.keys())

    def _keep_small_ignored(self, earlier: list[str], dirty: set[str], at_risk: Sequence[str]) -> None:
        kept = {path for path in earlier if path not in dirty or path in self.files}
        ignored, limit = set(self.notes.ignored), self.space.ignored_bytes
        for path in (*at_risk, *worth_holding(self.folder, ignored)) if limit else ():
            has_room = len(kept) < MOST_HELD or path in at_risk
            if has_room and path not in self.files and covered(path, ignored):
                status = self._status(path)
                if status and status.st_size <= min(limit, self.space.file_bytes):
                    self._take(path, status)
                    kept |= {path} & self.files.keys()
        self.notes.kept = sorted(kept)
        opened = ignored.intersection(folder for path in kept & self.files.keys() for folder in parents(path))
        self.notes.ignored = [entry for entry in ignored if not (entry in opened and self._is_held_whole(entry))]

    def _is_held_whole(self, top: str) -> bool:
        for folder, inner, names in os.walk(f"{self.folder}/{top}"):
            paths = (os.path.relpath(os.path.join(folder, name), self.folder) for name in names)
            if not (inner or names) or any(path not in self.files for path in paths):
                return False
        return True

    def _fit(self, known: set[str], old: Notes) -> None:
        """Leave out what the disk cap has no room for: new files before known ones, large before small."""
        if self.space.reserve(status.st_size for status in self.files.values()):
            return
        for path in sorted(self.files, key=lambda path: (path not in known, self.files[path].st_size, path)):
            status = self.files[path]
            stored = old.left_out.get(path) != stamp(status) and self._is_stored(path, status)
            if not stored and not self.space.squeeze(status.st_size, new=path not in known):
                self.notes.left_out[path] = stamp(self.files.pop(path))
        self.space.record()

    def _is_stored(self, path: str, status: os.stat_result) -> bool:
        if stat.S_ISREG(status.st_mode):
            with suppress(OSError), open(f"{self.folder}/{path}", "rb") as file:
                return os.path.exists(self.shelf.object_path(blob_id(file.read())))
        return False

    def _note_modes(self, known: set[str], first: bool) -> None:
        modes = {path: stat.S_IMODE(s.st_mode) for path, s in self.files.items() if stat.S_ISREG(s.st_mode)}
        if first and modes:
            self.notes.usual_mode = Counter(mode & 0o666 for mode in modes.values()).most_common(1)[0][0]
        for folder in {folder for path in (*self.files, *self.notes.folders) for folder in parents(path + ".")}:
            if status := self._status(folder[:-1]):
                modes[folder] = stat.S_IMODE(status.st_mode)
        for path in (*known, *self.files, *modes):
            self.notes.modes.pop(path, None)
        usual = self.notes.usual
        self.notes.modes |= {p: m for p, m in modes.items() if m != usual(p.endswith("/") or bool(m & stat.S_IXUSR))}
