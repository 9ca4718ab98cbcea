"""What an op's shape rule infers with sizes or numbers unknown must hold for the eager result."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from oarlock._C import tracing
from oarlock._tensor import Tensor
from oarlock.jit._input_spec import map_leaves
from oarlock.testing._gradients import tensors_in

Arguments = tuple[object, ...]

# Some ops cannot settle a rank, or a number of outputs, without certain sizes.
NEEDS_A_CONSTANT = re.compile("only at run time|constant")


def check_shape_rule(op: str, arguments: Arguments, actual: Sequence[Tensor]) -> None:
    """The arguments are in the order of the op's entry."""
    known = _hiding(arguments, lambda tensor, axis: False)
    _check_agrees(tensors_in(tracing.infer(op, known)), actual, known)
    for variant in _partly_known(op, arguments):
        try:
            inferred = tensors_in(tracing.infer(op, variant))
        except (ValueError, IndexError) as error:
            if not NEEDS_A_CONSTANT.search(str(error)):
                raise AssertionError(f"for {_shapes(variant)} it raises: {error}") from None
        else:
            _check_agrees(inferred, actual, variant)


def _hiding(arguments: Arguments, is_hidden: Callable[[Tensor, int], bool]) -> Arguments:
    def hide(leaf: object) -> object:
        if not isinstance(leaf, Tensor) or leaf.is_sparse():
            return leaf
        shape = [None if is_hidden(leaf, axis) else size for axis, size in enumerate(leaf.shape)]
        return tracing.placeholder(shape, leaf.dtype, leaf.place)

    return tuple(map_leaves(hide, arguments))


def _partly_known(op: str, arguments: Arguments) -> Iterator[Arguments]:
    """With all sizes unknown, with one size, and with one attribute."""

    def with_one_hidden(chosen: Tensor, hidden: int) -> Arguments:
        return _hiding(arguments, lambda tensor, axis: tensor is chosen and axis == hidden)

    yield _hiding(arguments, lambda tensor, axis: True)
    for tensor in tensors_in(arguments):
        yield from (with_one_hidden(tensor, axis) for axis in range(tensor.ndim))
    for place, declared in enumerate(tracing.op_schema(op)["arguments"]):
        if declared["type"] in ("SCALAR", "INT_LIST", "INT") and arguments[place] is not None:
            unknown = map_leaves(lambda n: tracing.UnknownNumber(type(n)), arguments[place])
            yield (*arguments[:place], unknown, *arguments[place + 1 :])


def _check_agrees(inferred: Sequence[Tensor], actual: Sequence[Tensor], given: Arguments) -> None:
    def fits(guess: Tensor, real: Tensor) -> bool:
        if (guess.dtype, guess.ndim, guess._layout) != (real.dtype, real.ndim, real._layout):
            return False
        sizes = zip(guess._static_shape, real.shape, strict=True)
        return all(size in (None, real_size) for size, real_size in sizes)

    if len(inferred) != len(actual) or not all(map(fits, inferred, actual)):
        raise AssertionError(
            f"for {_shapes(given)} it gives {_shapes(inferred)}, but the op gave {_shapes(actual)}"
        )


def _shapes(tree: object) -> str:
    return (
        ", ".join(f"{x.dtype.name}{list(x._static_shape)}" for x in tensors_in(tree)) or "nothing"
    )
