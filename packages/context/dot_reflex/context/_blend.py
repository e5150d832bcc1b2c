"""The router that adds meaning to the lexical score, with local embeddings."""

import re
from math import log1p

from .._model._text import one_line
from ._conversation import subject
from ._entries import Choice, Entry, Request
from ._lexical import THRESHOLD, Index, Lexical, conclude, purpose

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._embeddings import Embedder

_MEANING = 3  # the weight of a cosine beside the lexical score
_RUNNER_UP = 0.25  # a further pick may trail the best by this much
_FEW = 0.88  # unrelated texts reach a cosine of about 0.3, however few the entries


class Blend:
    def __init__(self, model: str) -> None:
        self._model, self._lexical = model, Lexical()
        self._embedder: Embedder | None = None
        self._fault: str | None = None

    def choose(self, index: Index, request: Request) -> Choice:
        if (embedder := self._load()) is None:
            return self._lexical.choose(index, request)._replace(error=self._fault)
        text = subject(request)
        cosines = embedder.similarities(_prompt_wordings(text), [_entry_wordings(entry) for entry in index])
        lexical = {position: score for score, position in self._lexical.rank(index, text)}
        scores = [(log1p(lexical.get(at, 0)) + _MEANING * cosine, at) for at, cosine in enumerate(cosines)]
        ranked = sorted(scores, key=lambda hit: -hit[0])[: request.limit]

        def evident(at: int) -> bool:
            return max(lexical.get(at, 0), _MEANING * cosines[at] / max(index.crowding, _FEW)) >= THRESHOLD

        # Words or meaning alone may show that something applies; together they say best which entry it is.
        close = [hit for hit in ranked[1:] if hit[0] >= ranked[0][0] - _RUNNER_UP and evident(hit[1])]
        applies = any(map(evident, range(len(index))))
        return conclude(index, ranked[:1] + close if applies else [], request, "embeddings")

    def _load(self) -> "Embedder | None":
        if self._embedder is None and self._fault is None:  # a failed download is not tried again for every message
            try:
                from ._embeddings import Embedder

                self._embedder = Embedder(self._model)
            except ImportError as error:
                self._fault = f"embeddings need {error.name}: install dot-reflex[embeddings]"
            except Exception as error:  # the hub, the tokenizer and the runtime each have their own kinds
                self._fault = f"the embedding model did not load: {one_line(str(error))}"
        return self._embedder


def _prompt_wordings(text: str) -> list[str]:
    """The prose, twice, and its two ends: a long prompt has its request first or last."""
    prose = " ".join(text.split("```")[::2]).strip() or text
    sentences = re.split(r"(?<=[.!?])\s+|\n+", prose)
    return [prose] if len(sentences) < 3 else [prose, prose, f"{sentences[0]} {sentences[-1]}"]


def _entry_wordings(entry: Entry) -> tuple[str, str]:
    """All of it, and its opening sentence, which a long list of details would drown."""
    title, sentences = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_]", " ", entry.title), purpose(entry)
    return f"{title}: {' '.join(sentences)}", f"{title}: {' '.join(sentences[:1])}"
