"""The conversation that a reader builds. What is common to all harnesses is decided here, once."""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from ..._model._errors import InputError
from ..._model._events import Completion, ContextRestored, Event, Message, ModelError, Task, ToolCall, ToolResult
from ..._model._vocabulary import Effect
from ._fields import arguments_of, dig, number, seconds, word
from ._model import Log, Row
from ._outputs import Output

_THINKING_TOOLS = {"think"}
# A tool that ends the turn, and the argument that holds the answer.
_FINISHING_TOOLS = {
    "finish": "message",
    "final_answer": "answer",
    "attempt_completion": "result",
    "mark_task_complete": "",
    "task_done": "",
}
_USAGE_KEYS = {
    "input_tokens": ("input_tokens", "prompt_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
    "cost": ("cost", "cost_usd"),
}


class _Job(NamedTuple):
    """A call that goes on in the background, and what it has printed so far."""

    call: ToolCall
    printed: list[str]


class Transcript:
    def __init__(self) -> None:
        self.cwd: str | None = None
        self.agent: str | None = None  # the sub-agent whose entry is being read
        self.events: list[Event] = []
        self.warnings: list[str] = []
        self._time: float | None = None
        self._usage: dict[str, float] = {}
        self._totals: dict[tuple[str, str], float] = {}
        self._tentative: int | None = None  # the index of plain text that is the answer unless the agent goes on
        # The log's id -> the calls that have it, or None where the result is no event.
        self._waiting: OrderedDict[str, deque[ToolCall | None]] = OrderedDict()
        self._unanswered: set[str] = set()
        self._jobs: dict[str, _Job] = {}  # by the log's id for the call, and by the harness's name for the job
        self._strays = 0
        self._faults: list[str] = []

    def read(self, rows: Iterable[Row], reader: Callable[[dict[str, Any]], None]) -> None:
        for row in rows:
            try:
                reader(row.data)
            except InputError as error:
                self._faults.append(f"{row.place}: {error}")

    def log(self, format: str) -> Log:
        self._charge_last()
        if self.events and self.cwd:
            if isinstance(self.events[0], Task):
                self.events[0] = replace(self.events[0], cwd=self.cwd)
            else:
                self.events.insert(0, Task("", self.cwd))
        if self._strays:
            self.warnings.append(f"{self._strays} tool result(s) answer no call, and were left out")
        return Log(self.events, format, self.warnings, faults=tuple(self._faults))

    def at(self, time: Any) -> None:
        self._time = seconds(time)
        if self._time is None and time not in (None, ""):
            self._warn_once("times that are neither ISO 8601 nor epoch seconds were left out")

    def spend(self, usage: Any, *, total_of: str = "") -> None:
        """Usage goes on the next event, so that a step with no event of its own still counts.

        With `total_of`, it is the running total of what is so named, and only its growth is spent.
        """
        for name, keys in _USAGE_KEYS.items():
            if "prompt_tokens" in keys and dig(usage, "prompt_tokens") is not None:
                keys = ("prompt_tokens",)  # this count already holds the cached tokens
            if any(dig(usage, key) is not None and number(usage[key]) is None for key in keys):
                self._warn_once("token counts and costs that are not numbers were left out")
            if amounts := [amount for key in keys if (amount := number(dig(usage, key))) is not None]:
                growth = sum(amounts) - self._totals.get((total_of, name), 0)
                if total_of:
                    self._totals[total_of, name] = sum(amounts)
                if growth > 0:
                    self._usage[name] = self._usage.get(name, 0) + growth

    def user(self, text: str, *, trusted: bool | None = None) -> None:
        """A turn. It is `trusted` if a person typed it into a local coding CLI, and not if a machine made it."""
        self.accept_answer()
        self._charge_last()
        self._add(Message("user", text, trusted) if self.events else Task(text, trusted=trusted))

    def harness(self, text: str) -> None:
        """Text that the program put before the agent. It opens no turn, so it is left out until there is one."""
        if self.events and text.strip():
            self._add(Message("harness", text))

    def remark(self, text: str) -> None:
        """Text from the agent that is known not to be the turn's answer."""
        if text.strip():
            self._go_on()
            self._add(Message("agent", text))

    def say(self, text: str) -> None:
        """Text from the agent: the turn's answer if the agent then stops, and otherwise a message."""
        if self.agent:
            self.remark(text)
        elif text.strip():
            self._go_on()
            self._tentative = len(self.events)
            self._add(Completion(text))

    def finish(self, text: str) -> None:
        if self._tentative is not None and not text.strip():
            self.accept_answer()
        else:
            self._go_on()
            self._add(Completion(text))

    def accept_answer(self) -> None:
        """The agent did stop after its last text, whatever made it go on."""
        if not self.agent:
            self._tentative = None

    def retract_answer(self) -> None:
        """The agent's last text was not meant as its answer."""
        self._go_on()

    def call(self, id: Any, tool: str, arguments: Any, *, effect: Effect | None = None) -> str:
        """Returns the id under which `result` finds this call."""
        if not tool:
            raise InputError("a tool call has no name")
        arguments = arguments_of(arguments)
        key = f"call-{len(self.events)}" if id in (None, "") else str(id)
        call = None
        if tool in _THINKING_TOOLS:
            self._go_on()
        elif tool in _FINISHING_TOOLS or (tool == "submit" and not arguments):
            self.finish(word(arguments, _FINISHING_TOOLS.get(tool, "")))
        else:
            self._go_on()
            # A supervisor takes a repeat of an unanswered id for a hook that ran twice.
            own_id = f"{key}-{len(self.events)}" if key in self._unanswered else key
            self._unanswered.add(own_id)
            call = ToolCall(own_id, tool, arguments, effect, agent=self.agent)
            self._add(call)
        self._waiting.setdefault(key, deque()).append(call)
        return key

    def awaits(self, id: Any) -> bool:
        return str(id) in self._waiting

    def awaited(self, id: Any) -> ToolCall | None:
        """The call that the next result with this id answers."""
        return self._waiting[str(id)][0] if self.awaits(id) else None

    def result(self, id: Any, output: Output) -> None:
        """With no id, the result is that of the oldest call which waits for one."""
        key = next(iter(self._waiting), "") if id in (None, "") else str(id)
        if key not in self._waiting:
            self._strays += 1
            return
        call = self._waiting[key].popleft()
        if not self._waiting[key]:
            del self._waiting[key]
        if call is None:
            return
        self._go_on()
        self._add_result(call, output)
        if output.status == "running":
            self._jobs[key] = self._jobs[output.job or key] = _Job(call, [output.text])

    def job_polled(self, name: str, output: Output, *, ended: bool) -> None:
        """A look at a background job, which gave what it has printed since the last look."""
        if job := self._jobs.get(name):
            job.printed.append(output.text)
            if ended:
                self.job_ended(name, output._replace(text="".join(job.printed)))

    def job_ended(self, name: str, output: Output) -> None:
        """The last result of a call whose first said that it was still running. Only the first news of it counts."""
        if job := self._jobs.get(name):
            self._jobs = {key: other for key, other in self._jobs.items() if other is not job}
            self._add_result(job.call, output)

    def stop_waiting(self) -> None:
        """Calls that are still open get no result, so a reused id belongs to the calls that follow."""
        self._waiting.clear()

    def model_error(self, text: str) -> None:
        self._go_on()
        self._add(ModelError(text))

    def restored(self) -> None:
        self.accept_answer()
        if self.events and not isinstance(self.events[-1], ContextRestored):
            self._add(ContextRestored())

    def _warn_once(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def _go_on(self) -> None:
        if self.agent or self._tentative is None:
            return
        said = self.events[self._tentative]
        if isinstance(said, Completion):
            self.events[self._tentative] = Message("agent", said.text, time=said.time, usage=said.usage)
        self._tentative = None

    def _add_result(self, call: ToolCall, output: Output) -> None:
        if output.status != "running":
            self._unanswered.discard(call.id)
        facts = (output.text, output.exit_code, output.status, output.cwd)
        self._add(ToolResult(call.id, *facts, unseen=output.unseen or None, agent=call.agent))

    def _add(self, event: Event) -> None:
        self.events.append(replace(event, time=self._time, agent=event.agent or self.agent, usage=self._usage or None))
        self._usage = {}

    def _charge_last(self) -> None:
        if self._usage and self.events:
            for name, amount in (self.events[-1].usage or {}).items():
                self._usage[name] = self._usage.get(name, 0) + amount
            self.events[-1] = replace(self.events[-1], usage=self._usage)
            self._usage = {}
