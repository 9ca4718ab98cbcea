"""Models in the ONNX format. This needs the extra: `pip install 'oarlock[onnx]'`."""

from oarlock.onnx._load import load
from oarlock.onnx._save import export

__all__ = ["export", "load"]
