"""Linear maps, embeddings, dropout and reshaping."""

import operator
from collections.abc import Sequence

from oarlock import _ops
from oarlock._op_types import DTypeLike, PlaceLike
from oarlock._tensor import Tensor
from oarlock.autograd import no_grad
from oarlock.nn import functional
from oarlock.nn._layer import Layer
from oarlock.nn._lazy import is_lazy
from oarlock.nn._parameter import OptionalAttr, Parameter, WeightAttr

__pure__ = True


class StandardLayer(Layer):
    """One of oarlock's own layers, whose `repr` shows its settings."""

    def extra_repr(self) -> str:
        return ", ".join(
            f"{name}={value!r}"
            for name, value in vars(self).items()
            if name[0] != "_" and name != "training"
            if isinstance(value, int | float | str | list | tuple)
        )


def positive_size(name: str, value: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an int, got {type(value).__name__}")
    if value <= 0:
        raise ValueError(f"{name} must be positive, got {value}")
    return operator.index(value)


def probability(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError(f"{name} must be between 0 and 1, got {value}")
    return value


class Identity(StandardLayer):
    """Returns its input. It ignores its arguments, so that it can stand in for any layer."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__()

    def forward(self, input: Tensor) -> Tensor:
        return input


class Linear(StandardLayer):
    """`input @ weight + bias`, with a weight of shape [in_features, out_features]."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: WeightAttr = None,
        bias_attr: OptionalAttr = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.in_features = positive_size("in_features", in_features)
        self.out_features = positive_size("out_features", out_features)
        self.weight = self.create_parameter([in_features, out_features], weight_attr)
        self.bias = self._optional_parameter([out_features], bias_attr, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        return _ops.linear(input, self.weight, self.bias)


class Embedding(StandardLayer):
    """Looks up a row of `weight` for each id. Row `padding_idx` is zeros, and is not trained.

    The gradient is always dense. `sparse` lets an optimizer's `lazy_mode` skip unused rows.
    `_weight` is used in place of a new one, and `_freeze` stops its training. For the other
    arguments, see `functional.embedding`.
    """

    # For a pickle that lacks them.
    max_norm: float | None = None
    norm_type = 2.0
    scale_grad_by_freq = False

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        *,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: PlaceLike | None = None,
        dtype: DTypeLike | None = None,
        weight_attr: WeightAttr = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.num_embeddings = positive_size("num_embeddings", num_embeddings)
        self.embedding_dim = positive_size("embedding_dim", embedding_dim)
        if padding_idx is not None and not -num_embeddings <= padding_idx < num_embeddings:
            raise ValueError(f"padding_idx {padding_idx} is not one of {num_embeddings} rows")
        self.padding_idx = None if padding_idx is None else padding_idx % num_embeddings
        self.max_norm = max_norm
        self.norm_type = norm_type
        self.scale_grad_by_freq = scale_grad_by_freq
        shape = [num_embeddings, embedding_dim]
        if _weight is None:
            self.weight = self.create_parameter(shape, weight_attr, dtype, device=device)
        elif _weight.shape != shape:
            raise ValueError(f"_weight must have the shape {shape}, got {_weight.shape}")
        else:
            self.weight = _weight if isinstance(_weight, Parameter) else Parameter(_weight)
            self.to(device, dtype)
        if _freeze:
            self.weight.trainable = False
        self.weight._sparse_rows = bool(sparse)
        if is_lazy():
            self.weight._padding_row = self.padding_idx
        elif self.padding_idx is not None:
            with no_grad():
                self.weight[self.padding_idx] = 0.0

    def forward(self, x: Tensor) -> Tensor:
        return functional.embedding(
            x,
            self.weight,
            self.padding_idx,
            self.max_norm,
            self.norm_type,
            scale_grad_by_freq=self.scale_grad_by_freq,
        )


class Dropout(StandardLayer):
    """In training, zeroes each element with probability `p`. See `functional.dropout`.

    A bool for the second argument is `inplace`, as Paddle orders them.
    """

    inplace = False  # For a pickle that lacks it.

    def __init__(
        self,
        p: float = 0.5,
        axis: int | list[int] | None = None,
        mode: str = "upscale_in_train",
        name: str | None = None,
        *,
        inplace: bool = False,
    ) -> None:
        if isinstance(axis, bool):
            inplace = axis
            axis = None
        super().__init__(name)
        self.p = probability("p", p)
        self.axis = axis
        self.mode = mode
        self.inplace = inplace

    def forward(self, input: Tensor) -> Tensor:
        return functional.dropout(input, self.p, self.axis, self.training, self.inplace, self.mode)


class Dropout2D(StandardLayer):
    """In training, zeroes each whole channel with probability `p`."""

    def __init__(self, p: float = 0.5, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__(name)
        self.p = probability("p", p)
        self.data_format = data_format

    def forward(self, input: Tensor) -> Tensor:
        return functional.dropout2d(input, self.p, self.training, self.data_format)


class Flatten(StandardLayer):
    """Merges the axes from `start_axis` to `stop_axis`."""

    def __init__(self, start_axis: int = 1, stop_axis: int = -1) -> None:
        super().__init__()
        self.start_axis = start_axis
        self.stop_axis = stop_axis

    def forward(self, input: Tensor) -> Tensor:
        return _ops.flatten(input, self.start_axis, self.stop_axis)


class Unflatten(StandardLayer):
    """Splits `axis` into axes of the sizes in `shape`, one of which may be -1."""

    def __init__(self, axis: int, shape: Sequence[int] | Tensor, name: str | None = None) -> None:
        super().__init__(name)
        self.axis = axis
        self.shape = [int(size) for size in shape]

    def forward(self, input: Tensor) -> Tensor:
        if not -input.ndim <= self.axis < input.ndim:
            raise ValueError(f"Unflatten: the shape {input.shape} has no axis {self.axis}")
        axis = self.axis % input.ndim
        return _ops.reshape(input, [*input.shape[:axis], *self.shape, *input.shape[axis + 1 :]])
