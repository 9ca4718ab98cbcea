"""The header and sources that each family has for each of the three APIs."""

from collections.abc import Callable, Iterable, Sequence

from .. import cpp
from ..model import Family, Library, Op
from . import _composite, _dispatch, files

Printer = Callable[[Op], Iterable[str]]

_TYPES_HEADER = "cc/core/api_types.h"
# A rule or a kernel need not take every argument.
_ALLOW_UNUSED = '#pragma GCC diagnostic ignored "-Wunused-parameter"'


def api_files(
    library: Library,
    options: files.Options,
    name: str,
    ops: Sequence[Op],
    declare: Printer,
    define: Printer,
    calls: str | None = None,
) -> files.Files:
    """`calls` is the API that the definitions call. Without one, they call rules and kernels."""
    written: files.Files = {}
    for family in Family:
        stem, scope = files.stem(family, name), cpp.namespace(library, family)
        members = [op for op in ops if op.family is family]
        declared = [line for op in members for line in (*cpp.comment(op.description), *declare(op))]
        written[f"{stem}.h"] = files.header(
            library, [_TYPES_HEADER], cpp.in_namespace(scope, declared)
        )
        count = options.shards if family is Family.DENSE else 1
        for path, shard in files.shards(stem, members, count).items():
            paths = [options.include(f"{stem}.h"), files.SUPPORT_HEADER]
            lines = [_ALLOW_UNUSED, ""]
            if calls:
                paths.append(options.include(f"{files.stem(family, calls)}.h"))
            else:
                paths += _invoked_headers(library, options, shard)
                lines += _dispatch.declarations(library, shard)
                composites = [line for op in shard for line in _composite.declarations(op)]
                lines += cpp.in_namespace(f"{scope}::composite", [*dict.fromkeys(composites)])
                if any(op.composite and not op.is_backward for op in shard):
                    paths.append(_composite.builtin_header(library, options))
            lines += cpp.in_namespace(scope, [line for op in shard for line in define(op)])
            written[path] = files.source(library, [*dict.fromkeys(paths)] if shard else [], lines)
    return written


def _invoked_headers(library: Library, options: files.Options, ops: Iterable[Op]) -> list[str]:
    paths = set()
    for target in filter(None, map(library.invoked, ops)):
        api = "backward_api_base" if target.op.is_backward else "api"
        header = f"{files.stem(target.op.family, api)}.h"
        if target.op.key in library.by_key:
            paths.add(options.include(header))
        else:  # `--builtin-ops` does not tell fused ops from dense ones.
            paths.update(files.includes(files.Options(), api))
    return sorted(paths)
