"""The default behind each of core's ports. Each is imported when first used, since a hook is a process of its own."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from ._classifier import EffectsClassifier
from ._host._disk import LocalDisk
from ._host._driving import adrive, drive, is_large
from ._host._notifying import notify
from ._host._prices import priced
from ._host._state_text import state_text
from ._model._events import CheckResult
from ._model._ports import Ports, Redactor, Telemetry, Workspace
from ._model._settings import Checkpoints, Receipts, Settings
from ._model._verdicts import Question
from ._policy import _permission
from ._policy._resuming import resumed_settings
from ._policy._rulebook import Rulebook
from ._reader import TextReader

if TYPE_CHECKING:
    from ._stores._store import Store
    from ._workspace import Workspace as GitWorkspace


def open_store(given: "str | Store | None" = None, receipts: Receipts | None = None, *, wait: float = 5) -> "Store":
    """The store that a setting names, or the one in the state folder. Opening it does no I/O."""
    from ._stores._opening import open_store

    return open_store(given, receipts or Receipts(), wait=wait)


def give_answer(*given: Any) -> bool:
    from ._stores._answering import give_answer

    return give_answer(*given)


def check_workspace(root: str) -> None:
    """Raise InputError unless `root` is a folder that may be checkpointed."""
    from ._workspace import check_root

    check_root(root)


def _run_checks(settings: Settings, cwd: str | None, workspace: Workspace | None, within: float) -> list[CheckResult]:
    from ._checks._runner import run_checks

    own = cast("GitWorkspace | None", workspace)  # it came from `_open_workspace`; baselines need all of it
    return run_checks(settings.checks, cwd=cwd, seconds=settings.limits.check_seconds, workspace=own, within=within)


def _open_workspace(root: str, run: str, limits: Checkpoints) -> Workspace:
    from ._workspace import Workspace as GitWorkspace

    return GitWorkspace(root, run, limits)


def _redactor(patterns: Sequence[str], salt: str) -> Redactor:
    from ._redaction._redactor import Redactor as SecretRedactor

    return SecretRedactor(patterns, salt)


def _telemetry(run: str) -> Telemetry | None:
    """A program that exports telemetry has imported the SDK. No other pays for it."""
    if "opentelemetry.sdk.trace" not in sys.modules and "opentelemetry.sdk.metrics" not in sys.modules:
        return None
    from ._host._telemetry import Telemetry as OpenTelemetry

    return OpenTelemetry(run)


def _ask_at_terminal(question: Question, seconds: float) -> bool:
    from ._host._terminal import ask_at_terminal

    return ask_at_terminal(question, seconds)


def _trajectory(*sources: Any) -> dict[str, Any]:
    from ._prompting._trajectory import build_trajectory

    return build_trajectory(*sources)


PORTS = Ports(
    EffectsClassifier(),
    TextReader(),
    _permission,
    _run_checks,
    LocalDisk(),
    _open_workspace,
    _redactor,
    _telemetry,
    _ask_at_terminal,
    _trajectory,
    Rulebook,
    resumed_settings,
    state_text,
    priced,
    notify,
    is_large,
    drive,
    adrive,
)
