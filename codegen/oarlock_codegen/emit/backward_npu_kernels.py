"""The NPU kernels of the gradient ops that have an `npu` key."""

from ..model import Library
from . import _npu
from .files import Files, Options


def emit(library: Library, options: Options) -> Files:
    return _npu.kernel_files(library, options, "backward_npu_kernels", library.backward_ops)
