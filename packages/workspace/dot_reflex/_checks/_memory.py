"""What a run's checks have shown, and on which tree. It is kept with the run's checkpoints."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._model._events import CheckResult
from .._workspace import Workspace
from .._workspace._copies import Survey, survey
from .._workspace._model import Snapshot, within
from .._workspace._session import Session
from .._workspace._shelf import digest, is_dependency


class Memory:
    def __init__(self, workspace: Workspace, cwd: str) -> None:
        self.workspace = workspace
        self.root = os.path.realpath(workspace.root)
        self.folder = os.path.realpath(workspace.folder)
        self.cwd = (
            self.folder + cwd[len(self.root) :] if within(cwd, self.root) and not within(cwd, self.folder) else cwd
        )
        self.unseen: dict[str, Survey] = {}  # ignored and left-out entries
        self.notes: dict[str, Any] = {}
        self._tree = ""
        self._calls = 0
        self._rewrote = False

    def look(self) -> None:
        with self.workspace.session() as work:
            self._take(work, work.look(work.place))

    def changed_since_start(self) -> list[str] | None:
        """As seen from the checks' folder, and without their by-products. None where that is not known."""
        with self.workspace.session() as work:
            start = work.state.find(work.state.start)
            if start is None or work.state.late:
                return None
            changes = work.shelf.changes(start.snapshot, work.look(work.place))
            made = work.state.memo.get("made", ())
            paths = {*(changes.keys() - made), *(path for turn in work.state.turns for path in turn.unheld)}
        return [os.path.relpath(os.path.join(self.folder, path), self.cwd) for path in paths]

    def _take(self, work: Session, now: Snapshot) -> None:
        notes = work.shelf.notes(now)
        self.unseen = survey(self.folder, notes.unseen())
        modes = sorted(item for item in notes.modes.items() if not item[0].endswith("/"))
        self._tree = digest(repr((self.cwd, now.tree, modes, notes.folders, sorted(self.unseen.items()))))
        self._calls, self.notes = work.state.calls_ended, work.state.memo

    @contextmanager
    def watching(self) -> Iterator[None]:
        """What a check writes is the run's own doing, not a person's."""
        key = f"check {os.urandom(4).hex()}"
        with self.workspace.session() as work:
            work.state.late |= not work.state.start
            work.begin(key)
            before, unseen, checked = work.place.last, self.unseen, self._tree
        yield
        with self.workspace.session() as work:
            work.end(key)
            assert before and work.place.last
            changes = work.shelf.changes(before, work.place.last)
            self._take(work, work.place.last)
            written = {entry for entry, found in self.unseen.items() if unseen.get(entry) != found}
            written = {entry for entry in written if not is_dependency(self.folder, entry)}
            made = {*self.notes.get("made", ()), *written, *(path for path, (old, _) in changes.items() if not old)}
            self.notes["made"] = sorted(made)
            # A formatter that mends what it reports leaves a tree that has not been checked.
            made |= set(work.shelf.notes(before).kept)
            self._rewrote = any(path not in made and not path.endswith("/") for path in changes)
            if not self._rewrote:  # one check's by-products do not outdate another's result
                for known in self.notes.get("results", {}).values():
                    known["tree"] = self._tree if known["tree"] == checked else known["tree"]

    def recall(self, command: str) -> CheckResult | None:
        known = self.notes.get("results", {}).get(digest(command))
        if not known or known["tree"] != self._tree or known["calls"] not in (None, self._calls):
            return None
        status, output, exit_code, failures = known["result"]
        return CheckResult(command, status, output, exit_code, failures and tuple(failures))

    def remember(self, command: str, result: CheckResult, *, lasting: bool) -> None:
        """A result that is not `lasting` holds only until the agent's next call, which may mend things elsewhere."""
        if not self._rewrote:
            fields = [result.status, result.output, result.exit_code, result.failures]
            self.note(
                "results", command, {"tree": self._tree, "calls": None if lasting else self._calls, "result": fields}
            )

    def note(self, table: str, command: str, value: Any) -> None:
        with self.workspace.session() as work:
            work.state.memo.setdefault(table, {})[digest(command)] = value
            self.notes = work.state.memo
