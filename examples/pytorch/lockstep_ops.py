"""Builds extension.cu on first import, and wraps its two operators."""

from pathlib import Path

import torch
from torch.utils.cpp_extension import load

HERE = Path(__file__).resolve().parent

load(
    name="lockstep_ops",
    sources=[str(HERE / "extension.cu")],
    extra_include_paths=[str(HERE.parents[1] / "include")],
    extra_cuda_cflags=["-O3"],
    is_python_module=False,
)


def add_relu(x: torch.Tensor, bias: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Returns x + bias and its ReLU, from one pass over float32 tensors of any layout."""
    shape = torch.broadcast_shapes(x.shape, bias.shape)
    total, activation = x.new_empty(shape), x.new_empty(shape)
    torch.ops.lockstep.add_relu(x, bias, total, activation)
    return total, activation


class AdamW:
    """AdamW over float32 tensors, with PyTorch's default betas and epsilon."""

    def __init__(
        self, weights: list[torch.Tensor], rate: float = 1e-3, decay: float = 1e-2
    ) -> None:
        self.weights = weights
        self.means = [torch.zeros_like(weight) for weight in weights]
        self.variances = [torch.zeros_like(weight) for weight in weights]
        self.rate = rate
        self.decay = decay
        self.steps = 0

    def step(self, gradients: list[torch.Tensor]) -> None:
        state = (self.weights, gradients, self.means, self.variances)
        torch.ops.lockstep.adamw(*state, self.steps + 1, self.rate, self.decay)
        self.steps += 1
