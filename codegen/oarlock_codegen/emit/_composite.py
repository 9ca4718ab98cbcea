"""Calls of composites, and the twins that let them be recorded. See cc/core/composite_call.h."""

from collections.abc import Iterable

from .. import cpp
from ..cpp import DETAIL
from ..model import Function, Input, Library, Op, Output
from . import _dispatch, files

_TWINS = "_twins"  # No op can have this name.


def builtin_header(library: Library, options: files.Options) -> str:
    """It declares `assign` and `copy_`, with which a composite's results are copied."""
    return options.include("api.h") if library.is_builtin else f"{files.BUILTIN_PREFIX}/api.h"


def _pointer(form: Function | Op) -> str:
    """The variable for the twin of a forward function, or of a gradient op's base form."""
    name = f"(*{form.name})"
    return cpp.base_signature(form, name) if isinstance(form, Op) else cpp.signature(form, name)


def define_twin(form: Function | Op) -> str:
    return f"namespace {_TWINS} {{ {_pointer(form)}; }}"


def store_twin(form: Function | Op, ad_name: str) -> str:
    """Stores the address of the recording function `ad_name` as its library loads."""
    stored = f"[[maybe_unused]] const bool _stored_{form.name} = ({form.name} = &{ad_name}, true);"
    return f"namespace {_TWINS} {{ extern {_pointer(form)}; {stored} }}"


def hand_over(form: Function | Op, arguments: str) -> str:
    """The first statement of an API function: in a recorded composite, its twin runs instead."""
    twin = f'{DETAIL}::twin({_TWINS}::{form.name}, "{form.key}")'
    return f"if ({DETAIL}::calls_are_recorded) [[unlikely]] return {twin}({arguments});"


def refuse_recording(key: str) -> str:
    return f'if ({DETAIL}::calls_are_recorded) {DETAIL}::throw_no_twin("{key}");'


def recorded_calls(on: bool, name: str = "_calls") -> str:
    return f"const {DETAIL}::RecordedCalls {name}({'true' if on else 'false'});"


def call(library: Library, op: Op, name: str, arguments: Iterable[str]) -> str:
    return f"::{cpp.namespace(library, op.family)}::composite::{name}({', '.join(arguments)})"


def declarations(op: Op) -> list[str]:
    """Of the functions that the op's `composite` key names."""
    if op.composite is None:
        return []
    if op.is_backward:
        return [_rule_declaration(op)]
    declared = [f"{cpp.signature(Function(op, intermediate=True), op.composite.func)};"]
    if op.composite_inplace:
        inplace = op.functions[-1].with_intermediates
        declared.append(f"{cpp.signature(inplace, op.composite_inplace)};")
    return declared


def _rule_declaration(op: Op) -> str:
    assert op.composite is not None
    types = {arg.name: cpp.parameter_type(arg) for arg in op.args}
    types |= {cpp.output_name(op, out): cpp.output_pointer_type(out) for out in op.outputs}
    names = op.composite.args
    parameters = [
        types[name] if name in names[:index] else f"{types[name]} {name}"
        for index, name in enumerate(names)
    ]
    return f"void {op.composite.func}({', '.join(parameters)});"


def forward_body(library: Library, function: Function) -> list[str]:
    op = function.op
    assert op.composite is not None
    held = _dispatch.tensor_arguments(op)
    lines = [f"const TensorArgument _inputs[] = {{{', '.join(held)}}};"] if held else []
    effects = "true" if op.random or op.side_effects else "false"
    lines.append(f"const {DETAIL}::CompositeCall _call({'_inputs' if held else '{}'}, {effects});")
    if function.inplace and op.composite_inplace:
        return [*lines, f"return {call(library, op, op.composite_inplace, op.arguments)};"]
    lines.append(f"auto _result = {call(library, op, op.composite.func, op.arguments)};")
    values = []
    for output, result in zip(op.outputs, _dispatch.results(op), strict=True):
        target = output.inplace_of if function.inplace else None
        if target:
            lines += write_in_place(target, result)
        elif not output.view_of:
            lines.append(f"_call.separate({result}, &::oarlock::assign);")
        values.append(target or (result if len(op.outputs) == 1 else f"std::move({result})"))
    return [*lines, _dispatch.returned(values)]


def write_in_place(target: str, result: str) -> list[str]:
    fits = f"{DETAIL}::check_result_fits({target}, {result});"
    return [fits, f"::oarlock::copy_({target}, {result});"]


def recorded_body(library: Library, function: Function) -> list[str]:
    """Of the `_ad_func` of a composite forward op, whose parts record themselves."""
    op = function.op
    lines = [recorded_calls(True)]
    if function.inplace and not op.composite_inplace:
        lines += _write_from_copy(library, function, op.outputs[0])
    lines.append(f"return {cpp.qualified(library, op, function.name)}({cpp.arguments(op)});")
    return lines


def _write_from_copy(library: Library, function: Function, output: Output) -> list[str]:
    """The parts may save the target for their gradients, so they get a copy of it."""
    op, target = function.op, output.inplace_of
    assert target is not None and op.composite is not None
    inputs = [arg for arg in op.args if isinstance(arg, Input)]
    required = " || ".join(f"autograd::any_requires_grad({arg.name})" for arg in inputs)
    arguments = [f"::oarlock::assign({name})" if name == target else name for name in op.arguments]
    plain = cpp.qualified(library, op, op.functions[0].name)
    statements = [f"const Tensor _result = {plain}({', '.join(arguments)});"]
    statements += [*write_in_place(target, "_result"), f"return {target};"]
    return [
        f"if (autograd::grad_enabled() && ({required})) {{",
        *(f"  {s}" for s in statements),
        "}",
    ]
