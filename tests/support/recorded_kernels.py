"""A stand-in for a CUDA graph, with its rules: a replay runs the recorded operators on the recorded tensors."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from dot_reflex.server._torch._attention import _attend


class _Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        if operator.namespace == "dot_reflex":  # a graph holds its kernels, and not its Python
            with self:
                return _attend._init_fn(*arguments)
        result = operator(*arguments, **options or {})
        assert "lift_fresh" not in operator.name(), "a graph cannot copy from the host"
        assert all(map(torch.is_tensor, tree_leaves(result))), f"a graph cannot wait for {operator}"
        self.calls.append((operator, arguments, options or {}, tree_leaves(result)))
        return result


def capture(forward, device):
    def replay():
        for operator, arguments, options, outputs in recorder.calls:
            for recorded, fresh in zip(outputs, tree_leaves(operator(*arguments, **options)), strict=True):
                if recorded.data_ptr() != fresh.data_ptr():
                    recorded.copy_(fresh)
        return output

    forward()
    with _Recorder() as recorder:
        output = forward()
    return replay
