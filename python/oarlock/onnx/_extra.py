"""The `onnx` package is optional, so a public function asks for it before importing its parts."""

import importlib.util


def require_onnx() -> None:
    if importlib.util.find_spec("onnx") is None:
        raise ModuleNotFoundError(
            "oarlock.onnx needs the extra oarlock[onnx]: pip install onnx", name="onnx"
        )
