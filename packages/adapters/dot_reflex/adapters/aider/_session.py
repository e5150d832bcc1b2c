"""One Aider chat as one run: what the supervisor is told, and what the model and the person hear back."""

import os
import sys
from collections.abc import Callable, Mapping
from contextlib import chdir
from itertools import count
from typing import Any

from ..._model._events import Completion, Message, ToolCall, ToolResult
from ..._model._text import plain
from ..._model._vocabulary import Effect
from ..._supervisor import Supervisor
from .._shared.relays import Relays

Ran = tuple[int | None, str]  # a command's exit code and output, as Aider passes them on

_MOST_EXTRA_REQUESTS = 8  # in one turn, beyond Aider's own reflections


class Session:
    def __init__(self, coder: Any, supervisor: Supervisor | None) -> None:
        self.io, self.root = coder.io, os.path.abspath(coder.root)
        self.attended = self.io.yes is None and bool(sys.stdin and sys.stdin.isatty())
        if supervisor is None:
            with chdir(self.root):  # Aider can be started from outside the project
                supervisor = Supervisor(ask="terminal" if self.attended else None)
        self.relays = Relays("aider", supervisor)
        self.relay = self.relays.start(cwd=self.root, interactive=self.attended)
        self.depth = 0  # above 1 while an architect's editor works
        self.replied = False  # the last request got a whole reply
        self.waved_off = False  # a person turned part of this reply down, so asking for more would be nagging
        self.commands_tried = 0
        self._notes: list[str] = []
        self._extra_requests = 0
        self._model_in_use: Any = None
        self._ids = count(1)

    def begin_turn(self, text: str) -> None:
        self._notes, self._extra_requests = [], 0
        self.relay.observe(Message("user", text))

    def end_turn(self) -> None:
        self.relays.close(self.relay)

    def start_call(self, tool: str, arguments: Mapping[str, Any], effect: Effect | None = None) -> str | None:
        """The id to finish the call with, or None if it may not run."""
        call = ToolCall(f"call_{next(self._ids)}", tool, arguments, effect=effect)
        verdict = self.relay.observe(call)
        if verdict.directive == "proceed":
            return call.id
        if verdict.directive != "halt":
            self._notes.append(verdict.message)
        return None

    def run_command(self, command: str, execute: Callable[[], Ran], effect: Effect | None = None) -> Ran:
        self.commands_tried += effect is None
        id = self.start_call("bash", {"command": command}, effect)
        if id is None:  # the refusal goes in the next request, since a person may keep output out of the chat
            return 1, ""
        code, output = execute()
        self.relay.observe(ToolResult(id, output, code, "error" if code else None))
        return code, output

    def with_notes(self, text: str) -> str:
        """`text`, followed by the refusals and steers that the model has yet to see. The person sees them too."""
        notes, self._notes = self._unheard(), []
        for note in notes:
            self.io.tool_warning(plain(note))
        return "\n\n".join(filter(None, (text, *notes)))

    def new_model(self) -> Any:
        """The alternate, once for each switch, so that a later `/model` stands."""
        model, earlier = self.relay.run.model, self._model_in_use
        self._model_in_use = model
        return None if model is earlier else model

    def goes_on(self, reply: str) -> bool:
        """Whether to ask the model again, where Aider itself would stop."""
        may_ask = self._extra_requests < _MOST_EXTRA_REQUESTS
        self._extra_requests += 1
        if not may_ask:
            self.with_notes("")  # only the person hears these
        if self._unheard():
            return True
        if self.depth > 1:  # the answer is the architect's to give
            return False
        verdict = self.relay.observe(Completion(reply, delivered=self.waved_off or not may_ask or None))
        sent_back = verdict.directive in ("block", "switch")
        self._notes += [verdict.message] * sent_back
        return sent_back and may_ask

    def _unheard(self) -> list[str]:
        self._notes += self.relay.take_steers()
        return self._notes


def session_of(coder: object) -> Session | None:
    session = getattr(coder, "reflex_session", None)
    return session if isinstance(session, Session) else None
