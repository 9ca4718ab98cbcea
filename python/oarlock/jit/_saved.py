"""Saving a converted function with its weights, and loading it again without its source."""

from __future__ import annotations

import copy
import json
import operator
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from oarlock import _C
from oarlock._device import PlaceLike
from oarlock._tensor import Tensor
from oarlock.jit import _nesting
from oarlock.jit._errors import refusal
from oarlock.jit._input_spec import InputSpec
from oarlock.jit._ir import Block, compile_program
from oarlock.nn import Layer, Parameter

__pure__ = ["TranslatedLayer"]


def save(
    layer: Layer | Callable[..., object],
    path: str | os.PathLike[str],
    input_spec: Sequence[object] | None = None,
    *,
    output_spec: Sequence[int] | None = None,
) -> None:
    """Writes a layer or function as `path`.json and `path`.safetensors.

    A layer is saved as it behaves in evaluation mode. `input_spec` has an InputSpec, or an example
    tensor, for each argument; a converted function that has its own, or has been called, needs
    none. If saving fails or is cut short, whatever was saved there before still loads.

    `output_spec` keeps only the outputs at these positions of the flattened result, in which a
    dict's values are in the order of its sorted keys. The program returns a list, or the only one.
    """
    from oarlock.jit._export import export  # Here, to keep the tracer out of `import oarlock`.

    if isinstance(layer, TranslatedLayer):
        raise TypeError("a loaded program cannot be saved again; save its state_dict() instead")
    location = _checked_path(path)
    owner = _owner_of(layer)
    with _evaluating(owner):
        exported = export(layer, input_spec)
    if output_spec is not None:
        exported.keep_outputs(output_spec)
    program = compile_program(exported.main, exported.models)
    tensors = program.captured_tensors()
    nesting = [_nesting.encode(exported.input_tree), _nesting.encode(exported.output_tree)]
    os.makedirs(os.path.dirname(location) or ".", exist_ok=True)
    program.save(
        location,
        inputs=[(str(spec.name), spec.dtype, list(spec.shape)) for spec in exported.inputs],
        outputs=_nesting.output_names(exported.output_tree, len(exported.main.results)),
        nesting=json.dumps(nesting),
        weights=_named_weights(owner, tensors, set(_states_in(exported.main))),
        device=tensors[0].place if tensors else _C.default_device(),
    )


def load(path: str | os.PathLike[str], device: PlaceLike | None = None) -> TranslatedLayer:
    """Reads what `save` wrote, onto `device` or the default one. No code in the files is run.

    It raises ValueError if a file is truncated, corrupt or from a newer version of oarlock.
    """
    program = _C.graph.load(_checked_path(path), _C.default_device() if device is None else device)
    try:
        return TranslatedLayer(program)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from error


class TranslatedLayer(Layer):
    """A program that `jit.load` read.

    It has the parameters and buffers that the program uses, under their old names, and can be
    trained further. One that is assigned takes the old one's place, if it has its shape and dtype.
    """

    def __init__(self, program: _C.graph.SavedProgram) -> None:
        super().__init__()
        description = program.describe()
        self._inputs = description["inputs"]
        self._input_tree, self._output_tree = _nesting.decode_signature(
            description["nesting"], len(self._inputs), description["output_count"]
        )
        weights = [
            _Weight(None, tensor)
            if role in ("constant", "state")
            else self._adopt(name, role, tensor)
            for name, role, tensor in description["weights"]
        ]
        self._program = _BoundProgram(program, weights)
        self.eval()

    def forward(self, *args: object) -> Any:
        if _C.tracing.get_tracer() is not None:
            raise refusal("a loaded program cannot be converted again; call it directly")
        inputs: list[object] = [None] * len(self._inputs)
        _nesting.flatten_into(inputs, self._input_tree, args, "the arguments")
        bound = self._program.for_members_of(self)
        if bound is not self._program:
            self._program = bound
        return _nesting.rebuild(self._output_tree, bound.program(*inputs))

    @property
    def input_spec(self) -> list[InputSpec]:
        """The tensors that it takes, in order."""
        return [InputSpec(shape, dtype, name) for name, dtype, shape in self._inputs]

    def program(self) -> str:
        """Its code, as text."""
        return str(self._program.program)

    def reset_state(self) -> None:
        """Gives each `State` that the program uses its initial value again."""
        self._program.program.reset_state()

    def _adopt(self, name: str, role: str, tensor: Tensor) -> _Weight:
        *path, leaf = name.split(".")
        owner: Layer = self
        for index, step in enumerate(path):
            step = path[index] = _usable_name(owner, step, Layer)
            owner = vars(owner).get(step) or owner.add_sublayer(step, Layer())
        leaf = _usable_name(owner, leaf, Tensor)
        if role == "buffer":
            owner.register_buffer(leaf, tensor)
        elif role == "parameter" and not tensor.dtype.is_floating:
            raise ValueError(f"the parameter {name!r} has the dtype {tensor.dtype.name}")
        else:
            tensor = _parameter_over(tensor, name, trainable=role == "parameter")
            owner.add_parameter(leaf, tensor)
        return _Weight(".".join([*path, leaf]), tensor)


class _Weight(NamedTuple):
    member: str | None  # Its dotted path in the layer. A constant has none.
    tensor: Tensor


class _BoundProgram:
    """A program, and the tensors that it holds. It never changes, so copies of a layer share it."""

    def __init__(self, program: _C.graph.SavedProgram, weights: list[_Weight]) -> None:
        self.program, self._weights = program, weights
        self._getters = [operator.attrgetter(member) for member, _ in weights if member]
        self._members = [tensor for member, tensor in weights if member]

    def for_members_of(self, layer: Layer) -> _BoundProgram:
        """Itself, unless one of the layer's parameters or buffers has been replaced."""
        members = [get(layer) for get in self._getters]
        if all(map(operator.is_, members, self._members)):
            return self
        found = iter(members)
        return self._with(
            [
                _replaced(weight, next(found)) if weight.member else weight
                for weight in self._weights
            ]
        )

    def _with(self, weights: list[_Weight]) -> _BoundProgram:
        return _BoundProgram(self.program.with_weights([each.tensor for each in weights]), weights)

    def __deepcopy__(self, memo: dict[int, object]) -> _BoundProgram:
        return self._with(copy.deepcopy(self._weights, memo))


def _replaced(weight: _Weight, new: object) -> _Weight:
    old = weight.tensor
    if not isinstance(new, Tensor):
        raise TypeError(f"the loaded program needs a tensor as {weight.member}, got {new!r}")
    if new.shape != old.shape or new.dtype is not old.dtype:
        raise ValueError(
            f"the loaded program needs {weight.member} to be {old.dtype.name}{old.shape}, got "
            f"{new.dtype.name}{new.shape}"
        )
    return weight._replace(tensor=new)


def _usable_name(owner: Layer, name: str, kind: type) -> str:
    """The saved layer may have had a member called `program`, which this class has too."""
    while hasattr(owner, name) and not isinstance(vars(owner).get(name), kind):
        name += "_"
    return name


def _parameter_over(tensor: Tensor, name: str, trainable: bool) -> Parameter:
    """The program holds `tensor` itself, so the parameter must be that tensor and not a view."""
    parameter = Parameter.__new__(Parameter)
    Tensor.__init__(parameter, tensor)
    vars(parameter).update(vars(Parameter(tensor, trainable, name)))
    parameter.trainable = trainable
    return parameter


def _checked_path(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if not os.path.basename(encoded) or b"\0" in encoded:
        raise ValueError(f"the path must be like 'folder/name', got {os.fspath(path)!r}")
    return encoded


def _owner_of(target: object) -> Layer:
    """The layer that `target` is, or is a method of, converted or not. Else an empty one."""
    method = getattr(target, "dygraph_function", target)
    candidates = (target, getattr(method, "__self__", None))
    return next((each for each in candidates if isinstance(each, Layer)), Layer())


@contextmanager
def _evaluating(layer: Layer) -> Iterator[None]:
    modes = [(each, each.training) for each in layer.sublayers(include_self=True)]
    try:
        layer.eval()
        yield
    finally:
        for each, training in modes:
            each.training = training


def _states_in(block: Block) -> Iterator[int]:
    """The identities of the tensors that stand for a State."""
    for node in block.nodes:
        if node.kind.startswith("state.") and isinstance(state := node.inputs[0], Tensor):
            yield state._identity
        for nested in node.blocks:
            yield from _states_in(nested)


def _named_weights(
    owner: Layer, tensors: Sequence[Tensor], states: set[int]
) -> list[tuple[str, str, Tensor]]:
    """Gives each tensor a name and a role. Those of the state dict keep its names and order."""
    unnamed = {tensor._identity: tensor for tensor in tensors}
    members = owner._saved_tensors()
    weights = []
    for name, tensor in members.items():
        if unnamed.pop(tensor._identity, None) is not None:
            weights.append((name, _role(tensor, "buffer"), tensor))
    for number, tensor in enumerate(unnamed.values()):
        role = "state" if tensor._identity in states else _role(tensor, "constant")
        name = f"{role}_{number}"
        while name in members:
            name += "_"
        weights.append((name, role, tensor))
    return weights


def _role(tensor: Tensor, otherwise: str) -> str:
    if not isinstance(tensor, Parameter):
        return otherwise
    return "frozen" if tensor.stop_gradient else "parameter"
