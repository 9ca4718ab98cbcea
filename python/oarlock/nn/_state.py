"""Changing all of a layer's tensors at once, so that an error leaves every one as it was."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from oarlock import _ops
from oarlock._device import PlaceLike
from oarlock._dtype import DTypeLike, as_dtype
from oarlock._numpy import Array, np
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import from_dlpack, to_tensor
from oarlock.autograd import no_grad
from oarlock.nn._parameter import Parameter


class ForeignTensor(Protocol):
    """One of Paddle's or PyTorch's tensors, on any device."""

    def detach(self) -> Any: ...
    def __dlpack__(self) -> Any: ...


StateValue = Tensor | Array | ForeignTensor


@dataclass(frozen=True, kw_only=True)
class Collection:
    """How a state dict is put together."""

    include_sublayers: bool
    use_hook: bool
    detach: bool
    every_buffer: bool = False

    def of(
        self,
        layer: Any,
        destination: dict[str, Tensor] | None,
        prefix: str,
        above: tuple[int, ...] = (),
    ) -> dict[str, Tensor]:
        state = {} if destination is None else destination
        for name, value in layer._tensors("", include_sublayers=False):
            if (
                self.every_buffer
                or isinstance(value, Parameter)
                or name in layer._persistable_buffers
            ):
                state[prefix + name] = value.detach() if self.detach else value
        above = (*above, id(layer))
        for name, child in list(layer._sub_layers.items()) if self.include_sublayers else []:
            if id(child) not in above:
                self.of(child, state, f"{prefix}{name}.", above)
        for hook in list(layer._state_dict_hooks.values()) if self.use_hook else []:
            if (replacement := hook(state)) is not None:
                state = replacement
        return state


def as_tensor_or_array(key: str, value: object) -> Tensor | Array:
    if isinstance(value, Tensor | np.ndarray):
        return value
    if hasattr(value, "detach") and hasattr(value, "__dlpack__"):
        try:
            return from_dlpack(value.detach().cpu())  # NumPy would lose bfloat16.
        except (BufferError, RuntimeError, TypeError) as error:
            raise TypeError(f"{key!r} cannot be read: {error}") from error
    raise TypeError(f"{key!r} must be a Tensor or an array, got {type(value).__name__}")


def _name_in_paddle(value: object) -> str | None:
    if isinstance(value, Tensor):  # Its default name means nothing.
        return None if isinstance(value, Parameter) else vars(value).get("name")
    return getattr(value, "name", None)


def stored_name(parameter: Tensor) -> str | None:
    """What Paddle called the weights that it was given, or else its own name."""
    return vars(parameter).get("_paddle_name") or vars(parameter).get("name")


def checked_value(key: str, entry: object, target: Tensor) -> Tensor:
    """A copy of a state dict's entry, with the dtype and device of the tensor that it is for."""
    value = as_tensor_or_array(key, entry)
    if list(value.shape) != target.shape:
        raise ValueError(f"{key!r} must have shape {target.shape}, got {list(value.shape)}")
    return to_tensor(value, dtype=target.dtype, place=target.place)


@no_grad()
def load_tensors(
    targets: Mapping[str, Tensor], state: Mapping[str, StateValue]
) -> tuple[list[str], list[str]]:
    if not isinstance(state, Mapping):
        raise TypeError(f"a state dict must be a mapping, got {type(state).__name__}")
    # Copied first, because an entry may be another of the targets.
    values = {key: checked_value(key, state[key], targets[key]) for key in targets if key in state}
    missing = [key for key in targets if key not in state]
    unexpected = [key for key in state if key not in targets]
    problems = [
        f"{what} keys {', '.join(map(repr, keys))}"
        for what, keys in (("missing", missing), ("unexpected", unexpected))
        if keys
    ]
    if problems:
        warnings.warn(f"set_state_dict: {'; '.join(problems)}", stacklevel=4)
    for key, value in values.items():
        if isinstance(target := targets[key], Parameter):
            target._allocate()
        _ops.copy_(target, value)
        name = _name_in_paddle(state[key])
        if name:
            vars(targets[key])["_paddle_name"] = name
    return missing, unexpected


def share_tensors(targets: Mapping[str, Tensor], state: Mapping[str, StateValue]) -> None:
    """Each target stays the same object, and takes its value's memory, dtype and device."""
    values = {}
    for key, target in targets.items():
        value = as_tensor_or_array(key, state[key])
        values[key] = value.detach() if isinstance(value, Tensor) else to_tensor(value)
        if values[key].shape != target.shape:
            raise ValueError(f"{key!r} must have shape {target.shape}, got {values[key].shape}")
        if not target.stop_gradient and not values[key].dtype.is_floating:
            raise TypeError(f"{key!r} is trained, so it must hold floats, got {values[key].dtype}")
    for key, data in values.items():
        targets[key].grad = None
        targets[key]._rebind(data)


@no_grad()
def convert_tensors(
    tensors: Sequence[Tensor], device: PlaceLike | None, dtype: DTypeLike | None
) -> None:
    """Each tensor stays the same object, so optimizers and other holders follow it."""
    wanted = None if dtype is None else as_dtype(dtype)
    if wanted is not None and not wanted.is_floating:
        raise TypeError(f"a layer can be converted only to a floating-point dtype, got {wanted}")

    def converted(tensor: Tensor) -> Tensor:
        if wanted is not None and tensor.dtype.is_floating and tensor.dtype != wanted:
            tensor = _ops.cast(tensor, wanted)
        return tensor if device is None else _ops.copy_to(tensor, device)

    changes = [(t, converted(t), None if t.grad is None else converted(t.grad)) for t in tensors]
    for tensor, data, grad in changes:
        tensor.grad = None
        tensor._rebind(data)
        tensor.grad = grad
