"""Losses of distances, margins and likelihoods as layers."""

from typing import overload

from oarlock import _ops
from oarlock._keywords import also_named
from oarlock._tensor import Tensor
from oarlock.nn._basic import StandardLayer
from oarlock.nn._loss_layers import _Loss
from oarlock.nn.functional import _losses
from oarlock.nn.functional._losses import Distance

__pure__ = True


class PairwiseDistance(StandardLayer):
    """`functional.pairwise_distance`."""

    @overload
    def __init__(
        self, p: float = 2.0, epsilon: float = 1e-6, keepdim: bool = False, name: str | None = None
    ) -> None: ...
    @overload
    def __init__(
        self, p: float = 2.0, *, eps: float, keepdim: bool = False, name: str | None = None
    ) -> None: ...
    @also_named({"eps": "epsilon"})  # type: ignore[misc]
    def __init__(
        self, p: float = 2.0, epsilon: float = 1e-6, keepdim: bool = False, name: str | None = None
    ) -> None:
        super().__init__(name)
        self.p = p
        self.epsilon = epsilon
        self.keepdim = keepdim

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        return _ops.pairwise_distance(x, y, self.p, self.epsilon, self.keepdim)


class MarginRankingLoss(_Loss):
    """`functional.margin_ranking_loss`."""

    def __init__(
        self, margin: float = 0.0, reduction: str = "mean", name: str | None = None
    ) -> None:
        super().__init__(reduction, name)
        self.margin = margin

    def forward(self, input: Tensor, other: Tensor, label: Tensor) -> Tensor:
        return _ops.margin_ranking_loss(input, other, label, self.margin, self.reduction)


class HingeEmbeddingLoss(_Loss):
    """`functional.hinge_embedding_loss`."""

    def __init__(
        self, margin: float = 1.0, reduction: str = "mean", name: str | None = None
    ) -> None:
        super().__init__(reduction, name)
        self.margin = margin

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return _ops.hinge_embedding_loss(input, label, self.margin, self.reduction)


class CosineEmbeddingLoss(_Loss):
    """`functional.cosine_embedding_loss`."""

    def __init__(
        self, margin: float = 0.0, reduction: str = "mean", name: str | None = None
    ) -> None:
        super().__init__(reduction, name)
        self.margin = margin

    def forward(self, input1: Tensor, input2: Tensor, label: Tensor) -> Tensor:
        return _ops.cosine_embedding_loss(input1, input2, label, self.margin, self.reduction)


class TripletMarginLoss(_Loss):
    """`functional.triplet_margin_loss`."""

    def __init__(
        self,
        margin: float = 1.0,
        p: float = 2.0,
        epsilon: float = 1e-6,
        swap: bool = False,
        reduction: str = "mean",
        name: str | None = None,
    ) -> None:
        super().__init__(reduction, name)
        self.margin = margin
        self.p = p
        self.epsilon = epsilon
        self.swap = swap

    def forward(self, input: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        return _ops.triplet_margin_loss(
            input, positive, negative, self.margin, self.p, self.epsilon, self.swap, self.reduction
        )


class SoftMarginLoss(_Loss):
    """`functional.soft_margin_loss`."""

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return _ops.soft_margin_loss(input, label, self.reduction)


class MultiLabelSoftMarginLoss(_Loss):
    """`functional.multi_label_soft_margin_loss`."""

    def __init__(
        self, weight: Tensor | None = None, reduction: str = "mean", name: str | None = None
    ) -> None:
        super().__init__(reduction, name)
        self.weight = weight

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return _ops.multi_label_soft_margin_loss(input, label, self.weight, self.reduction)


class MultiMarginLoss(_Loss):
    """`functional.multi_margin_loss`."""

    def __init__(
        self,
        p: int = 1,
        margin: float = 1.0,
        weight: Tensor | None = None,
        reduction: str = "mean",
        name: str | None = None,
    ) -> None:
        super().__init__(reduction, name)
        self.p = p
        self.margin = margin
        self.weight = weight

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return _ops.multi_margin_loss(
            input, label, self.p, self.margin, self.weight, self.reduction
        )


class PoissonNLLLoss(_Loss):
    """`functional.poisson_nll_loss`."""

    def __init__(
        self,
        log_input: bool = True,
        full: bool = False,
        epsilon: float = 1e-8,
        reduction: str = "mean",
        name: str | None = None,
    ) -> None:
        super().__init__(reduction, name)
        self.log_input = log_input
        self.full = full
        self.epsilon = epsilon

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return _ops.poisson_nll_loss(
            input, label, self.log_input, self.full, self.epsilon, self.reduction
        )


class GaussianNLLLoss(_Loss):
    """`functional.gaussian_nll_loss`."""

    def __init__(
        self,
        full: bool = False,
        epsilon: float = 1e-6,
        reduction: str = "mean",
        name: str | None = None,
    ) -> None:
        super().__init__(reduction, name)
        self.full = full
        self.epsilon = epsilon

    def forward(self, input: Tensor, label: Tensor, variance: Tensor) -> Tensor:
        return _ops.gaussian_nll_loss(
            input, label, variance, self.full, self.epsilon, self.reduction
        )


class MultiLabelMarginLoss(_Loss):
    """`functional.multi_label_margin_loss`."""

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return _ops.multi_label_margin_loss(input, label, self.reduction)


class TripletMarginWithDistanceLoss(_Loss):
    """`TripletMarginLoss` with a distance of your own."""

    def __init__(
        self,
        distance_function: Distance | None = None,
        margin: float = 1.0,
        swap: bool = False,
        reduction: str = "mean",
        name: str | None = None,
    ) -> None:
        super().__init__(reduction, name)
        self.distance_function = distance_function
        self.margin = margin
        self.swap = swap

    def forward(self, input: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        return _losses.triplet_margin_with_distance_loss(
            input,
            positive,
            negative,
            self.distance_function,
            self.margin,
            self.swap,
            self.reduction,
        )
