"""Whether the limits on spending can be enforced, and a call for help can be sent."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..._hooks._settings import find_settings
from ..._host._notifying import lacks, url_in
from ..._host._prices import has_price, models_seen_lately, no_price_for
from ..._host._sender import last_failure
from ...adapters._hook_protocol.model import program_named
from ._finding import Finding
from ._hooks import programs_with_hooks


def limit_findings(folder: Path) -> Iterator[Finding]:
    settings = find_settings(str(folder)).settings
    limits = {name: limit for name in ("tokens", "cost") if (limit := getattr(settings.limits, name))}
    if not limits:
        return
    faults = [
        Finding(
            f"limits.{name} cannot be enforced in {program}, which tells hooks nothing of token usage",
            "set a cap with the provider, and use limits.steps or limits.seconds here",
        )
        for program in programs_with_hooks(folder)
        if "usage" in program_named(program).UNABLE
        for name in limits
    ]
    if "cost" in limits:
        models = dict.fromkeys((*(name for name in settings.models if isinstance(name, str)), *models_seen_lately()))
        faults += [Finding(*no_price_for(model)) for model in models if not has_price(model, settings)]
    yield from faults or [Finding("; ".join(f"{name} at most {limit:,}" for name, limit in limits.items()))]


def notify_findings(folder: Path) -> Iterator[Finding]:
    """Nothing is sent."""
    if not (targets := list(find_settings(str(folder)).settings.notify)):
        return
    faults = [Finding(*lack) for lack in lacks(targets)]
    with suppress(ImportError):  # that is among the lacks
        from apprise import Apprise

        faults = faults or [
            Finding(f"target {place} is no URL that Apprise accepts", "compare it with Apprise's page for the service")
            for place, url in enumerate(map(url_in, targets), 1)
            if url and not Apprise().add(url)
        ]
    if failure := last_failure():
        faults.append(
            Finding(f"the last notice did not arrive: {failure}", "mend that; the next to arrive clears this")
        )
    yield from faults or [Finding(f"{len(targets)} to call, not tried")]
