"""One call of an op, which can be made again with other tensors."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from oarlock import _C, _ops
from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock.jit._input_spec import map_leaves
from oarlock.testing._gradients import Array, tensors_in

if TYPE_CHECKING:
    from oarlock._C.tracing import ArgumentSchema, OpSchema

# The error allowed between two ways to the same result, relative to its largest element.
_ROUNDING = {DType.float64: 1e-10, DType.float32: 1e-4, DType.float16: 4e-3, DType.bfloat16: 3e-2}
# Two bytes to fill new memory with. Repeated, they are 0 and a huge number in every dtype.
FILLERS = (0x00, 0x7B)
RANDOM_STATE = (0, 0)  # Each call starts from it.


@dataclass(frozen=True)
class Input:
    name: str
    declared: ArgumentSchema
    is_written: bool


@dataclass(frozen=True)
class Example:
    """`inputs` describes `tensors`, in the order in which they lie among the arguments."""

    op: Callable[..., object]
    arguments: tuple[Sequence[object], Mapping[str, object]]
    name: str
    schema: OpSchema
    tensors: list[Tensor]
    inputs: list[Input]
    tolerance: float

    @staticmethod
    def of(
        op: Any, args: Sequence[object], kwargs: Mapping[str, object], tolerance: float
    ) -> Example:
        arguments = map_leaves(_own_copy, (args, kwargs))
        name, in_order = as_the_entry_sees(op, *arguments)
        schema = _C.tracing.op_schema(name)
        written = {output["writes"] for output in schema["outputs"]}
        by_tensor = {}
        for place, (declared, given) in enumerate(zip(schema["arguments"], in_order, strict=False)):
            for index, tensor in enumerate(tensors_in(given)):
                label = declared["name"] + ("" if tensor is given else f"[{index}]")
                by_tensor[id(tensor)] = Input(label, declared, place in written)
        tensors = [tensor for tensor in tensors_in(arguments) if id(tensor) in by_tensor]
        inputs = [by_tensor[id(tensor)] for tensor in tensors]
        return Example(op, arguments, name, schema, tensors, inputs, tolerance)

    def in_place_form(self) -> Example | None:
        name = self.name + "_"
        binding: Any = getattr(sys.modules[self.op.__module__], name.rpartition(".")[2], None)
        if name not in _C.tracing.op_names() or repr(binding) != f"<op {name}>":
            return None
        schema = _C.tracing.op_schema(name)
        places = {output["writes"] for output in schema["outputs"]} - {None}
        written = {schema["arguments"][place]["name"] for place in places if place is not None}
        inputs = [
            replace(each, is_written=each.declared["name"] in written) for each in self.inputs
        ]
        return replace(self, op=binding, name=name, schema=schema, inputs=inputs)

    def filled(
        self, tensors: Sequence[Tensor | None]
    ) -> tuple[Sequence[object], dict[str, object]]:
        new = {id(old): tensor for old, tensor in zip(self.tensors, tensors, strict=True)}
        args, kwargs = map_leaves(lambda leaf: new.get(id(leaf), leaf), self.arguments)
        return args, kwargs

    def call(self, tensors: Sequence[Tensor | None]) -> list[Tensor]:
        args, kwargs = self.filled(tensors)
        return tensors_in(self.op(*args, **kwargs))

    def run(self, tensors: Sequence[Tensor | None]) -> list[Tensor]:
        """As `call`, with the same random numbers each time. Only declared inputs may change."""
        watched = [
            (described.name, tensor, values_of(tensor).tobytes())
            for described, tensor in zip(self.inputs, tensors, strict=True)
            if tensor is not None and not described.is_written
        ]
        _C.random.set_state(*RANDOM_STATE)
        outputs = self.call(tensors)
        for name, tensor, before in watched:
            if values_of(tensor).tobytes() != before:
                raise Mismatch(f"{name} was changed", "the kernel writes to an input")
        return outputs

    def copies(self) -> list[Tensor]:
        return [_own_copy(tensor.detach()) for tensor in self.tensors]

    def with_one(self, which: int, change: Callable[[Tensor], Tensor]) -> list[Tensor]:
        tensors = self.copies()
        tensors[which] = change(tensors[which])
        return tensors

    def compare(self, found: Sequence[Tensor], wanted: Sequence[Tensor], what: str = "") -> None:
        """Floats may differ by the rounding of the coarsest dtype that is in play."""
        if len(found) != len(wanted):
            raise Mismatch(f"there are {len(found)} results, not {len(wanted)}")
        dtypes = [each.dtype for each in (*found, *wanted, *self.tensors)]
        rounding = self.tolerance * max(
            _ROUNDING.get(dtype, 0) for dtype in [*dtypes, DType.float64]
        )
        for label, one, other in zip(self.labels(found, what), found, wanted, strict=True):
            if one.shape != other.shape:
                raise Mismatch(f"{label} has the shape {one.shape}, not {other.shape}")
            actual, expected = values_of(one), values_of(other)
            if one.dtype.is_floating:
                limit = rounding * np.abs(expected[np.isfinite(expected)]).max(initial=1)
                expected = values_of(other.to(one.dtype))  # It may overflow.
                same = np.isclose(actual, expected, 0, limit, equal_nan=True)
            else:
                same = actual == expected
            if not same.all():
                at = tuple(np.argwhere(~same)[0].tolist())
                raise Mismatch(f"{label}{list(at)} is {actual[at]}, not {expected[at]}")

    def labels(self, results: Sequence[object], what: str = "") -> list[str]:
        names = [output["name"] for output in self.schema["outputs"]]
        if what or len(names) != len(results):
            return [f"{what or 'output'} {place}" for place in range(len(results))]
        return names


class Mismatch(AssertionError):
    """`cause` is for when what went wrong says more than the case in which it did."""

    def __init__(self, what: str, cause: str = "") -> None:
        super().__init__(what)
        self.cause = cause


def _own_copy(leaf: Any) -> Any:
    if not isinstance(leaf, Tensor):
        return leaf
    copy = leaf.detach().to("cpu")
    copy = copy if copy.is_sparse() else _ops.assign(copy)
    copy.stop_gradient = leaf.stop_gradient
    return copy


def values_of(tensor: Tensor) -> Array:
    plain = tensor.detach()
    return np.asarray((plain.to_dense() if plain.is_sparse() else plain).numpy())


@contextmanager
def new_memory_filled_with(byte: int) -> Iterator[None]:
    previous = _C.exchange.fill_new_memory(byte)
    try:
        yield
    finally:
        _C.exchange.fill_new_memory(previous)


class _Called(BaseException):
    pass


class _FirstCall:
    """A tracer that stops at the first op, with its arguments bound."""

    def call_op(self, name: str, arguments: tuple[object, ...]) -> NoReturn:
        raise _Called(name, arguments)


def as_the_entry_sees(
    op: Callable[..., object], args: Sequence[object], kwargs: Mapping[str, object]
) -> tuple[str, tuple[object, ...]]:
    """The name of the op that the call reaches, and its arguments in their declared order."""
    previous = _C.tracing.set_tracer(_FirstCall())
    try:
        op(*args, **kwargs)
    except _Called as called:
        name, arguments = called.args
        return name, arguments
    finally:
        _C.tracing.set_tracer(previous)
    raise AssertionError(f"{op!r} called no op")
