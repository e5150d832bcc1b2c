"""Real folders for the tests of checkpoints and checks."""

import os
import stat
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from dot_reflex._model._settings import Checkpoints
from dot_reflex._workspace import Workspace, _history

_keys = count()


def write(root, files):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def picture(root):
    """Everything below `root`: path -> (content, mode), ("link", target) or "folder"."""
    found = {}
    for folder, folders, files in os.walk(root):
        for name in folders + files:
            path = Path(folder, name)
            key = str(path.relative_to(root))
            if path.is_symlink():
                found[key] = ("link", os.readlink(path))
            else:
                found[key] = (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) if path.is_file() else "folder"
    return found


def git(root, *arguments):
    variables = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
    return subprocess.run(command, cwd=root, env=variables, check=True, capture_output=True, text=True).stdout.strip()


def commit(root):
    git(root, "init", "-q", "--template=")
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", "work")


def started(root, files=None, run="run", **limits):
    Path(root).mkdir(parents=True, exist_ok=True)
    write(root, files or {})
    workspace = Workspace(str(root), run, Checkpoints(**limits))
    workspace.checkpoint("start")
    return workspace


@contextmanager
def call(workspace):
    """What happens inside is the agent's doing."""
    key = f"call {next(_keys)}"
    workspace.begin_call(key)
    yield
    workspace.end_call(key)


def edit(workspace, files):
    with call(workspace):
        write(workspace.folder, files)


def restore(id):
    [found] = [found for found in _history.history() if found.saved.id == id]
    return _history.restore(found, Checkpoints())
