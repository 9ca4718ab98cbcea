"""Output layers that do not score every class for every sample."""

from collections.abc import Sequence
from itertools import pairwise

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn._basic import StandardLayer, positive_size
from oarlock.nn._parameter import OptionalAttr, Parameter, WeightAttr
from oarlock.nn.functional import _losses

__pure__ = True


class HSigmoidLoss(StandardLayer):
    """`functional.hsigmoid_loss`. With `is_custom`, `num_classes` counts the tree's inner nodes."""

    def __init__(
        self,
        feature_size: int,
        num_classes: int,
        weight_attr: WeightAttr = None,
        bias_attr: OptionalAttr = None,
        is_custom: bool = False,
        is_sparse: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.feature_size = positive_size("feature_size", feature_size)
        self.num_classes = positive_size("num_classes", num_classes)
        if num_classes < 2 and not is_custom:
            raise ValueError(f"num_classes must be at least 2, got {num_classes}")
        nodes = num_classes if is_custom else num_classes - 1
        self.weight = self.create_parameter([nodes, feature_size], weight_attr)
        self.weight._sparse_rows = bool(is_sparse and is_custom)
        self.bias = self._optional_parameter([nodes, 1], bias_attr, is_bias=True)

    def forward(
        self,
        input: Tensor,
        label: Tensor,
        path_table: Tensor | None = None,
        path_code: Tensor | None = None,
    ) -> Tensor:
        return _ops.hsigmoid_loss(
            input, label, self.num_classes, self.weight, self.bias, path_table, path_code
        )


class AdaptiveLogSoftmaxWithLoss(StandardLayer):
    """A softmax in two levels, for classes that are numbered from the most frequent.

    The head scores the classes below the first of `cutoffs`, and a cluster for each later range.
    Each cluster has `div_value` times fewer features than the one before. A call returns each
    label's log-probability, and minus their mean.
    """

    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        weight_attr: WeightAttr = None,
        bias_attr: WeightAttr = None,
        div_value: float = 4.0,
        head_bias: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.in_features = positive_size("in_features", in_features)
        self.n_classes = positive_size("n_classes", n_classes)
        self.cutoffs = [*(positive_size("cutoffs", each) for each in cutoffs), n_classes]
        if len(self.cutoffs) < 2 or any(end <= start for start, end in pairwise(self.cutoffs)):
            raise ValueError(f"cutoffs must rise, and stay below {n_classes}, got {cutoffs}")
        self.div_value = div_value
        self.shortlist_size = self.cutoffs[0]
        self.n_clusters = len(self.cutoffs) - 1
        self.head_size = self.shortlist_size + self.n_clusters
        self.head_weight = self.create_parameter([in_features, self.head_size], weight_attr)
        self.head_bias = self._optional_parameter(
            [self.head_size], bias_attr if head_bias else False, is_bias=True
        )
        for cluster, (start, end) in enumerate(pairwise(self.cutoffs)):
            features = int(in_features // div_value ** (cluster + 1))
            for part, shape in enumerate([[in_features, features], [features, end - start]]):
                self.add_parameter(
                    f"tail_{cluster}_{part}", self.create_parameter(shape, weight_attr)
                )

    @property
    def tail_weights(self) -> list[list[Parameter]]:
        """For each cluster, the map to its features and the map from those to its classes."""
        return [
            [getattr(self, f"tail_{cluster}_{part}") for part in range(2)]
            for cluster in range(self.n_clusters)
        ]

    def forward(self, input: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        return _losses.adaptive_log_softmax_with_loss(
            input, label, self.head_weight, self.tail_weights, self.cutoffs, self.head_bias
        )

    def log_prob(self, input: Tensor) -> Tensor:
        """The log-probability of every class."""
        head = _ops.log_softmax(_ops.linear(input, self.head_weight, self.head_bias))
        parts = [head[..., : self.shortlist_size]]
        for column, (down, up) in enumerate(self.tail_weights, self.shortlist_size):
            parts.append(_ops.log_softmax(input @ down @ up) + head[..., column : column + 1])
        return _ops.concat(parts, -1)

    def predict(self, input: Tensor) -> Tensor:
        """The most likely class."""
        return _ops.argmax(self.log_prob(input), -1)
