"""What the extension calls while a trace runs: each op, and each use of a tensor's data."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock import _C
from oarlock._dtype import DType, as_dtype
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor
from oarlock.jit._errors import eagerly, refusal
from oarlock.jit._ir import UNKNOWN_NUMBERS, Node
from oarlock.jit._tracing.composites import EXPANDED, record_parts
from oarlock.jit._tracing.paths.branches import split_within
from oarlock.jit._tracing.program import runs
from oarlock.jit._tracing.program.identity import note_hash
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.retyping import is_retyping, retyped
from oarlock.jit._tracing.values.arrays import Array
from oarlock.jit._tracing.values.objects import is_tensor
from oarlock.jit._tracing.values.patterns import TensorPattern
from oarlock.jit._tracing.values.symbolic import Number, Run, Symbol, has_runs
from oarlock.nn import Parameter

_NOT_REWRITTEN = (
    "Python needs this tensor's value while converting. Only converted code can branch or loop on "
    "a tensor: not code without source, a not_to_static function, an operator method, a built-in "
    "such as sorted, or a statement that yields. Move the decision into an ordinary function"
)
_TO_HOST = (
    "a tensor's data cannot be read on the host while converting. Compute with oarlock's ops, or "
    "return the tensor and read it outside"
)
_READS = dict.fromkeys(("bool", "int", "float", "index"), _NOT_REWRITTEN)
_READS |= dict.fromkeys(("numpy", "tolist", "dlpack"), _TO_HOST)
_READS["repr"] = (
    "a tensor cannot become text while converting. Give it straight to print, or return it and "
    "format it outside"
)

# Unlike `as_strided`, these take a tensor however it lies in memory.
_SAFE_VIEWS = frozenset(
    """as_contiguous chunk copy_to diagonal expand flatten reshape split squeeze subscript transpose
    unbind unsqueeze""".split()
)
_OWN_STAND_INS = frozenset({type(None), bool, int, float, str})
_PLAIN_ARGUMENTS = _OWN_STAND_INS | {Tensor, Parameter}
_schema = functools.cache(_C.tracing.op_schema)


@functools.cache
def _current_index_of(device_type: str) -> Callable[[], int | None]:
    """One function for each type, so that a program checks each type once."""
    return lambda: _C.resolve_device(device_type).index


class Hooks:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._own: dict[int, object] = {}  # The tensors whose memory only the run itself can see.

    def call_op(self, name: str, arguments: tuple[object, ...]) -> object:
        if _PLAIN_ARGUMENTS.issuperset(map(type, arguments)):
            return self._record(name, arguments)
        return split_within(functools.partial(self._record, name), arguments)

    def _record(self, name: str, arguments: tuple[Any, ...]) -> object:
        schema: Any = _schema(name)
        kinds = [argument["type"] for argument in schema["arguments"]]
        if not _PLAIN_ARGUMENTS.issuperset(map(type, arguments)):
            arguments = tuple(map(_without_arrays, arguments, kinds))
        if is_retyping():
            arguments = retyped(name, arguments, _stand_in(arguments, 2), self._cast)
        models = self._infer(name, arguments, schema)
        if name in EXPANDED and self._may_expand():
            if (result := record_parts(name, arguments, self._record)) is not None:
                return result
        places = [model.place for model in models if is_tensor(model)]
        place = places[0] if places else None
        if place is not None and place != "cpu":
            name_of_state = f"the current {place.type.upper()}"
            self._tracer.reads.result_of(_current_index_of(place.type), name_of_state)
        inputs = [
            self._plain(value, kind, place) for value, kind in zip(arguments, kinds, strict=True)
        ]
        if "PLACE" in kinds and _C.default_device() != self._tracer.modes.device:
            inputs[kinds.index("PLACE")] = place
        symbols = self._tracer.emit(name, inputs, len(models))
        self._note_traits(schema, arguments, models)
        if name.endswith("write_out_") and any(None in each._static_shape for each in arguments):
            self._tracer.note_stricter_than_eager()
        results = [
            self._adopt(model, symbol) if output["writes"] is None else arguments[output["writes"]]
            for model, symbol, output in zip(models, symbols, schema["outputs"], strict=True)
        ]
        return results[0] if len(results) == 1 else tuple(results)

    def _may_expand(self) -> bool:
        """A saved program, auto_cast and the search for NaN all go by the op that was called."""
        return not (self._tracer.embeds_state or self._tracer.looks_for_nan or is_retyping())

    def _cast(self, tensor: Tensor, dtype: DType) -> object:
        return self._record("cast", (tensor, dtype))

    def _note_traits(self, schema: Any, arguments: tuple[Any, ...], models: list[Any]) -> None:
        """Tell the tracer what the node that was just added does besides computing."""
        tracer, node = self._tracer, self._tracer.scope.nodes[-1]
        is_visible = schema["random"] or schema["side_effects"]
        has_effects = is_visible
        for model, output in zip(models, schema["outputs"], strict=True):
            if output["writes"] is not None:
                has_effects = True
                tracer.write_count += 1
                is_visible = is_visible or id(arguments[output["writes"]]) not in self._own
            elif output["views"] is None or id(arguments[output["views"]]) in self._own:
                self._own[id(model)] = model
        if is_visible:
            tracer.note_act()
        if has_effects:
            tracer.effect_nodes.add(node)
        elif (node.kind in _SAFE_VIEWS or schema["element_wise"]) and all(
            map(_is_settled, arguments)
        ):
            if not tracer.looks_for_nan:
                tracer.safe_nodes.add(node)

    def _infer(self, name: str, arguments: tuple[Any, ...], schema: Any) -> list[Any]:
        """Placeholders for the op's outputs."""
        writes = any(output["writes"] is not None for output in schema["outputs"])
        stand_ins = [
            each
            if type(each) in _OWN_STAND_INS or (id(each) in self._own and not writes)
            else _stand_in(each, 2)
            for each in arguments
        ]
        try:
            models = list(eagerly(_C.tracing.infer, name, tuple(stand_ins)))
        except _C.tracing.UnknownValueError as error:
            raise refusal(str(error)) from None
        except (ValueError, IndexError, TypeError) as error:
            if _accepts_known_values(name, stand_ins):
                raise refusal(f"{error}. It depends on a value known only at run time") from None
            raise
        for position in (output["writes"] for output in schema["outputs"]):
            target = None if position is None else arguments[position]
            if is_tensor(target) and target._static_shape != stand_ins[position]._static_shape:  # type: ignore[union-attr]
                raise refusal(f"{name} changes a shape in place. Assign the result of {name[:-1]}")
        if any(type(each) not in _PLAIN_ARGUMENTS and has_runs(each) for each in arguments):
            # What depends on the length of a list differs between two lengths.
            others = _C.tracing.infer(name, tuple(_stand_in(arguments, 3)))
            models = list(map(_either, models, others))
        return models

    def _plain(self, value: Any, kind: str, place: Any) -> object:
        """An argument in a form that a program can hold."""
        cls = type(value)
        if kind == "DTYPE" and value is not None:
            return as_dtype(value)
        if cls in _PLAIN_ARGUMENTS:
            return value
        if issubclass(cls, np.ndarray) and kind == "TENSOR":
            return self.constant(to_tensor(value, place=place))
        if issubclass(cls, np.ndarray | np.generic):
            return value.tolist()
        if issubclass(cls, list | tuple | range):
            return [self._plain(item, "", place) for item in value]
        for base in (bool, int, float):
            if issubclass(cls, base):
                return base(value)
        return value

    def _adopt(self, model: Any, symbol: Symbol) -> object:
        if isinstance(model, list):
            return list(
                map(self._adopt, model, self._tracer.emit("list.unpack", [symbol], len(model)))
            )
        return None if model is None else self._tracer.adopt(model, symbol)

    def read(self, tensor: Tensor, what: str) -> object:
        if what == "hash":
            note_hash(self._tracer, tensor, sys._getframe(1))
            return None
        if what == "item":
            kind = (
                float if tensor.dtype.is_floating else bool if tensor.dtype is DType.bool else int
            )
            return self._tracer.emit_number("tensor.item", kind, tensor)
        raise refusal(
            _READS.get(
                what, f"{what} cannot be converted here. Do it outside the converted function"
            )
        )

    def shape(self, tensor: Tensor) -> list[object]:
        return [
            self._tracer.emit_number("tensor.dim", int, tensor, axis) if size is None else size
            for axis, size in enumerate(tensor._static_shape)
        ]

    def detach(self, tensor: Tensor) -> Tensor:
        (symbol,) = self._tracer.emit("tensor.detach", [tensor])
        return self._tracer.adopt(_stand_in(tensor, 0).detach(), symbol)

    def get_stop_gradient(self, tensor: Tensor) -> object:
        is_fixed = self._tracer.embeds_state and id(tensor) in self._tracer.reads.steps
        if is_fixed and not (isinstance(tensor, Parameter) or tensor.stop_gradient):
            return False  # A saved program keeps this flag for parameters alone.
        return self._tracer.emit_number("tensor.stop_gradient", bool, tensor)

    def set_stop_gradient(self, tensor: Tensor, flag: object) -> None:
        if not isinstance(flag, bool):
            raise TypeError(f"stop_gradient must be a bool, got {type(flag).__name__}")
        self._tracer.emit("tensor.set_stop_gradient", [tensor, flag], 0)
        if id(tensor) not in self._own:
            self._tracer.note_act()

    def constant(self, tensor: Tensor) -> Tensor:
        symbol = self._tracer.symbol()
        self._tracer.add_node(Node("tensor.literal", [tensor], [symbol]))
        made = self._tracer.placeholder(tensor._static_shape, tensor, symbol)
        self._own[id(made)] = made
        return made


def _is_settled(argument: Any) -> bool:
    """Whether the shape rule has seen all of it that a view or an element-wise op can object to."""
    if is_tensor(argument):
        return None not in argument._static_shape and argument.dtype.is_floating
    if issubclass(type(argument), list | tuple):
        return all(map(_is_settled, argument))
    return type(argument) not in (Number, Run)


def _without_arrays(value: Any, kind: str) -> Any:
    """Where an op takes numbers, it takes a tensor of them as it does an array."""
    if type(value) is Array:
        if kind.startswith("TENSOR"):
            raise refusal("this op is given an array that was read from a tensor. Give the tensor")
        return value.tensor
    if type(value) in (list, tuple) and Array in map(type, value):
        return [_without_arrays(item, kind) for item in value]
    return value


def _stand_in(value: Any, run_length: int) -> Any:
    """`value` without any data, so that a shape rule can neither read nor change a real tensor."""
    cls = type(value)
    if cls is Number:
        return UNKNOWN_NUMBERS[value.python_kind]
    if cls is TensorPattern:
        return _C.tracing.placeholder(*value)
    if is_tensor(value) and value._layout == "strided":
        return _C.tracing.placeholder(value._static_shape, value.dtype, value.place)
    if not issubclass(cls, list | tuple):
        return value
    items = []
    for item in value:
        if type(item) is Run and type(item.pattern) is not TensorPattern:
            item.refuse()
        items += [item.pattern] * run_length if type(item) is Run else [item]
    return [_stand_in(item, run_length) for item in items]


def _accepts_known_values(name: str, stand_ins: list[object]) -> bool:
    """Whether a shape rule failed only for want of values, though it did not say so."""

    def known(value: Any, number: int) -> object:
        if type(value) is _C.tracing.UnknownNumber:
            return next(kind for kind in UNKNOWN_NUMBERS if UNKNOWN_NUMBERS[kind] is value)(number)
        if is_tensor(value) and None in value._static_shape:
            shape = [number if size is None else size for size in value._static_shape]
            return _C.tracing.placeholder(shape, value.dtype, value.place)
        return [known(item, number) for item in value] if type(value) is list else value

    for number in (0, 1, 2):
        with contextlib.suppress(ValueError, IndexError, TypeError):
            _C.tracing.infer(name, tuple(known(value, number) for value in stand_ins))
            return True
    return False


def _either(a: Any, b: Any) -> Tensor:
    if not is_tensor(a) or a.ndim != b.ndim:
        Run.refuse()
    return _C.tracing.placeholder(runs.widen([a._static_shape, b._static_shape]), a.dtype, a.place)
