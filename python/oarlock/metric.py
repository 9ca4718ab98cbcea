"""Scores that add up over the batches of an epoch."""

import abc
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, cast, overload

import numpy as np

from oarlock import _left_out, _ops
from oarlock._numpy import Array, ArrayLike
from oarlock._tensor import Tensor

__all__ = ["Accuracy", "Auc", "Metric", "Precision", "Recall", "accuracy"]
__pure__ = ("accuracy", "_hits")

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    _Score = TypeVar("_Score", default=Any)  # So that a bare `Accuracy` is a whole type.
else:
    from typing import TypeVar

    _Score = TypeVar("_Score")


class Metric(abc.ABC):
    """Give `update` each batch's `compute`, then call `accumulate`. `reset` starts again."""

    def compute(self, *args: Any) -> Any:
        """The part of the work that is done with tensors. By default there is none."""
        return args

    @abc.abstractmethod
    def update(self, *args: Any, **kwargs: Any) -> Any: ...

    @abc.abstractmethod
    def accumulate(self) -> Any: ...

    @abc.abstractmethod
    def reset(self) -> None: ...

    @abc.abstractmethod
    def name(self) -> str | list[str]: ...


def _hits(scores: Tensor, label: Tensor, k: int) -> Tensor:
    """For each sample, whether each of its `k` best classes is the label."""
    if label.ndim == scores.ndim - 1:
        label = _ops.unsqueeze(label, -1)
    elif label.shape[-1] != 1:
        label = _ops.argmax(label, -1, True)
    try:  # Unlike a comparison of shapes, this also checks sizes that only a program knows.
        label = _ops.reshape(label, [*scores.shape[:-1], 1])
    except ValueError:
        raise ValueError(f"labels of {label.shape} do not match scores of {scores.shape}") from None
    return _ops.equal(_ops.topk(scores.detach(), k)[1], _ops.cast(label, "int64"))


def accuracy(
    input: Tensor,
    label: Tensor,
    k: int = 1,
    correct: Tensor | None = None,
    total: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """The share of rows of `input` that have the label among their `k` highest scores.

    `correct` and `total`, if given, are overwritten with the two counts.
    """
    right = _ops.any(_hits(input, label, k), -1)
    if correct is not None:
        _ops.copy_(correct, _ops.sum(right))
    if total is not None:
        _ops.fill_(total, right.size)
    return _ops.mean(_ops.cast(right, "float32"))


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


class Accuracy(Metric, Generic[_Score]):
    """How often the label is among the `k` best classes, for each `k` of `topk`.

    With one `k` results are numbers, and with several they are lists. Type checkers know which if
    `topk` is a tuple.
    """

    total: list[int]  # For each `k`, how many samples were right,
    count: list[int]  # and how many there were.

    @overload
    def __init__(
        self: "Accuracy[float]", topk: tuple[int] = (1,), name: str | None = None
    ) -> None: ...
    @overload
    def __init__(
        self: "Accuracy[list[float]]",
        topk: tuple[int, int, *tuple[int, ...]],
        name: str | None = None,
    ) -> None: ...
    @overload
    def __init__(self, topk: Sequence[int], name: str | None = None) -> None: ...
    def __init__(self, topk: Sequence[int] = (1,), name: str | None = None) -> None:
        if not topk or min(topk) < 1:
            raise ValueError(f"topk must hold positive integers, got {topk}")
        self.topk, self._name = topk, name or "acc"
        self.reset()

    def compute(self, pred: Tensor, label: Tensor, *args: Any) -> Tensor:
        """1 where a sample's best classes, in order, are its label: an index, or a one-hot row."""
        return _ops.cast(_hits(pred, label, min(max(self.topk), pred.shape[-1])), "float32")

    def update(self, correct: Tensor | ArrayLike, *args: Any) -> _Score:
        """Adds a result of `compute`, and returns the accuracy of that batch."""
        hits = np.asarray(correct)
        hits = hits.reshape(-1, hits.shape[-1])
        right = [int(np.count_nonzero(hits[:, :k])) for k in self.topk]
        self.total = [before + more for before, more in zip(self.total, right, strict=True)]
        self.count = [before + len(hits) for before in self.count]
        return self._shares(right, len(hits))

    def accumulate(self) -> _Score:
        return self._shares(self.total, self.count[0])

    def reset(self) -> None:
        self.total = [0 for _ in self.topk]
        self.count = [0 for _ in self.topk]

    def name(self) -> list[str]:
        return [f"{self._name}_top{k}" for k in self.topk] if max(self.topk) > 1 else [self._name]

    def _shares(self, right: list[int], samples: int) -> _Score:
        shares = [_share(each, samples) for each in right]
        return cast(_Score, shares if len(shares) > 1 else shares[0])


def _binary_outcomes(preds: Tensor | ArrayLike, labels: Tensor | ArrayLike) -> tuple[Array, Array]:
    """The probability of the positive class, and whether it is the right one, as two vectors."""
    chances, truth = np.asarray(preds).ravel(), np.asarray(labels).ravel()
    if len(chances) != len(truth):
        raise ValueError(f"there are {len(chances)} predictions for {len(truth)} labels")
    if not ((chances >= 0) & (chances <= 1)).all():
        raise ValueError("predictions must be probabilities, from 0 to 1")
    if not np.isin(truth, (0, 1)).all():
        raise ValueError("labels must be 0 or 1")
    return chances, truth == 1


class Precision(Metric):
    """Of the samples with a probability of 0.5 or more, the share whose label is 1."""

    def __init__(self, name: str = "precision") -> None:
        self._name = name
        self.reset()

    def update(self, preds: Tensor | ArrayLike, labels: Tensor | ArrayLike) -> None:
        chances, positive = _binary_outcomes(preds, labels)
        chosen = positive[chances >= 0.5]
        self.tp += int(chosen.sum())
        self.fp += int((~chosen).sum())

    def accumulate(self) -> float:
        return _share(self.tp, self.tp + self.fp)

    def reset(self) -> None:
        self.tp: int = 0
        self.fp: int = 0

    def name(self) -> str:
        return self._name


class Recall(Metric):
    """Of the samples whose label is 1, the share with a probability of 0.5 or more."""

    def __init__(self, name: str = "recall") -> None:
        self._name = name
        self.reset()

    def update(self, preds: Tensor | ArrayLike, labels: Tensor | ArrayLike) -> None:
        chances, positive = _binary_outcomes(preds, labels)
        found = chances[positive] >= 0.5
        self.tp += int(found.sum())
        self.fn += int((~found).sum())

    def accumulate(self) -> float:
        return _share(self.tp, self.tp + self.fn)

    def reset(self) -> None:
        self.tp: int = 0
        self.fn: int = 0

    def name(self) -> str:
        return self._name


class Auc(Metric):
    """The area under the ROC curve, with probabilities rounded down to `num_thresholds` steps."""

    def __init__(self, curve: str = "ROC", num_thresholds: int = 4095, name: str = "auc") -> None:
        if curve != "ROC":
            raise NotImplementedError(f'the only curve is "ROC", got {curve!r}')
        if num_thresholds < 1:
            raise ValueError(f"num_thresholds must be positive, got {num_thresholds}")
        self._steps, self._name = num_thresholds, name
        self.reset()

    def update(self, preds: Tensor | ArrayLike, labels: Tensor | ArrayLike) -> None:
        """`preds` has a row for each sample, with the probabilities of 0 and of 1."""
        rows = np.asarray(preds)
        if rows.ndim != 2 or rows.shape[1] != 2:
            raise ValueError(f"predictions must have the shape [samples, 2], got {[*rows.shape]}")
        chances, positive = _binary_outcomes(rows[:, 1], labels)
        steps = (chances.astype(np.promote_types(chances.dtype, "f4")) * self._steps).astype(int)
        np.add.at(self._counts, (positive.astype(int), steps), 1)

    def accumulate(self) -> float:
        # The chance that a positive sample outranks a negative one, with a tie counting half.
        negatives, positives = self._counts
        outranked = np.cumsum(negatives) - negatives / 2
        return _share(float(positives @ outranked), float(positives.sum() * negatives.sum()))

    def reset(self) -> None:
        self._counts = np.zeros([2, self._steps + 1])  # By label, and by step.

    def name(self) -> str:
        return self._name


_left_out.explain_misses(__name__)
