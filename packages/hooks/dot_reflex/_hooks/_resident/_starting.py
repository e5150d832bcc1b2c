"""Starting the resident process, and ending them all."""

import os
import subprocess
from _socket import AF_UNIX, SOCK_DGRAM, socket
from contextlib import closing, suppress

from ..._host._folders import private_folder
from ..._host._process import PYTHON
from ._client import PASSING, Resident, find_resident

_MOST_RESIDENTS = 16


def start(resident: Resident) -> None:
    """The hook binds the socket, so only one of many hooks starts it, and the next can connect at once."""
    with suppress(OSError), closing(socket(AF_UNIX)) as listener:
        private_folder(resident.folder)
        if sum(_is_kept(resident, name) for name in os.listdir(resident.folder)) >= _MOST_RESIDENTS:
            return
        resident.reach(listener.bind, resident.name)
        os.chmod(resident.path, 0o600)
        listener.listen(128)
        # It shares no pipe with the hook, or a coding CLI would wait for it.
        subprocess.Popen(
            [*PYTHON, "-m", __package__, resident.path, str(os.stat(resident.path).st_ino)],
            env={name: value for name, value in os.environ.items() if name not in PASSING},
            stdin=listener.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        resident.is_listening = True


def dismiss_all() -> None:
    """A session that goes on starts its own again."""
    with suppress(OSError):
        if resident := find_resident(0):
            resident.dismiss(*os.listdir(resident.folder))


def _is_kept(resident: Resident, name: str) -> bool:
    """Removes a socket whose process has died. A live one refuses a datagram with another error, and is not woken."""
    with closing(socket(AF_UNIX, SOCK_DGRAM)) as probe, suppress(OSError):
        try:
            resident.reach(probe.connect, name)
        except ConnectionRefusedError:
            os.remove(os.path.join(resident.folder, name))
            return False
    return True
