"""Models in the ONNX format. This needs the extra: `pip install 'oarlock[onnx]'`."""

__all__: list[str] = []
