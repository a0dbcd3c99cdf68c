"""Compares the extension with PyTorch's own results. Needs a GPU: python3 compare.py"""

import unittest

import torch
from lockstep_ops import AdamW, add_relu, clip_gradients, layer_norm, rms_norm


def random(*shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda")


def layouts() -> list[torch.Tensor]:
    """Dense, sliced, permuted and empty tensors, each with 65 columns."""
    return [
        random(300, 65),
        random(7, 301, 131)[1:, ::2, 1::2],
        random(65, 3, 200).permute(2, 1, 0),
        random(0, 65),
        random(66)[1:],
    ]


class AgainstPyTorch(unittest.TestCase):
    def test_add_relu(self) -> None:
        for x in [*layouts(), random(9, 1).expand(9, 65)]:
            for bias in (random(65), random(), random(2, 1, 1, 1)):
                torch.testing.assert_close(
                    add_relu(x, bias), (x + bias, (x + bias).relu()), rtol=0, atol=0
                )

    def test_adamw(self) -> None:
        ours = AdamW(layouts(), rate=0.01)
        copies = [weight.clone() for weight in ours.weights]
        theirs = torch.optim.AdamW(copies, lr=0.01)
        for gradients in (layouts(), layouts(), [random(65).expand(w.shape) for w in copies]):
            for copy, gradient in zip(copies, gradients, strict=True):
                copy.grad = gradient.clone()
            ours.step(gradients)
            theirs.step()
        torch.testing.assert_close(ours.weights, copies)

    def test_rms_norm(self) -> None:
        cases = [*layouts(), random(9, 1).expand(9, 65), 0 * random(3, 65), random(5, 70001)]
        compiled = torch.compile(rms_norm, fullgraph=True)
        for function, x in [(rms_norm, x) for x in cases] + [(compiled, x) for x in cases[:3]]:
            inputs = (x.detach().requires_grad_(), random(x.shape[-1]).requires_grad_())
            of_y = torch.randn_like(x)
            ours = function(*inputs)
            theirs = torch.nn.functional.rms_norm(inputs[0], x.shape[-1:], inputs[1], 1e-6)
            torch.testing.assert_close(ours, theirs)
            torch.testing.assert_close(
                *(torch.autograd.grad(y, inputs, of_y) for y in (ours, theirs)),
                rtol=1e-4,
                atol=1e-4,
            )
        with self.assertRaisesRegex(RuntimeError, "one element for each"):
            rms_norm(random(4, 65), random(1))

    def test_layer_norm(self) -> None:
        cases = [*layouts(), random(300, 768), random(5, 70001)]
        compiled = torch.compile(layer_norm, fullgraph=True)
        for function, x in [(layer_norm, x) for x in cases] + [(compiled, cases[0])]:
            columns = [random(x.shape[-1]).requires_grad_() for _ in range(2)]
            inputs, of_y = (x.detach().requires_grad_(), *columns), torch.randn_like(x)
            both = (
                function(*inputs),
                torch.nn.functional.layer_norm(inputs[0], x.shape[-1:], *columns),
            )
            torch.testing.assert_close(*both)
            gradients = (torch.autograd.grad(y, inputs, of_y) for y in both)
            torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)
        bias = random(1000)
        flat = layer_norm(torch.full_like(bias, 123456.7), random(1000), bias)
        torch.testing.assert_close(flat, bias, rtol=0, atol=0)

    def test_clipping(self) -> None:
        for function in (clip_gradients, torch.compile(clip_gradients, fullgraph=True)):
            for limit in (1.0, 1e6):
                for gradients in (layouts(), layouts()[1:3]):
                    weights = [torch.zeros_like(gradient) for gradient in gradients]
                    for weight, gradient in zip(weights, gradients, strict=True):
                        weight.grad = gradient.clone()
                    norm = torch.nn.utils.clip_grad_norm_(weights, limit)
                    torch.testing.assert_close(function(gradients, limit), norm)
                    torch.testing.assert_close(gradients, [weight.grad for weight in weights])
        self.assertEqual(clip_gradients([], 1.0).item(), 0)

    def test_opcheck(self) -> None:
        for x in layouts():
            tracked = (x.detach().requires_grad_(), random(65).requires_grad_())
            torch.library.opcheck(torch.ops.lockstep.fused_add_relu, tracked)
        x = random(9, 65)
        torch.library.opcheck(torch.ops.lockstep.add_relu, (x, random(65), x + 1, x + 2))
        state = AdamW([random(300), random(9, 5).T])
        gradients = [torch.randn_like(weight) for weight in state.weights]
        lists = (state.weights, gradients, state.means, state.variances)
        torch.library.opcheck(torch.ops.lockstep.adamw, (*lists, 1, 0.01, 0.01))
        weight, scales = random(65), random(9, 1)
        torch.library.opcheck(torch.ops.lockstep.rms_norm, (x, weight, 1e-6, x + 1, scales))
        written = (x + 1, random(1, 65))
        torch.library.opcheck(
            torch.ops.lockstep.rms_norm_backward, (x + 2, x, weight, scales, *written)
        )
        torch.library.opcheck(torch.ops.lockstep.sum_squares, (gradients, random()))
        torch.library.opcheck(torch.ops.lockstep.clip, (gradients, random() ** 2 + 9, 1.0))

    def test_gradients(self) -> None:
        inputs = (random(9, 1, 65).requires_grad_(), random(4, 65).requires_grad_())
        weights = (random(9, 4, 65), random(9, 4, 65))
        total = inputs[0] + inputs[1]
        expected = torch.autograd.grad((total, total.relu()), inputs, weights)
        for function in (add_relu, torch.compile(add_relu, fullgraph=True)):
            gradients = torch.autograd.grad(function(*inputs), inputs, weights)
            torch.testing.assert_close(gradients, expected)

    def test_a_compiled_step(self) -> None:
        eager = AdamW([random(300), random(9, 5).T])
        compiled = AdamW([weight.clone() for weight in eager.weights])
        step = torch.compile(compiled.step, fullgraph=True)
        for _ in range(12):  # more than PyTorch would compile anew for
            gradients = [torch.randn_like(weight) for weight in eager.weights]
            eager.step(gradients)
            step(gradients)
        torch.testing.assert_close(compiled.weights, eager.weights, rtol=0, atol=0)

    def test_autograd_notices_writes(self) -> None:
        weight, factor = random(8).requires_grad_(), random(8)
        square, product = (weight * weight).sum(), (weight * factor).sum()
        AdamW([weight]).step([random(8)])
        torch.ops.lockstep.add_relu(random(8), random(8), random(8), factor)
        for loss in (square, product):
            with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
                loss.backward()
        with self.assertRaisesRegex(RuntimeError, "has no gradient"):
            torch.ops.lockstep.add_relu(weight, factor, random(8), random(8))

    def test_work_goes_on_the_current_stream(self) -> None:
        x, bias = random(100, 65), random(65)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            total, _ = add_relu(x, bias)
        x += 1
        graph.replay()
        torch.testing.assert_close(total, x + bias)

    def test_a_refusal_is_an_exception(self) -> None:
        x = random(8, 8)
        before = x.clone()
        with self.assertRaisesRegex(RuntimeError, "output 0 partly overlaps input 1"):
            torch.ops.lockstep.add_relu(x, x.T, x, random(8, 8))
        with self.assertRaisesRegex(RuntimeError, "one CUDA device"):
            add_relu(x, x.cpu())
        torch.testing.assert_close(x, before)


if __name__ == "__main__":
    unittest.main()
