"""Calling for help. Another process does the sending, so a run is never kept waiting and may end at once."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Literal

from .._model._events import ModelError
from .._model._settings import Settings
from .._model._text import one_line
from .._model._verdicts import Outcome, Question
from ._detached import start_detached
from ._extras import install_command

Occasion = Literal["paused", "halted", "provider_failed", "unverified", "unenforced"]
_TITLES: dict[Occasion, str] = {
    "paused": "waits for your approval",
    "halted": "was stopped",
    "provider_failed": "got an error from its provider",
    "unverified": "ended unverified",
    "unenforced": "has a limit that cannot be enforced",
}
_ENDINGS: dict[str, Occasion] = {"failed": "halted", "unverified": "unverified"}
_LONGEST = 700


def notify(settings: Settings, run: str, root: str | None, news: Outcome | Question | ModelError) -> None:
    """`news` is already redacted."""
    if isinstance(news, Question):
        advice = f"Answer at the agent's prompt, or read `dot-reflex pending` and run `dot-reflex approve {news.id}`."
        send(settings, run, root, "paused", news.text, advice, once=news.id)
    elif isinstance(news, ModelError):
        send(settings, run, root, "provider_failed", news.error, once="provider")
    elif news.status in _ENDINGS:
        send(settings, run, root, _ENDINGS[news.status], news.reason)


def send(
    settings: Settings, run: str, root: str | None, occasion: Occasion, text: str, advice: str = "", once: str = ""
) -> None:
    """Of a run's notices with the same `once`, one is sent in an hour."""
    if not (targets := list(settings.notify)):
        return
    project = one_line(os.path.basename(root or ""), 80)
    notice = {
        "targets": targets,
        "folder": os.path.dirname(settings.source or ""),
        "occasion": occasion,
        "title": f"dot-reflex: a run {f'in {project} ' if project else ''}{_TITLES[occasion]}",
        "body": "\n".join(filter(None, (one_line(text, _LONGEST), advice, f"Run: {one_line(run, 200)}"))),
        "once": once and f"{run} {once}",
    }
    start_detached("_sender", notice)


def url_in(target: str) -> str | None:
    """None for a command. A URL may take its secrets, or all of itself, from the environment."""
    is_url = re.match(r"[a-zA-Z][\w+.-]*://|\$(?:\w+|\{\w+\})$", target.strip())
    return os.path.expandvars(target.strip()) if is_url else None


def lacks(targets: Iterable[str]) -> Iterator[tuple[str, str]]:
    """What can be told at once to keep notices from being sent, each with its fix. No URL is repeated."""
    if not (urls := list(filter(None, map(url_in, targets)))):
        return
    from importlib.util import find_spec

    if not find_spec("apprise"):
        yield "notify has a URL, but Apprise is not installed", f"run `{install_command('notify')}`"
    for url in urls:
        if unset := re.match(r"\$\w+$", url) or re.search(r"\$\{\w+\}", url):
            yield f"notify needs {unset[0]}, which is not set", "export it where the agent is started"
