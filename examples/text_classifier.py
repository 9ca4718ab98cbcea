"""Trains a two-way LSTM to tell praise from blame in made-up reviews.

It also runs under Paddle: change the line that imports oarlock.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import oarlock as paddle

FILLERS = ["the", "film", "plot", "cast", "was", "really", "quite", "and"]
PRAISE = ["good", "great", "moving"]
BLAME = ["bad", "dull", "clumsy"]
IDS = {word: index for index, word in enumerate(["<pad>", "not", *FILLERS, *PRAISE, *BLAME])}


class Review(NamedTuple):
    words: list[str]
    is_praise: bool


class Reviews(paddle.io.Dataset[Review]):
    """A "not" turns a verdict round only if it comes first, so counting words is not enough."""

    def __init__(self, count: int, seed: int) -> None:
        random = np.random.default_rng(seed)
        self.reviews = []
        for _ in range(count):
            words = list(random.choice(FILLERS, random.integers(1, 10)))
            is_kind, has_not = random.random() < 0.5, random.random() < 0.7
            verdict = str(random.choice(PRAISE if is_kind else BLAME))
            for word in [verdict, "not"] if has_not else [verdict]:
                words.insert(random.integers(len(words) + 1), word)
            is_turned = "not" in words[: words.index(verdict)]
            self.reviews.append(Review(words, is_kind != is_turned))

    def __len__(self) -> int:
        return len(self.reviews)

    def __getitem__(self, index: int) -> Review:
        return self.reviews[index]


def padded(reviews: Sequence[Review]) -> list[NDArray[np.int64]]:
    """A batch's word ids, lengths and labels."""
    lengths = np.array([len(review.words) for review in reviews], np.int64)
    ids = np.zeros([len(reviews), lengths.max()], np.int64)
    for row, review in zip(ids, reviews, strict=True):
        row[: len(review.words)] = [IDS[word] for word in review.words]
    return [ids, lengths, np.array([[review.is_praise] for review in reviews], np.int64)]


class Classifier(paddle.nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = paddle.nn.Embedding(len(IDS), 16, padding_idx=IDS["<pad>"])
        self.lstm = paddle.nn.LSTM(16, 24, direction="bidirect")
        self.head = paddle.nn.Linear(2 * 24, 2)

    def forward(self, ids: paddle.Tensor, lengths: paddle.Tensor) -> paddle.Tensor:
        _, (hidden, _) = self.lstm(self.embedding(ids), sequence_length=lengths)
        return self.head(paddle.concat([hidden[0], hidden[1]], axis=1))


def accuracy(model: Classifier, reviews: Reviews) -> float:
    metric = paddle.metric.Accuracy()
    model.eval()
    with paddle.no_grad():
        for ids, lengths, labels in paddle.io.DataLoader(
            reviews, batch_size=128, collate_fn=padded
        ):
            metric.update(metric.compute(model(ids, lengths), labels))
    return float(metric.accumulate())


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="text_classifier", description=__doc__)
    parser.add_argument("--epochs", type=int, default=6, help="in all, with those of --checkpoint")
    parser.add_argument("--checkpoint", help="a file to go on from, and to save to each epoch")
    options = parser.parse_args(arguments)

    paddle.seed(0)
    model = Classifier()
    schedule = paddle.optimizer.lr.StepDecay(0.02, step_size=4, gamma=0.5)
    optimizer = paddle.optimizer.Adam(schedule, parameters=model.parameters())
    # `bazel run` starts a program elsewhere than where the user stands.
    start = os.environ.get("BUILD_WORKING_DIRECTORY", "")
    path = options.checkpoint and os.path.join(start, options.checkpoint)
    done = 0
    if path and os.path.exists(path):
        checkpoint: Any = paddle.load(path)
        model.set_state_dict(checkpoint["model"])
        optimizer.set_state_dict(checkpoint["optimizer"])
        done = checkpoint["epochs"]

    held_out = Reviews(256, seed=0)
    for epoch in range(done + 1, options.epochs + 1):
        model.train()
        losses = []
        reviews = Reviews(512, seed=epoch)
        for ids, lengths, labels in paddle.io.DataLoader(reviews, batch_size=32, collate_fn=padded):
            loss = paddle.nn.functional.cross_entropy(model(ids, lengths), labels)
            loss.backward()
            optimizer.step()
            optimizer.clear_grad()
            losses.append(loss.item())
        schedule.step()
        print(
            f"epoch {epoch}  loss {np.mean(losses):.6f}  accuracy {accuracy(model, held_out):.1%}"
        )
        if path:
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            paddle.save({**state, "epochs": epoch}, path)
    return 0


if __name__ == "__main__":
    sys.exit(main())
