"""The names of the runtime's faster paths."""

from .._model._errors import InputError

SPEEDUPS = ("merge", "pack", "compile", "graphs")
BUILT_ON_PACK = ("compile", "graphs")
# None has yet run on a GPU, so none is a default there.
DEFAULT_ON_CPU = ("merge", "pack")


def read_speedups(text: str) -> tuple[str, ...]:
    names = {"all": SPEEDUPS, "none": ()}.get(text, tuple(text.split("+"))) if isinstance(text, str) else None
    if names is None or not set(names) <= set(SPEEDUPS):
        raise InputError(f'speedups must be "all", "none", or some of {"+".join(SPEEDUPS)}')
    if "pack" not in names and set(names) & set(BUILT_ON_PACK):
        raise InputError(f"the speedups {' and '.join(BUILT_ON_PACK)} need pack")
    return names
