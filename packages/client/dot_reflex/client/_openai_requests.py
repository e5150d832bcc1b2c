"""The requests of one decision to an OpenAI-compatible server, fitted to the fields that the server takes."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from .._model._vocabulary import ACTIONS, Action
from ._chat import as_messages
from ._openai_replies import Generation, Unsupported, read_generation, read_token_ids
from ._remote import Post

_CANDIDATES = 20  # vLLM's default cap
_FEW_CANDIDATES = 5  # the cap of OpenAI's completions
_WORTH_A_REQUEST = 0.02  # of the probability found so far
_MOST_REQUESTS = 6
# Reasoning models refuse the older name of the limit, and some other servers the newer.
_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_CHOSEN_TOKENS = "logprob_token_ids"  # vLLM scores these in place of the top 20; before it had the field, it ignored it
_ADJUSTABLE = {
    "/completions": ("logprobs", _CHOSEN_TOKENS, "temperature"),
    "/chat/completions": (*_OTHER_NAME, "temperature"),
}


class Requests:
    """`fields` go into every body. `refused` names those that the server is known to refuse as we first send them."""

    def __init__(self, post: Post, fields: Mapping[str, Any], refused: frozenset[str]) -> None:
        self._post, self._fields, self.refused = post, fields, refused
        self.generations: list[Generation] = []

    async def complete(self, prompt: str, tokens: int, **more: object) -> Generation:
        return await self._ask("/completions", {"prompt": prompt, "max_tokens": tokens, "temperature": 0, **more})

    async def chat(self, prompt: str, tokens: int) -> Generation:
        limit = {} if "max_tokens" in self._fields else {"max_completion_tokens": tokens}  # both at once are refused
        return await self._ask("/chat/completions", {"messages": as_messages(prompt), **limit})

    async def action_tokens(self, opening: str) -> list[int]:
        """Every token that spells an action in a vLLM server's vocabulary. Its route lies beside `/v1`."""
        text = "".join(f'{opening}{action}"\n' for action in ACTIONS)
        body = {"model": self._fields["model"], "prompt": text, "add_special_tokens": False}
        return read_token_ids(await self._post("/../tokenize", body))

    @property
    def usage(self) -> dict[str, int]:
        written = sum(generation.output_tokens for generation in self.generations)
        return {"input_tokens": self.generations[0].input_tokens, "output_tokens": written}

    async def _ask(self, path: str, body: dict[str, Any]) -> Generation:
        while True:
            sent = _adjusted({**body, **self._fields}, self.refused)
            reply = await self._post(path, sent)
            named = {field for field in _ADJUSTABLE[path] if field in sent and field in reply.text} - self.refused
            if reply.status not in (400, 422) or not named:
                self.generations.append(read_generation(reply))
                return self.generations[-1]
            self.refused |= named & {_CHOSEN_TOKENS} or named  # an error about that field names `logprobs` too


def _adjusted(body: dict[str, Any], refused: Collection[str]) -> dict[str, Any]:
    adjusted = {}
    for field, value in body.items():
        if field not in refused:
            adjusted[field] = value
        elif field == "logprobs":
            adjusted[field] = _FEW_CANDIDATES
        elif field in _OTHER_NAME and _OTHER_NAME[field] not in refused:
            adjusted[_OTHER_NAME[field]] = value
    return adjusted


async def action_probabilities(requests: Requests, prompt: str, tokens: Sequence[int]) -> dict[Action, float]:
    """Walk the actions' names by their text, so that any vocabulary works.

    A start that several names share, such as "stop", costs another request if it is likely enough to matter.
    Without `tokens` to ask for, an action outside the server's likeliest gets 0.
    """
    chosen = {_CHOSEN_TOKENS: tokens} if tokens else {}
    found = dict.fromkeys(ACTIONS, 0.0)
    shared = {"": 1.0}
    for _ in range(_MOST_REQUESTS):
        start = max(shared, key=shared.__getitem__, default=None)
        if start is None or shared[start] < _WORTH_A_REQUEST * sum(found.values()):
            break
        weight = shared.pop(start)
        reply = await requests.complete(prompt + start, 1, logprobs=_CANDIDATES, **chosen)
        if not reply.candidates and not start:
            raise Unsupported("gave no log-probabilities")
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
