"""PyTorch on the workloads of rows.cu. pytorch_peers.py runs it."""

import statistics
from collections.abc import Callable
from functools import partial

import torch
from pytorch_support import Figures, Tensors, bf16, f32, meets, replayed_microseconds, seconds
from torch.nn import functional

RowOp = Callable[..., Tensors]


def rms_norm(x: torch.Tensor, weight: torch.Tensor) -> Tensors:
    return (functional.rms_norm(x, weight.shape, weight, 1e-5),)


def add_and_rms_norm(x: torch.Tensor, residual: torch.Tensor, weight: torch.Tensor) -> Tensors:
    total = x + residual
    return (total, *rms_norm(total, weight))


def layer_norm(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> Tensors:
    return (functional.layer_norm(x, weight.shape, weight, bias, 1e-5),)


def softmax(x: torch.Tensor) -> Tensors:
    return (x.softmax(-1),)


def to_fp8(x: torch.Tensor) -> Tensors:
    scale = x.abs().amax(-1, keepdim=True).float().clamp(min=1e-12) * (1 / 448)
    return (x * (1 / scale)).to(torch.float8_e4m3fn), scale


def workload(kind: str, rows: int, length: int) -> tuple[RowOp, list[torch.Tensor]]:
    if kind == "f32 softmax":
        return softmax, [f32(rows, length)]
    ops: dict[str, tuple[RowOp, int, int]] = {  # with how many matrices and vectors each takes
        "RMSNorm": (rms_norm, 1, 1),
        "add and RMSNorm": (add_and_rms_norm, 2, 1),
        "LayerNorm": (layer_norm, 1, 2),
        "softmax": (softmax, 1, 0),
        "to fp8": (to_fp8, 1, 0),
    }
    op, matrices, vectors = ops[kind]
    return op, [bf16(*shape) for shape in [(rows, length)] * matrices + [(length,)] * vectors]


def peers_of(name: str) -> tuple[list[Callable[[], Tensors]], int]:
    """Eager and compiled PyTorch for one of rows.cu's names, and the bytes that it moves."""
    kind, shape = name.rstrip("]").split(" [")
    op, inputs = workload(kind, *map(int, shape.split(",")))
    torch.compiler.reset()
    compiled = torch.compile(op, dynamic=False)
    results = op(*inputs)
    for found, expected in zip(compiled(*inputs), results, strict=True):
        tolerance = 0.13 if found.itemsize == 1 else 0.03
        torch.testing.assert_close(found.float(), expected.float(), rtol=tolerance, atol=0.02)
    return [partial(f, *inputs) for f in (op, compiled)], sum(t.nbytes for t in (*inputs, *results))


def compare_rows(ours: Figures) -> bool:
    print(f"\n{'rows, GB/s':48} {'lockstep':>12} {'eager':>12} {'compiled':>12}")
    gains = []
    for name in [row for row, column in ours if column == "lockstep"]:
        peers, moved = peers_of(name)
        eager, best = (moved * 1e-9 / seconds(peer) for peer in peers)
        print(f"{name:48} {ours[name, 'lockstep']:12.0f} {eager:12.0f} {best:12.0f}", flush=True)
        gains.append(ours[name, "lockstep"] / best)
    met = meets("geometric mean over torch.compile", statistics.geometric_mean(gains), 1.1)

    print(f"\n{'decoding, us':48} {'lockstep':>12} {'eager':>12} {'compiled':>12}")
    gains = []
    for name in [row for row, column in ours if column == "replayed"]:
        eager, best = map(replayed_microseconds, peers_of(name)[0])
        print(f"{name:48} {ours[name, 'replayed']:12.2f} {eager:12.2f} {best:12.2f}", flush=True)
        gains.append(min(eager, best) / ours[name, "replayed"])
    return meets("decoding, lowest over the faster peer", min(gains), 1.0) & met
