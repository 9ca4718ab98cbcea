"""The names and parameters of the gradient kernels."""

from ..model import Library
from ._kernel_table import table_file
from .files import Files, Options


def emit(library: Library, options: Options) -> Files:
    return table_file(library, "backward_kernel_table", "GRADIENTS", library.backward_ops)
