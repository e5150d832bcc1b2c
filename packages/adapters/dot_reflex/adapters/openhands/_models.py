"""Alternate models, the agent's own as a reviewer, and what a response cost."""

from itertools import zip_longest

import litellm
from openhands.sdk import LLM, LocalConversation, Message, TextContent

from ._translation import text_in

_OF_ONE_MODEL = {"model", "usage_id", "model_canonical_name", "max_input_tokens", "max_output_tokens"}
_OF_ONE_MODEL |= {"input_cost_per_token", "output_cost_per_token"}


def switch(conversation: LocalConversation, alternate: LLM | str) -> None:
    llm = _named(alternate, conversation.agent.llm) if isinstance(alternate, str) else alternate
    registry = conversation.llm_registry
    if llm.usage_id in registry.list_usage_ids() and registry.get(llm.usage_id) is not llm:
        # Under a usage id that is taken, one release ignores the switch and another merges the two models' counts.
        llm = llm.model_copy(update={"usage_id": f"{llm.usage_id}:{llm.model}"})
        llm.reset_metrics()
    conversation.switch_llm(llm)


def review(conversation: LocalConversation, prompt: str) -> str:
    llm = conversation.agent.llm
    ask = llm.responses if llm.uses_responses_api() else llm.completion
    return text_in(ask([Message(role="user", content=[TextContent(text=prompt)])]).message)


def spent_on(conversation: LocalConversation, response_id: str) -> tuple[int, int, float]:
    """By response, since conversations that share an `LLM` share its running totals."""
    for metrics in conversation.state.stats.usage_to_metrics.values():
        # A cost names no response, but a priced model adds one to each list for every response.
        for usage, priced in zip_longest(reversed(metrics.token_usages[-100:]), reversed(metrics.costs[-100:])):
            if usage and usage.response_id == response_id:
                return usage.prompt_tokens, usage.completion_tokens, priced.cost if priced else 0
    return 0, 0, 0


def _named(name: str, current: LLM) -> LLM:
    """The key and endpoint carry over within a provider, and never to another."""
    provider, wanted = _provider(current.model), _provider(name)
    if wanted not in (None, provider):
        return LLM(model=name, usage_id=name, stream=current.stream)
    settings = {key: getattr(current, key) for key in current.model_fields_set - _OF_ONE_MODEL}
    settings = {key: value for key, value in settings.items() if key in LLM.model_fields}
    return LLM(model=f"{provider}/{name}" if provider and not wanted else name, usage_id=name, **settings)


def _provider(model: str) -> str | None:
    prefix, slash, _ = model.partition("/")
    known: str | None = litellm.model_cost.get(model, {}).get("litellm_provider")
    return prefix if slash else known
