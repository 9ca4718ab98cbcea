"""The calls by which a device is checked: at least one for each op that has an NPU kernel.

Arguments are those of the op's entry, in order. Small ones suffice to show that CANN takes a call
as oarlock makes it.
"""

from dataclasses import dataclass


class Data:
    """A tensor of the dtype under test, whose elements are spread evenly between two bounds.

    For integers they are multiplied by 16 and rounded away from zero.
    """

    def __init__(self, *shape: int, low: float = -2, high: float = 2, trained: bool = True) -> None:
        self.shape = shape
        self.low = low
        self.high = high
        self.trained = trained


@dataclass(frozen=True)
class Fixed:
    """A tensor of indices or a mask, whatever the dtype under test."""

    values: object


class TestedDType:
    """Stands for the dtype under test."""


class Case:
    def __init__(self, op: str, *arguments: object) -> None:
        self.op = op
        self.arguments = arguments


def _each(ops: str, *arguments: object) -> list[Case]:
    return [Case(op, *arguments) for op in ops.split()]


def _positive(*shape: int, trained: bool = True) -> Data:
    return Data(*shape, low=0.5, trained=trained)


_X = Data(3, 4)
_CUBE = Data(2, 3, 4)
_IMAGES = Data(1, 2, 5, 6)
_SMALL = Data(3, 4, low=0.05, high=0.2)
_MASK = Fixed([[True, False, False, True], [True, True, False, True], [False, True, True, True]])
_ROWS = Fixed([2, 0, 2])
_LABELS = Fixed([3, -100, 1])
_CLASS_WEIGHTS = _positive(4, trained=False)
_HEADS = (Data(2, 3, 4, 16), Data(2, 4, 2, 16), Data(2, 4, 2, 16))
_RUNNING = (Data(2, trained=False), _positive(2, trained=False))
_COMPARISONS = "equal not_equal less_than less_equal greater_than greater_equal"

_ELEMENT_WISE = [
    *_each("neg abs sign square floor ceil trunc round isnan isinf isfinite", _X),
    *_each("exp expm1 sin cos atan sinh cosh tanh asinh erf logical_not bitwise_not", _X),
    *_each("relu relu6 leaky_relu elu selu celu gelu silu mish sigmoid log_sigmoid", _X),
    *_each("softplus softsign softshrink hardshrink tanhshrink thresholded_relu", _X),
    *_each("hardtanh hardsigmoid hardswish", Data(3, 4, low=-4, high=4)),
    *_each("reciprocal sqrt rsqrt log log2 log10 log1p", _positive(3, 4)),
    *_each("tan asin acos atanh", Data(3, 4, low=-0.9, high=0.9)),
    *_each("add subtract multiply divide floor_divide remainder maximum minimum", _X, Data(4)),
    *_each("with_sign rectify first_larger", _X, Data(3, 1)),
    *_each("fractional_part", Data(3, 4, low=-4, high=4)),
    *_each("replace_nonfinite", _X, 1, 2, 3),
    *_each("plus_multiple", _X, Data(4), 1.5),
    *_each("gated truncated_quotient", _X, _positive(4)),
    *_each("margin_excess", _X, Data(3, 1), Data(4, low=0, high=0, trained=False)),
    *_each("huber", _X, Data(4), 0.5, 2.0),
    *_each("logistic_loss", _X, _positive(3, 4), _positive(4)),
    *_each(f"atan2 logaddexp hypot {_COMPARISONS}", _X, Data(3, 1)),
    *_each("logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor", _X, _X),
    *_each(f"add subtract multiply divide pow {_COMPARISONS}", _SMALL, 2),
    *_each("subtract less_than", 2, _SMALL),
    *_each("isclose allclose equal_all", _SMALL, _SMALL),
    Case("acosh", Data(3, 4, low=1.25, high=3)),
    Case("gelu", _X, True),
    Case("pow", _positive(3, 4), _SMALL),
    Case("scale", _X, 3, 2),
    Case("clip", _X, 0, 1),
    Case("lerp", _X, _X, Data(4)),
    Case("where", _MASK, _X, Data(4)),
    Case("masked_fill", _X, _MASK, Data()),
]

_MOVES = [
    *_each("all_gather all_reduce_ barrier broadcast_ sum_over_ranks", _X),
    Case("reduce_scatter", Data(1, 4)),
    *_each("assign shape tril triu diagonal", _X),
    *_each("concat stack", [_X, _X], 1),
    Case("full", [2, 3], 1, TestedDType()),
    Case("arange", 1, 9, 3, TestedDType()),
    Case("linspace", 0, 8, 5, TestedDType()),
    *_each("full_like fill_", _X, 1),
    Case("eye", 3, 4, TestedDType()),
    Case("one_hot", _SMALL, 5),
    Case("cast", _X, "float32"),
    Case("copy_", _X, Data(4)),
    Case("transpose", _CUBE, [2, 0, 1]),
    Case("expand", Data(3, 1), [2, 3, 4]),
    Case("subscript", _CUBE, "#,::#", [1, 2]),
    Case("tile", _X, [2, 3]),
    Case("flip", _CUBE, [0, 2]),
    Case("roll", _CUBE, [1], [2]),
    *(Case("pad", _X, [1, 0, 2, 1], mode) for mode in ["constant", "reflect", "circular"]),
]

_INDEXING = [
    Case("index", _CUBE, [Fixed([-1, 0, 2]), _ROWS], [1, 2], 1),
    Case("index_put", _X, [Fixed([2, 0])], Data(2, 4), [0]),
    Case("index_put", _X, [_ROWS], _X, [0], 0, True),
    *_each("index_select gather", _CUBE, _ROWS, 1),
    Case("gather_nd", _CUBE, Fixed([[1, 2], [0, 0]])),
    Case("scatter", _X, Fixed([2, 0]), Data(2, 4)),
    Case("scatter_nd_add", _X, Fixed([[1], [1]]), Data(2, 4)),
    Case("take_along_axis", _X, Fixed([[3], [0], [3]]), 1),
    Case("put_along_axis", _X, Fixed([[3], [0], [3]]), Data(3, 1), 1),
    Case("masked_select", _X, _MASK),
    Case("embedding", _ROWS, _X),
]

_REDUCTIONS = [
    *_each("sum mean max min amax amin all any logsumexp var", _CUBE, [0, 2]),
    *_each("argmax argmin cumsum sort argsort softmax log_softmax", _CUBE, 1),
    Case("prod", _SMALL, 0),
    Case("topk", _CUBE, 2),
]

_LAYERS = [
    Case("matmul", _X, Data(4, 5)),
    Case("matmul", _CUBE, _CUBE, False, True),
    Case("matmul", _CUBE, Data(4)),
    Case("linear", _CUBE, Data(4, 5), Data(5)),
    Case("fused_linear_activation", _CUBE, Data(4, 5), Data(5), "gelu"),
    Case("conv2d", _IMAGES, Data(4, 2, 3, 3), Data(4), [2, 1], [1]),
    Case("conv2d", _IMAGES, Data(2, 1, 2, 2), None, [1], [0], [2], 2),
    *_each("max_pool2d avg_pool2d", _IMAGES, [3], [2], [1], True),
    Case("adaptive_avg_pool2d", _IMAGES, [2, 4]),
    Case("adaptive_max_pool2d", _IMAGES, [1, 3]),
    Case("batch_norm", _IMAGES, *_RUNNING, Data(2), Data(2), True),
    Case("batch_norm", _IMAGES, *_RUNNING, Data(2), Data(2), False),
    Case("layer_norm", _CUBE, [4], Data(4), Data(4)),
    Case("fused_add_layer_norm", _CUBE, _CUBE, Data(4), Data(4)),
    Case("fused_rms_norm", _CUBE, Data(4)),
    *_each("fused_attention fused_attention_from_end", *_HEADS),
    Case("fused_attention", *_HEADS, None, True),
    Case("fused_attention", *_HEADS, _MASK),
    Case("fused_attention", *_HEADS, _X),
    Case("dropout", _positive(40, 50), 0.25),
]

_TRAINING = [
    *_each("cross_entropy nll_loss", _X, _LABELS, _CLASS_WEIGHTS),
    Case("cross_entropy", _X, _LABELS, None, -100, "none", False, -1, True, 0.25),
    Case("bce_loss", _SMALL, _SMALL),
    Case("check_finite_and_unscale_", [_X, _CUBE], Fixed(65536.0)),
    Case("sgd_", [_X], [_X], 0.5, 0.25),
    Case("momentum_", [_X], [_X], [_X], 0.5, 0.75, True),
    *_each("adam_ adamw_", [_X], [_X], [_X], [_positive(3, 4)], 2, 0.5, 0.75, 0.875, 0.01, 0.25),
]

CASES = [*_ELEMENT_WISE, *_MOVES, *_INDEXING, *_REDUCTIONS, *_LAYERS, *_TRAINING]
