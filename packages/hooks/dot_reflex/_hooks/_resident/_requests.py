"""What the resident process does for a hook.

Any process of the user's can ask, so it records only calls and results. It takes no prompt or approval, and runs no
check, decider or notice.
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

from ..._host._process import work_for
from ..._model._state import remember
from ...adapters._hook_protocol.model import Hook, Reply
from .._answering import Exchange, read_options
from .._judging import in_session
from .._locks import SessionLock
from .._parts import ConfiguredGuide
from .._session import Launch, Parts, Session, run_id
from ._one_write import HandBack, OneWriteStore

_KINDS = ("call", "results", "leftovers")
_LOCK_SECONDS = 0.5
_MOST_REPLIES = 32  # a hook looks for its own after the others that were waiting for the lock


def answer(fields: list[str], body: bytes) -> object:
    match fields:
        case ["event", delivery, process, *command]:
            work_for(int(process))
            sys.argv = command
            return Exchange(body, read_options(command[2:]), delivery).judged(_judge)
        case ["point", root] if (guide := ConfiguredGuide(root)).loads_a_model():
            text, history, already = json.loads(body)
            return guide.point(text, [(role, said) for role, said in history], frozenset(already))
    raise HandBack


class _LeftToTheHook:
    """Stands for the decider, and for whom to notify. The first use of either hands the event back."""

    def __init__(self, root: str) -> None:
        pass

    @property
    def predict(self) -> Any:
        raise HandBack

    def __iter__(self) -> Iterator[str]:
        raise HandBack


def _judge(hook: Hook, launch: Launch) -> Reply:
    """All of the event is recorded, with its reply, or none of it."""
    if hook.kind not in _KINDS or not hook.session or hook.worktree:  # a worktree is where checks would run
        raise HandBack
    store = OneWriteStore(wait=launch.store_seconds)
    try:
        with SessionLock(run_id(launch.program, hook.session), _LOCK_SECONDS, slow=False):
            session = Session(hook, launch, store, Parts(_LeftToTheHook, ConfiguredGuide, _LeftToTheHook))
            if not session.control.settings.resident:
                raise HandBack
            replies = session.notes.replies
            remember(replies, launch.delivery, [], _MOST_REPLIES)  # now, so that a quiet event is encoded only once
            if (reply := in_session(session, hook)) != Reply():
                replies[launch.delivery] = list(reply)
            session.save()
            store.write()
            return reply
    except Exception as error:
        raise HandBack from error
