"""Timing, bars and random tensors for the comparisons with PyTorch."""

from collections.abc import Callable

import torch
from triton.testing import do_bench

Figures = dict[tuple[str, str], float]
Tensors = tuple[torch.Tensor, ...]
TensorOp = Callable[..., torch.Tensor]


def seconds(work: Callable[[], object]) -> float:
    return float(do_bench(work, return_mode="median")) * 1e-3


def meets(name: str, value: float, bar: float) -> bool:
    print(f"bar {'met' if value >= bar else 'MISSED'}: {name}: {value:.3f} (>= {bar:.2f})")
    return value >= bar


def bf16(*shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def f32(*shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda")
