"""Checkpoints of a workspace, kept in a git store outside it, and the ways back to them."""

from ._model import Checkpoint as Checkpoint
from ._model import Restored as Restored
from ._model import Scan as Scan
from ._workspace import Workspace as Workspace
from ._workspace import check_root as check_root
