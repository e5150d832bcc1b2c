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
