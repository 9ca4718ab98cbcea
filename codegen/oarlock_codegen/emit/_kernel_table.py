"""The kernels that ops call, for checking those of back ends. See cc/core/kernel_table.h."""

from collections.abc import Iterable

from .. import cpp
from ..model import Library, Op, key_of
from . import _dispatch, files


def table_file(library: Library, name: str, table: str, ops: Iterable[Op]) -> files.Files:
    # A table of some of the kernels would have the others refused.
    lines = [] if library.is_partial else _table(library, table, ops)
    paths = ["<optional>", "<string>", "<vector>", "cc/core/api_types.h", "cc/core/kernel_table.h"]
    lines = cpp.in_namespace(f"oarlock::detail::{name}", lines)
    return {f"{name}.cc": files.source(library, paths, lines)}


def _table(library: Library, table: str, ops: Iterable[Op]) -> list[str]:
    rows = []
    for op in ops:
        for variant in _dispatch.usable_variants(op) if op.kernel else ():
            parameters = cpp.parameter_list(_dispatch.kernel_parameters(op))
            texts = (key_of(op.family, variant.func), op.key, parameters)
            quoted = ", ".join(f'"{text}"' for text in texts)
            rows.append(f"    {{{quoted}, &typeid(bool({parameters}))}},")
    arguments = f'"{library.name}", KernelTable::{table}, {"kKernels" if rows else "{}"}'
    return [
        *(["constexpr KernelInfo kKernels[] = {", *rows, "};"] if rows else []),
        "// Every table in a file is declared before any is used, and before its kernels register.",
        f"[[gnu::constructor(101)]] static void declare() {{ declare_kernels({arguments}); }}",
        "[[gnu::constructor(102)]] static void check() { check_waiting_kernels(); }",
    ]
