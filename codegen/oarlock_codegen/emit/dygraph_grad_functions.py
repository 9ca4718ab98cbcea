"""`relu_grad_ad_func`: runs a gradient op so that it can be differentiated in turn.

It has the base API's signature, so a null output is not computed. It is recorded through the op's
own `backward`, else its `composite`, else the op that it invokes. With none of these, it is
recorded as a step that refuses to be differentiated.
"""

from functools import partial

from .. import cpp
from ..model import Call, Family, Function, Gradient, Input, Library, Op, Role
from . import _dygraph, files
from .files import Files, Options

_NAME = "dygraph_grad_functions"


def emit(library: Library, options: Options) -> Files:
    declarations = []
    for family in Family:
        ops = [op for op in library.backward_ops if op.family is family]
        namespace = cpp.namespace(library, family)
        composites = dict.fromkeys(filter(None, map(_composite_declaration, ops)))
        declarations += cpp.in_namespace(namespace, [f"{_signature(op)};" for op in ops])
        declarations += cpp.in_namespace(f"{namespace}::composite", list(composites))
    paths = [options.include("dygraph_functions.h")]
    if not library.is_builtin:
        paths.append(f"{files.BUILTIN_PREFIX}/{_NAME}.h")
    emitted = {f"{_NAME}.h": files.header(library, paths, declarations)}

    paths = [options.include(f"{_NAME}.h"), *files.includes(options, "backward_api_base")]
    paths += [_dygraph.RECORDER_HEADER, files.SUPPORT_HEADER]
    for path, ops in files.shards(_NAME, library.backward_ops, options.shards).items():
        definitions = files.in_namespaces(library, ops, partial(_define, library))
        emitted[path] = files.source(library, paths, definitions)
    return emitted


def _signature(op: Op) -> str:
    return cpp.base_signature(op, _dygraph.grad_ad_name(op))


def _define(library: Library, op: Op) -> list[str]:
    return [f"{_signature(op)} {{", *_body(library, op), "}", ""]


def _output_names(op: Op) -> list[str]:
    return [cpp.output_name(op, out) for out in op.outputs]


def _composite_declaration(op: Op) -> str | None:
    if op.composite is None:
        return None
    types = {arg.name: cpp.parameter_type(arg) for arg in op.args}
    types |= {cpp.output_name(op, out): cpp.output_pointer_type(out) for out in op.outputs}
    names = op.composite.args
    parameters = [
        types[name] if name in names[:index] else f"{types[name]} {name}"
        for index, name in enumerate(names)
    ]
    return f"void {op.composite.func}({', '.join(parameters)});"


def _body(library: Library, op: Op) -> list[str]:
    arguments = ", ".join([*(arg.name for arg in op.args), *_output_names(op)])
    base_call = f"{cpp.qualified(library, op)}({arguments});"
    composite = None
    if op.composite:
        namespace = cpp.namespace(library, op.family)
        composite = (
            f"::{namespace}::composite::{op.composite.func}({', '.join(op.composite.args)});"
        )
        if op.kernel is None and op.invoke is None:
            return [*_unused(op, op.composite), f"  {composite}"]

    gradient = library.gradient(op)
    read = [arg for arg in op.inputs if arg.needs_buffer]
    watched = _dygraph.differentiable_inputs(op, gradient) if gradient else read
    if not watched:
        return [f"  {base_call}"]
    required = " || ".join(f"autograd::any_requires_grad({arg.name})" for arg in watched)
    lines = [f"  if (!(autograd::grad_enabled() && ({required}))) return {base_call}"]
    if gradient:
        return lines + _recorded(library, op, gradient, base_call)
    if composite:
        return [*lines, f"  {composite}"]
    invoked = library.invoked(op)
    if invoked and op.invoke:
        return lines + _through(library, op, op.invoke, invoked)
    return lines + _refusing(op, read, base_call)


def _unused(op: Op, call: Call) -> list[str]:
    names = [*(arg.name for arg in op.args), *_output_names(op)]
    return [f"  static_cast<void>({name});" for name in names if name not in call.args]


def _recorded(library: Library, op: Op, gradient: Gradient, base_call: str) -> list[str]:
    outputs = _output_names(op)
    # The next gradient op cannot do without these outputs, or the shapes of their gradients.
    required = {
        source.index
        for arg, source in zip(gradient.op.args, gradient.sources, strict=True)
        if source.role in (Role.OUTPUT, Role.OUTPUT_GRAD)
        and isinstance(arg, Input)
        and (arg.is_list or not arg.optional)
    }
    return [
        _dygraph.recorder(op.key),
        *(f"  _record.require({outputs[index]});" for index in sorted(required)),
        *_dygraph.before_call(op, gradient),
        f"  {base_call}",
        *_dygraph.after_call(op, gradient, outputs),
        *_dygraph.finish(library, op, gradient),
    ]


def _through(library: Library, op: Op, call: Call, invoked: Function) -> list[str]:
    """Calls the recorded form of the op that this one invokes."""
    arguments, outputs = ", ".join(call.args), _output_names(op)
    if invoked.op.is_backward:  # The call already ends with the output pointers.
        callee = cpp.qualified(library, invoked.op, _dygraph.grad_ad_name(invoked.op))
        return [f"  {callee}({arguments});"]
    callee = cpp.qualified(library, invoked.op, _dygraph.ad_name(invoked))
    if len(outputs) == 1:
        return [f"  autograd::deliver({callee}({arguments}), {outputs[0]});"]
    lines = [f"  auto _results = {callee}({arguments});"]
    for index, name in enumerate(outputs):
        lines.append(f"  autograd::deliver(std::move(std::get<{index}>(_results)), {name});")
    return lines


def _refusing(op: Op, read: list[Input], base_call: str) -> list[str]:
    reason = "it has no `backward` or `composite`, so this order of gradient is not available"
    return [
        _dygraph.recorder(op.key),
        *_dygraph.refuse(reason, read),
        f"  {base_call}",
        *(f"  _record.output({slot}, {name});" for slot, name in enumerate(_output_names(op))),
        "  _record.finish();",
    ]
