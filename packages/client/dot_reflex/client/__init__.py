"""Deciders that ask a server or a chat model, and the cascade that asks only when the rules are unsure."""

from ._cascade import Cascade
from ._chat import ChatDecider
from ._openai import OpenAIDecider
from ._remote import DeciderUnavailable, RemoteDecider

__all__ = ["Cascade", "ChatDecider", "DeciderUnavailable", "OpenAIDecider", "RemoteDecider"]
