"""One kickoff: which run each of its assignments belongs to, and how it ends."""

import threading
from functools import partial
from typing import Any

from crewai import Agent, Crew, Task

from ...kit import Conversation, blocking
from ._adapter import CrewAdapter, Ending
from ._assignment import CALL, Assignment, current
from ._saved import Json, Saved, dump_output, storable


class Invocation:
    """Tasks that follow one another are turns of one run. A task beside others, or an agent in a tool, is a child."""

    def __init__(self, adapter: CrewAdapter, root: Crew | Agent, given: Any, saved: Saved | None, pauses: bool) -> None:
        self.adapter, self.root, self.given, self.saved = adapter, root, given, saved
        self._tasks = root.tasks if isinstance(root, Crew) else []
        self._outer, self._outer_call = current(), CALL.get()
        self._can_pause = pauses and self._outer is None  # only the outermost kickoff has a caller to give state to
        self._earlier = saved.conversations if saved else {}
        self._assignments: dict[str, Assignment] = {}
        self._stops: list[Assignment] = []
        self._progress: dict[int, str] = {}  # each task's last event, by its place in the crew
        self._main: Conversation | None = None
        self._lock = threading.Condition()

    def begin(self, agent: Any, task: Task | None, request: str) -> Assignment | None:
        """The assignment that an agent starts or restarts, or None for a helper that is not worth a run."""
        call = None if CALL.get() is self._outer_call else CALL.get()
        if call and call.stop:  # without function calling, CrewAI tries a tool again whenever it raises
            raise call.stop
        place = self._place_of(task) if call is None else None
        is_own = call is None and (place is not None or agent is self.root)
        with self._lock:
            for earlier in self._assignments.values():
                if task is not None and earlier.task is task and earlier.agent is agent and earlier.caller is call:
                    earlier.restart()
                    return earlier
            if call:
                call.children += 1
                key = f"{call.id}/{call.children}"
            elif is_own:
                key = f"task {place or 0}"
            elif agent.tools:  # started by a callback or a guardrail
                key = f"aside {len(self._assignments)}"
            else:
                return None
            is_beside = place is not None and self._tasks[place].async_execution and place < len(self._tasks) - 1
            can_pause = (call.assignment.can_pause if call else is_own and self._can_pause) and not _plans(agent)
            saved, is_child = self._earlier.get(key), bool(is_beside or not is_own)
            conversation = call.assignment.conversation if call else self.conversation
            if is_child:
                conversation = self._open(saved.relay if saved else None, conversation, can_pause)
            conversation.own_model = partial(self.adapter.review, conversation, agent)
            stops = self._stops if is_own else None
            self._assignments[key] = Assignment(
                self.adapter, conversation, agent, task, request, call, can_pause, is_child, stops, saved, self.saved
            )
            return self._assignments[key]

    @property
    def conversation(self) -> Conversation:
        """The kickoff's own."""
        if self._main is None:
            earlier = self.saved.run if self.saved else self.adapter.chat_in(self.given)
            agents = [*self.root.agents, self.root.manager_agent] if isinstance(self.root, Crew) else [self.root]
            parent = self._outer.conversation if self._outer else None
            self._main = self._open(earlier, parent, self._can_pause and not any(map(_plans, agents)))
        return self._main

    @property
    def stopper(self) -> Assignment | None:
        """The first task to halt, or else the first to pause."""
        return min(self._stops, key=lambda stopped: stopped.conversation.halt is None, default=None)

    @property
    def tasks_done(self) -> list[Task]:
        failed = (place for place, event in self._progress.items() if event == "task_failed")
        return self._tasks[: min(failed, default=0)]

    def note_task(self, task: object, event: Any) -> None:
        if (place := self._place_of(task)) is not None:
            with self._lock:
                self._progress[place] = event.type
                self._lock.notify_all()

    def end(self) -> Ending | None:
        """Close the runs. Tasks that run beside a stopped one stop at their next request, and are waited for."""
        with self._lock:
            self._lock.wait_for(lambda: not (self._stops and "task_started" in self._progress.values()))
            children = [each.conversation for each in self._assignments.values() if each.is_child]
        for conversation in filter(None, [self._main, *(child for child in children if child.unsaved)]):
            blocking(self.adapter.close(conversation))
        if stopper := self.stopper:
            ending = Ending((stopper.waits_on or stopper.conversation).run, self._state(stopper.waits_on))
        elif self._main:
            ending = Ending(self._main.run)
        else:
            return None
        self.adapter.latest = ending
        return ending

    def _place_of(self, task: object) -> int | None:
        return next((place for place, own in enumerate(self._tasks) if own is task), None)

    def _open(self, earlier: Json | str | None, parent: Conversation | None, can_pause: bool) -> Conversation:
        return blocking(
            self.adapter.open(earlier, parent=parent and parent.run.id, unable=() if can_pause else ["pause"])
        )

    def _state(self, asking: Conversation | None) -> str | None:
        question = asking.run.question if asking else None
        if question is None:
            return None
        assignments = self._earlier | {key: saved for key, each in self._assignments.items() if (saved := each.save())}
        for place in range(len(self.tasks_done)):
            assignments.pop(f"task {place}", None)
        return Saved(
            key=self.root.key,
            given=storable(self.given),
            run=self.conversation.snapshot(),
            asking=question.run,
            question=question.id,
            outputs=[dump_output(task.output) for task in self.tasks_done],
            conversations=assignments,
        ).model_dump_json()


def _plans(agent: object) -> bool:
    """The steps of a plan each have a history of their own, which cannot be saved and put back."""
    return bool(getattr(agent, "planning_enabled", False))
