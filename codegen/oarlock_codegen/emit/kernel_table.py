"""The names and parameters of the forward kernels."""

from ..model import Library
from ._kernel_table import table_file
from .files import Files, Options


def emit(library: Library, options: Options) -> Files:
    return table_file(library, "kernel_table", "FORWARD", library.forward_ops)
