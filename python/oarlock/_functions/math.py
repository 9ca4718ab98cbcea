"""Numeric functions that are written with other operators."""

from collections.abc import Sequence
from math import inf

from oarlock import _ops
from oarlock._tensor import Tensor

__all__ = [
    "add_n",
    "addmm",
    "bmm",
    "count_nonzero",
    "dot",
    "floor_mod",
    "lerp",
    "mm",
    "mod",
    "mv",
    "nan_to_num",
    "norm",
    "outer",
    "std",
]

Axes = int | Sequence[int] | None

mod = _ops.remainder
floor_mod = _ops.remainder

_LARGEST = {
    "float16": 65504.0,
    "bfloat16": 3.3895313892515355e38,
    "float32": 3.4028234663852886e38,
    "float64": 1.7976931348623157e308,
}


def _check_ranks(function: str, x: Tensor, y: Tensor, *allowed: tuple[int, int]) -> None:
    if (x.ndim, y.ndim) not in allowed:
        wanted = ", or ".join(f"{left} and {right}" for left, right in allowed)
        raise ValueError(
            f"{function}: expected tensors of {wanted} dimensions, "
            f"got shapes {x.shape} and {y.shape}"
        )


def mm(input: Tensor, mat2: Tensor, name: str | None = None) -> Tensor:
    """The matrix product, as `matmul` computes it."""
    return _ops.matmul(input, mat2)


def bmm(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The products of two stacks of matrices."""
    _check_ranks("bmm", x, y, (3, 3))
    return _ops.matmul(x, y)


def mv(x: Tensor, vec: Tensor, name: str | None = None) -> Tensor:
    """The product of a matrix and a vector."""
    _check_ranks("mv", x, vec, (2, 1))
    return _ops.matmul(x, vec)


def dot(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The inner product of two vectors, or of each pair of rows of two matrices."""
    _check_ranks("dot", x, y, (1, 1), (2, 2))
    products = _ops.matmul(_ops.unsqueeze(x, -2), _ops.unsqueeze(y, -1))
    return _ops.squeeze(products, [-2, -1])


def outer(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The matrix of products of the elements of x and y, each flattened."""
    return _ops.multiply(_ops.unsqueeze(_ops.flatten(x), 1), _ops.flatten(y))


def addmm(
    input: Tensor,
    x: Tensor,
    y: Tensor,
    beta: float = 1.0,
    alpha: float = 1.0,
    name: str | None = None,
) -> Tensor:
    """beta * input + alpha * (x @ y)."""
    _check_ranks("addmm", x, y, (2, 2))
    return _ops.add(_ops.scale(input, beta), _ops.scale(_ops.matmul(x, y), alpha))


def add_n(inputs: Tensor | Sequence[Tensor], name: str | None = None) -> Tensor:
    """The element-wise sum of tensors of one shape."""
    stacked = _ops.stack([inputs] if isinstance(inputs, Tensor) else list(inputs))
    return _ops.sum(stacked, 0, stacked.dtype)


def lerp(x: Tensor, y: Tensor, weight: float | Tensor, name: str | None = None) -> Tensor:
    """x + weight * (y - x)."""
    return _ops.add(x, _ops.multiply(_ops.subtract(y, x), weight))


def count_nonzero(
    x: Tensor, axis: Axes = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    """How many elements over the given axes are not zero."""
    return _ops.sum(_ops.not_equal(x, 0), axis, keepdim=keepdim)


def nan_to_num(
    x: Tensor,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
    name: str | None = None,
) -> Tensor:
    """Replaces NaN and the infinities, which by default become the dtype's finite extremes."""
    if not x.dtype.is_floating:
        return _ops.assign(x)
    largest = _LARGEST[x.dtype.name]
    result = _ops.masked_fill(x, _ops.isnan(x), nan)
    result = _ops.masked_fill(result, _ops.equal(x, inf), largest if posinf is None else posinf)
    return _ops.masked_fill(result, _ops.equal(x, -inf), -largest if neginf is None else neginf)


def _root(x: Tensor, degree: float) -> Tensor:
    """Has a gradient of 0 at 0, as PyTorch's norms do, where a bare power's is infinite."""
    is_zero = _ops.equal(x, 0)
    root = _ops.pow(_ops.masked_fill(x, is_zero, 1), 1 / degree)
    return _ops.masked_fill(root, is_zero, 0 if degree > 0 else inf)


def std(
    x: Tensor,
    axis: Axes = None,
    unbiased: bool = True,
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """The standard deviation over the given axes: the square root of `var`."""
    return _root(_ops.var(x, axis, unbiased, keepdim), 2)


def norm(
    x: Tensor,
    p: float | str | None = None,
    axis: Axes = None,
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """The vector p-norm along one axis or of the flattened tensor, or the Frobenius norm.

    p is a number, which may be 0 or infinite, or "fro". It defaults to 2. Over a pair of axes only
    the Frobenius norm is offered.
    """
    if p is None or p == "fro":
        p = 2
    elif isinstance(p, str):
        raise ValueError(f'norm: p must be a number or "fro", got {p!r}')
    elif isinstance(axis, Sequence) and len(axis) > 1:
        raise NotImplementedError(f'norm: over axes {list(axis)} p must be "fro", got {p}')
    if p == 0:
        return _ops.sum(_ops.not_equal(x, 0), axis, x.dtype, keepdim)
    if p in (inf, -inf):
        return (_ops.max if p > 0 else _ops.min)(_ops.abs(x), axis, keepdim)
    powers = _ops.square(x) if p == 2 else _ops.pow(_ops.abs(x), float(p))
    return _root(_ops.sum(powers, axis, keepdim=keepdim), p)
