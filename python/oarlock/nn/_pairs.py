"""Layers that combine two batches of vectors."""

from typing import overload

from oarlock import _ops
from oarlock._keywords import also_named
from oarlock._tensor import Tensor
from oarlock.nn import functional
from oarlock.nn._basic import StandardLayer, positive_size
from oarlock.nn._parameter import OptionalAttr, WeightAttr

__pure__ = True


class Bilinear(StandardLayer):
    """Output `k` is `x1 @ weight[k] @ x2 + bias[0, k]`, for each row of `x1` and of `x2`."""

    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        weight_attr: WeightAttr = None,
        bias_attr: OptionalAttr = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.in1_features = positive_size("in1_features", in1_features)
        self.in2_features = positive_size("in2_features", in2_features)
        self.out_features = positive_size("out_features", out_features)
        self.weight = self.create_parameter([out_features, in1_features, in2_features], weight_attr)
        self.bias = self._optional_parameter([1, out_features], bias_attr, is_bias=True)

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        return _ops.bilinear(x1, x2, self.weight, self.bias)


class CosineSimilarity(StandardLayer):
    """See `functional.cosine_similarity`."""

    @overload
    def __init__(self, axis: int = 1, eps: float = 1e-8) -> None: ...
    @overload
    def __init__(self, *, dim: int, eps: float = 1e-8) -> None: ...
    @also_named({"dim": "axis"})  # type: ignore[misc]
    def __init__(self, axis: int = 1, eps: float = 1e-8) -> None:
        super().__init__()
        self.axis = axis
        self.eps = eps

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        return functional.cosine_similarity(x1, x2, self.axis, self.eps)
