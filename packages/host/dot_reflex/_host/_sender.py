"""The process that delivers one notice, which it reads from standard input."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from ._folders import private_folder, state_folder, write_privately
from ._notifying import lacks, url_in

_FORMAT = 1
_SECONDS = 60
_PAUSES = (0, 5, 30)  # before each try at a URL
_ONCE_SECONDS = 3600


def _folder() -> Path:
    return Path(state_folder(), "notices")


def last_failure() -> str | None:
    """Why the last notice did not arrive, if it did not."""
    try:
        return str(json.loads((_folder() / "failure.json").read_bytes())["why"])
    except (OSError, ValueError, LookupError, TypeError):
        return None


def deliver(notice: dict[str, Any]) -> None:
    if notice["once"] and not _is_first(notice["once"]):
        return
    with ThreadPoolExecutor() as pool:
        faults = list(filter(None, pool.map(lambda target: _fault_in_sending(target, notice), notice["targets"])))
    if faults:
        failure = {"version": _FORMAT, "why": "; ".join(faults)}
        write_privately(str(_folder() / "failure.json"), json.dumps(failure).encode())
    else:
        (_folder() / "failure.json").unlink(missing_ok=True)


def _is_first(key: str) -> bool:
    """With a disk that fails, a repeat is better than silence."""
    try:
        private_folder(str(_folder()))
        for mark in _folder().glob("*.sent"):
            with suppress(FileNotFoundError):
                if time.time() - mark.stat().st_mtime > _ONCE_SECONDS:
                    mark.unlink()
        (_folder() / f"{sha256(ascii(key).encode()).hexdigest()[:32]}.sent").touch(exist_ok=False)
    except OSError as error:
        return not (isinstance(error, FileExistsError) and str(error.filename).endswith(".sent"))
    return True


def _fault_in_sending(target: str, notice: dict[str, Any]) -> str | None:
    """A target may hold a secret, so only its kind is named."""
    for fault, _ in lacks([target]):
        return fault
    url = url_in(target)
    try:
        fault_found = _post(url, notice) if url else _run(target, notice)
    except Exception as error:
        fault_found = f"failed with {type(error).__name__}"
    kind = f"the {url.partition('://')[0]}:// URL" if url and "://" in url else "the URL" if url else "the command"
    return fault_found and f"{kind} {fault_found}"


def _post(url: str, notice: dict[str, Any]) -> str | None:
    from apprise import Apprise, NotifyFormat, NotifyType

    service = Apprise()
    if not service.add(url):
        return "is not one that Apprise accepts"
    kind = NotifyType.FAILURE if notice["occasion"] in ("halted", "provider_failed") else NotifyType.WARNING
    for seconds in _PAUSES:
        time.sleep(seconds)
        if service.notify(notice["body"], notice["title"], kind, body_format=NotifyFormat.TEXT):
            return None
    return "could not be reached, or refused the notice"


def _run(command: str, notice: dict[str, Any]) -> str | None:
    """The shell reads only the user's command. The text, which holds an agent's words, is its standard input."""
    text = f"{notice['title']}\n{notice['body']}\n".encode(errors="replace")
    environment = os.environ | {"DOT_REFLEX_EVENT": notice["occasion"]}
    with subprocess.Popen(
        command,
        shell=True,
        stdin=subprocess.PIPE,
        cwd=notice["folder"] or None,
        env=environment,
        start_new_session=True,
    ) as process:
        try:
            process.communicate(text, _SECONDS)
        except subprocess.TimeoutExpired:
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
            return f"was stopped after {_SECONDS} seconds"
    return f"ended with status {process.returncode}" if process.returncode else None


if __name__ == "__main__":
    deliver(json.load(sys.stdin))
