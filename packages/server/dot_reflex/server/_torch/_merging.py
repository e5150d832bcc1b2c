"""Folding the adapter into the weights, so that a projection is one multiplication and not three."""

from collections import Counter
from typing import Any

import psutil  # type: ignore[import-untyped]
import torch
from peft import PeftModel
from torch.nn import Linear

_HEADROOM = 1.25  # with the 4-bit weights, which are then freed, this leaves room for the caches


def _quantised(model: Any) -> list[Any]:
    return [layer for layer in model.modules() if isinstance(layer, Linear) and hasattr(layer.weight, "quant_state")]


def keep_layout(model: Any) -> None:
    """On some CPUs a first pass makes bitsandbytes rearrange the weights, which it then dequantises wrongly."""
    for layer in _quantised(model):
        layer.support_avx512bf16_for_cpu = False


def free_bytes(device: torch.device) -> int:
    if device.type != "cuda":
        return int(psutil.virtual_memory().available)
    torch.cuda.empty_cache()
    return torch.cuda.mem_get_info(device)[0]


def require_room(model: Any) -> None:
    """Raises `MemoryError` if the model is in 4-bit and would not fit in BF16."""
    needed: Counter[torch.device] = Counter()
    for layer in _quantised(model):
        needed[layer.weight.device] += layer.in_features * layer.out_features * torch.bfloat16.itemsize
    for device, size in needed.items():
        if size * _HEADROOM > (free := free_bytes(device)):
            raise MemoryError(
                f"BF16 needs {size * _HEADROOM / 1e9:.1f} GB more on {device}, which has {free / 1e9:.1f}"
            )


def merged(model: Any, adapter: str) -> Any:
    """Changes the weights in place.

    An adapter that was tuned on NF4 weights has learnt their rounding, so it goes into those, dequantised. Quantising
    the sum again would round most of the adapter away.
    """
    if _quantised(model):
        base = model.unload()
        base.dequantize(torch.bfloat16)
        model = PeftModel.from_pretrained(base, adapter)
    return model.merge_and_unload().eval()
