"""Where supervision attaches. Aider has no hooks and promises no API, so all of this rests on its internals."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import TYPE_CHECKING, Any

from ...kit import blocking, mixed, needs_extra, plain, probe, setting
from ._adapter import CoderAdapter, Effect, Ran, adapter_of
from ._edits import Edit, OpenEdit, call_for, content_of
from ._model_call import CoderCall, Halt

with needs_extra("aider"):
    from aider import commands  # type: ignore[import-untyped]
    from aider.coders import Coder, base_coder  # type: ignore[import-untyped]
    from aider.exceptions import LiteLLMExceptions  # type: ignore[import-untyped]
    from aider.models import Model  # type: ignore[import-untyped]

CODER: type = Coder
_HOLDS_CALLS = "send_message prepare_to_edit run_shell_commands abs_root_path get_rel_fname"
_TESTS_UNSEEN = "the --auto-test command is not seen"
_METHODS = {
    "send": "answers are not judged, and tokens and provider errors are not seen",
    "apply_updates": "an edit that Aider skips gets no result",
    "apply_edits": "an edit that Aider makes is not recorded as made",
}
# What is lost without these attributes, and a value that stands in for each.
_ATTRIBUTES: dict[str, dict[str, Any]] = {
    "tokens and cost are not counted": {"message_tokens_sent": 0, "message_tokens_received": 0, "total_cost": 0},
    "each of Aider's own retries counts as a turn": {"num_reflections": 0, "max_reflections": 0},
    "answers are judged without their text": {"partial_response_content": ""},
    "a halt is missing from the chat's history": {"cur_messages": ()},
    "the edits of a dry run count as made": {"dry_run": False},
    "the model is neither told of a refusal nor asked again": {"shell_commands": None},
}

# Set while the commands that run are the agent's. Those that a person types are not supervised.
_SHELL: ContextVar[tuple[CoderAdapter, Effect] | None] = ContextVar("shell", default=None)
_ADOPTERS: list[Callable[[Any], None]] = []

if TYPE_CHECKING:
    _Base = Any
else:
    _Base = object


class _Supervised(_Base):  # type: ignore[misc]
    """Goes in front of a coder's own class."""

    reflex_adapter: CoderAdapter
    _reflex_edits: dict[str, OpenEdit]

    def send_message(self, inp: str) -> Iterator[str]:
        return CoderCall(self, super().send_message, inp).make()

    def reflex_switch(self) -> None:
        if (model := self.reflex_adapter.new_model()) is not None:
            self.main_model = Model(model) if isinstance(model, str) else model
            self.stream: bool = self.stream and self.main_model.streaming
            self.io.tool_warning(plain(f"dot-reflex switched the model to {self.main_model.name}."))

    def send(self, messages: list[Any], model: Any = None, functions: Any = None) -> Iterator[str]:
        adapter = self.reflex_adapter
        while True:
            name = (model or self.main_model).name
            sent, received, cost = self.message_tokens_sent, self.message_tokens_received, self.total_cost
            try:
                yield from super().send(messages, model, functions)
                adapter.replied = True
                return
            except LiteLLMExceptions().exceptions_tuple() as error:
                if not blocking(adapter.conversation.model_failed(error)):
                    raise
                if adapter.conversation.halt:
                    raise Halt from error
                model = None
                self.reflex_switch()
            finally:
                spent = self.message_tokens_sent - sent, self.message_tokens_received - received, self.total_cost - cost
                if any(spent):
                    adapter.conversation.spend(*spent, model=name)

    def apply_updates(self) -> set[str]:
        self._reflex_edits = {}
        try:
            return super().apply_updates()  # type: ignore[no-any-return]
        finally:
            for edit in self._reflex_edits.values():  # a person said no, the file is ignored, or it is a dry run
                self.reflex_adapter.finish_call(edit.skipped())
                self.reflex_adapter.waved_off |= self.dry_run or not self.io.yes

    def prepare_to_edit(self, edits: list[Edit]) -> list[Edit]:
        """Judged first, because Aider's own method makes files, stages them and commits."""
        adapter, refused = self.reflex_adapter, set()
        for path in dict.fromkeys(edit[0] for edit in edits if edit[0] is not None and adapter.depth):
            call = call_for([edit for edit in edits if edit[0] == path], self._reflex_path)
            if id := adapter.start_call(*call):
                file = self.abs_root_path(path)
                self._reflex_edits[path] = OpenEdit(id, file, content_of(file))
            else:
                refused.add(path)
        allowed = [
            edit for edit in edits if edit[0] not in refused and not (adapter.depth and adapter.conversation.halt)
        ]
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
                self.reflex_adapter.finish_call(edit.result(outcome))

    def run_shell_commands(self) -> str:
        adapter = self.reflex_adapter
        if adapter.conversation.halt:
            return ""
        tried = adapter.commands_tried
        with _agents_shell(adapter, None):
            output: str = super().run_shell_commands()
        if self.shell_commands and adapter.commands_tried == tried and not adapter.settings.checks:
            adapter.waved_off |= adapter.attended
        return output


def _agents_shell(adapter: CoderAdapter, effect: Effect) -> AbstractContextManager[None]:
    return setting(_SHELL, (adapter, effect) if adapter.depth else None)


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
        with _agents_shell(coder.reflex_adapter, "check"):
            return cmd_test(args)

    coder.commands.cmd_test = watched


@cache
def _patch_aider() -> None:
    """Once for the process. A coder that is not supervised passes through all three untouched."""
    for module, lost in ((base_coder, None), (commands, _TESTS_UNSEEN)):
        if probe(module, "run_cmd", lost):
            module.run_cmd = _watch_shell(module.run_cmd)
    probe(Coder, "create")
    create = Coder.create.__func__

    @wraps(create)
    def create_supervised(cls: Any, main_model: Any = None, edit_format: Any = None, *rest: Any, **options: Any) -> Any:
        coder = create(cls, main_model, edit_format, *rest, **options)
        if adapter := adapter_of(rest[1] if len(rest) > 1 else options.get("from_coder")):
            attach(coder, adapter)
        elif _ADOPTERS:
            _ADOPTERS[-1](coder)
        return coder

    Coder.create = classmethod(create_supervised)


def attach(coder: Any, adapter: CoderAdapter) -> None:
    if not isinstance(coder, _Supervised):
        _check(coder)
        _patch_aider()
        coder.__class__ = mixed(_Supervised, coder.__class__)
        if probe(coder.commands, "cmd_test", _TESTS_UNSEEN):
            _watch_tests(coder)
    coder.reflex_adapter, coder._reflex_edits = adapter, {}


def _check(coder: Any) -> None:
    probe(coder, _HOLDS_CALLS)
    for name, lost in _METHODS.items():
        probe(coder, name, lost)
    for lost, stand_ins in _ATTRIBUTES.items():
        if not probe(coder, " ".join(stand_ins), lost):
            vars(coder).update({name: value for name, value in stand_ins.items() if not hasattr(coder, name)})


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
