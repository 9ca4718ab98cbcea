"""What the two digit classifiers share: the data, the training loop and the score."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tqdm import tqdm

import oarlock
from oarlock.nn import functional as F

Model = Callable[[oarlock.Tensor], oarlock.Tensor]

BATCH_SIZE = 32


@dataclass(frozen=True)
class Digits:
    images: NDArray[np.float32]  # Rows of 8 x 8 pixels, from 0 to 1.
    labels: NDArray[np.int64]


@dataclass(frozen=True)
class Training:
    loss: float  # The mean over the last epoch.
    seconds: float


def load() -> tuple[Digits, Digits]:
    """scikit-learn's 1,797 handwritten digits: four fifths to train on, and a fifth held out."""
    pixels, labels = load_digits(return_X_y=True)
    images, labels = (pixels / 16).astype(np.float32), labels.astype(np.int64)
    train, test = train_test_split(
        np.arange(len(labels)), test_size=0.2, stratify=labels, random_state=0
    )
    return Digits(images[train], labels[train]), Digits(images[test], labels[test])


def train(
    model: Model,
    optimizer: oarlock.optimizer.Optimizer,
    data: Digits,
    epochs: int,
    title: str,
    after_epoch: Callable[[], object] = lambda: None,
) -> Training:
    """Trains on the default device. Every run sees the same batches in the same order."""
    shuffler = np.random.default_rng(0)
    mean_loss = float("nan")
    start = time.perf_counter()
    with tqdm(range(epochs), desc=title, unit="epoch", leave=False) as progress:
        for _ in progress:
            order = shuffler.permutation(len(data.labels))
            total = 0.0
            for first in range(0, len(order), BATCH_SIZE):
                rows = order[first : first + BATCH_SIZE]
                logits = model(oarlock.to_tensor(data.images[rows]))
                loss = F.cross_entropy(logits, oarlock.to_tensor(data.labels[rows]))
                loss.backward()
                optimizer.step()
                optimizer.clear_grad()
                total += float(loss) * len(rows)
            mean_loss = total / len(order)
            progress.set_postfix(loss=f"{mean_loss:.4f}", refresh=False)
            after_epoch()
    return Training(mean_loss, time.perf_counter() - start)


@oarlock.no_grad()
def accuracy(model: Model, data: Digits) -> float:
    logits = model(oarlock.to_tensor(data.images)).numpy()
    return float(np.mean(logits.argmax(axis=1) == data.labels))
