"""The decider for OpenAI-compatible servers: vLLM, llama.cpp and hosted chat models."""

import os
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from .._model._errors import InputError
from .._model._vocabulary import ACTIONS, Action
from . import _prompt
from ._address import parse_url
from ._remote import CONNECTIONS, RETRIES, TIMEOUT_SECONDS, HttpDecider, Post

if TYPE_CHECKING:
    from ._openai_replies import Generation

Ask = Callable[..., Awaitable["Generation"]]
_PATHS = {"completions": "/completions", "chat": "/chat/completions"}
_CANDIDATES = 20  # vLLM's default cap
_WORTH_A_REQUEST = 0.02  # of the probability found so far
_MOST_REQUESTS = 6
_CHAT_TOKENS = 2048  # a hosted model's hidden reasoning counts against it


class OpenAIDecider(HttpDecider):
    """Asks `model` at `url`. With `api="completions"` it reads the action from log-probabilities by default.

    `parameters` are added to every request's body.
    """

    def __init__(
        self,
        url: str,
        model: str,
        *,
        api: Literal["completions", "chat"] = "completions",
        template: str | os.PathLike[str] | None = None,
        one_pass: bool | None = None,
        rationale: _prompt.Rationale = "needed",
        parameters: Mapping[str, Any] | None = None,
        token: str | None = None,
        timeout: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
        connections: int = CONNECTIONS,
    ) -> None:
        if api not in _PATHS:
            raise InputError('api must be "completions" or "chat"')
        if one_pass and api == "chat":
            raise InputError('one_pass needs api = "completions": a chat reply cannot be started for the model')
        _prompt.check_rationale(rationale)
        parts = parse_url(url)
        base = parts.path.removesuffix(_PATHS["chat"]).removesuffix(_PATHS["completions"]) or "/v1"
        super().__init__(parts._replace(path=base + _PATHS[api]), token, timeout, retries, connections)
        self._model, self._api, self._rationale = model, api, rationale
        self._one_pass = api == "completions" if one_pass is None else one_pass
        self._parameters = dict(parameters or {})
        self._template = _prompt.load_template(template, model=model)
        self._opening = self._template.opening

    async def _decide(self, trajectory: dict[str, Any], post: Post) -> dict[str, Any]:
        from ._openai_replies import read_generation

        prompt = self._template.fill(trajectory)
        _prompt.reject_oversized(_prompt.fewest_tokens(prompt))
        generations: list[Generation] = []

        async def ask(**body: Any) -> "Generation":
            generations.append(read_generation(await post({"model": self._model, **body, **self._parameters})))
            return generations[-1]

        if self._api == "chat":
            reply = await ask(messages=[{"role": "user", "content": prompt}], max_completion_tokens=_CHAT_TOKENS)
            decision = _prompt.parse_reply(reply.text)
        elif self._one_pass:
            if self._opening is None:
                sample = self._template.fill(_prompt.SAMPLE_TRAJECTORY)
                self._opening = _prompt.opening_of(await _complete(ask, sample, "", _prompt.OPENING_TOKENS))
                generations.clear()
            decision = _prompt.from_probabilities(await _probabilities(ask, prompt + self._opening))
            if _prompt.needs_words(decision, self._rationale):
                start = self._opening + decision["action"]
                decision = _prompt.with_words(decision, await _complete(ask, prompt, start))
        else:
            decision = _prompt.parse_reply(await _complete(ask, prompt, self._template.opening or ""))
        written = sum(generation.output_tokens for generation in generations)
        return decision | {"usage": {"input_tokens": generations[0].input_tokens, "output_tokens": written}}


async def _complete(ask: Ask, prompt: str, start: str, tokens: int = _prompt.REPLY_TOKENS) -> str:
    return start + (await ask(prompt=prompt + start, max_tokens=tokens, temperature=0)).text


async def _probabilities(ask: Ask, prompt: str) -> dict[Action, float]:
    """Walk the actions' names by their text, so that any vocabulary works.

    A start that several names share, such as "stop", costs another request if it is likely enough to matter.
    """
    from ._connections import NoReply

    found = dict.fromkeys(ACTIONS, 0.0)
    shared = {"": 1.0}
    for _ in range(_MOST_REQUESTS):
        start = max(shared, key=shared.__getitem__, default=None)
        if start is None or shared[start] < _WORTH_A_REQUEST * sum(found.values()):
            break
        weight = shared.pop(start)
        reply = await ask(prompt=prompt + start, max_tokens=1, temperature=0, logprobs=_CANDIDATES)
        if not reply.candidates and not start:
            raise NoReply("gave no log-probabilities; set one_pass = false for this server")
        for token, probability in reply.candidates:
            names = _names_starting(start + token) if token else []
            if len(names) == 1:
                found[names[0]] += weight * probability
            elif names:
                shared[start + token] = shared.get(start + token, 0.0) + weight * probability
    for start, weight in shared.items():
        names = _names_starting(start)
        for name in names:
            found[name] += weight / len(names)
    return found


def _names_starting(text: str) -> list[Action]:
    if len(text) < 2:  # one letter starts too many other words
        return []
    return [name for name in ACTIONS if name.startswith(text) or text.startswith(name + '"')]
