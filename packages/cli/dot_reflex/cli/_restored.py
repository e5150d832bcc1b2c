"""What a restore could not do, in words."""

from collections.abc import Iterator

from .._workspace import Restored
from ._stored import visible


def unfinished(restored: Restored) -> Iterator[str]:
    for path in restored.skipped:
        yield f"skipped   {visible(path)} (it cannot be written, or what is in its place is in no checkpoint)"
    for path, origin in restored.left:
        yield f"left      {visible(path)} (it may be all there is of {visible(origin)}, which is in no checkpoint)"
    for path in restored.gone:
        yield f"missing   {visible(path)} (it is in no checkpoint)"
