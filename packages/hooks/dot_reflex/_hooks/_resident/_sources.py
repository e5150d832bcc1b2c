"""Telling that the code on disk is no longer the code that runs."""

import os
import sys


class Sources:
    """Python, and those of our modules that are loaded."""

    def __init__(self) -> None:
        self._stamps = {sys.executable: _stamp(sys.executable)}
        self._modules = 0
        self.add_the_new()

    def add_the_new(self) -> None:
        if self._modules != len(sys.modules):
            self._modules = len(sys.modules)
            ours = [module for name, module in list(sys.modules.items()) if name.startswith("dot_reflex")]
            files = filter(None, (getattr(module, "__file__", None) for module in ours))
            self._stamps |= {file: _stamp(file) for file in files if file not in self._stamps}

    def have_changed(self) -> bool:
        return any(_stamp(file) != stamp for file, stamp in self._stamps.items())


def _stamp(file: str) -> tuple[int, int] | None:
    try:
        found = os.stat(file)
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns
