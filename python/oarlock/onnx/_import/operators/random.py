"""Random operators. They draw from oarlock's generator, so a `seed` of their own is refused."""

from __future__ import annotations

from oarlock._dtype import DType
from oarlock.onnx._import.blocks import Device
from oarlock.onnx._import.control import branch
from oarlock.onnx._import.kinds import UnsupportedError
from oarlock.onnx._import.table import converts
from oarlock.onnx._import.values import Array, full, op


@converts("RandomUniform")
def uniform(*, shape: list[int], dtype: DType, low: float, high: float) -> Array:
    return op("uniform", shape, dtype, low, high, 0, Device.HOME)


@converts("RandomUniformLike")
def uniform_like(x: Array, *, low: float, high: float, dtype: DType | None = None) -> Array:
    return op("uniform", x.sizes(), dtype or x.dtype, low, high, 0, Device.HOME)


@converts("RandomNormal")
def normal(*, shape: list[int], dtype: DType, mean: float, scale: float) -> Array:
    return op("gaussian", shape, mean, scale, dtype, Device.HOME)


@converts("RandomNormalLike")
def normal_like(x: Array, *, mean: float, scale: float, dtype: DType | None = None) -> Array:
    return op("gaussian", x.sizes(), mean, scale, dtype or x.dtype, Device.HOME)


# ONNX's function for it gives 1 where a draw is above the probability, against its own text.
@converts("Bernoulli")
def bernoulli(chances: Array, *, dtype: DType | None = None) -> Array:
    return op("bernoulli", chances).cast(dtype or chances.dtype)


@converts("Multinomial")
def multinomial(logits: Array, *, dtype: DType, sample_size: int) -> Array:
    return op("multinomial", op("softmax", logits), sample_size, True).cast(dtype)


@converts("Dropout", since=7)
def dropout(
    x: Array,
    ratio: Array | None = None,
    training_mode: Array | None = None,
    *,
    output_count: int,
    seed: int | None = None,
) -> list[Array]:
    def dropped() -> list[Array]:
        if seed is not None:
            raise UnsupportedError("a seed, in training mode")
        chance = ratio.number() if ratio else 0.5
        draws = uniform_like(x, low=0, high=1, dtype=DType.float32)
        kept = op("greater_equal", draws, chance)
        return [x * kept.cast(x.dtype) / (1 - chance), kept][:output_count]

    def unchanged() -> list[Array]:
        return [x, full(x.sizes(), True, DType.bool)] if output_count > 1 else [x]

    return branch(training_mode.number() if training_mode else False, dropped, unchanged)
