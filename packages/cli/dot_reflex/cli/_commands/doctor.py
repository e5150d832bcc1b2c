"""`dot-reflex doctor`: what is set up, what is wrong, and how to fix it."""

import logging
from pathlib import Path

import typer

from ..._model._text import one_line
from .._doctor._context import context_findings
from .._doctor._finding import Finding
from .._doctor._hooks import hook_findings
from .._doctor._overnight import limit_findings, notify_findings
from .._doctor._setup import decider_findings, framework_findings, settings_findings, store_findings

_PARTS = {
    "settings": settings_findings,
    "hooks": hook_findings,
    "limits": limit_findings,
    "notify": notify_findings,
    "store": store_findings,
    "decider": decider_findings,
    "context": context_findings,
    "frameworks": framework_findings,
}


def doctor() -> None:
    """Check the settings, hooks, store, decider, docs and frameworks. The exit status is 1 if there is a fault."""
    logging.getLogger("dot_reflex").setLevel(logging.ERROR)  # the report says it all
    faults = 0
    for part, look in _PARTS.items():
        try:
            findings = list(look(Path.cwd()))
        except Exception as error:  # one odd file must not hide the other faults
            findings = [Finding(f"cannot be examined: {error}", "look for a damaged file among those it reads")]
        for finding in findings:
            print(f"{'FAULT' if finding.fix else 'ok':<6}{part}: {one_line(finding.text, 1000)}", flush=True)
            if finding.fix:
                faults += 1
                print(f"      To fix: {one_line(finding.fix, 500)}")
    raise typer.Exit(1 if faults else 0)
