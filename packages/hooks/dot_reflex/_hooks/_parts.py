"""The decider, the docs router and whom to notify, made only when an event needs them."""

import json
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .._model._ports import Activity, Pointer
from .._model._settings import Settings
from ._resident._client import Resident

if TYPE_CHECKING:
    from ..context._project_guide import ProjectGuide


def _settings_in(root: str) -> Settings:
    from ._settings import find_settings

    return find_settings(root).settings


class ConfiguredTargets:
    """They hold secrets, so they are not saved with the run."""

    def __init__(self, root: str) -> None:
        self._root = root

    def __iter__(self) -> Iterator[str]:
        return iter(_settings_in(self._root).notify)


class ConfiguredDecider:
    def __init__(self, root: str) -> None:
        self._root = root

    def predict(self, trajectory: dict[str, Any]) -> Any:
        from ..client._factory import from_settings

        decider = from_settings(_settings_in(self._root).decider or {})
        return (getattr(decider, "predict", None) or decider.apredict)(trajectory)


class ConfiguredGuide:
    def __init__(self, root: str, resident: Resident | None = None) -> None:
        self._root, self._resident = root, resident

    @cached_property
    def _settings(self) -> Settings:
        return _settings_in(self._root)

    def loads_a_model(self) -> bool:
        """Then the resident process routes prompts, since it has the model in memory."""
        return self._settings.resident and (self._settings.context or {}).get("router") == "embeddings"

    def point(self, text: str, history: Sequence[tuple[str, str]], already: Collection[str]) -> Pointer | None:
        if self._resident and self.loads_a_model():
            request = json.dumps([text, history, list(already)]).encode()
            if line := self._resident.ask(["point", self._root], request):
                found = json.loads(line)
                return Pointer(tuple(found[0]), found[1]) if found else None
        guide = self._guide()
        return guide.point(text, history, already) if guide else None

    def point_after(self, activity: Activity, already: Collection[str]) -> Pointer | None:
        guide = self._guide()
        return guide.point_after(activity, already) if guide else None

    def _guide(self) -> "ProjectGuide | None":
        from ..context._factory import from_settings

        settings = self._settings
        if settings.context is None:
            return None
        return from_settings(settings.context, settings.workspace or self._root, redact=settings.redact)
