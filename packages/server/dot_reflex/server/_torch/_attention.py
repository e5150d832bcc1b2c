"""Our own attention inside a transformers model. The model sees one row of tokens, and no mask or cache."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface

from ..._prompting._tokens import PROMPT_TOKENS
from ...client._prompt import REPLY_TOKENS

NAME = "dot_reflex"
ROOM = REPLY_TOKENS + 64  # after a prompt, for the reply and its opening in any vocabulary
LONGEST = PROMPT_TOKENS + ROOM
_FEW_TOKENS = 8
# Not cuDNN, which plans anew for each length that it meets.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

# From a layer's number, its queries, keys and values [head, token, feature] and its scale, to [token, head, feature].
Attend = Callable[[int, torch.Tensor, torch.Tensor, torch.Tensor, float | None], torch.Tensor]
_current: ContextVar[tuple[Attend, Iterator[int]]] = ContextVar("attention")


@contextmanager
def attending(attend: Attend) -> Iterator[None]:
    """For one forward pass."""
    token = _current.set((attend, count()))
    try:
        with sdpa_kernel(_KERNELS):
            yield
    finally:
        _current.reset(token)


# An operator is opaque to the compiler, and this one is not told its layer, so one compiled layer serves for all.
@torch.library.custom_op(f"{NAME}::attend", mutates_args=())
def _attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float | None) -> torch.Tensor:
    attend, layers = _current.get()
    return attend(next(layers), query[0], key[0], value[0], scale)[None].contiguous()


@_attend.register_fake
def _(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float | None) -> torch.Tensor:
    return query.new_empty(1, query.shape[2], query.shape[1], value.shape[3])


def _for_transformers(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: object = None, **options: Any
) -> tuple[torch.Tensor, None]:
    # The start-up check is too short to notice these.
    if options.get("softcap") or (options.get("sliding_window") or LONGEST) < LONGEST:
        raise NotImplementedError("this model's attention has a cap or a sliding window")
    return _attend(query, key, value, options.get("scaling")), None


AttentionInterface.register(NAME, _for_transformers)


def attend_causally(query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float | None) -> torch.Tensor:
    """The queries are those of the last keys. Any mask would keep the flash kernel off, so there is none."""
    tokens = query.shape[1]
    earlier = keys.shape[1] - tokens
    if tokens <= _FEW_TOKENS:
        seen = enumerate(range(earlier + 1, earlier + tokens + 1))
        return torch.cat(
            [attend_once(query[None, :, at], keys[None, :, :end], values[None, :, :end], scale) for at, end in seen]
        )
    # `is_causal` starts at the first key, so the cached tokens get empty queries: 3% more attention at the median.
    square = pad(query, (0, 0, earlier, 0))[None]
    mixed = scaled_dot_product_attention(square, keys[None], values[None], is_causal=True, scale=scale, enable_gqa=True)
    return mixed[0, :, earlier:].transpose(0, 1)


def attend_once(
    query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float | None, mask: torch.Tensor | None = None
) -> torch.Tensor:
    """One query [row, head, feature] a row. Heads that share their keys pass for tokens, so no key is copied."""
    grouped = torch.unflatten(query, 1, (keys.shape[1], -1)).contiguous()
    return scaled_dot_product_attention(grouped, keys, values, mask, scale=scale).flatten(1, 2)
