"""Playing one scenario through a driver, and keeping everything that happened."""

import json
import logging
import os
import pickle
import shlex
import subprocess
import sys
import threading
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any
from unittest.mock import patch
from uuid import uuid4

from .._wiring import open_store
from ..kit import conversation
from ._driver import Driver, Reply, Stage
from ._scenario import Answer, ProviderError, Scenario, ScriptedDecider, calls_of
from ._script import Call, Fail, Request, Say
from ._server import ModelServer
from ._tools import Executed, Toolbox, write_files

_MOST_PAUSES = 5  # in one turn; more means that an answer is being lost


@dataclass
class Played:
    scenario: Scenario
    folder: Path
    requests: list[Request] = field(default_factory=list)  # without a client's own retries
    executed: list[Executed] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)  # one for each turn, and one more for each pause
    outcomes: list[tuple[str, str | None] | None] = field(default_factory=list)  # each reply's run id and status
    receipts: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # by run, oldest first
    trajectories: list[dict[str, Any]] = field(default_factory=list)
    questions: list[object] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: Exception | None = None  # what the driver raised

    @property
    def workspace(self) -> Path:
        return self.folder / "workspace"

    @property
    def home(self) -> Path:
        return self.folder / "home"


class _Decider:
    def __init__(self, script: ScriptedDecider, shown: list[dict[str, Any]]) -> None:
        self.script, self.shown = script, shown

    def predict(self, trajectory: dict[str, Any]) -> Any:
        self.shown.append(trajectory)
        if self.script.hangs:
            threading.Event().wait(0.5)
        if not isinstance(self.script.replies, str):
            return self.script.replies
        decision = {"rationale": "Scripted.", "confidence": 1.0, "recovery_instructions": None, "parse_valid": True}
        return decision | {"action": self.script.replies}


class _Director:
    """Gives the model's lines in order, whichever model is asked. A model that has failed goes on failing."""

    def __init__(self, played: Played) -> None:
        self.played = played
        self.steps = deque(played.scenario.requests)
        self.down: dict[str, Fail] = {}

    def __call__(self, request: Request) -> Say | Fail:
        if request.model in self.down:
            return self.down[request.model]
        self.played.requests.append(request)
        if not self.steps:
            return Fail(400, "The scenario has no response left for this request.")
        step = self.steps.popleft()
        write_files(self.played.workspace, step.meanwhile)
        if isinstance(step, ProviderError):
            return self.down.setdefault(request.model, Fail(step.error))
        if isinstance(step, Answer):
            return Say(step.answer)
        return Say(calls=[Call(call.tool, call.arguments, call.id) for call in calls_of(step)])


def play(
    scenario: Scenario, driver: type[Driver], mode: str, folder: Path, *, apart: bool = False, moving: bool = False
) -> Played:
    """`folder` must be empty. With `apart`, each pause is resumed in a new process.

    With `moving`, each turn goes to a new replica.
    """
    played = Played(scenario, folder)
    for name in ("workspace", "driver"):
        (folder / name).mkdir(parents=True)
    write_files(played.workspace, scenario.files)
    toolbox = Toolbox(scenario.calls, played.workspace)
    played.executed = toolbox.executed
    with (
        patch.dict(os.environ, DOT_REFLEX_HOME=str(played.home)),
        ModelServer(_Director(played)) as server,
        _catching_warnings(played.warnings),
    ):
        stage = make_stage(played, server.url, mode, toolbox)
        if moving:
            stage = replace(stage, session=str(uuid4()), settings={**stage.settings, "store": "sqlite"})
        try:
            with conversation(stage.session if driver.found_by == "key" else None):
                _converse(played, driver, stage, toolbox, apart)
        except Exception as error:
            played.error = error
        played.receipts = _receipts()
    return played


def make_stage(played: Played, url: str, mode: str, toolbox: Toolbox) -> Stage:
    scenario, text = played.scenario, json.dumps(played.scenario.settings)
    for name, value in {"{workspace}": str(played.workspace), "{python}": shlex.quote(sys.executable)}.items():
        text = text.replace(name, json.dumps(value)[1:-1])
    settings = json.loads(text)
    objects: dict[str, Any] = {}
    if scenario.decider:
        objects["decider"] = _Decider(scenario.decider, played.trajectories)
    if (person := scenario.person) and person.by == "pause":
        settings["ask"] = "pause"
    elif person:

        def ask(question: object) -> bool:
            played.questions.append(question)
            return person.approves

        objects["ask"] = ask
    return Stage(url, mode, toolbox.functions(), played.folder / "driver", played.workspace, settings, objects)


def keep(played: Played, reply: Reply) -> Reply:
    played.replies.append(reply)
    outcome = reply.run.outcome if reply.run else None
    played.outcomes.append((reply.run.id, outcome.status if outcome else None) if reply.run else None)
    return reply


def _converse(played: Played, driver: type[Driver], stage: Stage, toolbox: Toolbox, apart: bool) -> None:
    approves = bool(played.scenario.person and played.scenario.person.approves)
    with closing(driver(stage)) as first:
        for turn in played.scenario.turns:
            with closing(driver(stage)) if stage.session and played.replies else nullcontext(first) as replica:
                reply = keep(played, replica.send(turn.user))
            for _ in range(_MOST_PAUSES):
                if (paused := reply.paused) is None:
                    break
                if apart:
                    reply = _resume_apart(played, driver, stage, toolbox)
                    continue
                with closing(driver(stage)) as later:
                    reply = keep(played, later.resume(paused, approves))


def _resume_apart(played: Played, driver: type[Driver], stage: Stage, toolbox: Toolbox) -> Reply:
    order = played.folder / "resume.pickle"
    paused = played.replies[-1].paused
    order.write_bytes(pickle.dumps((played.scenario, stage.url, stage.mode, paused, toolbox.executed)))
    source = sys.modules[driver.__module__].__file__ or ""
    command = [sys.executable, "-m", f"{__package__}._resume", str(order), driver.__module__, source, driver.__name__]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, stdin=subprocess.DEVNULL, check=False)
    if done.returncode:
        raise RuntimeError(f"the process that resumed the run failed:\n{done.stderr[-4000:]}")
    reply, outcome, executed = pickle.loads(order.read_bytes())
    for tool, arguments in executed:
        toolbox.record(tool, arguments)
    played.replies.append(reply)
    played.outcomes.append(outcome)
    return played.replies[-1]


def _receipts() -> dict[str, list[dict[str, Any]]]:
    store = open_store()
    runs = [store.receipts(run.id) for run in store.runs()]
    return {receipts[0]["run"]: receipts for receipts in sorted(filter(None, runs), key=lambda run: run[0]["time"])}


@contextmanager
def _catching_warnings(found: list[str]) -> Iterator[None]:
    handler, log = BufferingHandler(10_000), logging.getLogger("dot_reflex")
    handler.setLevel(logging.WARNING)
    log.addHandler(handler)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            yield
    finally:
        log.removeHandler(handler)
    found += [str(warning.message) for warning in caught if issubclass(warning.category, UserWarning | RuntimeWarning)]
    found += [record.getMessage() for record in handler.buffer]
