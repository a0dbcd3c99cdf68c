"""Runs the benchmarks that have PyTorch as a peer, then PyTorch on their rows, and checks bars.

Usage: pytorch_peers.py BINARY_DIRECTORY [RESULT_DIRECTORY]
It runs those that the directory holds.
Exits with 1 on an error or a wrong result, and with 2 on a missed bar.
"""

import csv
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch
from pytorch_indexed import compare_indexed
from pytorch_support import Figures, TensorOp, Tensors, bf16, f32, meets, seconds

Row = tuple[str, TensorOp, list[torch.Tensor], int]


def run_lockstep(program: Path, results: Path) -> tuple[Figures, bool]:
    """Returns the program's figures by row and column, and whether it met its own bars."""
    code = subprocess.run([program, results], check=False).returncode
    if code not in (0, 2):
        sys.exit(1)
    with results.open() as file:
        return {
            (row, column): float(value) for _, row, column, value in csv.reader(file)
        }, code == 0


def add(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return a + b


def dense(a: torch.Tensor) -> torch.Tensor:
    return a.contiguous()


def to_planes(a: torch.Tensor) -> torch.Tensor:
    planes = torch.empty(a.shape, device="cuda", dtype=torch.float16)
    return planes.copy_(a * (1 / 255)) if torch.compiler.is_compiling() else planes.copy_(a)


def strided_rows() -> Iterator[Row]:
    """Each row's name, op and inputs, and the bytes that it moves for each output element.

    Eager PyTorch would need a second pass to scale the image, so there it only converts.
    """
    yield "bf16 [65536,4096] + [4096]", add, [bf16(65536, 4096), bf16(4096)], 4
    yield "bf16 [256,256,56,56] + [256,1,1]", add, [bf16(256, 256, 56, 56), bf16(256, 1, 1)], 4
    yield "bf16 [2048,2048,7,7] + [2048,1,1]", add, [bf16(2048, 2048, 7, 7), bf16(2048, 1, 1)], 4
    heads = bf16(16, 4096, 32, 128).transpose(1, 2)
    yield "bf16 [16,4096,32,128], axes 1 and 2 swapped", dense, [heads], 4
    yield "bf16 left + right half of [32768,11008]", add, list(bf16(32768, 11008).chunk(2, 1)), 6
    yield "f32 columns 1 to 8193 of [16384,8195]", dense, [f32(16384, 8195)[:, 1:8193]], 8
    yield "f32 A + transpose(B), [8192,16384]", add, [f32(8192, 16384), f32(16384, 8192).T], 12
    yield "bf16 transpose [16384,16384]", dense, [bf16(16384, 16384).T], 4
    channels_last = bf16(256, 256, 56, 56).permute(0, 2, 3, 1)
    yield "bf16 NCHW -> NHWC [256,256,56,56]", dense, [channels_last], 4
    image = torch.randint(256, (64, 1080, 1920, 3), device="cuda", dtype=torch.uint8)
    yield "u8 [64,1080,1920,3] -> f16 planes", to_planes, [image.permute(0, 3, 1, 2)], 3


def compare_strided(ours: Figures) -> bool:
    print(f"\n{'strided, GB/s':48} {'lockstep':>12} {'eager':>12} {'compiled':>12}")
    over_eager, over_compiled = [], []
    for name, op, inputs, item_bytes in strided_rows():
        torch.compiler.reset()
        compiled = torch.compile(op, dynamic=False)
        expected = op(*inputs) / 255 if op is to_planes else op(*inputs)
        torch.testing.assert_close(compiled(*inputs), expected)
        gigabytes = expected.numel() * item_bytes * 1e-9
        eager, best = (gigabytes / seconds(partial(f, *inputs)) for f in (op, compiled))
        rate = ours[name, "lockstep"]
        print(f"{name:48} {rate:12.0f} {eager:12.0f} {best:12.0f}", flush=True)
        over_eager.append(rate / eager)
        over_compiled.append(rate / best)
    return meets("geometric mean over eager", statistics.geometric_mean(over_eager), 2.0) & meets(
        "geometric mean over torch.compile", statistics.geometric_mean(over_compiled), 1.0
    )


def sizes_from(members: int, size_at: Callable[[float], float]) -> list[int]:
    return [int(size_at(math.fmod(k * 0.6180339887498949, 1.0))) for k in range(1, members + 1)]


def call_and_replay(work: Callable[[], object]) -> tuple[float, float]:
    call = seconds(work)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    return call * 1e6, seconds(graph.replay) * 1e6


def size_lists() -> dict[str, list[int]]:
    return {
        "2000 of 1 to 4096": sizes_from(2000, lambda u: 1 + 4096 * u),
        "500 of 64 to 4 Mi": sizes_from(500, lambda u: 64 * 2 ** (16 * u)),
        "64 of 4 Mi": [4 << 20] * 64,
    }


def compare_batched(ours: Figures) -> bool:
    columns = ("direct", "prepared", "torch call", "torch graph")
    print(f"\n{'batched, us':48}", *(f"{column:>12}" for column in columns))
    replays = {}
    for title, sizes in size_lists().items():
        w, g, m, v = ([torch.rand(size, device="cuda") for size in sizes] for _ in range(4))
        steps = [torch.tensor(10.0, device="cuda") for _ in sizes]
        adamw = partial(
            torch._fused_adamw_,
            w,
            g,
            m,
            v,
            [],
            steps,
            lr=1e-3,
            beta1=0.9,
            beta2=0.999,
            weight_decay=1e-2,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )
        for op, work in (("AdamW", adamw), ("add", partial(torch._foreach_add_, w, g))):
            name = f"{op}, {title}"
            call, replays[name] = call_and_replay(work)
            cells = (ours[name, "direct us"], ours[name, "prepared us"], call, replays[name])
            print(f"{name:48}", *(f"{cell:12.1f}" for cell in cells), flush=True)
    small = "AdamW, 2000 of 1 to 4096"
    return meets("direct over replay", replays[small] / ours[small, "direct us"], 3.0) & meets(
        "prepared over replay", replays[small] / ours[small, "prepared us"], 6.0
    )


def compare_norms(ours: Figures) -> bool:
    columns = ("direct", "prepared", "torch call", "torch graph")
    print(f"\n{'norms, us':48}", *(f"{column:>12}" for column in columns))
    gains = {}
    for title, sizes in size_lists().items():
        name = f"norms, {title}"
        call, replay = call_and_replay(partial(torch._foreach_norm, [f32(size) for size in sizes]))
        cells = (ours[name, "direct us"], ours[name, "prepared us"], call, replay)
        print(f"{name:48}", *(f"{cell:12.1f}" for cell in cells), flush=True)
        gains[title] = replay / ours[name, "prepared us"]
    return meets("prepared norms over replay", gains["2000 of 1 to 4096"], 4.0)


def relu_backward(gradient: torch.Tensor, output: torch.Tensor) -> Tensors:
    passed = torch.where(output > 0, gradient, 0)
    return passed, passed.sum(0, dtype=torch.float32)


def moments(x: torch.Tensor) -> Tensors:
    wide = x.float()
    return wide.sum((0, 2, 3)), (wide * wide).sum((0, 2, 3))


def row_sums(x: torch.Tensor) -> Tensors:
    return (x.sum(1),)


def to_fp8_twice(x: torch.Tensor) -> Tensors:
    narrow = (x.float() * 64).to(torch.float8_e4m3fn)
    return narrow, narrow.T.contiguous(), x.abs().amax().float()


def reducing_rows() -> Iterator[tuple[str, Callable[..., Tensors], list[torch.Tensor], float]]:
    """Each row's name, op and inputs, and the bytes that it moves for each item."""
    pair = [bf16(32768, 4096), bf16(32768, 4096)]
    yield "bf16 ReLU backward, column sums [32768,4096]", relu_backward, pair, 6
    yield "bf16 channel moments [256,256,56,56]", moments, [bf16(256, 256, 56, 56)], 2
    yield "f32 row sums [16 Mi,12]", row_sums, [f32(16 << 20, 12)], 4 + 4 / 12
    yield "bf16 -> fp8, transpose, maximum [16384,16384]", to_fp8_twice, [bf16(16384, 16384)], 4


def compare_reductions(ours: Figures) -> bool:
    print(f"\n{'strided reductions, GB/s':48} {'lockstep':>12} {'eager':>12} {'compiled':>12}")
    over_compiled = []
    for name, op, inputs, item_bytes in reducing_rows():
        torch.compiler.reset()
        compiled = torch.compile(op, dynamic=False)
        for found, expected in zip(compiled(*inputs), op(*inputs), strict=True):
            torch.testing.assert_close(found.float(), expected.float(), rtol=1e-4, atol=1e-2)
        gigabytes = inputs[0].numel() * item_bytes * 1e-9
        eager, best = (gigabytes / seconds(partial(f, *inputs)) for f in (op, compiled))
        print(f"{name:48} {ours[name, 'lockstep']:12.0f} {eager:12.0f} {best:12.0f}", flush=True)
        over_compiled.append(ours[name, "lockstep"] / best)
    return meets("geometric mean over torch.compile", statistics.geometric_mean(over_compiled), 1.2)


def main() -> int:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    programs = Path(sys.argv[1]).resolve()
    comparisons = {
        "batched": compare_batched,
        "strided": compare_strided,
        "reductions": compare_norms,
        "strided_reductions": compare_reductions,
        "indexed": compare_indexed,
    }
    with tempfile.TemporaryDirectory() as scratch:
        results = Path(sys.argv[2] if len(sys.argv) == 3 else scratch)
        runs = {
            name: run_lockstep(programs / f"bench_{name}", results / f"{name}.csv")
            for name in comparisons
            if (programs / f"bench_{name}").exists()
        }
    if not runs:
        sys.exit(f"{programs} holds no benchmark")
    print(f"\nPyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
    verdicts = [comparisons[name](figures) & met for name, (figures, met) in runs.items()]
    return 0 if all(verdicts) else 2


if __name__ == "__main__":
    sys.exit(main())
