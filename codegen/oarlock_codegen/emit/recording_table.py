"""The op table that records each call for autograd."""

from ..model import Library
from ._dygraph import ad_name
from ._table import table_files
from .files import Files, Options


def emit(library: Library, options: Options) -> Files:
    paths = [options.include("dygraph_functions.h")]
    return table_files(library, options, "recording_table", "RECORDING", paths, ad_name)
