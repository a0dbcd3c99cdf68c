"""Each rank steps its shard of the parameters: torchrun --standalone --nproc-per-node 2 sharded.py

Gradients are clipped by their global norm, which the ranks add up. The gathered result must match
a single process's. Ranks with a GPU each use NCCL, others gloo.
"""

import os

import torch
import torch.distributed as dist
from lockstep_ops import AdamW, clip_gradients

SIZES = [1 << 20, 768, 3072 * 768, 12]


def train(weights: list[torch.Tensor], gradients: list[torch.Tensor], *, sharded: bool) -> None:
    optimizer = AdamW(weights)
    for limit in (900.0, 500.0, 700.0):
        clip_gradients(gradients, limit, sharded=sharded)
        optimizer.step(gradients)


def main() -> None:
    ranks = int(os.environ["WORLD_SIZE"])
    has_own_gpu = torch.cuda.device_count() >= int(os.environ["LOCAL_WORLD_SIZE"])
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    dist.init_process_group("nccl" if has_own_gpu else "gloo")
    rank = dist.get_rank()

    # Every rank starts from the same values, padded so that shards are equal.
    torch.manual_seed(0)
    weights, gradients = (
        [torch.randn(ranks, -(-size // ranks)).cuda() for size in SIZES] for _ in range(2)
    )
    own_weights, own_gradients = (
        [tensor[rank].clone() for tensor in tensors] for tensors in (weights, gradients)
    )
    train(own_weights, own_gradients, sharded=True)
    train(weights, gradients, sharded=False)

    # The norms differ in their last bits, since they are added in another order.
    for shard, whole in zip(own_weights + own_gradients, weights + gradients, strict=True):
        sent = shard if has_own_gpu else shard.cpu()
        parts = [torch.empty_like(sent) for _ in range(ranks)]
        dist.all_gather(parts, sent)
        torch.testing.assert_close(torch.stack(parts).cuda(), whole)
    if rank == 0:
        print(f"{ranks} ranks over {dist.get_backend()} match the single process.")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
