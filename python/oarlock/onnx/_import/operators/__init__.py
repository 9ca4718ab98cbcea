"""The converters, by topic. An operator that has none is expanded, if ONNX defines it so."""

from oarlock.onnx._import.operators import (  # noqa: F401 (each fills the table)
    elementwise,
    flow,
    indexing,
    layers,
    quantized,
    random,
    recurrent,
    reductions,
    resizing,
    sequences,
    shapes,
    windows,
)
