"""The methods of `Layer` that are short ways to use its others, most of them PyTorch's too."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar, cast

from oarlock import _ops
from oarlock._dtype import DTypeLike, as_dtype
from oarlock._tensor import Tensor
from oarlock.nn._parameter import Parameter
from oarlock.nn._state import Collection, StateValue, convert_tensors, load_tensors, share_tensors

if TYPE_CHECKING:
    from oarlock.nn._layer import Layer

S = TypeVar("S", bound="Shorthands")
T = TypeVar("T")
LayerTypes: TypeAlias = "type[Layer] | Sequence[type[Layer]] | None"


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]


def _layer(self: Shorthands) -> Layer:
    return cast("Layer", self)


def _lookup(members: Iterator[tuple[str, T]], target: str, kind: str) -> T:
    for path, member in members:
        if path == target:
            return member
    raise AttributeError(f"there is no {kind} at {target!r}")


def _converted(self: S, dtype: DTypeLike, excluded: LayerTypes) -> S:
    kinds = tuple(excluded) if isinstance(excluded, Sequence) else excluded or ()
    layers = [each for each in _layer(self).sublayers(True) if not isinstance(each, kinds)]
    tensors = [t for each in layers for t in (*each.parameters(False), *each.buffers(False))]
    convert_tensors(tensors, None, dtype)
    for layer in layers:
        layer._dtype = as_dtype(dtype)
    return self


def _narrowed(self: S, dtype: DTypeLike, excluded: LayerTypes) -> S:
    if excluded is None:
        excluded = [type(each) for each in _layer(self).sublayers(True) if each._STAYS_WIDE]
    return _converted(self, dtype, excluded)


class Shorthands:
    def get_sublayer(self, target: str) -> Layer:
        """The layer at a dotted path, or itself for the empty one."""
        return _lookup(_layer(self)._walk(""), target, "layer")

    def set_sublayer(self, target: str, layer: Layer, strict: bool = False) -> None:
        """Puts `layer` at a dotted path. If `strict`, there must be one there to replace."""
        if strict:
            self.get_sublayer(target)
        owner, _, name = target.rpartition(".")
        self.get_sublayer(owner).add_sublayer(name, layer)

    def get_parameter(self, target: str) -> Parameter:
        """The parameter at a dotted path."""
        return _lookup(_layer(self).named_parameters(remove_duplicate=False), target, "parameter")

    def get_buffer(self, target: str) -> Tensor:
        """The buffer at a dotted path."""
        return _lookup(_layer(self).named_buffers(remove_duplicate=False), target, "buffer")

    def modules(self) -> Iterator[Layer]:
        """Itself, and every layer inside it."""
        return iter(_layer(self).sublayers(include_self=True))

    def named_modules(
        self, memo: set[Layer] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Layer]]:
        """`named_sublayers`, with itself."""
        return _layer(self).named_sublayers(prefix, True, memo, remove_duplicate)

    def add_module(self, name: str, module: Layer) -> None:
        """`add_sublayer`."""
        _layer(self).add_sublayer(name, module)

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """`add_parameter`, or with None an attribute that says that there is none."""
        if param is None:
            setattr(self, name, None)
        else:
            _layer(self).add_parameter(name, param)

    def load_state_dict(
        self, state_dict: Mapping[str, StateValue], strict: bool = True, assign: bool = False
    ) -> IncompatibleKeys:
        """`set_state_dict` without warnings. If `strict`, keys that differ are a RuntimeError.

        With `assign`, its tensors share the given ones' memory, and take their dtypes and devices.
        """
        targets = _layer(self)._saved_tensors()
        keys = IncompatibleKeys(
            [key for key in targets if key not in state_dict],
            [key for key in state_dict if key not in targets],
        )
        if strict and any(keys):
            raise RuntimeError(f"load_state_dict: {keys}")
        shared = {key: target for key, target in targets.items() if key in state_dict}
        (share_tensors if assign else load_tensors)(
            shared, {key: state_dict[key] for key in shared}
        )
        return keys

    def to_static_state_dict(
        self,
        destination: dict[str, Tensor] | None = None,
        include_sublayers: bool = True,
        structured_name_prefix: str = "",
        use_hook: bool = True,
        keep_vars: bool = True,
    ) -> dict[str, Tensor]:
        """`state_dict`, with the buffers that are not persistable too."""
        options = Collection(
            include_sublayers=include_sublayers,
            use_hook=use_hook,
            detach=not keep_vars,
            every_buffer=True,
        )
        return options.of(self, destination, structured_name_prefix)

    def create_tensor(
        self,
        name: str | None = None,
        persistable: bool | None = None,
        dtype: DTypeLike | None = None,
    ) -> Tensor:
        """A tensor with no elements, for `assign` to give a value of any shape.

        `name` and `persistable` are for Paddle's static graphs. `register_buffer` saves a tensor.
        """
        tensor = _ops.full([0], 0, _layer(self)._dtype if dtype is None else dtype)
        vars(tensor)["_takes_any_shape"] = True
        return tensor

    create_variable = create_tensor

    def requires_grad_(self: S, requires_grad: bool = True) -> S:
        """Makes all its parameters trainable, or freezes them."""
        for parameter in _layer(self).parameters():
            parameter.trainable = requires_grad
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        """`clear_gradients`, with the opposite default."""
        _layer(self).clear_gradients(not set_to_none)

    def cpu(self: S) -> S:
        """`to("cpu")`."""
        _layer(self).to("cpu")
        return self

    def type(self: S, dst_type: DTypeLike) -> S:
        """`to(dtype=dst_type)`."""
        return _converted(self, dst_type, None)

    def double(self: S) -> S:
        """`to(dtype="float64")`."""
        return _converted(self, "float64", None)

    def float(self: S, excluded_layers: LayerTypes = None) -> S:
        """`to(dtype="float32")`, but for the layers of those classes."""
        return _converted(self, "float32", excluded_layers)

    def half(self: S) -> S:
        """`to(dtype="float16")`."""
        return _converted(self, "float16", None)

    def float16(self: S, excluded_layers: LayerTypes = None) -> S:
        """`half`, but for the layers of those classes: by default, the older `BatchNorm`."""
        return _narrowed(self, "float16", excluded_layers)

    def bfloat16(self: S, excluded_layers: LayerTypes = None) -> S:
        """As `float16`."""
        return _narrowed(self, "bfloat16", excluded_layers)
