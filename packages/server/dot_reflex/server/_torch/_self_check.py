"""At start-up, a faster path must give the logits of the plain forward pass."""

from typing import Any

import torch

from ._passes import Passes

_PROBE_TOKENS = 48
_CACHED, _WRITTEN, _COMPARED = 8, 4, 20
# On the mean gap among a position's highest logits. BF16 itself rounds a logit of 20 to an eighth.
_TOLERANCE = {torch.float32: 0.01, torch.bfloat16: 0.5}


class Disagreement(Exception):
    pass


class SelfCheck:
    """Two probes share cached tokens and differ in length. Each is scored with forks, and written from its reading."""

    @torch.inference_mode()
    def __init__(self, model: Any, sample: list[int]) -> None:
        weight = model.get_input_embeddings().weight
        probe = sample[-_PROBE_TOKENS:]
        self._probes = [probe, probe[:_CACHED] + probe[2 * _CACHED :]]
        self._tolerance = _TOLERANCE[weight.dtype]
        passes = (model(torch.tensor([probe], device=weight.device), use_cache=False) for probe in self._probes)
        self._expected = torch.stack([output.logits[0, -_WRITTEN - 1 :] for output in passes]).float().cpu()

    @torch.inference_mode()
    def __call__(self, passes: Passes, rows: int) -> None:
        which = [row % 2 for row in range(rows)]
        probes, expected = [self._probes[number] for number in which], self._expected[which]
        reply = probes[0][-_WRITTEN:]
        passes.cache(probes[0][:_CACHED])
        forks = [tuple(reply[:1]), tuple(reply[:2]), (int(not reply[0]),)]  # the last only has to do no harm
        logits, readings = passes.read([probe[:-_WRITTEN] for probe in probes], forks)
        self._compare(logits[:, :3], expected[:, :3])
        decoding = passes.decode([probe[: -_WRITTEN + 1] for probe in probes], readings)
        self._compare(next(decoding), expected[:, 1])
        going = list(range(rows))
        for place, token in enumerate(reply[1:], 2):
            self._compare(decoding.send(dict.fromkeys(going, token)), expected[going, place])
            going = going[-1:]  # as when the other replies have ended

    def _compare(self, logits: torch.Tensor, expected: torch.Tensor) -> None:
        highest, tokens = expected.topk(_COMPARED)
        gaps = logits.float().cpu().gather(-1, tokens) - highest
        gap = (gaps - gaps.mean(-1, keepdim=True)).abs().mean(-1).max().item()  # a common shift changes no probability
        if not gap <= self._tolerance:  # also when it is NaN
            raise Disagreement(f"its logits differ from the plain pass's by {gap:.2g}")
