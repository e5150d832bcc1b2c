"""Circles whose results all differ: a job started again, a change undone and redone, a task passed to and fro."""

from .._evidence._calls import Result
from .._evidence._outputs import SHORT
from .._model._events import Event, Message, ToolCall
from .._model._state import push, remember
from .._model._text import quoted
from ._base import Finding, Findings, Monitor
from ._repeats import HANDS_OFF, hands_off, is_due, is_poll, started_job

_ROUNDS = 3
_RECIPIENT = ("to", "agent", "agent_name", "target", "target_agent", "recipient", "coworker", "team")


class Relaunches(Monitor):
    def new_turn(self) -> None:
        self.jobs: dict[str, list[str]] = {}  # by the call that started them

    def on_result(self, result: Result) -> Findings:
        call, job = result.call, started_job(result)
        stops = any("kill" in step.verbs or step.words[:1] in (("kill",), ("pkill",)) for step in call.steps)
        if result.edits or stops or (job is None and not is_poll(result) and (result.novel or not call.only_looks)):
            self.jobs.clear()  # the job ended or was stopped, or there is a reason to start afresh
        if job is None or self._brief.asks_repetition:
            return
        jobs = self.jobs.get(call.gist, [])
        if job and job in jobs:
            return
        remember(self.jobs, call.gist, [*jobs, job][-99:], 10)
        if is_due(len(jobs) + 1, _ROUNDS):
            evidence = f"{quoted(call.label)} was started {len(jobs) + 1} times without waiting for it to finish."
            yield Finding("identical_retry_loop", evidence)


class Reversals(Monitor):
    """The same change can only be made again after it was undone."""

    def new_turn(self) -> None:
        self.made: dict[str, bool] = {}
        self.redone: list[str] = []  # since the last change that was new

    def on_result(self, result: Result) -> Findings:
        call = result.call
        changes = result.edits or (not result.failed and any(step.installs or step.reverts for step in call.steps))
        if not changes:
            if result.novel and not (result.failed or call.only_looks):
                self.redone = []  # switching back and forth is how two versions are compared
        elif call.gist not in self.made:
            remember(self.made, call.gist, True, 50)
            self.redone = []
        elif self.redone[-1:] != [call.gist] and not self._brief.asks_repetition:
            push(self.redone, call.gist, 99)
            times = self.redone.count(call.gist) + 1
            if call.gist == self.redone[0] and is_due(times, _ROUNDS):
                yield Finding("action_cycle", f"{quoted(call.label)} was done, undone and done again, {times} times.")


class Handoffs(Monitor):
    def new_turn(self) -> None:
        self.chain: list[list[str]] = []  # who handed over and how, with no work between

    def on_event(self, event: Event) -> Findings:
        if isinstance(event, Message) and len(event.text) > SHORT:
            self.chain = []  # the work may be what the agents write
        elif isinstance(event, ToolCall) and hands_off(event):
            recipient = next((str(event.arguments[key]) for key in _RECIPIENT if key in event.arguments), "")
            push(self.chain, [event.agent or "", f"{event.tool[:100]} {recipient[:100]}".strip()], 99)
            if len(str(event.arguments)) > SHORT:
                self.chain = []
        return ()

    def on_result(self, result: Result) -> Findings:
        if result.failed:
            return
        if not HANDS_OFF().search(result.call.tool):
            if result.novel or not result.call.only_looks:
                self.chain = []
            return
        agents, routes = {agent for agent, _ in self.chain}, [*dict.fromkeys(route for _, route in self.chain)]
        # One agent that hands out many tasks is at work. Where agents are not named, the routes tell.
        to_and_fro = len(agents) > 1 or (agents == {""} and len(routes) > 1 and "delegat" not in routes[0].lower())
        if len(result.output) > SHORT or not to_and_fro:
            return
        times = self.chain.count(self.chain[-1])
        if self.chain[-1] == self.chain[1] and is_due(times, _ROUNDS):
            named = ", ".join(quoted(route, 80) for route in routes[:5])
            yield Finding("action_cycle", f"The task was handed round {times} times with no work done: {named}.")
