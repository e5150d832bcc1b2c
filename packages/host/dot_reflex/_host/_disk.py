"""What this machine's disk says about the paths that a call names."""

import os
from collections.abc import Sequence


class LocalDisk:
    def existing(self, root: str | None, paths: Sequence[str]) -> list[str]:
        return [path for path in paths if os.path.lexists(os.path.join(root or "", os.path.expanduser(path)))]
