"""From what a kickoff gave back to its run."""

import weakref
from typing import TYPE_CHECKING, NamedTuple

from crewai.types.streaming import CrewStreamingOutput

from ..._model._errors import InputError
from ._private import notes_on

if TYPE_CHECKING:
    from ..._flow._run import Run

SUPERVISION = "_dot_reflex"


class Ending(NamedTuple):
    run: "Run"
    state: str | None = None  # set on a pause


# Outputs are pydantic models: they cannot be hashed, and an attribute of ours would be compared and pickled with them.
_ENDINGS: dict[int, Ending] = {}


def attach(result: object, ending: Ending) -> None:
    try:
        weakref.finalize(result, _ENDINGS.pop, id(result), None).atexit = False
    except TypeError:  # a plain value from an after-kickoff callback
        return
    _ENDINGS[id(result)] = ending


def ending_of(result: object) -> Ending:
    if isinstance(result, CrewStreamingOutput):
        if not result.is_completed or result.is_cancelled:
            raise InputError("read the stream to its end first; CrewAI starts the run only when it is read")
        result = result.result
    supervision = notes_on(result).get(SUPERVISION)
    ending = supervision.latest if supervision else _ENDINGS.get(id(result))
    if ending is None:
        raise InputError(f"this {type(result).__name__} did not come from a supervised kickoff")
    return ending
