"""The effects behind core's `Classifier` port. They are imported when first used, since only calls need them."""

from collections.abc import Sequence

from ._model._events import ToolCall
from ._model._settings import Patterns
from ._model._steps import Classification, Ending, Lesson, Scene, Step


class EffectsClassifier:
    def classify(self, call: ToolCall, scene: Scene) -> Classification:
        from ._effects import classify

        return classify(call, scene)

    def learn(self, steps: Sequence[Step], ending: Ending, output: str, scene: Scene) -> Sequence[Lesson]:
        from ._effects._lessons import learn

        return learn(steps, ending, output, scene)

    def matching(
        self, patterns: Patterns, call: ToolCall, step: Step, scene: Scene, allowing: bool = False
    ) -> str | None:
        if not any(patterns):
            return None
        from ._effects._user_patterns import matching

        return matching(patterns, call, step, scene, allowing=allowing)
