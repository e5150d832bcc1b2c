"""What the suite asks of an adapter: build the framework's real agent, and run one turn of it."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

from .._model._errors import InputError
from ..adapters._support import declared_adapters, support_of

if TYPE_CHECKING:
    from .._flow._run import Run
    from .._supervisor import Supervisor

_Value = TypeVar("_Value")
_Thing = TypeVar("_Thing")


@dataclass(frozen=True)
class Stage:
    """All that a driver builds its agent from."""

    url: str  # the scripted model, ending in /v1; any key will do
    mode: str  # one of the driver's `modes`
    tools: Sequence[Callable[..., str]]  # plain functions with type hints and docstrings; some raise
    folder: Path  # for the framework's own files; it outlives a pause
    workspace: Path  # where the agent works
    settings: Mapping[str, Any]  # keys of reflex.toml, for a driver that cannot use `Driver.supervisor()`
    objects: Mapping[str, Any]  # the scenario's decider and callback, if it has them
    supervised: bool = True  # False asks for the same agent with no supervision, as a baseline
    session: str | None = None  # a UUID, when the conversation moves between replicas: see `Driver.found_by`


@dataclass(frozen=True)
class Reply:
    """How a turn came back to the framework's caller."""

    text: str | None = None  # the final answer, as the end user gets it
    run: "Run | None" = None  # `run_of(native_result)`
    paused: str | None = None  # on a pause, whatever another process needs to go on
    streamed: str | None = None  # when streaming, all the text that the end user was shown
    tokens: int | None = None  # the framework's own count for the turn, input plus output


class Driver(ABC):
    """One conversation with a supervised agent. The suite makes a new driver for each scenario and each resume."""

    adapter: ClassVar[str]
    modes: ClassVar[Sequence[str]] = ("sync",)  # any names; a mode that streams sets `Reply.streamed`
    # How another replica finds the run: by `stage.session`, which the driver gives the framework as its session or
    # thread id, or by a key that the suite sets with `kit.conversation`. None if it cannot.
    found_by: ClassVar[Literal["session", "key"] | None] = None

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self._loop: asyncio.AbstractEventLoop | None = None

    @classmethod
    def limits(cls) -> Mapping[str, str]:
        """Why the framework cannot do a feature, or one scenario, by its name."""
        return support_of(cls.adapter).limits if cls.adapter in declared_adapters() else {}

    @abstractmethod
    def send(self, text: str) -> Reply:
        """Run one user turn, after any earlier ones, on the model named "primary". Let provider errors out."""

    def resume(self, paused: str, approved: bool) -> Reply:
        """Give a person's answer to the pause that `paused` came from, and run on."""
        raise NotImplementedError(f"{type(self).__name__} needs resume(), or a declared limit on pause")

    def model(self, name: str) -> object:
        """The framework's model of this name at `stage.url`, with retries off. Alternates are made with it."""
        return name

    def close(self) -> None:
        if self._loop:
            self._loop.run_until_complete(self._loop.shutdown_asyncgens())
            self._loop.close()

    def supervisor(self) -> "Supervisor":
        """A new supervisor with the scenario's settings."""
        from .._supervisor import Supervisor

        keys = {**self.stage.settings, **self.stage.objects}
        if "models" in keys:
            keys["models"] = [self.model(name) for name in keys["models"]]
        return Supervisor(settings=False, **keys)

    def supervised(self, supervise: Callable[[_Thing, "Supervisor"], Any], thing: _Thing) -> Any:
        """`supervise(thing, ...)` with the scenario's settings, or `thing` itself for a baseline."""
        return supervise(thing, self.supervisor()) if self.stage.supervised else thing

    def wait(self, coroutine: Coroutine[Any, Any, _Value]) -> _Value:
        """Run async code on a loop that lasts as long as the driver, as pooled connections need."""
        self._loop = self._loop or asyncio.new_event_loop()
        return self._loop.run_until_complete(coroutine)


def find_driver(name: str) -> type[Driver]:
    """The driver of a shipped adapter, by the adapter's name, or anyone's as "package.module:Class"."""
    module, _, attribute = name.partition(":")
    if not attribute:
        adapter = name.replace("-", "_")
        support_of(adapter)
        module = f"{__package__}._drivers.{adapter}"
    try:
        members = vars(import_module(module))
    except (ImportError, ValueError, TypeError) as error:
        raise InputError(f"cannot load the driver for {name}: {error}") from error
    for key, value in members.items():
        is_driver = isinstance(value, type) and issubclass(value, Driver)
        if is_driver and (key == attribute if attribute else getattr(value, "adapter", None) == adapter):
            return value  # type: ignore[no-any-return]
    raise InputError(f"{module} has no Driver subclass for {name}")
