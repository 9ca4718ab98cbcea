"""Parameters, and how a layer is told to make them."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from oarlock import _C, _ops
from oarlock._dtype import DTypeLike
from oarlock._tensor import Tensor, pickling
from oarlock.nn._lazy import is_lazy
from oarlock.nn.initializer import Initializer, _default
from oarlock.regularizer import WeightDecayRegularizer

__pure__ = ["ParamAttr", "Parameter", "create_parameter"]

_counters: defaultdict[str, Iterator[int]] = defaultdict(itertools.count)


def unique_name(prefix: str) -> str:
    """prefix_0, then prefix_1, and so on."""
    return f"{prefix}_{next(_counters[prefix])}"


class Parameter(Tensor):
    """A tensor that a layer owns and an optimizer updates. It shares the memory of `data`."""

    persistable = True
    learning_rate: float  # Multiplies the optimizer's.
    need_clip: bool
    regularizer: WeightDecayRegularizer | None = None  # In place of the optimizer's.
    _sparse_rows = False  # Whether Paddle would give it a gradient for some rows only.
    _initializer: Initializer | None = None  # Kept while a LazyGuard has left it without values.
    _padding_row: int | None = None  # The row that `initialize` then sets to zero.

    def __init__(self, data: Tensor, trainable: bool = True, name: str | None = None) -> None:
        if not isinstance(data, Tensor):
            raise TypeError(f"Parameter takes a Tensor, got {type(data).__name__}")
        # A quantized layer's `weight` is a copy that refuses writes, which a parameter must take.
        super().__init__((data.clone() if _C.exchange.is_widened_weight(data) else data).detach())
        self.trainable = trainable
        self.name = name or unique_name("parameter")
        self.learning_rate = 1.0
        self.need_clip = True

    @property
    def trainable(self) -> bool:
        """The negation of `stop_gradient`."""
        return not self.stop_gradient

    @trainable.setter
    def trainable(self, value: bool) -> None:
        self.stop_gradient = not value

    def initialize(self) -> None:
        """Gives its first values to a parameter that was made under `LazyGuard`, and has none."""
        if (initializer := self._initializer) is not None:
            self._allocate()
            initializer(self)
            if self._padding_row is not None:
                self.detach()[self._padding_row] = 0.0

    def _allocate(self) -> None:
        if self._initializer is not None:
            self._rebind(_ops.full(self.shape, 0.0, self.dtype, self.place))
            del self._initializer

    def __repr__(self) -> str:
        return f"Parameter containing:\n{self.detach()!r}"

    def __copy__(self) -> Self:
        return pickling.shallow_copy(self)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return pickling.deep_copy(self, memo)


@dataclass(frozen=True)
class ParamAttr:
    """Options for one parameter of a layer, passed as its `weight_attr` or `bias_attr`."""

    name: str | None = None
    initializer: Initializer | None = None
    learning_rate: float = 1.0
    trainable: bool = True
    need_clip: bool = True
    regularizer: WeightDecayRegularizer | None = None
    do_model_average: bool = True  # Only Paddle's `ModelAverage` reads it.

    def __post_init__(self) -> None:
        if isinstance(self.trainable, WeightDecayRegularizer):
            raise TypeError("ParamAttr takes regularizer by keyword; its 4th argument is trainable")
        if not isinstance(self.regularizer, WeightDecayRegularizer | None):
            raise TypeError(f"regularizer must be L1Decay or L2Decay, got {self.regularizer!r}")


WeightAttr = ParamAttr | Initializer | str | None
OptionalAttr = WeightAttr | bool  # False leaves the parameter out.


def create_parameter(
    shape: Sequence[int],
    dtype: DTypeLike = "float32",
    name: str | None = None,
    attr: WeightAttr | Literal[True] = None,
    is_bias: bool = False,
    default_initializer: Initializer | None = None,
) -> Parameter:
    """A new parameter on the default device: by default zeros for a bias, else Xavier uniform."""
    options = _as_options(attr)
    initializer = options.initializer or _default(default_initializer, is_bias)
    if is_lazy():
        (placeholder,) = _C.tracing.infer("full", (shape, 0.0, dtype))
        parameter = Parameter(placeholder, options.trainable, options.name or name)
        parameter._initializer = initializer
    else:
        parameter = Parameter(_ops.full(shape, 0.0, dtype), options.trainable, options.name or name)
        initializer(parameter)
    parameter.learning_rate = options.learning_rate
    parameter.need_clip = options.need_clip
    parameter.regularizer = options.regularizer
    return parameter


def _as_options(attr: object) -> ParamAttr:
    if attr is None or attr is True:
        return ParamAttr()
    if isinstance(attr, ParamAttr):
        return attr
    if isinstance(attr, Initializer):
        return ParamAttr(initializer=attr)
    if isinstance(attr, str):
        return ParamAttr(name=attr)
    raise TypeError(f"expected a ParamAttr, an initializer, a name or None, got {attr!r}")
