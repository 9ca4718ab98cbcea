"""The base class of every layer and model."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, Protocol, Self, TypeVar

from oarlock import _C
from oarlock._device import PlaceLike
from oarlock._dtype import DTypeLike, as_dtype
from oarlock._tensor import Tensor
from oarlock.nn._hooks import HookRemover as HookRemover  # Pickles name it here.
from oarlock.nn._hooks import Hooks
from oarlock.nn._parameter import OptionalAttr, Parameter, WeightAttr, create_parameter, unique_name
from oarlock.nn._shorthands import Shorthands
from oarlock.nn._state import Collection, StateValue, convert_tensors, load_tensors
from oarlock.nn.initializer import Initializer

__pure__ = True

P = ParamSpec("P")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)
L = TypeVar("L", bound="Layer")

# Methods that oarlock does not rely on, and whose names programs may give to their own members.
_MAY_BE_HIDDEN = {
    "clear",
    "set_dict",
    "register_forward_hook",
    "register_state_dict_hook",
    *(name for name in vars(Shorthands) if name[0] != "_"),
}


class _HasForward(Protocol[P, R_co]):
    """Lets a type checker give `layer(...)` the signature of that layer's `forward`."""

    @property
    def forward(self) -> Callable[P, R_co]: ...


class Layer(Hooks, Shorthands):
    """A piece of a model. Subclass it, set parameters and layers as attributes, define `forward`.

    They stay ordinary attributes, so reading one costs nothing extra. Any other tensor attribute is
    a buffer: it moves with the layer, and is saved if `register_buffer` says so.
    """

    training: bool
    _dtype: DTypeLike = "float32"
    _full_name: str | None = None
    _created = ""  # A letter for each parameter so far, to number the next.
    _sub_layers: dict[str, Layer]
    _persistable_buffers: set[str]
    _STAYS_WIDE = False  # Whether `float16` and `bfloat16` leave it out, unless told otherwise.

    def __new__(cls, *args: object, **kwargs: object) -> Self:
        # Here, so that a subclass may set attributes before it calls __init__.
        layer = super().__new__(cls)
        layer._sub_layers = {}
        layer._persistable_buffers = set()
        layer._forward_pre_hooks = {}
        layer._forward_post_hooks = {}
        layer._state_dict_hooks = {}
        layer.training = True
        return layer

    def __init__(self, name_scope: str | None = None, dtype: DTypeLike | None = None) -> None:
        self._dtype = _C.precision.default_dtype() if dtype is None else as_dtype(dtype)
        if name_scope is not None:
            self._full_name = unique_name(name_scope)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """The computation. Call the layer itself, so that its hooks run."""
        raise NotImplementedError(f"{type(self).__name__} does not define forward()")

    if TYPE_CHECKING:

        def __call__(self: _HasForward[P, R], *args: P.args, **kwargs: P.kwargs) -> R: ...

    else:

        def __call__(self, /, *args, **kwargs):
            if self._forward_pre_hooks or self._forward_post_hooks:
                return self._call_with_hooks(args, kwargs)
            return self.forward(*args, **kwargs)

        def __setattr__(self, name, value):
            self._set_member(name, value)

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        self._sub_layers.pop(name, None)
        self._persistable_buffers.discard(name)

    def __copy__(self) -> Self:
        twin: Self = copy._reconstruct(self, None, *self.__reduce_ex__(4))  # type: ignore[attr-defined]
        # `jit.to_static(layer)` leaves a forward that is bound to this layer, and not to the copy.
        if (rebind := getattr(vars(twin).get("forward"), "_rebound", None)) is not None:
            vars(twin)["forward"] = rebind(self, twin)
        return twin

    def _set_member(self, name: str, value: object) -> None:
        current = vars(self).get(name)
        if isinstance(current, Parameter) and not isinstance(value, Parameter | None):
            raise TypeError(
                f"{name!r} is a parameter, so it takes a Parameter or None, got "
                f"{type(value).__name__}; to change its values, use {name}.set_value()"
            )
        object.__setattr__(self, name, value)
        if isinstance(value, Layer) and name in vars(self):
            self._sub_layers[name] = value
        elif isinstance(current, Layer):
            self._sub_layers.pop(name, None)

    def full_name(self) -> str:
        """A name such as "linear_3", which starts the names of the parameters that it creates."""
        if self._full_name is None:
            words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(self).__name__)
            self._full_name = unique_name(words.lower())
        return self._full_name

    def create_parameter(
        self,
        shape: Sequence[int],
        attr: WeightAttr | Literal[True] = None,
        dtype: DTypeLike | None = None,
        is_bias: bool = False,
        default_initializer: Initializer | None = None,
        device: PlaceLike | None = None,
    ) -> Parameter:
        """A new parameter, for the caller to set as an attribute."""
        kind = "b" if is_bias else "w"
        name = f"{self.full_name()}.{kind}_{self._created.count(kind)}"
        self._created += kind
        dtype = self._dtype if dtype is None else dtype
        parameter = create_parameter(shape, dtype, name, attr, is_bias, default_initializer)
        if device is not None:
            convert_tensors([parameter], device, None)
        return parameter

    def _optional_parameter(
        self,
        shape: Sequence[int],
        attr: OptionalAttr,
        is_bias: bool = False,
        default_initializer: Initializer | None = None,
    ) -> Parameter | None:
        if attr is False:
            return None
        return self.create_parameter(shape, attr, None, is_bias, default_initializer)

    def add_parameter(self, name: str, parameter: Parameter) -> Parameter:
        """Sets a parameter under a name that need not be an identifier."""
        self._add(name, parameter, Parameter)
        return parameter

    def add_sublayer(self, name: str, sublayer: L) -> L:
        """Sets a layer under a name that need not be an identifier."""
        self._add(name, sublayer, Layer)
        return sublayer

    def register_buffer(self, name: str, tensor: Tensor, persistable: bool = True) -> None:
        """Sets a tensor that is not trained. If `persistable`, it is part of `state_dict`."""
        self._add(name, tensor, Tensor)
        if persistable:
            self._persistable_buffers.add(name)
        else:
            self._persistable_buffers.discard(name)

    def _add(self, name: str, member: object, kind: type) -> None:
        if not isinstance(member, kind):
            raise TypeError(f"{name!r} must be a {kind.__name__}, got {type(member).__name__}")
        if not isinstance(name, str) or not name or "." in name:
            raise ValueError(f"a name must be a non-empty str without dots, got {name!r}")
        is_free = not hasattr(self, name) or (name in _MAY_BE_HIDDEN and name not in vars(self))
        if not is_free and not isinstance(vars(self).get(name, ...), kind | None):
            raise ValueError(f"{type(self).__name__} already has an attribute {name!r}")
        setattr(self, name, member)

    def named_children(self) -> Iterator[tuple[str, Layer]]:
        """The layers that are its own attributes, each once."""
        return _distinct(iter(list(self._sub_layers.items())))

    def children(self) -> Iterator[Layer]:
        return (layer for _, layer in self.named_children())

    def named_sublayers(
        self,
        prefix: str = "",
        include_self: bool = False,
        layers_set: set[Layer] | None = None,
        remove_duplicate: bool = True,
    ) -> Iterator[tuple[str, Layer]]:
        """Every layer inside it, each once, under its dotted path.

        It leaves out those in `layers_set`, and adds the rest to it.
        """
        for path, layer in _distinct(self._walk(prefix), remove_duplicate):
            if (include_self or layer is not self) and layer not in (layers_set or ()):
                if layers_set is not None and remove_duplicate:
                    layers_set.add(layer)
                yield path, layer

    def sublayers(self, include_self: bool = False) -> list[Layer]:
        return [layer for _, layer in self.named_sublayers(include_self=include_self)]

    def named_parameters(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """Every parameter, each once, under its dotted path."""
        tensors = _distinct(self._tensors(prefix, include_sublayers), remove_duplicate)
        return ((path, tensor) for path, tensor in tensors if isinstance(tensor, Parameter))

    def parameters(self, include_sublayers: bool = True) -> list[Parameter]:
        return [parameter for _, parameter in self.named_parameters("", include_sublayers)]

    def named_buffers(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """Every tensor that is not a parameter, each once, under its dotted path."""
        tensors = _distinct(self._tensors(prefix, include_sublayers), remove_duplicate)
        return ((path, tensor) for path, tensor in tensors if not isinstance(tensor, Parameter))

    def buffers(self, include_sublayers: bool = True) -> list[Tensor]:
        return [buffer for _, buffer in self.named_buffers("", include_sublayers)]

    def _walk(self, path: str, above: tuple[int, ...] = ()) -> Iterator[tuple[str, Layer]]:
        """Itself and what is inside it, once for each path. A layer may refer to its owner."""
        if id(self) not in above:
            yield path, self
            for name, child in list(self._sub_layers.items()):
                yield from child._walk(_join(path, name), (*above, id(self)))

    def _tensors(self, prefix: str, include_sublayers: bool) -> Iterator[tuple[str, Tensor]]:
        for path, layer in self._walk(prefix) if include_sublayers else [(prefix, self)]:
            for name, value in list(vars(layer).items()):
                if isinstance(value, Tensor):
                    yield _join(path, name), value

    def state_dict(
        self,
        include_sublayers: bool = True,
        *,
        destination: dict[str, Tensor] | None = None,
        structured_name_prefix: str = "",
        keep_vars: bool | None = None,
        use_hook: bool = True,
        prefix: str | None = None,
    ) -> dict[str, Tensor]:
        """The parameters and persistable buffers themselves, not copies, by dotted path.

        They are added to `destination`, if it is given, and are detached if `keep_vars` is false.
        `prefix` is PyTorch's name for `structured_name_prefix`, and makes that the default.
        """
        detach = prefix is not None if keep_vars is None else not keep_vars
        options = Collection(include_sublayers=include_sublayers, use_hook=use_hook, detach=detach)
        return options.of(self, destination, structured_name_prefix + (prefix or ""))

    def _saved_tensors(self) -> dict[str, Tensor]:
        """What `state_dict` gives without hooks. A subclass's own may not take that argument."""
        has_hooks = any(layer._state_dict_hooks for _, layer in self._walk(""))
        return self.state_dict(use_hook=False) if has_hooks else self.state_dict()

    def set_state_dict(
        self, state_dict: Mapping[str, StateValue], use_structured_name: bool = True
    ) -> tuple[list[str], list[str]]:
        """Copies values in. Warns of, and returns, the missing and the unexpected keys.

        If any value has the wrong shape, it raises ValueError and changes nothing. Without
        `use_structured_name`, a parameter's key is its `name`.
        """
        targets = self._saved_tensors()
        if not use_structured_name:
            targets = {vars(each).get("name") or key: each for key, each in targets.items()}
        return load_tensors(targets, state_dict)

    load_dict = set_dict = set_state_dict

    def train(self, mode: bool = True) -> Self:
        """Puts it and every layer inside it in training mode, in which they start, or out of it."""
        return self.apply(lambda layer: setattr(layer, "training", bool(mode)))

    def eval(self) -> Self:
        """Puts it and every layer inside it in evaluation mode."""
        return self.apply(lambda layer: setattr(layer, "training", False))

    def apply(self, fn: Callable[[Layer], object]) -> Self:
        """Calls `fn` on every layer inside it and then on itself, children before their parents."""
        self._apply(fn, set())
        return self

    def _apply(self, fn: Callable[[Layer], object], seen: set[int]) -> None:
        if id(self) not in seen:
            seen.add(id(self))
            for child in self.children():
                child._apply(fn, seen)
            fn(self)

    def to(
        self,
        device: PlaceLike | None = None,
        dtype: DTypeLike | None = None,
        blocking: bool | None = None,
        non_blocking: bool | None = None,
    ) -> Self:
        """Moves its parameters, gradients and buffers, and converts those that are floating.

        `blocking` and `non_blocking` cannot change a result.
        """
        convert_tensors([*self.parameters(), *self.buffers()], device, dtype)
        if dtype is not None:
            self.apply(lambda layer: setattr(layer, "_dtype", as_dtype(dtype)))
        return self

    def astype(self, dtype: DTypeLike) -> Self:
        """`to(dtype=dtype)`."""
        return self.to(dtype=dtype)

    def clear_gradients(self, set_to_zero: bool = True) -> None:
        """Resets the `grad` of every parameter to zeros or, without `set_to_zero`, to None."""
        _C.autograd.clear_grads(self.parameters(), bool(set_to_zero))

    def extra_repr(self) -> str:
        """The settings that `repr` shows."""
        return ""

    def __repr__(self) -> str:
        return self._describe(())

    def _describe(self, above: tuple[int, ...]) -> str:
        if id(self) in above:
            return f"{type(self).__name__}(...)"
        lines = [self.extra_repr()] if self.extra_repr() else []
        if not self._sub_layers:
            return f"{type(self).__name__}({''.join(lines)})"
        for name, child in self._sub_layers.items():
            lines += f"({name}): {child._describe((*above, id(self)))}".splitlines()
        return "\n  ".join([f"{type(self).__name__}(", *lines]) + "\n)"


def _join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _distinct(
    members: Iterator[tuple[str, R]], remove_duplicate: bool = True
) -> Iterator[tuple[str, R]]:
    seen: set[int] = set()
    for path, member in members:
        if id(member) not in seen or not remove_duplicate:
            seen.add(id(member))
            yield path, member
