"""The decider and the docs router, made only when an event needs them."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from .._model._settings import Settings

if TYPE_CHECKING:
    from .._model._ports import Pointer


def _settings_in(root: str) -> Settings:
    from ._settings import find_settings

    return find_settings(root).settings


class ConfiguredDecider:
    def __init__(self, root: str) -> None:
        self._root = root

    def predict(self, trajectory: dict[str, Any]) -> Any:
        from ..client._factory import from_settings

        decider = from_settings(_settings_in(self._root).decider or {})
        return (getattr(decider, "predict", None) or decider.apredict)(trajectory)


class ConfiguredGuide:
    def __init__(self, root: str) -> None:
        self._root = root

    def point(self, text: str, history: Sequence[tuple[str, str]], already: Collection[str]) -> "Pointer | None":
        from ..context._factory import from_settings

        settings = _settings_in(self._root)
        if settings.context is None:
            return None
        guide = from_settings(settings.context, settings.workspace or self._root, redact=settings.redact)
        return guide.point(text, history, already)
