"""`void relu_grad(out, out_grad, Tensor* x_grad)`: gradients, of which only some may be wanted."""

from functools import partial

from .. import cpp
from ..model import OUTPUT, Input, Library, Op, Output
from . import _composite, _dispatch
from ._api_files import api_files
from .files import Files, Options


def emit(library: Library, options: Options) -> Files:
    ops = library.backward_ops
    return api_files(
        library, options, "backward_api_base", ops, _declare, partial(_define, library)
    )


def _declare(op: Op) -> list[str]:
    return [f"{cpp.base_signature(op)};"]


def _define(library: Library, op: Op) -> list[str]:
    signature, twin = cpp.base_signature(op), _composite.define_twin(op)
    if not (op.kernel or op.invoke or op.composite):
        return [twin, *_dispatch.undefined_body(library, op, signature)]
    statements = [_composite.hand_over(op, cpp.base_arguments(op)), *_statements(library, op)]
    return [twin, *_dispatch.checked_body(signature, op.key, statements)]


def _statements(library: Library, op: Op) -> list[str]:
    if op.invoke and OUTPUT in op.invoke.types:
        return [f"{_dispatch.invocation(library, op)};"]
    holders = [f"_gradient{index}" for index in range(len(op.outputs))]
    lines = [_holder(op, output, name) for output, name in zip(op.outputs, holders, strict=True)]
    lines.append(f"if ({' && '.join(f'!{holder}.wanted()' for holder in holders)}) return;")
    if op.invoke:
        lines.append(f"auto _result = {_dispatch.invocation(library, op)};")
        for holder, result in zip(holders, _dispatch.results(op), strict=True):
            lines.append(f"{holder}.commit(std::move({result}));")
    elif op.composite and not op.kernel:
        names = [cpp.output_name(op, output) for output in op.outputs]
        slots = {name: f"{holder}.slot()" for name, holder in zip(names, holders, strict=True)}
        arguments = (slots.get(name, name) for name in op.composite.args)
        lines.append(f"{_composite.call(library, op, op.composite.func, arguments)};")
        lines += [f"{holder}.commit_slot();" for holder in holders]
    else:
        lines += _dispatch.prepare(library, op, op.functions[-1].written)
        for index, output in enumerate(op.outputs):
            view = ", true" if output.view_of else ""
            lines.append(
                f"const auto _out{index} = _gradient{index}.make(_call, _meta{index}{view});"
            )
        lines += _dispatch.run(library, op, (f"_out{index}" for index in range(len(holders))))
        lines += [f"{holder}.commit(_call);" for holder in holders]
    return lines


def _holder(op: Op, output: Output, name: str) -> str:
    arguments = cpp.output_name(op, output)
    target = op.arguments[output.inplace_of] if output.inplace_of else None
    if isinstance(target, Input):
        optional = f"{target.name} ? &*{target.name} : nullptr"
        arguments += f", {optional if target.optional else '&' + target.name}"
    return f"{cpp.DETAIL}::GradientOutput{'s' * output.is_list} {name}({arguments});"
