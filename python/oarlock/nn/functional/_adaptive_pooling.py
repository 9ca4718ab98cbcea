"""Pooling in windows that are chosen to give an output size."""

from typing import Literal, overload

from oarlock import _ops
from oarlock._keywords import also_named
from oarlock._tensor import Tensor
from oarlock.nn.functional._layout import Layout, OutputSize, Sizes
from oarlock.nn.functional._pooling import with_mask

__pure__ = True


@also_named({"input": "x"})
def adaptive_avg_pool1d(x: Tensor, output_size: OutputSize, name: str | None = None) -> Tensor:
    """As `adaptive_avg_pool2d`, for `x` [N, C, L]."""
    layout = Layout("adaptive_avg_pool1d", 1, "NCL")
    images = layout.images(x)
    return layout.result(_ops.adaptive_avg_pool2d(images, layout.output_size(images, output_size)))


@also_named({"input": "x"})
def adaptive_avg_pool2d(
    x: Tensor, output_size: OutputSize, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """`avg_pool2d` with windows chosen to give `output_size`, in which None keeps a size."""
    layout = Layout("adaptive_avg_pool2d", 2, data_format)
    images = layout.images(x)
    return layout.result(_ops.adaptive_avg_pool2d(images, layout.output_size(images, output_size)))


@also_named({"input": "x"})
def adaptive_avg_pool3d(
    x: Tensor, output_size: OutputSize, data_format: str = "NCDHW", name: str | None = None
) -> Tensor:
    """As `adaptive_avg_pool2d`, for `x` [N, C, D, H, W]."""
    layout = Layout("adaptive_avg_pool3d", 3, data_format)
    images = layout.images(x)
    return layout.result(_ops.adaptive_avg_pool3d(images, layout.output_size(images, output_size)))


@overload
def adaptive_max_pool1d(
    x: Tensor, output_size: OutputSize, return_mask: Literal[False] = False, name: str | None = None
) -> Tensor: ...
@overload
def adaptive_max_pool1d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Tensor | tuple[Tensor, Tensor]: ...
@also_named({"input": "x", "return_indices": "return_mask"})
def adaptive_max_pool1d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Tensor | tuple[Tensor, Tensor]:
    """As `adaptive_max_pool2d`, for `x` [N, C, L]."""
    layout = Layout("adaptive_max_pool1d", 1, "NCL")
    images = layout.images(x)
    pooled = _ops.adaptive_max_pool2d(images, layout.output_size(images, output_size))
    return with_mask(layout, pooled, return_mask)


@overload
def adaptive_max_pool2d(
    x: Tensor, output_size: OutputSize, return_mask: Literal[False] = False, name: str | None = None
) -> Tensor: ...
@overload
def adaptive_max_pool2d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Tensor | tuple[Tensor, Tensor]: ...
@also_named({"input": "x", "return_indices": "return_mask"})
def adaptive_max_pool2d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Tensor | tuple[Tensor, Tensor]:
    """`max_pool2d` with windows chosen to give `output_size`, in which None keeps a size."""
    layout = Layout("adaptive_max_pool2d", 2, "NCHW")
    pooled = _ops.adaptive_max_pool2d(x, layout.output_size(x, output_size))
    return with_mask(layout, pooled, return_mask)


@overload
def adaptive_max_pool3d(
    x: Tensor, output_size: OutputSize, return_mask: Literal[False] = False, name: str | None = None
) -> Tensor: ...
@overload
def adaptive_max_pool3d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Tensor | tuple[Tensor, Tensor]: ...
@also_named({"input": "x", "return_indices": "return_mask"})
def adaptive_max_pool3d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Tensor | tuple[Tensor, Tensor]:
    """As `adaptive_max_pool2d`, for `x` [N, C, D, H, W]."""
    layout = Layout("adaptive_max_pool3d", 3, "NCDHW")
    pooled = _ops.adaptive_max_pool3d(x, layout.output_size(x, output_size))
    return with_mask(layout, pooled, return_mask)


@overload
def fractional_max_pool2d(
    x: Tensor,
    output_size: OutputSize,
    kernel_size: Sizes | None = None,
    random_u: float | None = None,
    return_mask: Literal[False] = False,
    name: str | None = None,
) -> Tensor: ...
@overload
def fractional_max_pool2d(
    x: Tensor,
    output_size: OutputSize,
    kernel_size: Sizes | None = None,
    random_u: float | None = None,
    return_mask: bool = False,
    name: str | None = None,
) -> Tensor | tuple[Tensor, Tensor]: ...
def fractional_max_pool2d(
    x: Tensor,
    output_size: OutputSize,
    kernel_size: Sizes | None = None,
    random_u: float | None = None,
    return_mask: bool = False,
    name: str | None = None,
) -> Tensor | tuple[Tensor, Tensor]:
    """Max pooling to `output_size`, in uneven steps that `random_u`, between 0 and 1, decides.

    It is drawn if it is not given. Without `kernel_size` each window ends where the next starts.
    """
    layout = Layout("fractional_max_pool2d", 2, "NCHW")
    return with_mask(layout, _fractions(layout, x, output_size, kernel_size, random_u), return_mask)


@overload
def fractional_max_pool3d(
    x: Tensor,
    output_size: OutputSize,
    kernel_size: Sizes | None = None,
    random_u: float | None = None,
    return_mask: Literal[False] = False,
    name: str | None = None,
) -> Tensor: ...
@overload
def fractional_max_pool3d(
    x: Tensor,
    output_size: OutputSize,
    kernel_size: Sizes | None = None,
    random_u: float | None = None,
    return_mask: bool = False,
    name: str | None = None,
) -> Tensor | tuple[Tensor, Tensor]: ...
def fractional_max_pool3d(
    x: Tensor,
    output_size: OutputSize,
    kernel_size: Sizes | None = None,
    random_u: float | None = None,
    return_mask: bool = False,
    name: str | None = None,
) -> Tensor | tuple[Tensor, Tensor]:
    """As `fractional_max_pool2d`, for `x` [N, C, D, H, W]."""
    layout = Layout("fractional_max_pool3d", 3, "NCDHW")
    return with_mask(layout, _fractions(layout, x, output_size, kernel_size, random_u), return_mask)


def _fractions(
    layout: Layout, x: Tensor, size: OutputSize, kernel: Sizes | None, offset: float | None
) -> tuple[Tensor, Tensor]:
    if x.ndim != layout.spatial + 2:
        raise ValueError(
            f"{layout.function}: x must be {layout.spatial + 2}-d, got the shape {x.shape}"
        )
    return _ops.fractional_max_pool(x, layout.output_size(x, size), kernel, offset)
