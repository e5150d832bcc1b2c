"""Turning an alternate from `models=` into a chat model."""

from contextlib import suppress
from contextvars import Context, ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableBinding

from ... import InputError

_Model = TypeVar("_Model")


@dataclass
class Choice:
    """Offered to a plain graph's node, which takes it by calling `current_model`."""

    alternate: Any
    taken: Any = None  # the model that the node was given


CHOICE: ContextVar[Choice | None] = ContextVar("dot_reflex_choice", default=None)


def current_model(default: _Model) -> _Model:
    """In a plain graph's model node: `default` or, after a switch, the alternate with the same tools bound."""
    choice = CHOICE.get()
    if choice is None:
        return default
    choice.taken = model = default if choice.alternate is None else standing_in(choice.alternate, default)
    return model


def review(model: Any, prompt: str) -> str:
    """With no tools, and outside the graph's context, whose callbacks would stream the reply to the user."""
    while isinstance(model, RunnableBinding):
        model = model.bound
    return str(Context().run(model.invoke, prompt).text)


def standing_in(alternate: Any, usual: Any) -> Any:
    if isinstance(usual, RunnableBinding):
        model, options = standing_in(alternate, usual.bound), dict(usual.kwargs)
        if tools := options.pop("tools", None):
            return model.bind_tools(tools, **options).with_config(usual.config)
        return model.bind(**options).with_config(usual.config)
    if not isinstance(usual, BaseChatModel) and not hasattr(usual, "bind_tools"):
        raise InputError(f"current_model() takes a chat model, with or without tools, not {type(usual).__name__}")
    if not isinstance(alternate, str):
        return alternate
    provider, _, name = alternate.partition(":")
    if name:
        with suppress(ValueError):  # not a provider, so the colon is part of the name
            return _of_provider(provider, name)
    fields = getattr(type(usual), "model_fields", ())
    field = next((field for field in ("model_name", "model", "model_id") if field in fields), None)
    return usual.model_copy(update={field: alternate}) if field else init_chat_model(alternate)


@cache
def _of_provider(provider: str, name: str) -> BaseChatModel:
    return init_chat_model(name, model_provider=provider)
