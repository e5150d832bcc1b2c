"""Trouble around the agent: dependencies, folders, other people's changes, tools and the model provider."""

import json
import re

from .._evidence._calls import Result
from .._evidence._outputs import error_summary
from .._model._events import Completion, ContextRestored, Event, ModelError, ToolCall, WorkspaceState
from .._model._regex import lazy
from .._model._text import clip, quoted
from ._base import Finding, Findings, Monitor

_MISSING_DEPENDENCY = lazy(
    r"ModuleNotFoundError|ImportError|No module named|Cannot find (?:module|package)|command not found"
    r"|No matching distribution|ResolutionImpossible|ERESOLVE|[Cc]ould not resolve dependenc|unresolved import"
    r"|no required module provides|error while loading shared libraries|Unable to locate package"
)
_CHANGED_UNDERNEATH = lazy(r"(?:modified|changed) (?:since|on disk|externally)", re.IGNORECASE)
_TRANSIENT = lazy(
    r"time(?:d)? ?out|deadline|overload|unavailable|rate.?limit|connection|server.?error|capacity"
    r"|\b(?:408|429|5\d\d)\b",
    re.IGNORECASE,
)


def _is_malformed(result: Result) -> bool:
    output = result.output.strip()
    if result.call.shell or any(step.read for step in result.call.steps) or len(output) > 20_000:
        return False
    if "\0" in output or output.count("\ufffd") > 3:
        return True
    try:
        if output.startswith(('{"', '[{"')) and not output.endswith(("}", "]")):
            json.JSONDecoder().raw_decode(output)
    except (ValueError, RecursionError):
        return True
    return False


class Environment(Monitor):
    def begin(self) -> None:
        self.revision: str | None = None
        self.model_errors = 0

    def on_event(self, event: Event) -> Findings:
        if isinstance(event, ModelError):
            self.model_errors += 1
            if _TRANSIENT().search(event.error[:2000]):
                yield Finding("provider_timeout", f"The model provider failed: {quoted(event.error)}.")
            elif self.model_errors > 1:
                yield Finding("repeated_failure", f"The model failed {self.model_errors} times: {quoted(event.error)}.")
        elif isinstance(event, ToolCall | Completion) and self.model_errors:
            self.model_errors = 0
            self._settle("provider_timeout")
        elif isinstance(event, ContextRestored):
            yield Finding("stale_workspace", "The context was restored, so it may be out of date.", firm=False)
        elif isinstance(event, WorkspaceState):
            if event.changed:
                names = quoted(", ".join(event.changed[:5]))
                yield Finding("stale_workspace", f"Files changed outside the agent's calls: {names}.", firm=False)
            elif event.revision and self.revision not in (None, event.revision):
                yield Finding("stale_workspace", f"The revision moved to {quoted(event.revision)}.", firm=False)
            self.revision = event.revision or self.revision

    def on_result(self, result: Result) -> Findings:
        if result.failed:
            sample = clip(result.output, 6000)
            if _MISSING_DEPENDENCY().search(sample):
                yield Finding("dependency_failure", f"Something is missing: {quoted(error_summary(sample))}.", False)
            if result.call.effect == "edit" and _CHANGED_UNDERNEATH().search(sample):
                yield Finding("stale_workspace", f"An edit met a changed file: {quoted(sample)}.", firm=False)
        root, cwd = self._ledger.root, result.event.cwd or result.call.cwd
        matters = result.failed or not result.call.only_looks
        if matters and root and cwd and cwd.startswith("/") and not f"{cwd}/".startswith(f"{root.rstrip('/')}/"):
            yield Finding("wrong_working_directory", f"It ran in {quoted(cwd)}, outside the project.", False)
        if _is_malformed(result):
            evidence = f"{quoted(result.call.tool)} gave a broken result: {quoted(result.output, 120)}."
            yield Finding("malformed_tool_result", evidence, firm=False)
