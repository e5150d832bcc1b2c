"""Loading an adapter, its tokenizer and its base model. No code from a model's repository is ever run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import torch
from peft import PeftConfig, PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig
from transformers.utils.hub import cached_file

from ..._model._errors import InputError, ReflexError
from ..._model._text import one_line

PUBLISHED_BASE = "Qwen/Qwen3-14B-Base"
PUBLISHED_REVISION = "0b0bd3732e2c374d483664439ea334928b65f304"
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")


class Source:
    """Where the weights are, and how they are to be loaded."""

    def __init__(
        self, adapter: str, base: str | None, revision: str | None, device: str | None, precision: str | None
    ) -> None:
        self.adapter, self._options = adapter, model_options(device, precision)
        self.on_cpu = self._options["device_map"] == "cpu"
        is_path = os.path.isabs(adapter) or adapter.startswith(".") or os.path.isdir(adapter)
        if is_path and not os.path.isfile(os.path.join(adapter, "adapter_config.json")):
            raise InputError(f"{adapter} is not a folder with an adapter_config.json")
        with self._loading():
            if base is None:
                config = PeftConfig.from_pretrained(adapter)
                base, revision = config.base_model_name_or_path, revision or config.revision
            if not base:
                raise InputError("it names no base model; give base_model")
            if base == PUBLISHED_BASE:
                revision = revision or PUBLISHED_REVISION
                if self.on_cpu and device is None:
                    raise InputError(f'{base} needs a CUDA GPU, and torch sees none; device="cpu" loads it regardless')
        self.base, self.revision = base, revision

    def tokenizer(self) -> Any:
        with self._loading():
            if _has_tokenizer(self.adapter):
                return AutoTokenizer.from_pretrained(self.adapter, trust_remote_code=False)
            return AutoTokenizer.from_pretrained(self.base, revision=self.revision, trust_remote_code=False)

    def model(self) -> Any:
        """The base model with the adapter beside it, unmerged."""
        with self._loading():
            options = {"revision": self.revision, "trust_remote_code": False, **self._options}
            base = AutoModelForCausalLM.from_pretrained(self.base, **options)
            return PeftModel.from_pretrained(base, self.adapter).eval()

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the hub, safetensors, torch and PEFT share no base class
            raise InputError(f"cannot load the adapter {self.adapter}: {one_line(str(error), 400)}") from error


def model_options(device: str | None, precision: str | None) -> dict[str, Any]:
    """The arguments of `from_pretrained`. The 4-bit ones are those that the published adapter was tuned with."""
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    on_gpu = device.startswith("cuda")
    if on_gpu and not torch.cuda.is_available():
        raise InputError("device is cuda, but torch sees no CUDA GPU")
    precision = precision or ("4bit" if on_gpu else "fp32")
    options: dict[str, Any] = {
        "device_map": "auto" if device == "cuda" else device,
        "dtype": torch.float32 if precision == "fp32" else torch.bfloat16,
    }
    if precision == "4bit":
        if find_spec("bitsandbytes") is None:
            raise ReflexError("4bit needs bitsandbytes: install it, or use bf16")
        options["quantization_config"] = BitsAndBytesConfig(  # type: ignore[no-untyped-call]
            load_in_4bit=True,
            bnb_4bit_quant_type="nf4",
            bnb_4bit_use_double_quant=True,
            bnb_4bit_compute_dtype=torch.bfloat16,
        )
    return options


def _has_tokenizer(adapter: str) -> bool:
    return any(cached_file(adapter, name, _raise_exceptions_for_missing_entries=False) for name in _TOKENIZER_FILES)
