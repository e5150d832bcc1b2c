"""Words from CUDA graphs. A token is some 2,000 small kernels, and launching them takes longer than running them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from ._attention import LONGEST, attend_once, attending
from ._packed import PackedPasses, Reading, Step

Forward = Callable[[], torch.Tensor]
_WARM_UPS = 3


def capture(forward: Forward, device: torch.device) -> Forward:
    """Record the kernels once. A replay runs no Python: it reads and writes the very tensors that were recorded."""
    if device.type != "cuda":
        raise NotImplementedError("it needs a CUDA GPU")
    with torch.cuda.device(device):
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()  # type: ignore[no-untyped-call]
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(_WARM_UPS):
                forward()
        torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            output = forward()

    def replay() -> torch.Tensor:
        with torch.cuda.device(device):
            graph.replay()
        return output

    return replay


class GraphedPasses(PackedPasses):
    """Decodes in one cache of fixed shape, which readings are copied into, so it serves one batch at a time."""

    def __init__(self, model: Any, batch_size: int) -> None:
        super().__init__(model)
        if len({weight.device for weight in model.parameters()}) > 1:
            raise NotImplementedError("the model is spread over several devices")
        self._tokens, self._positions = torch.zeros(2, batch_size, dtype=torch.long, device=self._device)
        self._layers: list[tuple[torch.Tensor, torch.Tensor]] = []  # each [row, head, position, feature]
        self.sizes = sorted({min(2**power, batch_size) for power in range(batch_size.bit_length() + 1)})
        self._replays = {rows: capture(partial(self._step, rows), self._device) for rows in self.sizes}

    def _stepping(self, readings: list[Reading], lengths: list[int]) -> Step:
        replay = next(replay for rows, replay in self._replays.items() if rows >= len(readings))
        for row, (reading, length) in enumerate(zip(readings, lengths, strict=True)):
            for fixed, own in zip(self._layers, reading.layers, strict=True):
                fixed[0][row, :, :length], fixed[1][row, :, :length] = own[0][:, :length], own[1][:, :length]
            reading.forget()

        def step(going: dict[int, int]) -> torch.Tensor:
            rows = len(lengths)  # those that have ended, and spare ones, are run too and not read
            self._tokens[:rows] = torch.tensor([going.get(row, 0) for row in range(rows)])
            self._positions[:rows] = torch.tensor(lengths)
            for row in going:
                lengths[row] += 1
            return replay()[list(going)]

        return step

    def _step(self, rows: int) -> torch.Tensor:
        positions, each_row = self._positions[:rows], torch.arange(rows, device=self._device)
        seen = (torch.arange(LONGEST, device=self._device) <= positions[:, None])[:, None, None]

        def attend(
            layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float | None
        ) -> torch.Tensor:
            if layer == len(self._layers):  # while warming up
                self._layers.append((self._room_for(key), self._room_for(value)))
            keys, values = self._layers[layer]
            keys[each_row, :, positions], values[each_row, :, positions] = key.transpose(0, 1), value.transpose(0, 1)
            return attend_once(query.transpose(0, 1), keys[:rows], values[:rows], scale, seen)

        with attending(attend):
            return self._forward(self._tokens[:rows], positions)

    def _room_for(self, new: torch.Tensor) -> torch.Tensor:
        return new.new_zeros(len(self._tokens), new.shape[0], LONGEST, new.shape[2])
