"""One event's bytes to the program's reply."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._decoding import decode
from .._evidence._outputs import digest
from .._model._errors import InputError
from ..adapters._hook_protocol.fields import text_at
from ..adapters._hook_protocol.model import PROGRAMS, Hook, Payload, Reply, program_named
from ._calls import REFUSAL, without_the_run
from ._complaining import complain
from ._judging import judge
from ._resident._client import Resident
from ._session import Launch
from ._timeouts import ANSWER_DEADLINE, DEADLINE, deadline_in, seconds_in, words_in

_EVENT_KEYS = {"hook": "openclaw", "opencode": "opencode", "event_type": "openhands"}
_GEMINIS_EVENTS = ("BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent")


class Options(NamedTuple):
    program: str  # or "auto"
    observe: bool = False
    deadline: float | None = None


def read_options(arguments: list[str]) -> Options:
    """A word that is not understood is skipped: a typo in a hook's command must not switch the gate off."""
    options = Options("auto", deadline=deadline_in(arguments))
    words = iter(words_in(arguments))
    for word in words:
        if word.replace("_", "-") in (*PROGRAMS, "auto"):
            options = options._replace(program=word.replace("_", "-"))
        elif word == "--observe":
            options = options._replace(observe=True)
        elif word == "--deadline" and seconds_in(next(words, "")):
            continue
        elif word != "--strict":  # that one matters only if this module cannot be imported
            known = f"{' | '.join(PROGRAMS)}, --observe, --strict and --deadline SECONDS"
            complain(f"hook cannot use {word!r}; it takes {known}")
    return options


def _sender(payload: Payload, named: str) -> str:
    """Several programs run or import Claude Code's hooks and plugins, and one plugin serves Claude Code and Codex."""
    if "cursor_version" in payload:
        return "cursor"
    if "hook_event_name" not in payload:
        unnamed = "claude-code" if named == "auto" else named
        return next((program for key, program in _EVENT_KEYS.items() if key in payload), unnamed)
    is_a_chat = os.path.basename(os.path.dirname(str(payload.get("transcript_path")))) == "chats"
    if payload["hook_event_name"] in _GEMINIS_EVENTS or (is_a_chat and "timestamp" in payload):
        return "gemini"
    is_stamped = isinstance(payload.get("timestamp"), str) and not payload.keys() & {"permission_mode", "prompt_id"}
    if named in ("claude-code", "auto") and (is_stamped or "tool_result" in payload):
        return "copilot"
    if named != "auto":
        return named
    rollout = os.path.basename(str(payload.get("transcript_path"))).startswith("rollout-")
    return "codex" if "prompt_id" not in payload and ("turn_id" in payload or rollout) else "claude-code"


class Exchange:
    def __init__(self, data: bytes, options: Options, delivery: str = "", resident: Resident | None = None) -> None:
        self._options, self._text, self._delivery, self._resident = options, decode(data), delivery, resident
        self._hook: Hook | None = None
        self._payload: Payload = {}
        self._unread = False
        try:
            self._payload = _parsed(self._text)
            program = program_named(self._name)
            if not isinstance(self._payload.get(program.EVENT_KEY), str):
                raise InputError(f'it has no "{program.EVENT_KEY}"')
            self._hook = program.read(self._payload)
        except Exception as error:
            complain(f"cannot read the event: {error}")
            self._unread = True
            program = program_named(self._name)
            named = [event for event in program.CALL_EVENTS if f'"{event}"' in self._text]
            if named and not self._payload:
                self._payload = {program.EVENT_KEY: named[0]}
        is_answer = self._hook and self._hook.kind == "answer"
        self.seconds = options.deadline or (ANSWER_DEADLINE if is_answer else DEADLINE)

    @property
    def _name(self) -> str:
        return _sender(self._payload, self._options.program)

    def judged(self, judge: Callable[[Hook, Launch], Reply] = judge) -> dict[str, Any]:
        if self._hook is None:
            return self.ready() if self._unread else self._native(Reply())
        origin = digest(repr((sys.argv, *map(os.environ.get, ("CLAUDE_PLUGIN_ROOT", "COPILOT_HOOK_DIR")))))
        marks = origin, digest(self._text), self._delivery
        launch = Launch(self._name, self._options.observe, self.seconds, *marks, self._resident)
        transcript = text_at(self._payload, "transcript_path")
        return self._or_ready(lambda hook: judge(hook._replace(transcript=transcript), launch))

    def cautious(self) -> dict[str, Any]:
        """From the call and the settings alone."""
        return self.ready() if self._options.observe else self._or_ready(without_the_run)

    def ready(self) -> dict[str, Any]:
        """With no judgement at all, a call is refused and anything else is left alone."""
        program = program_named(self._name)
        is_call = self._hook.call if self._hook else self._payload.get(program.EVENT_KEY) in program.CALL_EVENTS
        return self._native(REFUSAL if is_call and not self._options.observe else Reply())

    def _or_ready(self, reply_to: Callable[[Hook], Reply]) -> dict[str, Any]:
        try:
            return self._native(reply_to(self._hook)) if self._hook else self.ready()
        except Exception as error:
            complain(f"{type(error).__name__}: {error}")
            return self.ready()

    def _native(self, reply: Reply) -> dict[str, Any]:
        return program_named(self._name).write(self._payload, reply)


def _parsed(text: str) -> Payload:
    payload = json.loads(text)
    if not isinstance(payload, Mapping):
        raise InputError("it must be one JSON object")
    return payload
