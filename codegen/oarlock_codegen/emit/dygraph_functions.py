"""`relu_ad_func`: runs a forward op, and records it if an input requires a gradient."""

from functools import partial

from .. import cpp
from ..model import Function, Gradient, Input, Library, Op, Role
from . import _composite, _dygraph, files
from .files import Files, Options

_NAME = "dygraph_functions"


def emit(library: Library, options: Options) -> Files:
    paths = [*files.includes(options, "api"), "cc/autograd/variable.h"]
    if not library.is_builtin:
        paths.append(f"{files.BUILTIN_PREFIX}/{_NAME}.h")
    declarations = files.in_namespaces(library, library.forward_ops, _declare)
    emitted = {f"{_NAME}.h": files.header(library, paths, declarations)}

    paths = [options.include(f"{_NAME}.h"), options.include("dygraph_grad_functions.h")]
    paths += [_dygraph.RECORDER_HEADER, files.SUPPORT_HEADER]
    for path, ops in files.shards(_NAME, library.forward_ops, options.shards).items():
        definitions = files.in_namespaces(library, ops, partial(_define, library))
        emitted[path] = files.source(library, paths, definitions)
    return emitted


def _declare(op: Op) -> list[str]:
    return [f"{cpp.signature(f, _dygraph.ad_name(f), defaults=True)};" for f in op.functions]


def _define(library: Library, op: Op) -> list[str]:
    lines = []
    for function in op.functions:
        signature = cpp.signature(function, _dygraph.ad_name(function))
        if op.is_recorded_in_parts:
            body = [f"  {line}" for line in _composite.recorded_body(library, function)]
        else:
            lines.append(_composite.store_twin(function, _dygraph.ad_name(function)))
            body = [f"  {_composite.recorded_calls(False)}", *_body(library, function)]
        lines += [f"{signature} {{", *body, "}", ""]
    return lines


def _body(library: Library, function: Function) -> list[str]:
    op = function.op
    gradient = library.gradient(op)
    invoked = library.invoked(op) if gradient is None else None
    if invoked and op.invoke and invoked.inplace == function.inplace:
        callee = cpp.qualified(library, invoked.op, _dygraph.ad_name(invoked))
        return _through(function, f"{callee}({', '.join(op.invoke.args)})")

    unrecorded = _unrecorded(library, function)
    if gradient is None and not function.inplace:
        return unrecorded

    refused = _refused(op, gradient) if gradient or invoked else []
    watched = _dygraph.differentiable_inputs(op, gradient) if gradient else []
    written = [arg for arg in op.inputs if arg.name in function.written]
    # An output that is both in place and a view lays its target out anew, and writes no element.
    reshaped = {out.inplace_of for out in op.outputs if out.inplace_of == out.view_of}
    conditions = [f"autograd::any_requires_grad({arg.name})" for arg in (*watched, *refused)]
    for arg in written:
        test = "any_requires_grad" if arg.name in reshaped else "write_is_recorded"
        conditions.append(f"autograd::{test}({arg.name})")
    conditions = list(dict.fromkeys(conditions))
    if not conditions:
        return unrecorded

    lines = [f"  if (!autograd::grad_enabled() || !({' || '.join(conditions)})) {{"]
    lines += [f"  {line}" for line in unrecorded]
    lines += ["  }", _dygraph.recorder(function.key)]
    for arg in written:
        lines.append(f"  _record.{'reshaped_' * (arg.name in reshaped)}target({arg.name});")
    for arg in refused:
        lines += _dygraph.refuse(f"it has no gradient for `{arg.name}`", [arg])
    if gradient is None:
        lines += _call(library, function)
        lines += [f"  _record.output(0, {arg.name});" for arg in written if refused]
        return [*lines, "  _record.finish();", *_return(function, function)]

    complete = function.with_intermediates
    lines += _dygraph.before_call(op, gradient)
    lines += _call(library, complete)
    lines += _dygraph.after_call(op, gradient, [f"_out_{out.name}" for out in op.outputs])
    lines += _dygraph.finish(library, op, gradient)
    return lines + _return(function, complete)


def _through(function: Function, call: str) -> list[str]:
    """Returns the results of the recorded op that this one invokes, but for the intermediate."""
    outputs = function.op.outputs
    if len(function.outputs) == len(outputs):
        return [f"  return {call};"]
    values = [f"std::get<{i}>(_result)" for i, out in enumerate(outputs) if not out.intermediate]
    value = values[0] if len(values) == 1 else f"{{{', '.join(values)}}}"
    return [f"  auto _result = {call};", f"  return {value};"]


def _refused(op: Op, gradient: Gradient | None) -> list[Input]:
    """The inputs whose values the op reads, and for which it has no gradient."""
    if gradient is None:
        return [arg for arg in op.inputs if arg.needs_buffer]
    shape_only = {
        source.index
        for arg, source in zip(gradient.op.args, gradient.sources, strict=True)
        if source.role is Role.INPUT and isinstance(arg, Input) and not arg.needs_buffer
    }
    return [
        arg
        for index, arg in enumerate(op.inputs)
        if arg.needs_buffer and index not in gradient.targets and index not in shape_only
    ]


def _unrecorded(library: Library, function: Function) -> list[str]:
    if _views(function):
        return _call(library, function) + _return(function, function)
    return [f"  return {_api_call(library, function)};"]


def _api_call(library: Library, function: Function) -> str:
    return f"{cpp.qualified(library, function.op, function.name)}({cpp.arguments(function.op)})"


def _call(library: Library, function: Function) -> list[str]:
    """Runs the API function, leaving output `out` in `_out_out`."""
    names = [f"_out_{out.name}" for out in function.outputs]
    variable = f"auto [{', '.join(names)}]"
    if len(names) == 1:
        variable = f"{cpp.return_type(function)} {names[0]}"
    return [f"  {variable} = {_api_call(library, function)};"]


def _views(function: Function) -> list[str]:
    """Views are tracked even when nothing is recorded: a later write through one may be."""
    return [
        f"  autograd::track_views(_out_{out.name}, {out.view_of});"
        for out in function.outputs
        if out.view_of and not (function.inplace and out.inplace_of)
    ]


def _return(function: Function, called: Function) -> list[str]:
    names = [f"_out_{out.name}" for out in function.outputs]
    if len(called.outputs) > 1:  # A structured binding is not moved from unless asked.
        names = [
            name if function.inplace and out.inplace_of else f"std::move({name})"
            for name, out in zip(names, function.outputs, strict=True)
        ]
    value = names[0] if len(names) == 1 else f"{{{', '.join(names)}}}"
    return [*_views(function), f"  return {value};"]
