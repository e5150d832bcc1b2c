"""The decider and the docs router, made only when an event needs them."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from .._host._settings import load_settings

if TYPE_CHECKING:
    from .._model._ports import Pointer


class ConfiguredDecider:
    def __init__(self, root: str) -> None:
        self._root = root

    def predict(self, trajectory: dict[str, Any]) -> Any:
        from ..client._factory import from_settings

        decider = from_settings(load_settings(None, {}, start=self._root).decider or {})
        return (getattr(decider, "predict", None) or decider.apredict)(trajectory)


class ConfiguredGuide:
    def __init__(self, root: str) -> None:
        self._root = root

    def point(self, text: str, history: Sequence[tuple[str, str]], already: Collection[str]) -> "Pointer | None":
        from ..context._factory import from_settings

        settings = load_settings(None, {}, start=self._root)
        if settings.context is None:
            return None
        guide = from_settings(settings.context, settings.workspace or self._root, redact=settings.redact)
        return guide.point(text, history, already)
