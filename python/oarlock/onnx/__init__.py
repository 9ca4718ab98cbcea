"""Models in the ONNX format. This needs the extra: `pip install 'oarlock[onnx]'`."""

from oarlock.onnx._load import load

__all__ = ["load"]
