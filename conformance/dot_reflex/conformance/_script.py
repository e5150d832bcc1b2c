"""What the scripted model says, and what it was asked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class Call:
    """A tool call. Arguments given as text are sent as they are; with no `id` the server makes one."""

    tool: str
    arguments: Mapping[str, Any] | str = field(default_factory=dict)
    id: str | None = None


@dataclass(frozen=True)
class Say:
    """One response. `items` are raw output items of the Responses API; `cut` drops the connection half way."""

    text: str = ""
    calls: Sequence[Call] = ()
    items: Sequence[Mapping[str, Any]] = ()
    input_tokens: int = 100
    output_tokens: int = 10
    cut: bool = False


@dataclass(frozen=True)
class Fail:
    """A provider's error."""

    status: int = 503
    message: str = "The service is overloaded and the request timed out."


@dataclass
class Request:
    path: str
    body: Mapping[str, Any]
    reply: Say | Fail | None = None

    @property
    def model(self) -> str:
        return str(self.body.get("model"))

    @property
    def tools(self) -> list[str]:
        tools = [tool for each in self.body.get("tools") or () for tool in each.get("functionDeclarations", [each])]
        return [tool.get("function", tool).get("name") or tool["type"] for tool in tools]

    @cached_property
    def text(self) -> str:
        """Every string in the conversation that was sent, in order, whichever API carried it."""
        keys = ("system", "instructions", "systemInstruction", "messages", "input", "contents")
        return "\n".join(_strings([self.body.get(key) for key in keys]))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)
