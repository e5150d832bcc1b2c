"""Reading the replies of OpenAI-compatible servers."""

from math import exp
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from ._connections import NoReply, Reply

_LogProbability = Annotated[float, Field(le=0.001)] | None  # rounding may pass 0; llama.cpp writes -inf as null


class _Candidate(BaseModel):
    token: str
    logprob: _LogProbability


class _Position(BaseModel):
    top_logprobs: list[_Candidate] | None = None


class _LogProbabilities(BaseModel):
    top_logprobs: list[dict[str, _LogProbability] | None] | None = None  # vLLM, and OpenAI's completions
    content: list[_Position] | None = None  # llama.cpp


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None  # some servers send reasoning and text as parts

    @property
    def text(self) -> str | None:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content if part.type == "text")
        return self.content


class _Choice(BaseModel):
    text: str | None = None
    message: _Message | None = None
    logprobs: _LogProbabilities | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = Field(default=None, ge=0)
    completion_tokens: int | None = Field(default=None, ge=0)


class _Body(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
    system_fingerprint: Any = None


class _Tokenized(BaseModel):
    tokens: list[int] = Field(min_length=1)


class Generation(NamedTuple):
    text: str
    candidates: list[tuple[str, float]]  # the likeliest first tokens, with their probabilities
    input_tokens: int
    output_tokens: int
    cut_off: bool
    from_vllm: bool


class Unsupported(NoReply):
    """The server is there, and cannot be asked in this way."""


def read_generation(reply: Reply) -> Generation:
    if reply.status in (400, 404, 405, 422, 501):
        raise Unsupported(f"answered {reply.status}: {reply.text}")
    if reply.status != 200:
        raise NoReply(f"answered {reply.status}: {reply.text}")
    try:
        body = _Body.model_validate(reply.body)
    except ValidationError:
        raise NoReply(f"answered with something other than a completion: {reply.text}") from None
    choice, usage = body.choices[0], body.usage or _Usage()
    text = choice.message.text if choice.message else choice.text
    candidates = [(token, exp(score)) for token, score in _first_position(choice.logprobs) if score is not None]
    cut_off = choice.finish_reason == "length"
    tokens = usage.prompt_tokens or 0, usage.completion_tokens or 0
    return Generation(text or "", candidates, *tokens, cut_off, str(body.system_fingerprint).startswith("vllm"))


def read_token_ids(reply: Reply) -> list[int]:
    """The different tokens in a reply of vLLM's `/tokenize`."""
    try:
        return sorted(set(_Tokenized.model_validate(reply.body).tokens))
    except ValidationError:
        raise NoReply(f"answered {reply.status}: {reply.text}") from None


def _first_position(scores: _LogProbabilities | None) -> list[tuple[str, Any]]:
    if scores and scores.content:
        return [(candidate.token, candidate.logprob) for candidate in scores.content[0].top_logprobs or []]
    if scores and scores.top_logprobs:
        return list((scores.top_logprobs[0] or {}).items())
    return []
