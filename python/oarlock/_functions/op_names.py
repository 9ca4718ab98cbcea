"""Ops as users name them, in the lists that `auto_cast` and the search for NaN take."""

import difflib
from collections.abc import Iterable

from oarlock import _C

__pure__ = True

# Paddle's lists go by the names of its oldest kernels.
_PADDLE_NAMES = {
    "bicubic_interp_v2 bilinear_interp_v2": "interpolate upsample",
    "linear_interp_v2 nearest_interp_v2": "interpolate upsample",
    "c_softmax_with_cross_entropy cross_entropy2 softmax_with_cross_entropy": "cross_entropy",
    "depthwise_conv2d": "conv2d",
    "elementwise_add": "add",
    "elementwise_div": "divide",
    "elementwise_max": "maximum",
    "elementwise_min": "minimum",
    "elementwise_mul": "multiply",
    "elementwise_pow": "pow",
    "elementwise_sub": "subtract",
    "expand_v2": "expand",
    "flash_attn": "fused_attention scaled_dot_product_attention",
    "flatten_contiguous_range": "flatten",
    "frobenius_norm p_norm pnorm": "norm",
    "hard_sigmoid": "hardsigmoid",
    "hard_swish": "hardswish",
    "huber_loss": "smooth_l1_loss",
    "linear_v2": "linear",
    "lookup_table lookup_table_v2": "embedding",
    "matmul_v2 mul": "matmul mm linear",
    "max_pool2d_with_index": "max_pool2d",
    "pool2d": "max_pool2d avg_pool2d adaptive_avg_pool2d",
    "reduce_max": "max",
    "reduce_mean": "mean",
    "reduce_min": "min",
    "reduce_prod": "prod",
    "reduce_sum": "sum",
    "reshape2": "reshape",
    "sigmoid_cross_entropy_with_logits": "binary_cross_entropy_with_logits",
    "transpose2": "transpose",
}
_ALIASES = {name: ops.split() for names, ops in _PADDLE_NAMES.items() for name in names.split()}


def shown_name(table_name: str) -> str:
    """Without the prefixes that keep a built-in op's name apart from others in the table."""
    return table_name.removeprefix("oarlock.").removeprefix("paddle_")


def table_names(names: Iterable[str]) -> frozenset[str]:
    """The ops that these names mean. That of an op from a user's library needs no prefix."""
    known: dict[str, list[str]] = {}
    for op in _C.tracing.op_names():
        for spelling in {op, shown_name(op), shown_name(op).rpartition(".")[2]}:
            known.setdefault(spelling, []).append(op)
    found: set[str] = set()
    for name in names:
        if name not in known and name not in _ALIASES:
            close = difflib.get_close_matches(str(name), known, 1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise ValueError(f"there is no op named {name!r}{hint}")
        for spelling in (name, *_ALIASES.get(name, ())):
            found.update(known.get(spelling, ()))
    return frozenset(found)
