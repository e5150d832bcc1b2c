"""Where dot-reflex keeps what it stores."""

import os
import sys


def state_folder() -> str:
    """`DOT_REFLEX_HOME`, or the user's state folder. It may not exist yet."""
    if chosen := os.environ.get("DOT_REFLEX_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "linux":  # platformdirs agrees, but importing it is a tenth of a hook's time
        base = os.environ.get("XDG_STATE_HOME", "").strip() or os.path.expanduser("~/.local/state")
        return os.path.join(base, "dot-reflex")
    from platformdirs import user_state_dir

    return user_state_dir("dot-reflex", appauthor=False)


def private_folder(folder: str) -> None:
    """Make one of our folders in the state folder. A state folder that exists is the user's, and keeps its mode."""
    os.makedirs(os.path.dirname(folder), mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)


def write_privately(path: str, data: bytes) -> None:
    """Replace a file in one of our folders, all at once."""
    private_folder(os.path.dirname(path))
    draft = f"{path}.{os.urandom(4).hex()}"
    try:
        with open(os.open(draft, os.O_CREAT | os.O_WRONLY | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.remove(draft)
