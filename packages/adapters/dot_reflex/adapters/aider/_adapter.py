"""One Aider chat as one run: what the supervisor is told, and what the model and the person hear back."""

import os
import sys
from collections.abc import Callable, Mapping
from contextlib import chdir
from itertools import count
from typing import Any, Literal

from ... import Supervisor, ToolCall, ToolResult
from ...kit import Adapter, blocking, plain

Ran = tuple[int | None, str]  # a command's exit code and output, as Aider passes them on
Effect = Literal["check"] | None


class CoderAdapter(Adapter):
    def __init__(self, coder: Any, supervisor: Supervisor | None) -> None:
        self.io, root = coder.io, os.path.abspath(coder.root)
        self.attended = self.io.yes is None and bool(sys.stdin and sys.stdin.isatty())
        if supervisor is None:
            with chdir(root):  # Aider can be started from outside the project
                supervisor = Supervisor(ask="terminal" if self.attended else None)
        super().__init__(supervisor, unable=["pause"])
        self.conversation = self.start(cwd=root, interactive=self.attended)
        self.depth = 0  # above 1 while an architect's editor works
        self.replied = False  # the last request got a whole reply
        self.waved_off = False  # a person turned part of this reply down, so asking for more would be nagging
        self.commands_tried = 0
        self.extra_requests = 0  # in this turn
        self._model_in_use: Any = None
        self._ids = count(1)

    def start_call(self, tool: str, arguments: Mapping[str, Any], effect: Effect = None) -> str | None:
        """The id to finish the call with, or None if it may not run."""
        call = ToolCall(f"call_{next(self._ids)}", tool, arguments, effect=effect)
        verdict = blocking(self.conversation.observe(call))
        if verdict.directive in ("block", "switch"):
            self.conversation.tell(verdict.message)
        return call.id if verdict.directive == "proceed" else None

    def finish_call(self, result: ToolResult) -> None:
        blocking(self.conversation.observe(result))

    def run_command(self, command: str, execute: Callable[[], Ran], effect: Effect = None) -> Ran:
        self.commands_tried += effect is None
        id = self.start_call("bash", {"command": command}, effect)
        if id is None:  # the refusal goes in the next request, since a person may keep output out of the chat
            return 1, ""
        code, output = execute()
        self.finish_call(ToolResult(id, output, code, "error" if code else None))
        return code, output

    def show_steers(self) -> list[str]:
        """The refusals and steers that the model has yet to see. The person sees them too."""
        steers = self.conversation.take_steers()
        for steer in steers:
            self.io.tool_warning(plain(steer))
        return steers

    def new_model(self) -> Any:
        """The alternate, once for each switch, so that a later `/model` stands."""
        model, earlier = self.conversation.run.model, self._model_in_use
        self._model_in_use = model
        return None if model is earlier else model


def adapter_of(coder: object) -> CoderAdapter | None:
    adapter = getattr(coder, "reflex_adapter", None)
    return adapter if isinstance(adapter, CoderAdapter) else None
