"""An ONNX graph under construction, with shorthand for adding nodes."""

from __future__ import annotations

import collections
import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import onnx

from oarlock import _C
from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor

Size: TypeAlias = "int | Term"  # A Term here is a 0-d int64.
Number: TypeAlias = "float | Term"
Sizes: TypeAlias = tuple[int | None, ...]

_DEEPEST = 30  # Protobuf reads messages 100 deep, and a subgraph takes three levels.
_ONNX_NAMES = {DType.float32: "FLOAT", DType.float64: "DOUBLE"}
NO_MAPPING = "there is no mapping for it"
END = 2**63 - 1  # Of a slice.


class UnsupportedError(Exception):
    """The message says why, of the op as "it"."""


def element_type(dtype: DType) -> int:
    return int(onnx.TensorProto.DataType.Value(_ONNX_NAMES.get(dtype, dtype.name.upper())))


def _operator(op_type: str, *, reflected: bool = False) -> Callable[[Term, Number], Term]:
    def apply(self: Term, other: Number) -> Term:
        neutral = {"Add": 0, "Mul": 1} if reflected else {"Add": 0, "Sub": 0, "Mul": 1, "Div": 1}
        if not isinstance(other, Term) and other == neutral.get(op_type):
            return self
        return self.graph.op(op_type, *((other, self) if reflected else (self, other)))

    return apply


def _comparison(op_type: str) -> Callable[[Term, Number], Term]:
    return lambda self, other: self.op(op_type, other, dtype=DType.bool)


@dataclass(eq=False)
class Term:
    """A value of the graph: a tensor, or a sequence of them."""

    graph: Graph
    name: str
    dtype: DType
    sizes: Sizes | None = None  # Known of what the program's ops take and give.
    is_sequence: bool = False

    __add__, __radd__ = _operator("Add"), _operator("Add", reflected=True)
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", reflected=True)
    __mul__, __rmul__ = _operator("Mul"), _operator("Mul", reflected=True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", reflected=True)
    # For integers that are not negative.
    __floordiv__, __rfloordiv__ = _operator("Div"), _operator("Div", reflected=True)
    __mod__ = _operator("Mod")  # For integers.
    __and__, __or__ = _operator("And"), _operator("Or")
    __lt__, __le__ = _comparison("Less"), _comparison("LessOrEqual")
    __gt__, __ge__ = _comparison("Greater"), _comparison("GreaterOrEqual")
    equals = _comparison("Equal")

    def __neg__(self) -> Term:
        return self.op("Neg")

    def __invert__(self) -> Term:
        return self.op("Not")

    def __abs__(self) -> Term:
        return self.op("Abs")

    def __bool__(self) -> bool:
        raise UnsupportedError("it is given a number that only a run knows")

    def op(self, op_type: str, *others: object, **options: Any) -> Term:
        return self.graph.op(op_type, self, *others, **options)

    @property
    def known(self) -> Sizes:
        assert self.sizes is not None
        return self.sizes

    @property
    def rank(self) -> int:
        return len(self.known)

    def sized(self, sizes: Sequence[Size | None] | None) -> Term:
        if self.sizes is None and sizes is not None:
            self.sizes = tuple(None if isinstance(size, Term) else size for size in sizes)
        return self

    def shape(self) -> Term:
        if self.sizes is not None and None not in self.sizes:
            return self.graph.constant(self.sizes, DType.int64)
        return self.op("Shape", dtype=DType.int64)

    def size(self, axis: int) -> Size:
        size = None if self.sizes is None else self.sizes[axis]
        return self.shape().op("Gather", axis).sized(()) if size is None else size

    def sizes_of(self, axes: Sequence[int]) -> list[Size]:
        return [self.size(axis) for axis in axes]

    def count(self, axes: Sequence[int] | None = None) -> Size:
        """Of its elements, or of those along `axes`."""
        sizes: list[Any] = self.sizes_of(range(self.rank) if axes is None else axes)
        return math.prod(sizes)

    def cast(self, dtype: DType) -> Term:
        if dtype is self.dtype:
            return self
        return self.op("Cast", to=element_type(dtype), dtype=dtype).sized(self.sizes)

    def reshape(self, shape: Sequence[Size] | Term) -> Term:
        """A 0 in `shape` is a size."""
        if isinstance(shape, Term):
            return self.op("Reshape", shape, allowzero=1)
        may_be_zero = any(isinstance(size, Term) or size == 0 for size in shape)
        made = self.op("Reshape", list(shape), allowzero=1 if may_be_zero else None)
        return made.sized([None if size == -1 else size for size in shape])

    def expand(self, shape: Sequence[Size] | Term) -> Term:
        return self.op("Expand", shape if isinstance(shape, Term) else list(shape))

    def unsqueeze(self, *axes: int) -> Term:
        return self.op("Unsqueeze", list(axes)) if axes else self

    def transpose(self, order: Sequence[int]) -> Term:
        if list(order) == sorted(order):
            return self
        made = self.op("Transpose", perm=list(order))
        return made.sized(self.sizes and [self.sizes[axis] for axis in order])

    def slice(self, axis: int, start: Size, stop: Size = END) -> Term:
        return self.op("Slice", [start], [stop], [axis])

    def gather(self, index: Size, axis: int = 0) -> Term:
        return self.op("Gather", self.graph.term(index, DType.int64), axis=axis)

    def where(self, chosen: Number, otherwise: Number) -> Term:
        """Of a condition. One of the two is a Term."""
        dtype = next(each.dtype for each in (chosen, otherwise) if isinstance(each, Term))
        # ONNX Runtime chooses among few dtypes.
        wide = DType.int32 if dtype is DType.bool else dtype
        options = [self.graph.term(each, wide) for each in (chosen, otherwise)]
        return self.op("Where", *options, dtype=wide).cast(dtype)

    def reduce(self, op_type: str, axes: Sequence[int], *, keep: bool = False) -> Term:
        if not axes:
            return self
        if self.graph.opset < 18 and op_type != "ReduceSum":
            return self.op(op_type, axes=list(axes), keepdims=int(keep))
        return self.op(op_type, list(axes), keepdims=int(keep))


@dataclass(eq=False)
class Step:
    """A node."""

    op_type: str
    name: str
    inputs: list[Term | None]
    outputs: list[Term]
    attributes: dict[str, object]


@dataclass(eq=False)
class Body:
    """The graph, or a subgraph."""

    inputs: list[Term] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    outputs: list[Term] = field(default_factory=list)


class Graph:
    def __init__(self, opset: int) -> None:
        self.opset = opset
        self.main = Body()
        self.initializers: dict[Term, Tensor] = {}
        self.prefix = ""  # Of the names of new nodes and values.
        self._bodies = [self.main]
        self._constants: dict[tuple[DType, str], Term] = {}
        self._taken: set[str] = set()
        self._counts = collections.Counter[str]()

    def unique(self, wanted: str) -> str:
        name = wanted = wanted.encode(errors="replace").decode()
        while name in self._taken:
            self._counts[wanted] += 1
            name = f"{wanted}_{self._counts[wanted]}"
        self._taken.add(name)
        return name

    def new_like(self, model: Term, stem: str) -> Term:
        name = self.unique(self.prefix + stem)
        return Term(self, name, model.dtype, model.sizes, model.is_sequence)

    def model(self, dtype: DType, sizes: Sizes | None = None, *, is_sequence: bool = False) -> Term:
        """A term that only describes another."""
        return Term(self, "", dtype, sizes, is_sequence)

    def initializer(self, tensor: Tensor, name: str) -> Term:
        term = Term(self, self.unique(name), tensor.dtype, tuple(tensor.shape))
        self.initializers[term] = tensor
        return term

    def constant(self, numbers: float | Sequence[Any], dtype: DType) -> Term:
        text = str(np.asarray(numbers).tolist()).replace(" ", "")
        if (dtype, text) not in self._constants:
            tensor = to_tensor(np.asarray(numbers), dtype, "cpu")
            self._constants[dtype, text] = self.initializer(tensor, f"{dtype.name}:{text:.40}")
        return self._constants[dtype, text]

    def empty(self, sizes: Sequence[int], dtype: DType) -> Term:
        return self.initializer(to_tensor(np.zeros(sizes), dtype, "cpu"), "empty")

    def term(self, number: Number, dtype: DType) -> Term:
        return number.cast(dtype) if isinstance(number, Term) else self.constant(number, dtype)

    def vector(self, entries: Sequence[Size]) -> Term:
        numbers = [entry for entry in entries if not isinstance(entry, Term)]
        if len(numbers) == len(entries):
            return self.constant(numbers, DType.int64)
        return self.concat(
            [e.unsqueeze(0) if isinstance(e, Term) else self.vector([e]) for e in entries], 0
        )

    def concat(self, terms: Sequence[Term], axis: int) -> Term:
        return terms[0] if len(terms) == 1 else self.op("Concat", *terms, axis=axis)

    def range(self, count: Size) -> Term:
        return self.op("Range", 0, self.term(count, DType.int64), 1).sized([count])

    def ops(
        self, op_type: str, inputs: Sequence[object], models: Sequence[Term], **attributes: object
    ) -> list[Term]:
        """A number among `inputs` gets the first Term's dtype, and a list is an int64 vector."""
        given = {name: value for name, value in attributes.items() if value is not None}
        if not onnx.defs.has(op_type, self.opset) or given.keys() - set(
            onnx.defs.get_schema(op_type, self.opset).attributes
        ):
            raise UnsupportedError(f"it needs {op_type} of a later opset than {self.opset}")
        dtype = next((each.dtype for each in inputs if isinstance(each, Term)), DType.int64)
        terms = [self._input(each, dtype) for each in inputs]
        while terms and terms[-1] is None:
            terms.pop()
        outputs = [self.new_like(model, op_type) for model in models]
        name = outputs[0].name if outputs else op_type
        self._bodies[-1].steps.append(Step(op_type, name, terms, outputs, given))
        return outputs

    def _input(self, given: Any, dtype: DType) -> Term | None:
        if given is None or isinstance(given, Term):
            return given
        return self.vector(given) if isinstance(given, list) else self.constant(given, dtype)

    def op(
        self, op_type: str, *inputs: object, dtype: DType | None = None, **attributes: object
    ) -> Term:
        """The output has the dtype of the first Term, unless it is given."""
        dtype = dtype or next(each.dtype for each in inputs if isinstance(each, Term))
        return self.ops(op_type, inputs, [self.model(dtype)], **attributes)[0]

    @contextlib.contextmanager
    def inside(self, body: Body) -> Iterator[None]:
        if len(self._bodies) > _DEEPEST:
            raise UnsupportedError(f"an ONNX file nests at most {_DEEPEST} branches and loops")
        prefix = self.prefix
        self._bodies.append(body)
        try:
            yield
        finally:
            self._bodies.pop()
            self.prefix = prefix

    def finish(self, body: Body, results: Sequence[Term], models: Sequence[Term]) -> None:
        """A subgraph may return only what its own nodes give."""
        with self.inside(body):
            for result, model in zip(results, models, strict=True):
                body.outputs += self.ops("Identity", [result], [model])

    def loop_body(self, carried: Sequence[Term]) -> Body:
        """Its inputs are the round's number, the condition, and those like `carried`."""
        counter = self.new_like(self.model(DType.int64, ()), "round")
        going = self.new_like(self.model(DType.bool, ()), "going")
        return Body([counter, going, *(self.new_like(model, "carried") for model in carried)])

    def repeat(
        self, count: Size, initial: Sequence[Term], step: Callable[..., Sequence[Term]]
    ) -> list[Term]:
        """`step` takes the round's number and the carried terms, and gives the next ones."""
        models = [self.model(t.dtype, t.sizes, is_sequence=t.is_sequence) for t in initial]
        body = self.loop_body(models)
        counter, going, *carried = body.inputs
        with self.inside(body):
            results = step(counter, *carried)
        self.finish(body, [going, *results], [going, *models])
        inputs = [self.term(count, DType.int64), self.constant(True, DType.bool), *initial]
        return self.ops("Loop", inputs, models, body=body)


def promoted(*terms: Term) -> list[Term]:
    """In the dtype that arithmetic would give them."""
    dtype = terms[0].dtype
    for term in terms[1:]:
        pair = tuple(_C.tracing.placeholder((), each, "cpu") for each in (dtype, term.dtype))
        dtype = _C.tracing.infer("add", pair)[0].dtype
    return [term.cast(dtype) for term in terms]


def choose(condition: bool | Term, chosen: Size, otherwise: Size) -> Size:
    if not isinstance(condition, Term):
        return chosen if condition else otherwise
    return condition.where(condition.graph.term(chosen, DType.int64), otherwise)
