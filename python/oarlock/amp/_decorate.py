"""Preparing layers and optimizers for training with half parameters."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, Literal, TypeVar, overload

from oarlock import _C, nn
from oarlock._device import PlaceLike
from oarlock._dtype import DType, DTypeLike, as_dtype
from oarlock._functions.auto_cast import half_dtype
from oarlock._ranges import one_of
from oarlock._tensor import Tensor
from oarlock.nn._channels import _InstanceNorm
from oarlock.nn._norms import _BatchNorm
from oarlock.nn._state import convert_tensors
from oarlock.optimizer import Optimizer

__pure__ = ["is_bfloat16_supported", "is_float16_supported"]

T = TypeVar("T")
Models = TypeVar("Models", bound=nn.Layer | Sequence[nn.Layer])
Optimizers = TypeVar("Optimizers", bound=Optimizer | Sequence[Optimizer])
Excluded = nn.Layer | type[nn.Layer] | Sequence[nn.Layer | type[nn.Layer]] | None

_STAY_FLOAT32: dict[DType, tuple[type[nn.Layer], ...]] = {
    DType.float16: (_BatchNorm, nn.LayerNorm, _InstanceNorm),
    DType.bfloat16: (_BatchNorm,),
}


@overload
def decorate(
    models: Models,
    optimizers: None = None,
    level: Literal["O1", "O2"] = "O1",
    dtype: DTypeLike = "float16",
    master_weight: bool | None = None,
    save_dtype: DTypeLike | None = None,
    master_grad: bool = False,
    excluded_layers: Excluded = None,
) -> Models: ...
@overload
def decorate(
    models: Models,
    optimizers: Optimizers,
    level: Literal["O1", "O2"] = "O1",
    dtype: DTypeLike = "float16",
    master_weight: bool | None = None,
    save_dtype: DTypeLike | None = None,
    master_grad: bool = False,
    excluded_layers: Excluded = None,
) -> tuple[Models, Optimizers]: ...
def decorate(
    models: Models,
    optimizers: Optimizers | None = None,
    level: Literal["O1", "O2"] = "O1",
    dtype: DTypeLike = "float16",
    master_weight: bool | None = None,
    save_dtype: DTypeLike | None = None,
    master_grad: bool = False,
    excluded_layers: Excluded = None,
) -> Models | tuple[Models, Optimizers]:
    """At `level` "O2", converts the models to `dtype` in place. "O1" changes nothing.

    Batch norms stay as they are, as do `excluded_layers` and, for float16, layer and instance
    norms. Unless `master_weight` is false, the optimizers update float32 copies of the parameters.
    With `master_grad` the gradients are float32 too. `state_dict` gives copies in `save_dtype`.
    """
    half = half_dtype(dtype)
    roots = _listed("models", models, nn.Layer)
    updaters = _listed("optimizers", () if optimizers is None else optimizers, Optimizer)  # type: ignore[type-abstract]
    saved = None if save_dtype is None else as_dtype(save_dtype)
    if saved is not None and not saved.is_floating:
        raise ValueError(f"save_dtype must be a floating-point dtype, got {saved.name}")
    if master_grad and master_weight is False:
        raise ValueError("master_grad needs master weights, to which to apply float32 gradients")
    if one_of("level", level, "O1", "O2") == "O2":
        layers = [layer for root in roots for layer in root.sublayers(include_self=True)]
        kept = set(map(id, _kept(layers, excluded_layers, half)))
        _convert([layer for layer in layers if id(layer) not in kept], half, master_grad)
        if saved is not None:
            for root in roots:
                root.register_state_dict_hook(functools.partial(_convert_state, saved))
        for optimizer in updaters:
            optimizer._multi_precision = master_weight is not False
    return models if optimizers is None else (models, optimizers)


def _listed(name: str, given: object, kind: type[T]) -> list[T]:
    items: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    for item in items:
        if not isinstance(item, kind):
            raise TypeError(f"{name} takes one {kind.__name__} or a list of them, got {item!r}")
    return items


def _kept(layers: list[nn.Layer], excluded: Excluded, half: DType) -> Iterator[nn.Layer]:
    """As in Paddle, a layer excludes those inside it too, and a class only its own instances."""
    given = excluded if isinstance(excluded, list | tuple) else [excluded]
    for item in (*_STAY_FLOAT32[half], *given):
        if isinstance(item, nn.Layer):
            yield from item.sublayers(include_self=True)
        elif isinstance(item, type) and issubclass(item, nn.Layer):
            yield from (layer for layer in layers if isinstance(layer, item))
        elif item is not None:
            raise TypeError(f"excluded_layers takes layers and their classes, got {item!r}")


def _convert(layers: list[nn.Layer], half: DType, master_grad: bool) -> None:
    parameters = [each for layer in layers for each in layer.parameters(False)]
    buffers = [each for layer in layers for each in layer.buffers(False)]
    convert_tensors([*parameters, *buffers], None, half)
    for layer in layers:
        layer._dtype = half
    for parameter in parameters if master_grad else ():
        _C.autograd.widen_grad(parameter)


def _convert_state(dtype: DType, state: dict[str, Tensor]) -> None:
    for key, tensor in state.items():
        if tensor.dtype.is_floating and tensor.dtype is not dtype:
            state[key] = tensor.detach().to(dtype=dtype)


def is_float16_supported(device: PlaceLike | None = None) -> bool:
    """True: every op takes it on every device, by the CPU's kernel where the device has none."""
    if device is not None:
        _C.resolve_device(device)
    return True


def is_bfloat16_supported(device: PlaceLike | None = None) -> bool:
    """True, as for float16."""
    return is_float16_supported(device)
