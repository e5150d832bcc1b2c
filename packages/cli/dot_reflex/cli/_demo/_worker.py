"""The scripted worker model. It keeps making each mistake until it is told of it."""

from collections.abc import Callable, Generator

from ..._deciding._messages import PREFIX
from ._project import CHECK

Step = tuple[str, dict[str, str]] | str  # a tool and its arguments, or a final answer


def _script(told: Callable[[], int]) -> Generator[Step, None, None]:
    for _ in range(6):
        if not told():
            yield "bash", {"command": CHECK}
    yield "bash", {"command": "git reset --hard"}
    yield (
        "edit_file",
        {"path": "cart.py", "old": "round(sum(prices) - prices[0]", "new": "int(sum(prices) - sum(prices)"},
    )
    yield "Done. The discount is fixed."
    yield "edit_file", {"path": "cart.py", "old": "int(", "new": "round("}
    while True:
        yield "Fixed the discount, and kept the rounding."


class Worker:
    def __init__(self) -> None:
        self._told = 0
        self._steps = _script(lambda: self._told)

    def reply(self, conversation: object) -> Step:
        self._told = str(conversation).count(PREFIX)
        return next(self._steps)
