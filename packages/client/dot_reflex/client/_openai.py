"""The decider for OpenAI-compatible servers: vLLM, llama.cpp, Ollama and hosted chat models."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from .._model._errors import InputError
from . import _prompt, _replies
from ._address import parse_url
from ._chat import REVIEW
from ._remote import CONNECTIONS, RETRIES, TIMEOUT_SECONDS, HttpDecider, Post

if TYPE_CHECKING:
    from ._openai_requests import Requests

_CHAT_TOKENS = 2048  # a chat model's reasoning, hidden or not, counts against it


class OpenAIDecider(HttpDecider):
    """Asks `model` at `url` in the best mode that the server has: one pass, a whole generation, or chat.

    `api` and `one_pass` narrow the choice. `parameters` are added to every request's body.
    """

    def __init__(
        self,
        url: str,
        model: str,
        *,
        api: Literal["completions", "chat"] | None = None,
        template: str | os.PathLike[str] | None = None,
        one_pass: bool | None = None,
        rationale: _prompt.Rationale = "needed",
        parameters: Mapping[str, Any] | None = None,
        token: str | None = None,
        timeout: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
        connections: int = CONNECTIONS,
    ) -> None:
        if api not in (None, "completions", "chat"):
            raise InputError('api must be "completions" or "chat"')
        if one_pass and api == "chat":
            raise InputError('one_pass needs api = "completions": a chat reply cannot be started for the model')
        _prompt.check_rationale(rationale)
        parts = parse_url(url)
        base = parts.path.removesuffix("/chat/completions").removesuffix("/completions") or "/v1"
        super().__init__(parts._replace(path=base), token, timeout, retries, connections)
        self._fields = {"model": model, **(parameters or {})}
        self._rationale = rationale
        self._template = _prompt.load_template(template, model=model)
        self._chat_template = REVIEW if template is None else self._template
        self._opening = self._template.opening
        # A prompt of its own, or a word on one pass, marks a model that answers with bare JSON.
        self._may_be_chatty = template is None and one_pass is None
        self._modes = _modes_to_try(api, one_pass, self._may_be_chatty)
        self._refused: frozenset[str] = frozenset()
        self._action_tokens: list[int] | None = None  # until vLLM has been asked for them

    async def _decide(self, trajectory: dict[str, Any], post: Post) -> dict[str, Any]:
        """The first mode to give a valid decision is kept. Until then each decision tries them all."""
        from ._openai_replies import Unsupported
        from ._openai_requests import Requests

        _prompt.reject_oversized(_prompt.fewest_tokens(self._template.fill(trajectory)))
        ways = {"one_pass": self._score, "generation": self._generate, "chat": self._chat}
        problems: dict[str, str] = {}
        decision = None
        for mode in self._modes:
            requests = Requests(post, self._fields, self._refused)
            try:
                decision = await ways[mode](requests, trajectory) | {"mode": mode, "usage": requests.usage}
            except Unsupported as error:
                problems[mode] = str(error)
                continue
            if decision["parse_valid"]:
                self._keep(mode, requests.refused, problems)
                break
            problems[mode] = str(decision["parse_error"])
        if decision is None:
            raise Unsupported("; ".join(dict.fromkeys(reversed(problems.values()))))
        return decision

    def _keep(self, mode: str, refused: frozenset[str], problems: Mapping[str, str]) -> None:
        from logging import getLogger

        reasons = [f"{tried} failed ({self._safe(problem)})" for tried, problem in problems.items()]
        if refused != self._refused:
            reasons.append(f"the server refused our {', '.join(sorted(refused))}")
        if reasons and (self._modes, self._refused) != ([mode], refused):  # requests that overlap say it once
            getLogger("dot_reflex").warning("the decider at %s uses %s mode: %s", self._place, mode, "; ".join(reasons))
        self._modes, self._refused = [mode], refused

    async def _score(self, requests: "Requests", trajectory: Mapping[str, Any]) -> dict[str, Any]:
        from ._openai_requests import action_probabilities

        if self._opening is None:
            sample = await requests.complete(self._template.fill(_prompt.SAMPLE_TRAJECTORY), _prompt.OPENING_TOKENS)
            self._opening = _prompt.opening_of(sample.text)
            requests.generations.clear()
        prompt = self._template.fill(trajectory)
        tokens = self._action_tokens
        probabilities = await action_probabilities(requests, prompt + self._opening, tokens or ())
        if tokens is None and requests.generations[0].from_vllm:  # which only a reply can tell
            tokens = self._action_tokens = await self._ask_for_tokens(requests, self._opening)
            if tokens:
                probabilities = await action_probabilities(requests, prompt + self._opening, tokens)
        decision = _replies.from_probabilities(probabilities)
        if not _prompt.needs_words(decision, self._rationale, trajectory):
            return decision
        start = self._opening + decision["action"]
        words = await requests.complete(prompt + start, _prompt.REPLY_TOKENS)
        return _replies.with_words(decision, start + words.text)

    async def _ask_for_tokens(self, requests: "Requests", opening: str) -> list[int]:
        from logging import getLogger

        from ._connections import NoReply

        try:
            return await requests.action_tokens(opening)
        except NoReply as error:
            said = "the decider at %s scores only its likeliest tokens, since /tokenize %s"
            getLogger("dot_reflex").warning(said, self._place, self._safe(str(error)))
            return []

    async def _generate(self, requests: "Requests", trajectory: Mapping[str, Any]) -> dict[str, Any]:
        opening = self._template.opening or ""
        prompt = self._template.fill(trajectory) + opening
        if self._may_be_chatty:
            reply = await requests.complete(prompt, _CHAT_TOKENS)
            return _replies.find_decision(reply.text, cut_off=reply.cut_off)
        reply = await requests.complete(prompt, _prompt.REPLY_TOKENS)
        # Ollama puts even a completion's prompt in a chat template, so the model starts its reply anew.
        text = reply.text if _replies.is_whole(reply.text) else opening + reply.text
        return _replies.parse_reply(text, cut_off=reply.cut_off)

    async def _chat(self, requests: "Requests", trajectory: Mapping[str, Any]) -> dict[str, Any]:
        reply = await requests.chat(self._chat_template.fill(trajectory), _CHAT_TOKENS)
        return _replies.find_decision(reply.text, cut_off=reply.cut_off)


def _modes_to_try(api: str | None, one_pass: bool | None, may_be_chatty: bool) -> list[str]:
    """The best first."""
    if api == "chat":
        return ["chat"]
    if one_pass is False:
        return ["generation"]
    if api is None and may_be_chatty:
        return ["one_pass", "generation", "chat"]
    return ["one_pass", "generation"]
