"""How to add an optional part to this very installation."""

import os
import sys


def install_command(extra: str) -> str:
    """A plain `pip` would not reach the environment that pipx made."""
    is_by_pipx = os.path.exists(os.path.join(sys.prefix, "pipx_metadata.json"))
    return f'{"pipx runpip dot-reflex" if is_by_pipx else "pip"} install "dot-reflex[{extra}]"'
