"""The rules settle the clear cases, and a model is asked about the rest."""

from collections.abc import Mapping
from typing import Any

from .._model._errors import InputError

CLEAR = 0.9


class Cascade:
    """Asks `model` only when the rules' confidence is below `threshold`.

    If the model fails, so does the cascade: an unsure answer from the rules must not pass for a decision.
    """

    def __init__(self, model: Any, *, threshold: float = CLEAR) -> None:
        if not 0 <= threshold <= 1:
            raise InputError("a cascade's threshold must be from 0 to 1")
        self.model, self._threshold = model, threshold

    @property
    def identity(self) -> Mapping[str, Any]:
        return getattr(self.model, "identity", {})

    def predict(self, trajectory: Mapping[str, Any]) -> Any:
        return self._settled(trajectory) or _marked(ask(self.model, trajectory))

    async def apredict(self, trajectory: Mapping[str, Any]) -> Any:
        from asyncio import to_thread

        if decision := self._settled(trajectory):
            return decision
        if hasattr(self.model, "apredict"):
            return _marked(await self.model.apredict(trajectory))
        return _marked(await to_thread(self.model.predict, trajectory))

    def _settled(self, trajectory: Mapping[str, Any]) -> dict[str, Any] | None:
        from .._rules_decider import Rules

        decision = Rules().predict(trajectory)
        return {**decision, "decided_by": "rules"} if decision["confidence"] >= self._threshold else None


def ask(decider: Any, trajectory: Mapping[str, Any]) -> Any:
    """Ask any decider from sync code, even one that has only `apredict`."""
    if hasattr(decider, "predict"):
        return decider.predict(trajectory)
    from ._background import submit

    return submit(decider.apredict(trajectory)).result()


def _marked(decision: Any) -> Any:
    return {**decision, "decided_by": "model"} if isinstance(decision, Mapping) else decision
