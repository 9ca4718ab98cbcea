"""Functions whose gradient is written in Python."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar, cast

from oarlock import _C
from oarlock.autograd._grad_mode import no_grad

if TYPE_CHECKING:
    from oarlock._tensor import Tensor

__pure__ = ["PyLayerContext"]

P = ParamSpec("P")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class PyLayerContext:
    """Carries what `forward` leaves for `backward`. Other values may be set on it as attributes."""

    def __init__(self) -> None:
        self._saved: tuple[Tensor | None, ...] = ()
        self._constant: tuple[Tensor, ...] = ()
        self._materialize_grads = True

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keeps tensors for `backward`, which is an error if one is overwritten before then."""
        _check_tensors("save_for_backward", (item for item in tensors if item is not None))
        self._saved = tensors

    def saved_tensor(self) -> tuple[Tensor, ...]:
        """What was given to `save_for_backward`."""
        return cast("tuple[Tensor, ...]", self._saved)

    def mark_non_differentiable(self, *outputs: Tensor) -> None:
        """Gives these outputs `stop_gradient`. `backward` still takes an argument for each."""
        _check_tensors("mark_non_differentiable", outputs)
        self._constant = outputs

    def set_materialize_grads(self, value: bool) -> None:
        """If false, `backward` gets None, and not zeros, for an output that was not used."""
        self._materialize_grads = bool(value)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: object) -> None: ...


class _HasForward(Protocol[P, R_co]):
    """Lets a type checker give `apply` the signature of that class's `forward`."""

    @staticmethod
    def forward(ctx: PyLayerContext, /, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


class PyLayer:
    """A function with its own gradient. Define two static methods, and call `apply`.

    `forward(ctx, *args)` runs unrecorded and returns a tensor, or a tuple or list of values.
    `backward(ctx, *output_grads)` takes a gradient for each tensor that `forward` returned, and
    returns a gradient, or None, for each tensor that it took. Tensors in a list count one by one.
    """

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("a PyLayer must define the static method forward(ctx, ...)")

    @staticmethod
    def backward(*args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("a PyLayer must define the static method backward(ctx, ...)")

    @classmethod
    def apply(cls: type[_HasForward[P, R]], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Runs `forward`, and records it if a tensor among the arguments requires a gradient."""
        inputs = _tensors_in((*args, *kwargs.values()))
        recorded = _C.autograd.is_recorded(inputs)
        versions = [tensor._version for tensor in inputs]
        context = PyLayerContext()
        with no_grad():
            result = cls.forward(context, *args, **kwargs)
        if not recorded:
            return result
        changed = [t for t, version in zip(inputs, versions, strict=True) if t._version != version]
        return cast(R, _record(cast(type[PyLayer], cls), context, inputs, changed, result))


def _record(
    layer: type[PyLayer],
    context: PyLayerContext,
    inputs: list[Tensor],
    changed: list[Tensor],
    result: object,
) -> object:
    outputs = _tensors_in([result])
    if not outputs:
        raise TypeError(
            f"{layer.__name__}.forward must return a Tensor, or a tuple or list with one, "
            f"got {type(result).__name__}"
        )
    returned = {tensor._identity for tensor in outputs}
    written = [tensor for tensor in changed if tensor._identity in returned]
    explained = {tensor._storage_identity for tensor in written}
    for tensor in changed:
        if tensor._storage_identity not in explained and _C.autograd.write_is_recorded(tensor):
            raise ValueError(
                f"{layer.__name__}.forward overwrote an input that requires a gradient, "
                "so it must also return that tensor"
            )

    def gradient(saved: list[Tensor | None], output_grads: list[Tensor | None]) -> list[object]:
        context._saved = tuple(saved)
        try:
            return _flattened([layer.backward(context, *output_grads)])
        finally:
            context._saved = ()

    # The tape holds these from here on, and frees them after the backward pass.
    saved, context._saved = list(context._saved), ()
    constant, context._constant = context._constant, ()
    results = _C.autograd.record_function(
        layer.__name__,
        inputs,
        outputs,
        written,
        constant,
        saved,
        context._materialize_grads,
        gradient,
    )
    replacements = iter(results)

    def replace(value: object) -> object:
        if isinstance(value, list):
            return [replace(item) for item in value]
        if isinstance(value, tuple):
            build = getattr(value, "_make", tuple)  # A named tuple stays one.
            return build([replace(item) for item in value])
        if not isinstance(value, _C.TensorBase):
            return value
        replacement = next(replacements)
        return value if replacement._identity == value._identity else replacement

    return replace(result)


def _flattened(values: Iterable[object]) -> list[object]:
    flat: list[object] = []
    for value in values:
        flat += _flattened(value) if isinstance(value, list | tuple) else [value]
    return flat


def _tensors_in(values: Iterable[object]) -> list[Tensor]:
    return cast("list[Tensor]", [v for v in _flattened(values) if isinstance(v, _C.TensorBase)])


def _check_tensors(method: str, values: Iterable[object]) -> None:
    for value in values:
        if not isinstance(value, _C.TensorBase):
            raise TypeError(f"{method} takes tensors, got {type(value).__name__}")
