"""`Tensor relu_grad(out, out_grad)` and `relu_grad_`, which call the base form for every output."""

from collections.abc import Iterator
from functools import partial

from .. import cpp
from ..model import Function, Input, Library, Op
from . import _dispatch
from ._api_files import api_files
from .files import Files, Options


def emit(library: Library, options: Options) -> Files:
    ops, define = library.backward_ops, partial(_define, library)
    return api_files(library, options, "backward_api", ops, _declare, define, "backward_api_base")


def _declare(op: Op) -> list[str]:
    return [f"{cpp.signature(function, defaults=True)};" for function in op.functions]


def _define(library: Library, op: Op) -> Iterator[str]:
    for function in op.functions:
        signature, statements = cpp.signature(function), _statements(library, function)
        if function.inplace or any(output.is_list for output in op.outputs):
            yield from _dispatch.checked_body(signature, function.key, statements)
        else:
            yield from (f"{signature} {{", *(f"  {line}" for line in statements), "}", "")


def _statements(library: Library, function: Function) -> list[str]:
    op = function.op
    before, pointers, after, values = [], [], [], []
    for index, output in enumerate(op.outputs):
        local = place = f"_out{index}"
        target = op.arguments[output.inplace_of] if function.inplace and output.inplace_of else None
        if isinstance(target, Input) and not target.optional:
            place = target.name
        elif output.is_list:
            before.append(f"std::vector<Tensor> {local}({_dispatch.list_size(output)});")
        else:
            before.append(f"Tensor {local};")
        if isinstance(target, Input) and target.optional:
            # With no target to write to, the result takes its place.
            place = f"({target.name} ? *{target.name} : {local})"
            made = "" if output.is_list else f" && {local}.defined()"
            after.append(f"if (!{target.name}{made}) {target.name} = std::move({local});")
        pointers.append(f"::oarlock::pointers_to({place})" if output.is_list else f"&{place}")
        values.append(target.name if target else local)
    arguments = ", ".join([*op.arguments, *pointers])
    call = f"{cpp.qualified(library, op)}({arguments});"
    return [*before, call, *after, _dispatch.returned(values)]
