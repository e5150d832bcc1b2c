"""Supervise a Google ADK app: `app = supervise(app)`, then the stock `Runner`."""

import copy
from collections.abc import Sequence
from typing import TypeVar

from ... import InputError, Run, Supervisor
from ...kit import Adapter, check_type, needs_extra

with needs_extra("google-adk"):
    from google.adk.agents import BaseAgent
    from google.adk.apps import App
    from google.adk.events import Event
    from google.adk.models import BaseLlm
    from google.adk.plugins import BasePlugin
    from google.adk.runners import Runner
    from google.adk.sessions import Session

    from . import _private
    from ._invocation import run_behind
    from ._plugin import ReflexPlugin, supervisor_of

__all__ = ["run_of", "supervise"]

_Thing = TypeVar("_Thing", bound=App | Runner | BaseAgent)


def supervise(app: _Thing, supervisor: Supervisor | None = None) -> _Thing:
    """A supervised copy of an app, a runner or a root agent. It covers every agent and tool that the run reaches."""
    check_type(app, App | Runner | BaseAgent, "supervise() takes a Google ADK App, Runner or agent")
    root = app.root_agent if isinstance(app, App) else app.agent if isinstance(app, Runner) else app
    unable = () if _private.check() else ("switch", "pause")
    plugin = ReflexPlugin(Adapter(supervisor or supervisor_of(root), model=BaseLlm, unable=unable), root)
    if isinstance(app, BaseAgent):
        return plugin.carried_by(app, replace=supervisor is not None)  # type: ignore[return-value]

    def with_plugin(plugins: list[BasePlugin]) -> list[BasePlugin]:
        """First, since the first plugin to return a value hides the event from the rest."""
        others = [other for other in plugins if not isinstance(other, ReflexPlugin)]
        keep = supervisor is None and len(others) < len(plugins)
        return [*plugins] if keep else [plugin, *others]

    if isinstance(app, App):
        return app.model_copy(update={"plugins": with_plugin(app.plugins)})
    runner = copy.copy(app)
    runner.plugin_manager = copy.copy(app.plugin_manager)
    runner.plugin_manager.plugins = with_plugin(app.plugin_manager.plugins)
    runner.app = app.app.model_copy(update={"plugins": [*runner.plugin_manager.plugins]})
    return runner


def run_of(result: Event | Sequence[Event] | Session) -> Run:
    """The run, with its outcome and receipts, behind an event, or behind the last of a list's or a session's."""
    events = result.events if isinstance(result, Session) else result if isinstance(result, Sequence) else [result]
    for event in reversed(events):
        if isinstance(event, Event) and (run := run_behind(event)):
            return run
    raise InputError(f"this {type(result).__name__} holds no event of an app that this process supervised")
