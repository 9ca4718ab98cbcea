"""`export`, apart from all that needs the package onnx."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from oarlock.nn import Layer
from oarlock.onnx._extra import require_onnx


def export(
    layer: Layer | Callable[..., object],
    path: str | os.PathLike[str],
    input_spec: Sequence[object] | None = None,
    opset_version: int = 18,
    *,
    output_spec: Sequence[int] | None = None,
) -> None:
    """Writes a layer, as it behaves in evaluation mode, or a function as `path`.onnx.

    `input_spec` and `output_spec` are as for `jit.save`. What ONNX cannot express raises
    `jit.ConversionError` at its line. If it fails or is cut short, the old file is still there.
    """
    require_onnx()
    from oarlock.onnx._export import write_model

    write_model(layer, path, input_spec, opset_version, output_spec)
