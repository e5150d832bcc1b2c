"""Writing a snapshot's files back, under a journal so that a killed restore is finished by the next process.

A path is touched only if it still holds exactly what the snapshot before the restore holds, and is reached through
folder descriptors, so that no link is ever followed.
"""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from .._model._errors import WorkspaceError
from ._bytecode import drop_stale_bytecode
from ._model import Changes, Entry, Notes, Snapshot, parents, translated
from ._shelf import DISK_ERRORS, Shelf, blob_id

_FORWARD, _BACKWARD = "restoring.json", "reverting.json"
_OTHER = Entry("folder", "something that no snapshot holds")


def restore(shelf: Shelf, folder: str, before: Snapshot, target: Snapshot, changes: Changes) -> set[str]:
    """Carry out all of `changes`, or none. Gives the paths that had to be skipped."""
    for entry in {entry for pair in changes.values() for entry in pair if entry and entry.blob}:
        shelf.content(entry.blob)  # a damaged store is found before anything is touched
    _flush(shelf, before, target)
    partial = f".dot-reflex-{os.urandom(6).hex()}"
    journal = {"folder": folder, "before": before, "target": target, "changes": changes, "partial": partial}
    shelf.write(_FORWARD, journal, durable=True)
    return _forward(shelf, journal)


def recover(shelf: Shelf) -> None:
    """Finish what a killed process began."""
    if journal := shelf.read(_FORWARD):
        _forward(shelf, journal)
    elif journal := shelf.read(_BACKWARD):
        _backward(shelf, journal)


def _flush(shelf: Shelf, before: Snapshot, target: Snapshot) -> None:
    """Get the only copy of what is about to be overwritten onto the disk."""
    objects = shelf.git()("rev-list", "--objects", "--no-object-names", before.tree, "--not", target.tree)
    for path in (*map(shelf.object_path, objects.decode().split()), shelf.path("notes", before.notes)):
        with suppress(FileNotFoundError), open(path, "rb") as file:  # the empty tree is no file
            os.fsync(file.fileno())


def _changes(journal: dict[str, Any]) -> Changes:
    return {path: (old and Entry(*old), new and Entry(*new)) for path, (old, new) in journal["changes"].items()}


def _forward(shelf: Shelf, journal: dict[str, Any]) -> set[str]:
    writer = _Writer(shelf, journal["folder"], shelf.notes(Snapshot(*journal["target"])), journal["partial"])
    try:
        skipped = writer.apply(_changes(journal))
    except (OSError, WorkspaceError):
        os.rename(shelf.path(_FORWARD), shelf.path(_BACKWARD))  # a rename needs no space
        _backward(shelf, journal)
        raise
    os.unlink(shelf.path(_FORWARD))
    return skipped


def _backward(shelf: Shelf, journal: dict[str, Any]) -> None:
    writer = _Writer(shelf, journal["folder"], shelf.notes(Snapshot(*journal["before"])), journal["partial"])
    writer.apply({path: (new, old) for path, (old, new) in _changes(journal).items()})
    os.unlink(shelf.path(_BACKWARD))


def move_files(shelf: Shelf, folder: str, target: Snapshot, moves: Mapping[str, str]) -> dict[str, str]:
    """Rename each file or folder whose destination is free, and give the moves that were made.

    A rename is atomic and destroys nothing, so these need no journal.
    """
    writer = _Writer(shelf, folder, shelf.notes(target), "")
    destinations = set(moves.values())

    def turn(source: str) -> tuple[int, int]:
        """After any folder that it goes into has arrived, and before the folder that it is in leaves."""
        return sum(parent in destinations for parent in parents(moves[source])), -source.rstrip("/").count("/")

    made: dict[str, str] = {}
    for source in sorted(moves, key=turn):
        with suppress(OSError):
            writer.move(translated(source, made).rstrip("/"), moves[source].rstrip("/"))
            made[source] = moves[source]
    return made


def unpack(shelf: Shelf, snapshot: Snapshot, folder: str) -> set[str]:
    """Fill a new folder of our own. Gives the paths that could not be written."""
    changes: Changes = {path: (None, entry) for path, entry in shelf.entries(snapshot).items()}
    return _Writer(shelf, folder, shelf.notes(snapshot), ".dot-reflex-partial").apply(changes)


class _Writer:
    def __init__(self, shelf: Shelf, folder: str, notes: Notes, partial: str) -> None:
        self._shelf, self._folder, self._notes, self._partial = shelf, folder, notes, partial

    def apply(self, changes: Changes) -> set[str]:
        """Can be repeated from the top after an interruption at any point."""
        os.makedirs(self._folder, exist_ok=True)
        skipped: set[str] = set()
        gone = [path for path, (_, new) in changes.items() if new is None]
        wanted = sorted(path for path, (_, new) in changes.items() if new)
        for path in gone:
            if not path.endswith("/"):
                with _skipping(path, skipped), suppress(FileNotFoundError, NotADirectoryError):
                    self._remove(path, changes[path][0])
        needed = {folder for path in (*wanted, *self._notes.folders) for folder in parents(path + ".")}
        for folder in sorted({folder for path in gone for folder in parents(path + ".")} - needed, reverse=True):
            with suppress(OSError), self._parent(folder[:-1]) as (parent, name):
                os.rmdir(name, dir_fd=parent)  # only if it is empty
        for path in wanted:
            with _skipping(path, skipped):
                self._write(path, *changes[path])
        return skipped

    def move(self, source: str, destination: str) -> None:
        with self._parent(source) as (old_parent, old_name):
            os.lstat(old_name, dir_fd=old_parent)  # no folder is made for a file that is not there
            with self._parent(destination, create=True) as (parent, name):
                with suppress(FileNotFoundError):
                    os.rmdir(name, dir_fd=parent)  # anything there but an empty folder raises
                os.rename(old_name, name, src_dir_fd=old_parent, dst_dir_fd=parent)

    @contextmanager
    def _parent(self, path: str, *, create: bool = False) -> Iterator[tuple[int, str]]:
        *folders, name = path.split("/")
        descriptor = os.open(self._folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for depth, folder in enumerate(folders, 1):
                if create:
                    mode = self._notes.modes.get("/".join(folders[:depth]) + "/", self._notes.usual(True))
                    with suppress(FileExistsError):
                        os.mkdir(folder, mode | stat.S_IRWXU, dir_fd=descriptor)
                inner = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=descriptor)
                os.close(descriptor)
                descriptor = inner
            yield descriptor, name
        finally:
            os.close(descriptor)

    def _remove(self, path: str, old: Entry | None) -> None:
        with self._parent(path) as (parent, name):
            with suppress(FileNotFoundError):
                os.unlink(self._partial, dir_fd=parent)
            found = _found(parent, name)
            if found == old:
                os.unlink(name, dir_fd=parent)
            elif found and found.kind != "folder":
                raise FileExistsError(path)

    def _write(self, path: str, old: Entry | None, new: Entry | None) -> None:
        with self._parent(path, create=True) as (parent, name):
            if new is None or new.kind == "folder":
                return
            with suppress(FileNotFoundError):
                os.unlink(self._partial, dir_fd=parent)
            if (found := _found(parent, name)) == new:
                return
            try:
                self._prepare(parent, name if found and found.kind == "file" else None, new)
                if _found(parent, name) != old:
                    raise FileExistsError(path)
                os.rename(self._partial, name, src_dir_fd=parent, dst_dir_fd=parent)
            except OSError:
                with suppress(FileNotFoundError):
                    os.unlink(self._partial, dir_fd=parent)
                raise
        if path.endswith(".py"):
            drop_stale_bytecode(os.path.dirname(os.path.join(self._folder, path)), only=name)

    def _prepare(self, parent: int, replaced: str | None, entry: Entry) -> None:
        content = self._shelf.content(entry.blob)
        if entry.kind == "link":
            os.symlink(content, self._partial, dir_fd=parent)
            return
        with open(os.open(self._partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=parent), "wb") as file:
            file.write(content)
            file.flush()
            if os.geteuid() == 0:  # root in a container must not take a mounted folder's files from their owner
                owner = os.lstat(replaced, dir_fd=parent) if replaced else os.fstat(parent)
                with suppress(OSError):
                    os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
            os.fchmod(file.fileno(), entry.mode)


@contextmanager
def _skipping(path: str, skipped: set[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in DISK_ERRORS:
            raise
        skipped.add(path)


def _found(parent: int, name: str) -> Entry | None:
    try:
        mode = os.lstat(name, dir_fd=parent).st_mode
    except FileNotFoundError:
        return None
    if stat.S_ISLNK(mode):
        return Entry("link", blob_id(os.fsencode(os.readlink(name, dir_fd=parent))))
    if not stat.S_ISREG(mode):
        return _OTHER
    with open(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent), "rb") as file:
        return Entry("file", blob_id(file.read()), stat.S_IMODE(mode))
