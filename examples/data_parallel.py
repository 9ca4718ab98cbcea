"""Trains a classifier of two spirals on any number of ranks, and resumes from its checkpoint.

python -m oarlock.distributed.launch --nproc_per_node 2 examples/data_parallel.py spirals.pdparams
"""

import argparse
import math
from pathlib import Path

import oarlock
from oarlock import distributed, io, nn

SAMPLES = 960
BATCH = 48  # Over all the ranks.


def spirals() -> io.TensorDataset:
    labels = oarlock.arange(SAMPLES, device="cpu") % 2
    radii = oarlock.linspace(0.1, 1, SAMPLES, device="cpu")
    angles = 2 * math.pi * radii + math.pi * labels
    return io.TensorDataset(
        [oarlock.stack([radii * angles.cos(), radii * angles.sin()], 1), labels]
    )


def train(checkpoint: Path, epochs: int, device: str) -> None:
    distributed.init_parallel_env()
    oarlock.set_device(device)
    oarlock.seed(0)
    layers = [nn.Linear(2, 64), nn.SyncBatchNorm(64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()]
    model = oarlock.DataParallel(nn.Sequential(*layers, nn.Linear(64, 2)))
    optimizer = oarlock.optimizer.Momentum(0.1, parameters=model.parameters())
    first_epoch = 0
    if checkpoint.exists():
        state = oarlock.load(checkpoint)
        model.set_state_dict(state["model"])
        optimizer.set_state_dict(state["optimizer"])
        first_epoch = state["epochs"]

    data = spirals()
    sampler = io.DistributedBatchSampler(data, BATCH // distributed.get_world_size(), shuffle=True)
    for epoch in range(first_epoch, epochs):
        sampler.set_epoch(epoch)
        total = oarlock.zeros([])
        for points, labels in io.DataLoader(data, batch_sampler=sampler):
            loss = nn.functional.cross_entropy(model(points), labels)
            loss.backward()
            optimizer.step()
            optimizer.clear_grad()
            total += loss.detach()
        distributed.all_reduce(total, distributed.ReduceOp.AVG)
        if distributed.get_rank() == 0:
            # One file, which `save` replaces whole or not at all.
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            oarlock.save({**state, "epochs": epoch + 1}, checkpoint)
            print(f"epoch {epoch + 1}: loss {total.item() / len(sampler):.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--device", choices=["cpu", "npu"], default="cpu")
    train(**vars(parser.parse_args()))
