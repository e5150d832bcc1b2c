"""Where supervision attaches. Aider has no hooks and promises no API, so all of this rests on its internals."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import TYPE_CHECKING, Any

from ..._model._text import plain
from ..._model._vocabulary import Effect
from .._shared.events import error_event
from .._shared.framework import needs_extra, require_attributes
from ._edits import Edit, OpenEdit, call_for, content_of
from ._session import Ran, Session, session_of

with needs_extra("aider"):
    from aider import commands  # type: ignore[import-untyped]
    from aider.coders import Coder, base_coder  # type: ignore[import-untyped]
    from aider.exceptions import LiteLLMExceptions  # type: ignore[import-untyped]
    from aider.models import Model  # type: ignore[import-untyped]

_RELIED_ON = """
    send_message send prepare_to_edit apply_edits apply_updates run_shell_commands shell_commands
    num_reflections max_reflections partial_response_content cur_messages message_tokens_sent message_tokens_received
    total_cost abs_root_path get_rel_fname dry_run
"""

# Set while the commands that run are the agent's. Those that a person types are not supervised.
_SHELL: ContextVar[tuple[Session, Effect | None] | None] = ContextVar("shell", default=None)
_ADOPTERS: list[Callable[[Any], None]] = []

if TYPE_CHECKING:
    _Base = Any
else:
    _Base = object


class _Halt(BaseException):
    """Leaves Aider's retry loop, which swallows any `Exception`."""


class _Supervised(_Base):  # type: ignore[misc]
    """Goes in front of a coder's own class."""

    reflex_session: Session
    _reflex_edits: dict[str, OpenEdit]
    reflected_message: str | None
    partial_response_content: str
    shell_commands: list[str]

    def send_message(self, inp: str) -> Iterator[str]:
        session, reflects = self.reflex_session, False
        if not session.depth and not self.num_reflections:
            session.begin_turn(inp)
        session.depth += 1
        try:
            while not session.relay.halt:
                session.replied = session.waved_off = False
                self._reflex_switch()
                yield from super().send_message(session.with_notes(inp))
                if session.relay.halt or not session.replied:
                    break
                reflects = bool(self.reflected_message) and self.num_reflections < self.max_reflections
                if reflects or not session.goes_on(self.partial_response_content):
                    break
                inp, self.reflected_message, self.shell_commands = self.reflected_message or "", None, []
        except _Halt:
            pass
        finally:
            session.depth -= 1
            if not session.depth and not reflects:
                session.end_turn()
        if session.relay.halt:
            self._reflex_halt(session.relay.halt)

    def _reflex_halt(self, text: str) -> None:
        self.reflected_message, self.partial_response_content = None, text
        if self.cur_messages and self.cur_messages[-1]["role"] == "user":  # providers want the roles to alternate
            self.cur_messages += [{"role": "assistant", "content": text}]
        if not self.reflex_session.depth:
            self.io.tool_error(plain(text))

    def _reflex_switch(self) -> None:
        if (model := self.reflex_session.new_model()) is not None:
            self.main_model = Model(model) if isinstance(model, str) else model
            self.stream: bool = self.stream and self.main_model.streaming
            self.io.tool_warning(plain(f"dot-reflex switched the model to {self.main_model.name}."))

    def send(self, messages: list[Any], model: Any = None, functions: Any = None) -> Iterator[str]:
        session = self.reflex_session
        while True:
            sent, received, cost = self.message_tokens_sent, self.message_tokens_received, self.total_cost
            try:
                yield from super().send(messages, model, functions)
                session.replied = True
                return
            except LiteLLMExceptions().exceptions_tuple() as error:
                directive = session.relay.observe(error_event(error)).directive
                if directive == "halt":
                    raise _Halt from error
                if directive != "switch":
                    raise
                model = None
                self._reflex_switch()
            finally:
                spent = self.message_tokens_sent - sent, self.message_tokens_received - received, self.total_cost - cost
                session.relay.spend(*spent)

    def apply_updates(self) -> set[str]:
        self._reflex_edits = {}
        try:
            return super().apply_updates()  # type: ignore[no-any-return]
        finally:
            for edit in self._reflex_edits.values():  # a person said no, the file is ignored, or it is a dry run
                self.reflex_session.relay.observe(edit.skipped())
                self.reflex_session.waved_off |= self.dry_run or not self.io.yes

    def prepare_to_edit(self, edits: list[Edit]) -> list[Edit]:
        """Judged first, because Aider's own method makes files, stages them and commits."""
        session, refused = self.reflex_session, set()
        for path in dict.fromkeys(edit[0] for edit in edits if edit[0] is not None and session.depth):
            call = call_for([edit for edit in edits if edit[0] == path], self._reflex_path)
            if id := session.start_call(*call):
                file = self.abs_root_path(path)
                self._reflex_edits[path] = OpenEdit(id, file, content_of(file))
            else:
                refused.add(path)
        allowed = [edit for edit in edits if edit[0] not in refused and not (session.depth and session.relay.halt)]
        return super().prepare_to_edit(allowed)  # type: ignore[no-any-return]

    def _reflex_path(self, path: str) -> str:
        """Through any symbolic link, as Aider writes."""
        return str(self.get_rel_fname(self.abs_root_path(path)))

    def apply_edits(self, edits: list[Edit], **options: Any) -> Any:
        if options.get("dry_run") or self.dry_run:
            return super().apply_edits(edits, **options)
        try:
            outcome = super().apply_edits(edits, **options)
        except Exception as error:
            self._reflex_applied(edits, error)
            raise
        self._reflex_applied(edits, outcome)
        return outcome

    def _reflex_applied(self, edits: list[Edit], outcome: object) -> None:
        for path, *_ in edits:
            if edit := self._reflex_edits.pop(path, None):
                self.reflex_session.relay.observe(edit.result(outcome))

    def run_shell_commands(self) -> str:
        session = self.reflex_session
        if session.relay.halt:
            return ""
        tried = session.commands_tried
        with _agents_shell(session, None):
            output: str = super().run_shell_commands()
        if self.shell_commands and session.commands_tried == tried and not session.relays.settings.checks:
            session.waved_off |= session.attended
        return output


@contextmanager
def _agents_shell(session: Session, effect: Effect | None) -> Iterator[None]:
    token = _SHELL.set((session, effect) if session.depth else None)
    try:
        yield
    finally:
        _SHELL.reset(token)


def _watch_shell(run_cmd: Callable[..., Ran]) -> Callable[..., Ran]:
    @wraps(run_cmd)
    def watched(command: str, *arguments: Any, **options: Any) -> Ran:
        if (shell := _SHELL.get()) is None:
            return run_cmd(command, *arguments, **options)
        return shell[0].run_command(command, lambda: run_cmd(command, *arguments, **options), shell[1])

    return watched


def _watch_tests(coder: Any) -> None:
    cmd_test = coder.commands.cmd_test

    @wraps(cmd_test)
    def watched(args: Any) -> Any:
        with _agents_shell(coder.reflex_session, "check"):
            return cmd_test(args)

    coder.commands.cmd_test = watched


@cache
def _patch_aider() -> None:
    """Once for the process. A coder that is not supervised passes through all three untouched."""
    for module in (base_coder, commands):
        require_attributes(module, "run_cmd")
        module.run_cmd = _watch_shell(module.run_cmd)
    create = Coder.create.__func__

    @wraps(create)
    def create_supervised(cls: Any, main_model: Any = None, edit_format: Any = None, *rest: Any, **options: Any) -> Any:
        coder = create(cls, main_model, edit_format, *rest, **options)
        if session := session_of(rest[1] if len(rest) > 1 else options.get("from_coder")):
            attach(coder, session)
        elif _ADOPTERS:
            _ADOPTERS[-1](coder)
        return coder

    Coder.create = classmethod(create_supervised)


@cache
def _supervised_class(kind: type) -> type:
    return type(kind.__name__, (_Supervised, kind), {"__doc__": kind.__doc__})


def is_coder(thing: object) -> bool:
    return isinstance(thing, Coder)


def attach(coder: Any, session: Session) -> None:
    if not isinstance(coder, _Supervised):
        require_attributes(coder, *_RELIED_ON.split())
        require_attributes(coder.commands, "cmd_test")
        _patch_aider()
        _watch_tests(coder)
        coder.__class__ = _supervised_class(coder.__class__)
    coder.reflex_session, coder._reflex_edits = session, {}


@contextmanager
def on_new_coder(adopt: Callable[[Any], None]) -> Iterator[None]:
    """Have `adopt` called with each coder that does not descend from a supervised one."""
    _patch_aider()
    _ADOPTERS.append(adopt)
    try:
        yield
    finally:
        _ADOPTERS.remove(adopt)


def aider_main() -> int | None:
    from aider.main import main  # type: ignore[import-untyped]

    return main()  # type: ignore[no-any-return]
