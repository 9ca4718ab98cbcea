"""Converts an ONNX model to the two files that oarlock-run and jit.load take."""

import argparse
import sys

from oarlock import jit
from oarlock.onnx import load


def _convert(model: str, program: str) -> None:
    layer = load(model)
    names = layer.output_names

    def by_name(_: object, __: object, results: object) -> dict[str, object]:
        return dict(zip(names, results if isinstance(results, tuple) else [results], strict=True))

    layer.register_forward_post_hook(by_name)
    jit.save(layer, program)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m oarlock.onnx", description=__doc__)
    parser.add_argument("model", help="the ONNX file")
    parser.add_argument("program", help="writes PROGRAM.json and PROGRAM.safetensors")
    options = parser.parse_args()
    try:
        _convert(options.model, options.program)
    except (ImportError, NotImplementedError, OSError, ValueError, jit.ConversionError) as error:
        sys.exit(f"{parser.prog}: {error}")
