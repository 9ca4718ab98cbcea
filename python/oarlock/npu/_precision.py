"""How exactly the NPU multiplies float32. It applies to the whole process."""

from typing import Literal, TypeAlias

from oarlock._C import npu as _npu

Precision: TypeAlias = Literal["full", "reduced"]


def set_float32_precision(precision: Precision) -> None:
    """Sets whether products and convolutions of float32 may round their operands.

    "reduced" allows HF32. On the Ascend 910 and 310P it allows float16, without which those ops
    run on the CPU.
    """
    if precision not in ("full", "reduced"):
        raise ValueError(f"the float32 precision is 'full' or 'reduced', got {precision!r}")
    _npu.set_reduced_precision_allowed(precision == "reduced")


def get_float32_precision() -> Precision:
    """What `set_float32_precision` last set. It starts as "full"."""
    return "reduced" if _npu.reduced_precision_allowed() else "full"
