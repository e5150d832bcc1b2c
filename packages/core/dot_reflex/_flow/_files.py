"""A run's workspace: whether it has a start to go back to, and its checkpoints."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeVar

from .._evidence._calls import Call
from .._model._ports import Workspace
from .._model._text import one_line
from ._drivers import Flow, perform
from ._journal import Journal
from ._terms import Terms

_T = TypeVar("_T")

# What became of the run's first checkpoint. One that "failed" is tried again before the agent's first write. After that
# it is "missed": a later one would pass the agent's own damage off as the state that it found.
Start = Literal["due", "taken", "failed", "missed"]
_SAVED_STARTS: dict[bool | None, Start] = {None: "due", True: "taken", False: "missed"}


def may_write(call: Call) -> bool:
    return not call.only_looks and (call.shell or call.effect != "external_write")


class Files:
    def __init__(self, run: str, terms: Terms, journal: Journal) -> None:
        self._run, self._terms, self._journal = run, terms, journal
        self.start: Start = "due"
        self.isolated = False  # the agent works in a copy
        self.relocate: Callable[[str], object] | None = None

    @property
    def can_go_back(self) -> bool:
        settings = self._terms.settings
        return bool(settings.workspace) and settings.checkpoints.enabled and self.start in ("due", "taken")

    @property
    def workspace(self) -> Workspace | None:
        """For scans, baselines and rollbacks, which all need a start."""
        return self._open() if self.can_go_back else None

    def attempt(self, what: str, step: Callable[[Workspace], _T]) -> Flow[_T | None]:
        """None when there is no workspace, or after a fault, which goes on the record."""
        return self._attempt(self.workspace, what, step)

    def checkpoint(self, reason: str, *, verified: bool = False) -> Flow[None]:
        if workspace := self.workspace:
            yield from self._checkpoint(workspace, reason, verified)

    def checkpoint_before(self, call: Call, *, approved: bool) -> Flow[bool]:
        """Whether a risky call may run. It is tried whatever became of the start.

        Where checkpoints may never have worked, as without git, only a call that could destroy files depends on it.
        """
        workspace = self._open()
        if workspace is None:
            return True
        needed = self.can_go_back or (may_write(call) and (approved or call.effect == "destructive"))
        return (yield from self._checkpoint(workspace, f"before {one_line(call.label, 80)}")) or not needed

    def before_a_write(self) -> Flow[None]:
        """The last chance to take a start that failed."""
        if self.start == "failed":
            workspace = self._open()
            if not (workspace and (yield from self._checkpoint(workspace, "start"))):
                self.start = "missed"

    def release(self) -> Flow[None]:
        yield from self._attempt(self._open(), "releasing the workspace", lambda workspace: workspace.release())

    def _open(self) -> Workspace | None:
        terms, settings = self._terms, self._terms.settings
        if not (settings.workspace and settings.checkpoints.enabled and terms.enforcing):
            return None
        return terms.parts.ports.workspace(settings.workspace, self._run, settings.checkpoints)

    def _attempt(self, workspace: Workspace | None, what: str, step: Callable[[Workspace], _T]) -> Flow[_T | None]:
        if workspace is None:
            return None
        try:
            return (yield from perform(lambda: step(workspace), slow=True))
        except Exception as error:
            self._journal.fault(what, error)
            return None

    def _checkpoint(self, workspace: Workspace, reason: str, verified: bool = False) -> Flow[bool]:
        taken = yield from self._attempt(workspace, "a checkpoint", lambda it: it.checkpoint(reason, verified=verified))
        if self.start in ("due", "failed"):
            self.start = "taken" if taken else "failed"
        if taken:
            left_out = taken.left_out
            omitted = f"; left out ({len(left_out)}): {', '.join(left_out[:20])}" if left_out else ""
            self._journal.note(f"checkpoint {taken.id} ({reason}){omitted}")
        return taken is not None

    def dump(self) -> dict[str, Any]:
        return {
            "checkpoints": None if self.start == "due" else self.start == "taken",
            "retry_start": self.start == "failed",
            "isolated": self.isolated,
        }

    def load(self, saved: Mapping[str, Any]) -> None:
        self.start = "failed" if saved.get("retry_start") else _SAVED_STARTS[saved["checkpoints"]]
        self.isolated = saved["isolated"]
