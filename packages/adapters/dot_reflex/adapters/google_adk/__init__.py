"""Supervise a Google ADK app: `app = supervise(app)`, then the stock `Runner`."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

from ..._model._errors import InputError
from .._shared.framework import needs_extra
from .._shared.relays import Relays

with needs_extra("google-adk"):
    from google.adk.agents import BaseAgent
    from google.adk.apps import App
    from google.adk.events import Event
    from google.adk.models import BaseLlm
    from google.adk.plugins import BasePlugin
    from google.adk.runners import Runner
    from google.adk.sessions import Session

    from . import _private
    from ._plugin import ReflexPlugin, supervisor_of
    from ._turn import run_behind

if TYPE_CHECKING:
    from ..._flow._run import Run
    from ..._supervisor import Supervisor

__all__ = ["run_of", "supervise"]

_Thing = TypeVar("_Thing", bound=App | Runner | BaseAgent)


def supervise(app: _Thing, supervisor: "Supervisor | None" = None) -> _Thing:
    """A supervised copy of an app, a runner or a root agent. It covers every agent and tool that the run reaches."""
    if not isinstance(app, App | Runner | BaseAgent):
        raise InputError(f"supervise() takes a Google ADK App, Runner or agent, not {type(app).__name__}")
    _private.check()
    root = app.root_agent if isinstance(app, App) else app.agent if isinstance(app, Runner) else app
    relays = Relays("google_adk", supervisor or supervisor_of(root))
    relays.check_alternates(BaseLlm, "an alternate model must be a name or a Google ADK BaseLlm")
    if isinstance(app, BaseAgent):
        return ReflexPlugin(relays, app).carried_by(app, replace=supervisor is not None)  # type: ignore[return-value]

    def with_plugin(plugins: list[BasePlugin]) -> list[BasePlugin]:
        """First, since the first plugin to return a value hides the event from the rest."""
        others = [plugin for plugin in plugins if not isinstance(plugin, ReflexPlugin)]
        keep = supervisor is None and len(others) < len(plugins)
        return [*plugins] if keep else [ReflexPlugin(relays, root), *others]

    if isinstance(app, App):
        return app.model_copy(update={"plugins": with_plugin(app.plugins)})
    runner = copy.copy(app)
    runner.plugin_manager = copy.copy(app.plugin_manager)
    runner.plugin_manager.plugins = with_plugin(app.plugin_manager.plugins)
    runner.app = app.app.model_copy(update={"plugins": [*runner.plugin_manager.plugins]})
    return runner


def run_of(result: Event | Sequence[Event] | Session) -> "Run":
    """The run, with its outcome and receipts, behind an event, or behind the last of a list's or a session's."""
    events = result.events if isinstance(result, Session) else result if isinstance(result, Sequence) else [result]
    for event in reversed(events):
        if isinstance(event, Event) and (run := run_behind(event)):
            return run
    raise InputError(f"this {type(result).__name__} holds no event of an app that this process supervised")
