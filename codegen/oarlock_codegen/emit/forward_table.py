"""The op table that calls the forward API, for programs that run without gradient code."""

from ..model import Library
from ._table import table_files
from .files import Files, Options, includes


def emit(library: Library, options: Options) -> Files:
    paths = includes(options, "api")
    return table_files(library, options, "forward_table", "FORWARD", paths, lambda f: f.name)
