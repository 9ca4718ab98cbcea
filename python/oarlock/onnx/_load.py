"""`load`, apart from all that needs the package onnx."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from oarlock import _C
from oarlock._device import PlaceLike, device_guard
from oarlock.amp import auto_cast
from oarlock.onnx._extra import require_onnx

if TYPE_CHECKING:
    from oarlock.onnx._import.layer import ImportedLayer


def load(file: str | os.PathLike[str], device: PlaceLike | None = None) -> ImportedLayer:
    """Reads an ONNX model onto `device`, or the default one. No code in the file is run.

    The layer takes the model's inputs by position, and returns a tensor or a tuple. It raises
    NotImplementedError with all that oarlock cannot run, or ValueError if the file is damaged.
    """
    require_onnx()
    from oarlock.onnx._import.graph import convert
    from oarlock.onnx._import.layer import ImportedLayer

    path = Path(file)
    place = _C.resolve_device(_C.default_device() if device is None else device)
    try:
        with device_guard("cpu"), auto_cast(False):  # Constants are folded with eager ops.
            program, weights = convert(path)
    except NotImplementedError as error:
        raise NotImplementedError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from error
    return ImportedLayer(program, weights, place)
