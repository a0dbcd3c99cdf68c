"""What a race is made of, and how lockstep and cuDNN enter one."""

import ctypes
import functools
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

Tensors = Sequence[Tensor]


@dataclass
class Call:
    """One way to do the work. A call that works in place has a `reset` for its inputs."""

    run: Callable[[], Tensors]
    reset: Callable[[], object] | None = None


Calls = Iterator[Call]


@dataclass
class Race:
    """`formula(*inputs)` is the reference on floats, and is what torch.compile gets.

    A contender may offer several calls, such as cuDNN's plans. Its fastest right one counts.
    """

    formula: Callable[..., Tensors]
    inputs: Tensors
    traffic: int  # the bytes that one ideal pass reads and writes
    contenders: Sequence[Callable[[], Calls]]


def bf16(*shape: int) -> Tensor:
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def floats(*shape: int) -> Tensor:
    return torch.empty(shape, device="cuda")


def scratch() -> Tensor:
    return torch.empty(8 << 20, device="cuda", dtype=torch.uint8)


def lockstep(name: str, outputs: Tensors, *arguments: Tensor | int) -> Call:
    path = Path(os.environ.get("BENCH_PEERS", "build/bench/bench_peers.so")).resolve()
    function = getattr(ctypes.CDLL(str(path)), name)

    def run() -> Tensors:
        words = [a.data_ptr() if isinstance(a, Tensor) else a for a in arguments]
        error = function(*map(ctypes.c_int64, [*words, torch.cuda.current_stream().cuda_stream]))
        if error:
            raise RuntimeError(f"CUDA error {error}")
        return outputs

    return Call(run)


class CudnnGraph:
    """A graph of cuDNN's frontend over PyTorch's tensors. A matrix becomes [rows, length, 1, 1]."""

    def __init__(self) -> None:
        import cudnn

        self.api = cudnn
        self.training = cudnn.norm_forward_phase.TRAINING
        self.inference = cudnn.norm_forward_phase.INFERENCE
        self.handle = cudnn.create_handle()
        self.ops = cudnn.pygraph(
            intermediate_data_type=cudnn.data_type.FLOAT,
            compute_data_type=cudnn.data_type.FLOAT,
            handle=self.handle,
        )
        self.bound: dict[Any, Tensor] = {}

    @staticmethod
    def layout(tensor: Tensor) -> tuple[list[int], list[int]]:
        if tensor.dim() == 4:
            return list(tensor.shape), list(tensor.stride())
        rows, length = tensor.view(-1, tensor.shape[-1]).shape
        return [rows, length, 1, 1], [length, 1, length, length]

    def input(self, tensor: Tensor) -> object:
        node = self.ops.tensor(
            *self.layout(tensor), data_type=tensor.dtype, is_pass_by_value=not tensor.is_cuda
        )
        self.bound[node] = tensor
        return node

    def number(self, value: float) -> object:
        return self.input(torch.full((1, 1, 1, 1), value))

    def plans(self, nodes: Sequence[Any], outputs: Tensors, checked: int | None = None) -> Calls:
        for node, tensor in zip(nodes, outputs, strict=False):
            extents, strides = self.layout(tensor)
            node.set_output(True).set_data_type(tensor.dtype).set_dim(extents).set_stride(strides)
            self.bound[node] = tensor
        self.ops.validate()
        self.ops.build_operation_graph()
        self.ops.create_execution_plans([self.api.heur_mode.A, self.api.heur_mode.FALLBACK])
        self.ops.check_support()
        for plan in range(min(self.ops.get_execution_plan_count(), 8)):
            try:
                self.ops.build_plan_at_index(plan)
            except (RuntimeError, self.api.cudnnGraphNotSupportedError):
                continue
            room = floats(self.ops.get_workspace_size_plan_at_index(plan) // 4 + 1)
            yield Call(functools.partial(self.execute, plan, room, outputs[:checked]))

    def execute(self, plan: int, room: Tensor, outputs: Tensors) -> Tensors:
        self.api.set_stream(handle=self.handle, stream=torch.cuda.current_stream().cuda_stream)
        self.ops.execute_plan_at_index(self.bound, room, plan, handle=self.handle)
        return outputs
