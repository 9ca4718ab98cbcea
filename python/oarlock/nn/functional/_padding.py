"""Padding, with Paddle's two orders of axes."""

from collections.abc import Sequence

from oarlock import _ops
from oarlock._op_types import Int
from oarlock._tensor import Tensor
from oarlock.nn.functional._layout import is_channels_last


def pad(
    x: Tensor,
    pad: Sequence[Int] | Tensor,
    mode: str = "constant",
    value: float = 0.0,
    data_format: str | None = None,
    pad_from_left_axis: bool = True,
    name: str | None = None,
) -> Tensor:
    """Pads `x` by pairs of before and after counts. A negative count cuts elements off.

    A pair for every axis starts from the first axis, unless `pad_from_left_axis` is false. Fewer
    pairs start from the last spatial axis and go backwards: left, right, top, bottom. `mode` is
    constant, reflect, replicate or circular.
    """
    counts = list(pad)
    if len(counts) % 2 or len(counts) > 2 * x.ndim:
        raise ValueError(
            f"pad: expected pairs for at most {x.ndim} axes, got {len(counts)} numbers"
        )
    last = data_format is not None and is_channels_last("pad", data_format)
    pairs = [counts[start : start + 2] for start in range(0, len(counts), 2)]
    if len(pairs) < x.ndim or not pad_from_left_axis:
        if last and len(pairs) < x.ndim:
            pairs.insert(0, [0, 0])
        pairs += [[0, 0]] * (x.ndim - len(pairs))
        pairs.reverse()
    counts = [count for pair in pairs for count in pair]
    cuts = [-count if type(count) is int and count < 0 else 0 for count in counts]
    if not any(cuts):
        return _ops.pad(x, counts, mode, value)
    widths = [0 if cut else count for cut, count in zip(cuts, counts, strict=True)]
    kept = (slice(cuts[i], -cuts[i + 1] or None) for i in range(0, len(cuts), 2))
    return _ops.pad(x, widths, mode, value)[tuple(kept)]
