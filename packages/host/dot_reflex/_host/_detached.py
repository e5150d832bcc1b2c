"""Work that must neither keep a run waiting nor end with it."""

import json

from ._process import PYTHON


def start_detached(module: str, task: object) -> None:
    """Run a module of this package in a process of its own, with `task` as JSON on its standard input."""
    import subprocess
    import threading

    # It shares no pipe with this process, or a coding CLI would wait for it as part of the hook.
    process = subprocess.Popen(
        [*PYTHON, "-m", f"{__package__}.{module}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert process.stdin
    with process.stdin:
        process.stdin.write(json.dumps(task).encode())
    threading.Thread(target=process.wait, daemon=True).start()
