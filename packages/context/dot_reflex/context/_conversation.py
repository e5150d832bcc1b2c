"""Which of a conversation's text is routed on."""

import re
from collections.abc import Collection, Sequence

from .._model._text import clip, plain
from ._entries import Request

PREFIX = "[dot-reflex]"
_LOOKBACK = 10
_LONGEST = 20_000
_LONGEST_YES = 8  # words
_OFFER = 600  # characters at the end of an answer

# Coding CLIs put these blocks in the user's turn, but no user wrote them. The last two are a model's thinking.
_INSERTED = (
    "system-reminder|task-notification|command-name|command-message|local-command-caveat|local-command-stdout"
    "|injected-project-context|user-prompt-submit-hook|bash-stdout|bash-stderr|environment_context|thinking|think"
)
_ORDERS = frozenset({"do", "go", "proceed", "please"})


def request_for(text: str, history: Sequence[tuple[str, str]], already: Collection[str], limit: int) -> Request:
    spoken = [(role, said) for role, said in history if role in ("user", "agent") and not said.startswith(PREFIX)]
    recent = [(role, kept) for role, said in spoken[-_LOOKBACK:] if (kept := _own_words(said))]
    return Request(_own_words(text), recent, already, limit)


def _own_words(text: str) -> str:
    if "<" in text:
        text = re.sub(rf"(?s)<({_INSERTED})>.*?(?:</\1>|\Z)", " ", text)
    return plain(clip(text, _LONGEST)).strip()


def prose_sentences(text: str) -> list[str]:
    """Its sentences, without blocks of code."""
    return re.split(r"(?<=[.!?])\s+|\n+", " ".join(text.split("```")[::2]).strip() or text)


def subjects(request: Request) -> list[str]:
    """The texts for a local router to try in turn. A bare "yes" stands for the exchange that it agrees to."""
    words = re.findall(r"\w+", request.text[:200].lower())
    if not request.history or request.history[-1][0] != "agent" or len(words) > _LONGEST_YES:
        return [request.text]
    from .._prose import read_answer, read_request

    *earlier, (_, said) = request.history
    if not read_request(request.text).agrees:
        return [request.text]
    answer = read_answer(said)
    if not (answer.asks or answer.promises or answer.looks_ahead or _ORDERS.intersection(words)):
        return [request.text]  # "ok" after a report asks for nothing
    sentences = prose_sentences(said)
    offer = " ".join([sentence for sentence in sentences if sentence.endswith("?")] or sentences[-1:])
    exchange = [offer, " ".join(sentences)[-_OFFER:], *(asked for role, asked in earlier[-1:] if role == "user")]
    return list(dict.fromkeys([request.text, *exchange]))
