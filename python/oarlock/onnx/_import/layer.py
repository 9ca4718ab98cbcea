"""The layer that `load` gives."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from oarlock import _C
from oarlock._device import Place
from oarlock._tensor import Tensor
from oarlock.jit import InputSpec
from oarlock.jit._tracing.program import inlining
from oarlock.nn import Layer, Parameter
from oarlock.onnx._import.kinds import Kind, OptionalKind, SequenceKind, TensorKind, described
from oarlock.onnx._import.program import Program
from oarlock.onnx._import.tracing import trace
from oarlock.onnx._import.values import Weight, kind_of

__pure__ = True

_DEEPEST_NAME = 32


class ImportedLayer(Layer):
    """An ONNX model. Its parameters and buffers have the names of the file's initializers."""

    def __init__(self, program: Program, weights: Sequence[Weight], place: Place) -> None:
        super().__init__()
        self._program, self._members, self._loaded_onto = program, _Members(), place
        for weight in weights:
            self._members.add(self._adopt(weight, place), kind_of(weight.tensor))
        self.eval()

    def forward(self, *inputs: object) -> Any:
        ports = self._program.inputs
        if len(inputs) != len(ports):
            names = [port.name for port in ports]
            raise TypeError(f"the model takes the inputs {names}, got {len(inputs)} in number")
        for port, value in zip(ports, inputs, strict=True):
            _check(f"the input {port.name!r}", port.kind, value)
        arguments = [*inputs, *self._members.of(self)]
        place = _place_of(arguments) or self._loaded_onto
        if _C.tracing.get_tracer() is None:
            results: Sequence[object] = self._program.compiled(place)(*arguments)
        else:
            results = trace(self._program, arguments, place)
        return results[0] if len(results) == 1 else tuple(results)

    @property
    def input_spec(self) -> list[InputSpec]:
        """The tensors that it takes, in order."""
        return self._own_input_spec()

    def _own_input_spec(self) -> list[InputSpec]:
        """What `jit.save` uses if it is given none."""
        specs = []
        for name, kind in self._program.inputs:
            if not isinstance(kind, TensorKind) or kind.shape is None:
                raise ValueError(
                    f"the input {name!r} is not a tensor of a known rank, so the file does not "
                    "give an InputSpec for it"
                )
            specs.append(InputSpec(kind.shape, kind.dtype, name))
        return specs

    @property
    def output_names(self) -> list[str]:
        """As the file has them, in order."""
        return [port.name for port in self._program.outputs]

    def program(self) -> str:
        """Its code after the passes, as text."""
        return str(self._program.compiled(_place_of(self._members.of(self)) or self._loaded_onto))

    def _adopt(self, weight: Weight, place: Place) -> str:
        """Returns the dotted path that it gave the weight."""
        path = [step.replace(".", "_") or "_" for step in weight.name.split(".", _DEEPEST_NAME)]
        owner: Layer = self
        for index, step in enumerate(path):
            is_last = index == len(path) - 1
            while hasattr(owner, step) and (is_last or step not in owner._sub_layers):
                step += "_"
            path[index] = step
            if not is_last:
                owner = owner._sub_layers.get(step) or owner.add_sublayer(step, Layer())
        tensor = weight.tensor.to(place)
        if weight.is_trained:
            owner.add_parameter(path[-1], Parameter(tensor))
        else:
            owner.register_buffer(path[-1], tensor)
        return ".".join(path)


class _Members:
    """Finds the program's weights at each call, since one may have been replaced."""

    def __init__(self) -> None:
        self._wanted: dict[str, tuple[operator.attrgetter[Tensor], TensorKind]] = {}

    def add(self, path: str, kind: TensorKind) -> None:
        self._wanted[path] = operator.attrgetter(path), kind

    def of(self, layer: Layer) -> list[Tensor]:
        members = []
        for path, (get, kind) in self._wanted.items():
            member = get(layer)
            is_same = isinstance(member, Tensor) and member.dtype is kind.dtype
            if not is_same or tuple(member._static_shape) != kind.shape:
                _check(f"the weight {path!r}", kind, member)
            members.append(member)
        return members


def _check(name: str, kind: Kind, value: object) -> None:
    if isinstance(kind, OptionalKind):
        if value is not None:
            _check(name, kind.element, value)
    elif isinstance(kind, SequenceKind) and isinstance(value, list | tuple):
        for item in value:
            _check(f"an item of {name}", kind.item or TensorKind(kind.dtype, None), item)
    elif not isinstance(kind, TensorKind) or not isinstance(value, Tensor):
        form = "a Tensor" if isinstance(kind, TensorKind) else "a list of Tensors"
        raise TypeError(f"{name} must be {form}, got {type(value).__name__}")
    else:
        sizes = value._static_shape
        wanted_sizes = (None,) * len(sizes) if kind.shape is None else kind.shape
        pairs = list(zip(sizes, wanted_sizes, strict=False))
        fits = all(size == wanted or None in (size, wanted) for size, wanted in pairs)
        if not fits or value.dtype is not kind.dtype or len(sizes) != len(wanted_sizes):
            raise ValueError(f"{name} must be {described(kind)}, got {described(kind_of(value))}")
        for axis, (size, wanted) in enumerate(pairs):
            if size is None and wanted is not None:  # It is being traced.
                inlining.check_size(value, axis, wanted, f"{name} must be {described(kind)}")


def _place_of(arguments: Sequence[object]) -> Place | None:
    """That of the weights, which come last, or else of the inputs."""
    for argument in reversed(arguments):
        for each in argument if isinstance(argument, list | tuple) else [argument]:
            if isinstance(each, Tensor):
                return each.place
    return None
