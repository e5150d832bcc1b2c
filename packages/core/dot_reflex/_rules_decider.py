"""The rules, in the shape of a decider."""

from collections.abc import Mapping
from typing import Any

from ._deciding._rules import FIRST_RESPONSE, as_decision, propose


class Rules:
    """The rules as a decider, for a trajectory from any source. Confidence is 0.95 on clear cases and 0.6 otherwise."""

    def predict(self, trajectory: Mapping[str, Any]) -> dict[str, Any]:
        from ._model._contracts import check_trajectory
        from ._trajectories import situation_of

        return as_decision(propose(situation_of(check_trajectory(trajectory), FIRST_RESPONSE)))
