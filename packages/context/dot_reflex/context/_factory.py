"""Settings to objects."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from ._lexical import Lexical
from ._options import Options, read_options
from ._project_guide import ProjectGuide
from ._router import Router

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._provider import Provider


def from_settings(table: Mapping[str, Any], root: str, *, redact: Sequence[str] = ()) -> ProjectGuide:
    """The guide for a `[context]` table. `redact` holds the user's own patterns. Nothing is read until it is used."""
    options = read_options(table)
    return ProjectGuide(os.path.abspath(root), make_router(options, redact=redact), options, redact)


def make_router(options: Options, provider: "Provider | None" = None, redact: Sequence[str] = ()) -> Router:
    if options.router == "embeddings":
        from ._blend import Blend

        return Blend(options.embedding_model)
    if options.router == "model":
        from ._model import ModelRouter

        return ModelRouter(options, provider, redact)
    return Lexical()
