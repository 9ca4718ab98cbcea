"""Models in the ONNX format. This needs the package `onnx`, which is the extra `oarlock[onnx]`."""

from oarlock.onnx._load import load
from oarlock.onnx._save import export

__all__ = ["export", "load"]
