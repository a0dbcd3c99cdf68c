"""PyTorch on the workloads of indexed.cu. pytorch_peers.py runs it."""

import re
from collections.abc import Callable
from functools import partial

import torch
from pytorch_support import Figures, bf16, f32, meets, replayed_microseconds, seconds

Work = Callable[[], object]
MAKERS = {"bf16": bf16, "f32": f32}


def gather(table: torch.Tensor, indices: torch.Tensor, rows: torch.Tensor) -> None:
    rows.copy_(table[indices] * 1.7)


def scatter(table: torch.Tensor, indices: torch.Tensor, rows: torch.Tensor) -> None:
    table[indices] = rows * 1.7


def compiled(op: Callable[..., None], *tensors: torch.Tensor) -> Work:
    torch.compiler.reset()
    fused = torch.compile(op, dynamic=False)
    expected = [tensor.clone() for tensor in tensors]
    op(*expected)
    fused(*tensors)
    torch.testing.assert_close(list(tensors), expected)
    return partial(fused, *tensors)


def peer_of(kind: str, element: str, count: int, width: int, table_rows: int) -> tuple[Work, int]:
    """The peer for one of indexed.cu's rows, and the bytes that it moves."""
    table, rows = MAKERS[element](table_rows, width), MAKERS[element](count, width)
    moved = (3 if kind == "add" else 2) * rows.nbytes + 8 * count
    if kind in ("gather", "scatter"):
        indices = torch.randperm(count, device="cuda")
        return compiled(gather if kind == "gather" else scatter, table, indices, rows), moved
    indices = torch.randint(table_rows, (count,), device="cuda")
    if kind == "select":
        return partial(torch.index_select, table, 0, indices, out=rows), moved
    return partial(table.index_add_, 0, indices, rows), moved


def compare_indexed(ours: Figures) -> bool:
    print(f"\n{'indexed, GB/s':48} {'lockstep':>12} {'PyTorch':>12} {'ratio':>12}")
    gains: dict[str, list[float]] = {"gather": [], "scatter": [], "select": [], "add": []}
    for (name, column), rate in ours.items():
        found = re.fullmatch(r"(\w+) (\w+) \[(\d+),(\d+)\] of (\d+)", name)
        if found and column == "lockstep":
            kind, element, *shape = found.groups()
            peer, moved = peer_of(kind, element, *map(int, shape))
            theirs = moved * 1e-9 / seconds(peer)
            print(f"{name:48} {rate:12.0f} {theirs:12.0f} {rate / theirs:12.3f}", flush=True)
            gains[kind].append(rate / theirs)

    print(f"\n{'dropout, us':48} {'lockstep':>12} {'PyTorch':>12}")
    dropouts = []
    for name in [row for row, column in ours if column == "replayed"]:
        _, element, count = name.split()
        peer = partial(torch.native_dropout, MAKERS[element](int(count)), 0.1, train=True)
        theirs = replayed_microseconds(peer, 10)
        print(f"{name:48} {ours[name, 'replayed']:12.2f} {theirs:12.2f}", flush=True)
        dropouts.append(theirs / ours[name, "replayed"])

    return (
        meets("gather over torch.compile", gains["gather"][0], 0.98)
        & meets("scatter over torch.compile", gains["scatter"][0], 0.98)
        & meets("lowest over index_select", min(gains["select"]), 1.0)
        & meets("lowest over index_add_", min(gains["add"]), 1.0)
        & meets("lowest over native_dropout", min(dropouts), 1.0)
    )
