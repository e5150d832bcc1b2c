"""Codex skips a hook that the user has not trusted, and does not say so."""

import json
import os
import re
import shutil
import signal
import subprocess
import threading
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ... import __version__
from ..._hooks._installing._hook_files import HOOK_FILES
from ..._hooks._installing._json_files import Table, read_text
from ..._model._errors import InputError
from ._finding import Finding

_SECONDS = 15
_APPROVE = "start `codex` here, trust the project, and approve the hooks in /hooks"


def trust_findings(path: Path, ours: Mapping[str, Sequence[tuple[str, Table]]], project: Path) -> Iterator[Finding]:
    trusted = _asked_of_codex(project)
    if trusted is None:
        trusted = _from_its_settings()
    trusted = {_resolved(key) for key in trusted}
    skipped = [
        event
        for event, entries in ours.items()
        if not any(_resolved(f"{path}:{_snake_case(event)}:{position}") in trusted for position, _ in entries)
    ]
    if skipped:
        yield Finding(f"codex: it skips these hooks in {path}, as they are not trusted: {', '.join(skipped)}", _APPROVE)


def _snake_case(event: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()


def _resolved(key: str) -> str:
    file, *position = key.rsplit(":", 3)
    return ":".join([os.path.realpath(file), *position])


def _from_its_settings() -> set[str]:
    """This cannot tell whether a hook has changed since it was trusted."""
    try:
        settings = tomllib.loads(read_text(HOOK_FILES["codex"].path(None).with_name("config.toml")) or "")
        states = settings["hooks"]["state"].items()
        return {key for key, state in states if state.get("trusted_hash") and state.get("enabled", True)}
    except (InputError, OSError, ValueError, KeyError, TypeError, AttributeError):
        return set()


def _asked_of_codex(project: Path) -> set[str] | None:
    codex = shutil.which("codex")
    hooks = list_hooks([codex], project) if codex else None
    if hooks is None:
        return None
    return {
        hook["key"] for hook in hooks if hook.get("enabled", True) and hook["trustStatus"] in ("trusted", "managed")
    }


def list_hooks(codex: Sequence[str], project: Path, environment: Mapping[str, str] | None = None) -> Any:
    """The hooks that Codex finds for a project, or None if it does not say."""
    requests = (
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "dot-reflex", "version": __version__}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(project)]}},
    )
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with (
        suppress(OSError, ValueError, LookupError, TypeError, AttributeError),
        subprocess.Popen(
            [*codex, "app-server"], cwd=project, env=environment, start_new_session=True, **pipes
        ) as server,
    ):
        assert server.stdin
        assert server.stdout
        timer = threading.Timer(_SECONDS, _end, [server])
        timer.start()
        try:
            server.stdin.write("".join(json.dumps(request) + "\n" for request in requests).encode())
            server.stdin.flush()
            for line in server.stdout:
                if (message := json.loads(line)).get("id") == 2:
                    return [hook for folder in message["result"]["data"] for hook in folder["hooks"]]
        finally:
            timer.cancel()
            _end(server)
    return None


def _end(server: "subprocess.Popen[Any]") -> None:
    """With its children: the command is a launcher."""
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(server.pid, signal.SIGKILL)
        else:
            server.kill()
