"""Builds the extension on first import, and fits its operators to autograd and torch.compile."""

from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch.utils.cpp_extension import load

HERE = Path(__file__).resolve().parent

load(
    name="lockstep_ops",
    sources=[str(HERE / "layers.cu"), str(HERE / "optimiser.cu")],
    extra_include_paths=[str(HERE.parents[1] / "include")],
    extra_cuda_cflags=["-O3", "--extended-lambda"],
    is_python_module=False,
)

Pair = tuple[torch.Tensor, torch.Tensor]


def write_nothing(*_: object) -> None:
    """What an operator that only writes into its arguments does while it is traced."""


NORMS = ("rms_norm", "rms_norm_backward", "layer_norm", "layer_norm_backward")
for name in ("add_relu", *NORMS, "adamw", "sum_squares", "clip"):
    torch.library.register_fake(f"lockstep::{name}", write_nothing)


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


def for_each_row(x: torch.Tensor) -> torch.Tensor:
    return x.new_empty((*x.shape[:-1], 1))


def for_each_column(x: torch.Tensor) -> torch.Tensor:
    return x.new_empty([1] * (x.dim() - 1) + [x.shape[-1]])


class RMSNorm(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, weight: torch.Tensor, epsilon: float) -> torch.Tensor:  # noqa: ANN401
        y, scales = x.new_empty(x.shape), for_each_row(x)
        torch.ops.lockstep.rms_norm(x, weight, epsilon, y, scales)
        ctx.save_for_backward(x, weight, scales)
        return y

    @staticmethod
    def backward(ctx: Any, of_y: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:  # noqa: ANN401
        x, weight, scales = ctx.saved_tensors
        of_x, of_weight = x.new_empty(x.shape), for_each_column(x)
        torch.ops.lockstep.rms_norm_backward(of_y, x, weight, scales, of_x, of_weight)
        return of_x, of_weight.flatten(), None


def rms_norm(x: torch.Tensor, weight: torch.Tensor, epsilon: float = 1e-6) -> torch.Tensor:
    """RMSNorm along the last axis of a float32 tensor of any layout. It has a first derivative."""
    y: torch.Tensor = RMSNorm.apply(x, weight, epsilon)
    return y


class LayerNorm(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(
        ctx: Any,  # noqa: ANN401
        x: torch.Tensor,
        weight: torch.Tensor,
        bias: torch.Tensor,
        epsilon: float,
    ) -> torch.Tensor:
        y, means, scales = x.new_empty(x.shape), for_each_row(x), for_each_row(x)
        torch.ops.lockstep.layer_norm(x, weight, bias, epsilon, y, means, scales)
        ctx.save_for_backward(x, weight, means, scales)
        return y

    @staticmethod
    def backward(ctx: Any, of_y: torch.Tensor) -> tuple[torch.Tensor | None, ...]:  # noqa: ANN401
        x, *saved = ctx.saved_tensors
        of_x, of_weight, of_bias = x.new_empty(x.shape), for_each_column(x), for_each_column(x)
        torch.ops.lockstep.layer_norm_backward(of_y, x, *saved, of_x, of_weight, of_bias)
        return of_x, of_weight.flatten(), of_bias.flatten(), None


def layer_norm(
    x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor, epsilon: float = 1e-5
) -> torch.Tensor:
    """The same for LayerNorm."""
    y: torch.Tensor = LayerNorm.apply(x, weight, bias, epsilon)
    return y


def clip_gradients(
    gradients: list[torch.Tensor], limit: float, *, sharded: bool = False
) -> torch.Tensor:
    """Scales float32 gradients in place to a joint norm of at most `limit`. Returns the old norm.

    With `sharded`, each rank has a part of the gradients, and the norm is that of them all.
    """
    squares = torch.empty(
        (), dtype=torch.float32, device=gradients[0].device if gradients else "cuda"
    )
    with torch.no_grad():
        torch.ops.lockstep.sum_squares(gradients, squares)
        if sharded:
            dist.all_reduce(squares)
        torch.ops.lockstep.clip(gradients, squares, limit)
    return squares.sqrt()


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
