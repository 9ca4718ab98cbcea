"""All of a model's parameters as one vector."""

from collections.abc import Iterable

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.autograd import no_grad


def parameters_to_vector(parameters: Iterable[Tensor], name: str | None = None) -> Tensor:
    """A copy of their elements, in order. It is a new leaf that requires a gradient."""
    vector = _ops.concat([parameter.detach().reshape([-1]) for parameter in parameters])
    vector.stop_gradient = False
    return vector


def vector_to_parameters(
    vec: Tensor, parameters: Iterable[Tensor], name: str | None = None
) -> None:
    """Copies the elements of `vec` to the parameters, in order. It may have some to spare."""
    listed = list(parameters)
    needed = sum(parameter.size for parameter in listed)
    if vec.ndim != 1 or vec.size < needed:
        raise ValueError(
            f"vector_to_parameters: expected a vector of {needed} elements, got shape {vec.shape}"
        )
    start = 0
    with no_grad():
        for parameter in listed:
            piece = vec[start : start + parameter.size]
            _ops.copy_(parameter, piece.reshape(parameter.shape).to(parameter.place))
            start += parameter.size
