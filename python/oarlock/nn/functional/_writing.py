"""Functions that write to an input if an argument asks them to."""

from oarlock import _ops
from oarlock._keywords import also_named
from oarlock._op_types import Ints
from oarlock._tensor import Tensor
from oarlock.autograd import no_grad

__pure__ = True


@also_named({"input": "x"})
def silu(x: Tensor, inplace: bool = False, name: str | None = None) -> Tensor:
    """`x * sigmoid(x)`, also known as swish."""
    return _ops.silu_(x) if inplace else _ops.silu(x)


@also_named({"input": "x"})
def embedding(
    x: Tensor,
    weight: Tensor,
    padding_idx: Ints | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    sparse: bool = False,
    scale_grad_by_freq: bool = False,
    name: str | None = None,
) -> Tensor:
    """The rows of the matrix `weight` that `x` names; a negative id is an error.

    Row `padding_idx` reads as zeros and gets no gradient. With `max_norm`, those rows are first
    shortened to it, in place. `scale_grad_by_freq` divides a row's gradient by its count in `x`.
    The gradient is dense, whatever `sparse` says; a bool for `max_norm` is taken as `sparse`.
    """
    if max_norm and max_norm is not True:
        with no_grad():
            ids = _ops.flatten(x)
            rows = _ops.renorm(_ops.embedding(ids, weight), norm_type, 0, max_norm)
            _ops.scatter_(weight, ids, rows)
    out = _ops.embedding(x, weight, padding_idx, sparse)
    if not scale_grad_by_freq:
        return out
    ids = _ops.cast(x, "int64")
    counts = _ops.unsqueeze(_ops.bincount(_ops.flatten(ids)), 1)
    return _ops.scale_gradient(out, _ops.cast(1 / _ops.embedding(ids, counts), out.dtype))
