"""Builds extension.cu on first import, and fits its operators to autograd and torch.compile."""

from pathlib import Path
from typing import Any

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

Pair = tuple[torch.Tensor, torch.Tensor]


def write_nothing(*_: object) -> None:
    """What an operator that only writes into its arguments does while it is traced."""


torch.library.register_fake("lockstep::add_relu", write_nothing)
torch.library.register_fake("lockstep::adamw", write_nothing)


def empty_results(x: torch.Tensor, bias: torch.Tensor) -> Pair:
    shape = torch.broadcast_shapes(x.shape, bias.shape)
    return x.new_empty(shape), x.new_empty(shape)


def forward(x: torch.Tensor, bias: torch.Tensor) -> Pair:
    results = empty_results(x, bias)
    torch.ops.lockstep.add_relu(x, bias, *results)
    return results


def save(ctx: Any, inputs: Pair, output: Pair) -> None:  # noqa: ANN401
    ctx.shapes = [tensor.shape for tensor in inputs]
    ctx.save_for_backward(output[1])


def backward(ctx: Any, of_total: torch.Tensor, of_activation: torch.Tensor) -> Pair:  # noqa: ANN401
    (activation,) = ctx.saved_tensors
    gradient = of_total + of_activation.masked_fill(activation <= 0, 0)
    return gradient.sum_to_size(ctx.shapes[0]), gradient.sum_to_size(ctx.shapes[1])


differentiable = torch.library.custom_op("lockstep::fused_add_relu", forward, mutates_args=())
differentiable.register_fake(empty_results)
differentiable.register_autograd(backward, setup_context=save)


def add_relu(x: torch.Tensor, bias: torch.Tensor) -> Pair:
    """Returns x + bias and its ReLU, from one pass over float32 tensors of any layout."""
    total, activation = torch.ops.lockstep.fused_add_relu(x, bias)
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
        with torch.no_grad():
            torch.ops.lockstep.adamw(*state, self.steps + 1, self.rate, self.decay)
        self.steps += 1
