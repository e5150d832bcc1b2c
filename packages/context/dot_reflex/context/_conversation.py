"""Which of a conversation's text is routed on."""

import re
from collections.abc import Collection, Sequence

from .._model._text import clip, plain
from ._entries import Request

PREFIX = "[dot-reflex]"
_LOOKBACK = 10
_LONGEST = 20_000

# Coding CLIs put these blocks in the user's turn, but no user wrote them. The last two are a model's thinking.
_INSERTED = (
    "system-reminder|task-notification|command-name|command-message|local-command-caveat|local-command-stdout"
    "|injected-project-context|user-prompt-submit-hook|bash-stdout|bash-stderr|environment_context|thinking|think"
)
_ASSENT = frozenset({"yes", "yeah", "yep", "y", "ok", "okay", "sure", "please", "go", "do", "proceed"})


def request_for(text: str, history: Sequence[tuple[str, str]], already: Collection[str], limit: int) -> Request:
    spoken = [(role, said) for role, said in history if role in ("user", "agent") and not said.startswith(PREFIX)]
    recent = [(role, kept) for role, said in spoken[-_LOOKBACK:] if (kept := _own_words(said))]
    return Request(_own_words(text), recent, already, limit)


def _own_words(text: str) -> str:
    if "<" in text:
        text = re.sub(rf"(?s)<({_INSERTED})>.*?(?:</\1>|\Z)", " ", text)
    return plain(clip(text, _LONGEST)).strip()


def subject(request: Request) -> str:
    """The text for a local router: the message, and after a bare "yes" the question that it answers."""
    words = request.text.lower().replace(",", " ").split()
    if request.history and 0 < len(words) <= 5 and words[0].strip(".!") in _ASSENT:
        role, said = request.history[-1]
        if role == "agent" and said.endswith("?"):
            return request.text + "\n" + re.split(r"[.!]\s|\n", said[-500:])[-1]
    return request.text
