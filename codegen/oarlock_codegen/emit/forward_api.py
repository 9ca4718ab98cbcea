"""`Tensor relu(x)` and `Tensor& relu_(x)`. Nothing here depends on a backward entry."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from .. import cpp
from ..model import Function, Library, Op
from . import _composite, _dispatch
from ._api_files import api_files
from .files import Files, Options


def emit(library: Library, options: Options) -> Files:
    return api_files(
        library, options, "api", library.forward_ops, _declare, partial(_define, library)
    )


def _declare(op: Op) -> Iterator[str]:
    for function in op.functions:
        yield f"{cpp.signature(function, defaults=True)};"
        if function.with_intermediates.intermediate:
            yield f"{cpp.signature(function.with_intermediates, defaults=True)};"


def _define(library: Library, op: Op) -> Iterator[str]:
    for function in op.functions:
        whole = function.with_intermediates
        signature = cpp.signature(whole)
        handing_over, opening = [], []
        if not op.is_recorded_in_parts:
            yield _composite.define_twin(function)
            handing_over = [_composite.hand_over(function, cpp.arguments(op))]
            opening = (
                [_composite.refuse_recording(whole.key)] if whole.intermediate else handing_over
            )
        compute = _run if op.kernel else _invoke if op.invoke else _composite.forward_body
        if op.kernel or op.invoke or op.composite:
            statements = [*opening, *_checks(op), *compute(library, whole)]
            yield from _dispatch.checked_body(signature, function.key, statements)
        else:
            yield from _dispatch.undefined_body(library, op, signature)
        if whole.intermediate:
            yield from _without_intermediates(library, function, handing_over)


def _checks(op: Op) -> list[str]:
    """What the entry's traits ask of a call."""
    lines = [
        f'{cpp.DETAIL}::check_dtypes("{name}", {name}, {cpp.dtype_set(allowed)});'
        for name, allowed in op.dtypes
    ]
    # Of a composite, only the calls that it really makes count: dropout may draw nothing.
    if (op.random or op.side_effects) and not op.composite:
        trait = "side_effects" if op.side_effects else "random"
        lines.append(f'{cpp.DETAIL}::check_effects_are_declared("{op.key}", "{trait}");')
    return lines


def _run(library: Library, function: Function) -> list[str]:
    op = function.op
    lines = _dispatch.prepare(library, op, function.written)
    pointers, finish, values = [], [], []
    for index, output in enumerate(op.outputs):
        local, target = f"_out{index}", output.inplace_of if function.inplace else None
        if output.view_of:
            made = f"view_output(_meta{index})"
        else:
            made = f"in_place_output({target}, _meta{index})" if target else f"output(_meta{index})"
        owner = "std::vector<Tensor>" if output.is_list else "Tensor"
        lines.append(f"{owner} {local} = _call.{made};")
        pointers.append(f"::oarlock::pointers_to({local})" if output.is_list else f"&{local}")
        if target and output.view_of:
            finish.append(f"{cpp.DETAIL}::write_result({target}, {local}, true);")
        elif target:
            finish.append(f"_call.finish_in_place({target}, {local});")
        values.append(target or local)
    lines += [*_dispatch.run(library, op, pointers), *finish]
    return [*lines, _telling(library, function, values), _dispatch.returned(values)]


def _telling(library: Library, function: Function, values: list[str]) -> str:
    """See cc/core/parts.h."""
    op = function.op
    name = library.table_name(replace(function, intermediate=False))
    outputs = (v for v, output in zip(values, op.outputs, strict=True) if not output.intermediate)
    told = f'"{name}", {{{cpp.arguments(op)}}}, {{{", ".join(outputs)}}}'
    return f"if ({cpp.DETAIL}::part_listener) [[unlikely]] {cpp.DETAIL}::tell_of_part({told});"


def _invoke(library: Library, function: Function) -> list[str]:
    op = function.op
    call = _dispatch.invocation(library, op)
    if not function.inplace:
        return [f"return {call};"]
    lines, values = [f"const auto _result = {call};"], []
    for output, result in zip(op.outputs, _dispatch.results(op), strict=True):
        if output.inplace_of:
            view = ", true" if output.view_of else ""
            lines.append(f"{cpp.DETAIL}::write_result({output.inplace_of}, {result}{view});")
        values.append(output.inplace_of or result)
    return [*lines, _dispatch.returned(values)]


def _without_intermediates(library: Library, function: Function, opening: list[str]) -> list[str]:
    op = function.op
    callee = cpp.qualified(library, op, function.with_intermediates.name)
    values = [
        (output.inplace_of if function.inplace else None) or f"std::move({result})"
        for output, result in zip(op.outputs, _dispatch.results(op), strict=True)
        if not output.intermediate
    ]
    return [
        f"{cpp.signature(function)} {{",
        *(f"  {line}" for line in opening),
        f"  [[maybe_unused]] auto _result = {callee}({cpp.arguments(op)});",
        f"  {_dispatch.returned(values)}",
        "}",
        "",
    ]
