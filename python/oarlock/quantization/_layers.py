"""The classes that layers take on once they hold quantized weights.

Each is a subclass of the layer's own, in which a weight is a property that widens the stored one.
So code that was written for the parameter, such as a tied output layer, still works.
This module is not `__pure__`: it finds buffers by name, so the tracer must follow it line by line.
"""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NoReturn, SupportsIndex

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn import Embedding, Layer, Linear


@dataclass(frozen=True)
class Slot:
    """An attribute that was a parameter. Pickles name this class."""

    name: str
    dtype: str
    _: KW_ONLY
    transposed: bool  # Whether the parameter was the transpose of the stored rows.

    # A state dict of another dtype has other keys, so it cannot be cast into these by mistake.
    @property
    def rows_name(self) -> str:
        return f"{self.name}_{self.dtype}"

    @property
    def scale_name(self) -> str:
        return f"{self.name}_scale"

    def rows(self, layer: Layer) -> Tensor:
        stored: Tensor = getattr(layer, self.rows_name)
        return stored

    def scale(self, layer: Layer) -> Tensor | None:
        return getattr(layer, self.scale_name) if self.dtype == "int8" else None


def _widening_property(slot: Slot) -> property:
    def widen(layer: Layer) -> Tensor:
        return _ops.widened_weight(
            slot.rows(layer), slot.scale(layer), layer._dtype, slot.transposed
        )

    def refuse(layer: Layer, value: object) -> NoReturn:
        raise TypeError("a quantized weight cannot be changed; do that before quantize_weights")

    return property(widen, refuse)


_WidenedCopy = Tensor  # Stored pickles of a `weight` name it.


class Quantized(Layer):
    _original: ClassVar[type]
    _slots: ClassVar[Mapping[str, Slot]]

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        state = super().__reduce_ex__(2)[2:]
        return new_layer, (self._original, tuple(self._slots.values())), *state

    def extra_repr(self) -> str:
        stored = [f"{name}={slot.dtype}" for name, slot in self._slots.items()]
        return ", ".join(filter(None, [super().extra_repr(), *stored]))


class _QuantizedLinear(Linear):
    _slots: ClassVar[Mapping[str, Slot]]

    def forward(self, input: Tensor) -> Tensor:
        slot = self._slots["weight"]
        return _ops.quantized_linear(input, slot.rows(self), slot.scale(self), self.bias)


class _QuantizedEmbedding(Embedding):
    _slots: ClassVar[Mapping[str, Slot]]

    def forward(self, x: Tensor) -> Tensor:
        slot = self._slots["weight"]
        padding = [] if self.padding_idx is None else [self.padding_idx]
        rows, scale = _ops.embedding(x, slot.rows(self), padding), slot.scale(self)
        scales = None if scale is None else _ops.embedding(x, scale)
        return _ops.dequantize(rows, scales, self._dtype)


def quantized_class(kind: type, slots: Iterable[Slot]) -> type[Layer]:
    original: type = kind
    if issubclass(kind, Quantized):
        original, slots = kind._original, [*kind._slots.values(), *slots]
    return _subclass(original, tuple(slots))


@functools.cache
def _subclass(original: type, slots: tuple[Slot, ...]) -> type[Layer]:
    by_name = {slot.name: slot for slot in slots}
    bases: list[type] = [Quantized] if original is Layer else [Quantized, original]
    for plain, quick in ((Linear, _QuantizedLinear), (Embedding, _QuantizedEmbedding)):
        if issubclass(original, plain) and "weight" in by_name:
            # After a subclass, which keeps its own `forward` and reaches this one by `super`.
            bases = [Quantized, quick] if original is plain else [*bases, quick]
    members = {name: _widening_property(slot) for name, slot in by_name.items()}
    names = {"__module__": original.__module__, "__qualname__": original.__qualname__}
    return type(
        original.__name__,
        tuple(bases),
        {**members, **names, "_original": original, "_slots": by_name},
    )


def new_layer(original: type, slots: tuple[Slot, ...]) -> Layer:
    """Pickles name this function."""
    kind = _subclass(original, slots)
    return kind.__new__(kind)
