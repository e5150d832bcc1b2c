"""The supervised crew and agent: every way of starting one is an invocation, and a stop becomes an ordinary output."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from crewai import Agent, BaseLLM, Crew, CrewOutput, Task, TaskOutput
from crewai.lite_agent_output import LiteAgentOutput
from crewai.state.checkpoint_config import apply_checkpoint
from crewai.types.usage_metrics import UsageMetrics
from crewai.utilities.agent_utils import is_inside_event_loop

from ...kit import blocking, either, mixed, off_loop, unmixed
from . import _private
from ._adapter import ADAPTER, ENDINGS, CrewAdapter, Ending, adapter_of
from ._assignment import Assignment, Stop
from ._invocation import Invocation
from ._saved import Saved, load_output
from ._scope import INVOCATION, scope_of

if TYPE_CHECKING:
    _Crew = Crew
    _Agent = Agent
else:
    _Crew = _Agent = object

_Thing = TypeVar("_Thing", bound=Crew | Agent)
_Build = Callable[[Invocation, Assignment], Any]  # the output of a kickoff that was stopped
_SAVED = "_dot_reflex_saved"
_BUSY: dict[int, object] = {}  # by the id of a crew's list of tasks, which its twins share
_TEMPLATES = threading.RLock()  # a crew is not copied while its inputs are being filled in

logging.getLogger("crewai.flow.runtime").addFilter(lambda record: not isinstance(sys.exception(), Stop))


def supervised_copy(thing: _Thing, adapter: CrewAdapter, saved: Saved | None = None) -> _Thing:
    twin = copy(thing)
    if isinstance(twin, Agent):
        twin.agent_executor = None  # that one works for the original
    _adopt(twin, adapter, saved)
    return twin


def _adopt(thing: Any, adapter: CrewAdapter | None, saved: Saved | None = None) -> Any:
    mixin = _SupervisedCrew if isinstance(thing, Crew) else _SupervisedAgent
    object.__setattr__(thing, "__class__", mixed(mixin, thing.__class__))
    _private.notes_on(thing).update({ADAPTER: adapter, _SAVED: saved})
    return thing


def _restored(thing: Crew | Agent, checkpoint: Any) -> Any:
    """The crew or agent itself or, supervised, the one that CrewAI restores from a checkpoint of its own."""
    restored = apply_checkpoint(thing, checkpoint)
    return thing if restored is None else _adopt(restored, adapter_of(thing))


@contextmanager
def _idle(crew: Crew) -> Iterator[Any]:
    """The crew itself, so that its tasks get their outputs, or a copy while it is at work: it runs once at a time."""
    key, claim = id(crew.tasks), object()
    if _BUSY.setdefault(key, claim) is not claim:
        with _TEMPLATES:
            spare = _private.copy_with_templates(crew)
        yield _adopt(spare, adapter_of(crew), _private.notes_on(crew).get(_SAVED))
        return
    try:
        yield crew
    finally:
        del _BUSY[key]


async def _invoke(thing: Crew | Agent, given: Any, start: Callable[[], Any], build: _Build, pauses: bool = True) -> Any:
    """`start` is a sync method under `blocking`, and otherwise an async one."""
    adapter, outer, result = adapter_of(thing), INVOCATION.get(), None
    if adapter is None or (outer and adapter.chosen in (None, outer.adapter.supervisor)):
        return await either(start, start)  # a kickoff that is under way covers this one
    invocation = Invocation(adapter, thing, given, _private.notes_on(thing).pop(_SAVED, None), pauses)
    try:
        with scope_of(invocation):
            result = await either(start, start)
    except Stop:
        if invocation.stopper is None:
            raise
    finally:
        ending = await off_loop(invocation.end)
    if stopper := invocation.stopper:
        result = build(invocation, stopper)
        if stopper.conversation.halt:
            _private.stream_text(stopper.agent.llm, stopper.closing_text, stopper.task, stopper.agent)
    ending = ending or Ending(invocation.conversation.run)  # every agent had a supervisor of its own
    ENDINGS.put(result, ending)
    if ending.state is None:
        said = [message.get("content") for message in getattr(result, "messages", ())[-1:]]
        adapter.note_answer([getattr(result, "raw", None), *said], invocation.conversation.run.id)
    return result


class _Supervised:
    @classmethod
    def from_checkpoint(cls, config: Any) -> Any:
        """CrewAI looks in the checkpoint for an instance of `cls`, and only plain ones are there."""
        return unmixed(_Supervised, cls).from_checkpoint(config)

    def copy(self, *args: Any, **options: Any) -> Any:
        return _adopt(super().copy(*args, **options), adapter_of(self))  # type: ignore[misc]


class _SupervisedCrew(_Supervised, _Crew):
    def kickoff(self, inputs: Any = None, input_files: Any = None, from_checkpoint: Any = None) -> Any:
        return blocking(_restored(self, from_checkpoint)._kick_off("kickoff", inputs, input_files))

    async def akickoff(self, inputs: Any = None, input_files: Any = None, from_checkpoint: Any = None) -> Any:
        return await _restored(self, from_checkpoint)._kick_off("akickoff", inputs, input_files)

    async def kickoff_async(self, inputs: Any = None, input_files: Any = None, from_checkpoint: Any = None) -> Any:
        crew: Any = super(_SupervisedCrew, _restored(self, from_checkpoint))
        return await crew.kickoff_async(inputs=inputs, input_files=input_files)  # it comes back through `kickoff`

    def replay(self, task_id: str, inputs: dict[str, Any] | None = None) -> Any:
        return blocking(_invoke(self, inputs, partial(super().replay, task_id, inputs), self._stopped, pauses=False))

    async def _kick_off(self, method: str, inputs: Any, input_files: Any) -> Any:
        if self.stream:  # nothing runs until the stream is read, and then CrewAI comes back with `stream` off
            start = getattr(super(), method)
            return await either(start, start, inputs=inputs, input_files=input_files)
        with _idle(self) as crew:
            start = partial(getattr(super(_SupervisedCrew, crew), method), inputs=inputs, input_files=input_files)
            return await _invoke(crew, inputs, start, crew._stopped)

    def _get_execution_start_index(self, tasks: list[Task]) -> int | None:
        invocation = INVOCATION.get()
        if not (invocation and invocation.root is self and invocation.saved):
            return super()._get_execution_start_index(tasks)
        for task, output in zip(self.tasks, invocation.saved.outputs, strict=False):
            load_output(task, output)
        return len(invocation.saved.outputs)

    def _interpolate_inputs(self, inputs: dict[str, Any]) -> None:
        with _TEMPLATES:
            super()._interpolate_inputs(inputs)

    def _stopped(self, invocation: Invocation, stopper: Assignment) -> CrewOutput:
        last = TaskOutput(description=stopper.request, raw=stopper.closing_text, agent=stopper.role)
        done = [task.output for task in invocation.tasks_done if task.output]
        self.token_usage = self.calculate_usage_metrics()
        return CrewOutput(raw=last.raw, tasks_output=[*done, last], token_usage=self.token_usage)


class _SupervisedAgent(_Supervised, _Agent):
    def kickoff(self, *args: Any, **options: Any) -> Any:
        if is_inside_event_loop():  # as CrewAI does
            return self.kickoff_async(*args, **options)
        return blocking(self._kick_off("kickoff", *args, **options))

    async def kickoff_async(self, *args: Any, **options: Any) -> Any:
        return await self._kick_off("kickoff_async", *args, **options)

    def execute_task(self, task: Task, context: str | None = None, tools: Any = None) -> Any:
        return blocking(self._execute(partial(super().execute_task, task, context, tools)))

    async def aexecute_task(self, task: Task, context: str | None = None, tools: Any = None) -> Any:
        return await self._execute(partial(super().aexecute_task, task, context, tools))

    async def _execute(self, start: Callable[[], Any]) -> Any:
        """As one agent of a crew. Its output is text that the crew passes on, so there is nowhere to pause."""
        return await _invoke(self, None, start, lambda invocation, stopper: stopper.closing_text, pauses=False)

    async def _kick_off(
        self,
        method: str,
        messages: Any,
        response_format: Any = None,
        input_files: Any = None,
        from_checkpoint: Any = None,
        artifact: Any = None,
    ) -> Any:
        agent = _restored(self, from_checkpoint)
        kickoff = getattr(super(_SupervisedAgent, agent), method)
        start = partial(kickoff, messages, response_format, input_files, artifact=artifact)
        return await _invoke(agent, messages, start, partial(agent._stopped, agent._usage()))

    def _usage(self) -> UsageMetrics:
        return self.llm.get_token_usage_summary() if isinstance(self.llm, BaseLLM) else UsageMetrics()

    def _stopped(self, before: UsageMetrics, invocation: Invocation, stopper: Assignment) -> LiteAgentOutput:
        output = LiteAgentOutput(raw=stopper.closing_text, agent_role=self.role)
        output.usage_metrics = self._usage().delta_since(before).model_dump()
        history = stopper.executor.messages if stopper.executor else []
        output.messages = [*history, {"role": "assistant", "content": output.raw}]
        return output
