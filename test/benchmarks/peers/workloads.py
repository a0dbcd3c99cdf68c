"""The workloads of race.py, each with its reference and its contenders."""

import functools
from collections.abc import Callable, Sequence

import torch
from contenders import Call, Calls, CudnnGraph, Race, Tensors, bf16, floats, lockstep, scratch
from torch import Tensor
from torch.nn import functional

EPSILON = 1e-5


def normalised(x: Tensor, weight: Tensor) -> Tensor:
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + EPSILON) * weight.float()


def rms_norm(rows: int, length: int) -> Race:
    x, w, y = bf16(rows, length), bf16(length), bf16(rows, length)

    def formula(x: Tensor, w: Tensor) -> Tensors:
        return [normalised(x.float(), w).to(x.dtype)]

    def ours() -> Calls:
        yield lockstep("rms_norm", [y], x, w, y, rows, length)

    def cudnn() -> Calls:
        g = CudnnGraph()
        nodes = g.ops.rmsnorm(g.inference, g.input(x), g.input(w), epsilon=g.number(EPSILON))
        yield from g.plans(nodes, [y])

    def quack() -> Calls:
        from quack.rmsnorm import rmsnorm_fwd

        yield Call(lambda: rmsnorm_fwd(x, w, eps=EPSILON)[:1])

    def liger() -> Calls:
        from liger_kernel.ops.rms_norm import rms_norm_forward

        yield Call(lambda: rms_norm_forward(x, w, EPSILON, 0.0, "gemma", None)[:1])

    def flashinfer() -> Calls:
        from flashinfer.norm.kernels.rmsnorm import rmsnorm_cute

        def run(early: bool) -> Tensors:
            rmsnorm_cute(x, w, y, EPSILON, enable_pdl=early)
            return [y]

        for early in (True, False):
            yield Call(functools.partial(run, early))

    def eager() -> Calls:
        yield Call(lambda: [functional.rms_norm(x, [length], w, EPSILON)])

    return Race(formula, [x, w], 2 * x.nbytes, [ours, cudnn, quack, liger, flashinfer, eager])


def add_rms_norm(rows: int, length: int) -> Race:
    x, r, y, added = (bf16(rows, length) for _ in range(4))
    w = bf16(length)

    def formula(x: Tensor, r: Tensor, w: Tensor) -> Tensors:
        total = x.float() + r.float()
        return [normalised(total, w).to(x.dtype), total.to(x.dtype)]

    def ours() -> Calls:
        yield lockstep("add_rms_norm", [y, added], x, r, w, y, added, rows, length)

    def cudnn() -> Calls:
        g = CudnnGraph()
        total = g.ops.add(g.input(x), g.input(r))
        nodes = g.ops.rmsnorm(g.inference, total, g.input(w), epsilon=g.number(EPSILON))
        yield from g.plans([nodes[0], total], [y, added])

    def quack() -> Calls:
        from quack.rmsnorm import rmsnorm_fwd

        yield Call(lambda: rmsnorm_fwd(x, w, residual=r, eps=EPSILON)[:2])

    def liger() -> Calls:
        from liger_kernel.ops.fused_add_rms_norm import fused_add_rms_norm_forward

        yield Call(lambda: fused_add_rms_norm_forward(x, r, w, EPSILON, 0.0, "gemma")[:2])

    def flashinfer() -> Calls:
        from flashinfer.norm.kernels.fused_add_rmsnorm import fused_add_rmsnorm_cute

        def run(early: bool) -> Tensors:
            fused_add_rmsnorm_cute(y, added, w, EPSILON, enable_pdl=early)
            return [y, added]

        for early in (True, False):
            yield Call(functools.partial(run, early), lambda: (y.copy_(x), added.copy_(r)))

    def eager() -> Calls:
        yield Call(lambda: [functional.rms_norm(total := x + r, [length], w, EPSILON), total])

    return Race(formula, [x, r, w], 4 * x.nbytes, [ours, cudnn, quack, liger, flashinfer, eager])


def rms_norm_backward(rows: int, length: int) -> Race:
    x, dy, dx = (bf16(rows, length) for _ in range(3))
    w, dw = bf16(length), bf16(length)
    scale = torch.rsqrt(x.float().square().mean(-1, keepdim=True) + EPSILON)

    def formula(x: Tensor, dy: Tensor, w: Tensor, scale: Tensor) -> Tensors:
        normal, g = x.float() * scale, dy.float() * w.float()
        dx = (g - normal * (g * normal).mean(-1, keepdim=True)) * scale
        return [t.to(x.dtype) for t in (dx, (dy.float() * normal).sum(0))]

    def ours() -> Calls:
        operands = (x, dy, w, scale, dx, dw, scratch())
        yield lockstep("rms_norm_backward", [dx, dw], *operands, rows, length)

    def cudnn() -> Calls:
        g = CudnnGraph()
        nodes = g.ops.rmsnorm_backward(*map(g.input, (dy, x, w, scale)), has_dbias=False)
        yield from g.plans(nodes, [dx, dw])

    def quack() -> Calls:
        from quack.rmsnorm import rmsnorm_bwd

        yield Call(lambda: rmsnorm_bwd(x, w, dy, scale.view(-1))[:2])

    def liger() -> Calls:
        from liger_kernel.ops import rms_norm as ops

        _, _, saved, block, warps, mode = ops.rms_norm_forward(x, w, EPSILON, 0.0, "gemma", None)
        settings = (0.0, mode, block, warps, False, None)
        yield Call(lambda: ops.rms_norm_backward(dy, x, w, saved, *settings))

    def eager() -> Calls:
        backward = torch.ops.aten._fused_rms_norm_backward
        yield Call(lambda: backward(dy, x, [length], scale, w, [True, True]))

    return Race(formula, [x, dy, w, scale], 3 * x.nbytes, [ours, cudnn, quack, liger, eager])


def layer_norm_backward(rows: int, length: int) -> Race:
    x, dy, dx = (bf16(rows, length) for _ in range(3))
    w, b, dw, db = (bf16(length) for _ in range(4))
    variance, mean = torch.var_mean(x.float(), -1, correction=0, keepdim=True)
    scale = torch.rsqrt(variance + EPSILON)

    def formula(x: Tensor, dy: Tensor, w: Tensor, mean: Tensor, scale: Tensor) -> Tensors:
        normal, g = (x.float() - mean) * scale, dy.float() * w.float()
        dx = (g - g.mean(-1, keepdim=True) - normal * (g * normal).mean(-1, keepdim=True)) * scale
        return [t.to(x.dtype) for t in (dx, (dy.float() * normal).sum(0), dy.float().sum(0))]

    def ours() -> Calls:
        operands = (x, dy, w, torch.cat([mean, scale], 1), dx, dw, db, scratch())
        yield lockstep("layer_norm_backward", [dx, dw, db], *operands, rows, length)

    def cudnn() -> Calls:
        g = CudnnGraph()
        nodes = g.ops.layernorm_backward(*map(g.input, (dy, x, w, mean, scale)))
        yield from g.plans(nodes, [dx, dw, db])

    def liger() -> Calls:
        from liger_kernel.ops.layer_norm import layer_norm_backward as backward

        yield Call(lambda: backward(dy, x, w, b, mean.view(-1), scale.view(-1)))

    def eager() -> Calls:
        backward = torch.ops.aten.native_layer_norm_backward
        yield Call(lambda: backward(dy, x, [length], mean, scale, w, b, [True] * 3))

    return Race(formula, [x, dy, w, mean, scale], 3 * x.nbytes, [ours, cudnn, liger, eager])


def softmax(rows: int, length: int) -> Race:
    x, y = bf16(rows, length), bf16(rows, length)

    def formula(x: Tensor) -> Tensors:
        return [x.softmax(-1)]

    def ours() -> Calls:
        yield lockstep("softmax", [y], x, y, scratch(), rows, length)

    def quack() -> Calls:
        from quack.softmax import softmax_fwd

        yield Call(lambda: [softmax_fwd(x)])

    def liger() -> Calls:
        from liger_kernel.ops.softmax import _softmax_forward

        yield Call(lambda: _softmax_forward(x)[:1])

    def eager() -> Calls:
        yield Call(lambda: formula(x))

    return Race(formula, [x], 2 * x.nbytes, [ours, quack, liger, eager])


def cross_entropy(rows: int, length: int) -> Race:
    x, losses = bf16(rows, length), floats(rows)
    labels = torch.randint(length, (rows,), device="cuda")

    def formula(x: Tensor, labels: Tensor) -> Tensors:
        return [functional.cross_entropy(x.float(), labels, reduction="none")]

    def ours() -> Calls:
        yield lockstep("cross_entropy", [losses], x, labels, losses, scratch(), rows, length)

    def quack() -> Calls:
        from quack.cross_entropy import cross_entropy_fwd

        yield Call(lambda: [cross_entropy_fwd(x, labels)])

    def liger() -> Calls:
        from liger_kernel.ops.cross_entropy import liger_cross_entropy_kernel as kernel

        # Its wrapper waits for the GPU, which no graph can hold. These are the wrapper's settings.
        def run() -> Tensors:
            operands = (x, length, labels, 1, None, losses, None, 1, None, 0, None, 0)
            settings = (length, rows, rows, 0.0, -100, 0.0, 0.0, "none", None, False, False, False)
            kernel[(rows,)](*operands, *settings, 32768, False, False, False, num_warps=32)
            return [losses]

        yield Call(run)

    def eager() -> Calls:
        yield Call(lambda: [functional.cross_entropy(x, labels, reduction="none")])

    return Race(formula, [x, labels], x.nbytes, [ours, quack, liger, eager])


def batch_norm(n: int, c: int, h: int, w: int, channels_last: bool) -> Race:
    layout = torch.channels_last if channels_last else torch.contiguous_format
    x = (bf16(n, c, h, w) + bf16(c, 1, 1)).contiguous(memory_format=layout)
    y, weight, bias = torch.empty_like(x), bf16(c).float(), bf16(c).float()

    def formula(x: Tensor, weight: Tensor, bias: Tensor) -> Tensors:
        return [functional.batch_norm(x, None, None, weight, bias, training=True, eps=EPSILON)]

    def ours() -> Calls:
        operands = (x, weight, bias, y, floats(c, 2), scratch())
        yield lockstep("batch_norm", [y], *operands, n, c, h * w, channels_last)

    def cudnn() -> Calls:
        g = CudnnGraph()
        running = [torch.ones(c, device="cuda") for _ in range(2)]
        operands = map(g.input, (x, weight, bias, *running))
        nodes = g.ops.batchnorm(*operands, g.number(EPSILON), g.number(0.1))
        yield from g.plans(nodes, [y, floats(c), floats(c), *running], checked=1)

    def eager() -> Calls:
        yield Call(lambda: formula(x, weight, bias))

    return Race(formula, [x, weight, bias], 2 * x.nbytes, [ours, cudnn, eager])


def batch_norm_nchw(n: int, c: int, h: int, w: int) -> Race:
    return batch_norm(n, c, h, w, channels_last=False)


def batch_norm_nhwc(n: int, c: int, h: int, w: int) -> Race:
    return batch_norm(n, c, h, w, channels_last=True)


GRADIENT_SHAPES = [(32768, 1024), (32768, 4096), (8192, 12288)]
SHAPES: dict[Callable[..., Race], Sequence[tuple[int, ...]]] = {
    rms_norm: [(1, 4096), (32, 4096), (256, 7168), (4096, 896), (32768, 4096)],
    add_rms_norm: [(32, 4096), (16384, 7168)],
    rms_norm_backward: GRADIENT_SHAPES,
    layer_norm_backward: GRADIENT_SHAPES,
    softmax: [(8, 128256), (4096, 32768), (1024, 262144)],
    cross_entropy: [(8192, 32000), (4096, 128256)],
    batch_norm_nchw: [(128, 256, 56, 56)],
    batch_norm_nhwc: [(128, 256, 56, 56)],
}
WORKLOADS = {
    f"{make.__name__} [{','.join(map(str, shape))}]": functools.partial(make, *shape)
    for make, shapes in SHAPES.items()
    for shape in shapes
}
