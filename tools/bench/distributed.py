"""Two one-thread ranks against one process, and against PyTorch's DistributedDataParallel on Gloo.

Every rank has the batch that the lone process has, so two ranks at best double the throughput.
"""

import argparse
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tools.bench.mpi_environment import mpi_environment

LAYERS = 4
WARM_UP_STEPS = 3
RATE = 0.01
TITLES = {"oarlock": "oarlock", "torch": "PyTorch"}

Array = np.typing.NDArray[np.float32]
Step = Callable[[], float]


@dataclass(frozen=True)
class Model:
    """A perceptron with square layers, trained with momentum."""

    width: int
    batch: int

    def weights(self) -> Array:
        values = np.random.default_rng(0).standard_normal(
            (LAYERS, self.width, self.width), "float32"
        )
        return values * np.float32(math.sqrt(2 / self.width))

    def samples(self, rank: int) -> Array:
        return np.random.default_rng(1 + rank).standard_normal((self.batch, self.width), "float32")

    def __str__(self) -> str:
        return f"{LAYERS * self.width * (self.width + 1) / 1e6:.1f} M weights, batch {self.batch}"


# As much arithmetic in each, but the second has four times the gradients to send.
MODELS = [Model(width=512, batch=832), Model(width=1024, batch=208)]


def oarlock_step(model: Model) -> Step:
    import oarlock
    from oarlock import distributed, nn

    distributed.init_parallel_env()
    network = nn.Sequential()
    for weight in model.weights():
        linear = nn.Linear(model.width, model.width)
        linear.weight.set_value(weight)
        network.extend([linear, nn.ReLU()])
    parallel = oarlock.DataParallel(network)
    optimizer = oarlock.optimizer.Momentum(RATE, 0.9, parameters=parallel.parameters())
    x = oarlock.to_tensor(model.samples(distributed.get_rank()))

    def step() -> float:
        loss = parallel(x).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        return float(loss)

    return step


def torch_step(model: Model) -> Step:
    import torch

    rank, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    network: Any = torch.nn.Sequential()
    for weight in model.weights():
        linear = torch.nn.Linear(model.width, model.width)
        linear.load_state_dict({"weight": torch.tensor(weight.T), "bias": torch.zeros(model.width)})
        network.extend([linear, torch.nn.ReLU()])
    if ranks > 1:
        if not torch.distributed.is_initialized():
            store = Path(os.environ["STORE"]).as_uri()
            torch.distributed.init_process_group("gloo", store, rank=rank, world_size=ranks)
        network = torch.nn.parallel.DistributedDataParallel(network, gradient_as_bucket_view=True)
    optimizer = torch.optim.SGD(network.parameters(), RATE, 0.9, fused=True)
    x = torch.tensor(model.samples(rank))

    def step() -> float:
        loss = network(x).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return float(loss.detach())

    return step


def work(library: str, steps: int) -> None:
    results = []
    for model in MODELS:
        step = (oarlock_step if library == "oarlock" else torch_step)(model)
        for _ in range(WARM_UP_STEPS):
            step()
        start = time.perf_counter()
        losses = [step() for _ in range(steps)]
        results.append({"seconds": (time.perf_counter() - start) / steps, "loss": losses[-1]})
    print(json.dumps(results))


def measure(library: str, ranks: int, steps: int) -> list[dict[str, float]]:
    """What rank 0 found, for each model."""
    worker = [__file__, "--worker", library, "--steps", str(steps)]
    environment = {**mpi_environment(), "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
    with tempfile.TemporaryDirectory() as folder:
        if library == "oarlock":
            worker = ["-m", "oarlock.distributed.launch", "--nproc_per_node", str(ranks), *worker]
        environment |= {"WORLD_SIZE": str(ranks), "STORE": f"{folder}/store"}
        processes = [
            subprocess.Popen(
                [sys.executable, *worker],
                env={**environment, "RANK": str(rank)},
                stdout=subprocess.PIPE,
                text=True,
            )
            for rank in range(1 if library == "oarlock" else ranks)
        ]
        first, *_ = [process.communicate()[0] for process in processes]
    found = re.search(r"^(?:\[rank 0\] )?(\[\{.*)", first, re.MULTILINE)
    if not found or any(process.returncode for process in processes):
        raise SystemExit(f"{library} failed on {ranks} ranks")
    results: list[dict[str, float]] = json.loads(found[1])
    return results


def compare(rounds: int, steps: int) -> None:
    settings = [(library, ranks) for library in TITLES for ranks in (1, 2)]
    found = [{each: measure(*each, steps) for each in settings} for _ in range(rounds)]
    print("| Model | Library | Step, one rank | Step, two ranks | Samples a second | Against one |")
    print("| --- | --- | --- | --- | --- | --- |")
    for index, model in enumerate(MODELS):
        ours, theirs = (found[0][library, 2][index]["loss"] for library in TITLES)
        if not math.isclose(ours, theirs, rel_tol=1e-3):
            raise SystemExit(f"{model}: the libraries reach different losses, {ours} and {theirs}")
        for library, title in TITLES.items():
            one, two = (
                statistics.median(each[library, ranks][index]["seconds"] for each in found)
                for ranks in (1, 2)
            )
            print(
                f"| {model} | {title} | {one * 1e3:.1f} ms | {two * 1e3:.1f} ms "
                f"| {2 * model.batch / two:,.0f} | {2 * one / two:.2f} |"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="each starts every job anew")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--worker", choices=list(TITLES), help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        work(options.worker, options.steps)
    else:
        compare(options.rounds, options.steps)
