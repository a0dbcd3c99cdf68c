"""Timing, bars and random tensors for the comparisons with PyTorch."""

import statistics
from collections.abc import Callable

import torch
from triton.testing import do_bench

Figures = dict[tuple[str, str], float]
Tensors = tuple[torch.Tensor, ...]
TensorOp = Callable[..., torch.Tensor]


def seconds(work: Callable[[], object]) -> float:
    return float(do_bench(work, return_mode="median")) * 1e-3


def queued_seconds(work: Callable[[], object]) -> float:
    """As the CUDA programs do it: each sample is queued behind an untimed run."""
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times = []
    for _ in range(9):
        work()
        start.record()
        work()
        stop.record()
        stop.synchronize()
        times.append(float(start.elapsed_time(stop)) * 1e-3)
    return statistics.median(times)


def replayed_microseconds(work: Callable[[], object], calls: int = 100) -> float:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(calls):
            work()
    return queued_seconds(graph.replay) * 1e6 / calls


def meets(name: str, value: float, bar: float) -> bool:
    print(f"bar {'met' if value >= bar else 'MISSED'}: {name}: {value:.3f} (>= {bar:.2f})")
    return value >= bar


def bf16(*shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def f32(*shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda")
