"""Compares the extension with PyTorch's own results. Needs a GPU: python3 compare.py"""

import unittest

import torch
from lockstep_ops import AdamW, add_relu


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
