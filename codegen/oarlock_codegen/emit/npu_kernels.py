"""The NPU kernels of the forward ops that have an `npu` key."""

from ..model import Library
from . import _npu
from .files import Files, Options


def emit(library: Library, options: Options) -> Files:
    return _npu.kernel_files(library, options, _npu.FORWARD_STEM, library.forward_ops)
