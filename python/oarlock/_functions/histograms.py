"""Histograms whose bins are given as counts or as edges."""

from collections.abc import Sequence

from oarlock import _ops
from oarlock._tensor import Tensor

__all__ = ["histogramdd"]
__pure__ = True


def histogramdd(
    x: Tensor,
    bins: int | Sequence[int] | Sequence[Tensor] = 10,
    ranges: Sequence[float] | None = None,
    density: bool = False,
    weights: Tensor | None = None,
    name: str | None = None,
) -> tuple[Tensor, list[Tensor]]:
    """The histogram of points whose coordinates lie along the last axis, and the edges of its bins.

    `bins` is one count, or for each coordinate a count or a tensor of edges. Counted bins span the
    points, or `ranges`, which has a start and an end for each. Only a last bin holds its end.
    """
    given = bins if isinstance(bins, Sequence) else [bins]
    edges = [_ops.assign(each) for each in given if isinstance(each, Tensor)]
    if not edges:
        edges = _ops.even_bin_edges(x, given, ranges)
    elif len(edges) < len(given) or ranges is not None:
        raise ValueError("histogramdd: with tensors of edges as bins, give no counts and no ranges")
    return _ops.histogramdd(x, edges, density, weights), edges
