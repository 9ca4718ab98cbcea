"""`relu_grad_ad_func`: runs a gradient op so that it can be differentiated in turn.

It has the base API's signature, so a null output is not computed. It is recorded through the op's
own `backward`, else its `composite`, else the op that it invokes. With none of these, it is
recorded as a step that refuses to be differentiated.
"""

from functools import partial

from .. import cpp
from ..model import Call, Family, Function, Gradient, Input, Library, Op, Role
from . import _composite, _dygraph, files
from .files import Files, Options

_NAME = "dygraph_grad_functions"


def emit(library: Library, options: Options) -> Files:
    declarations = []
    for family in Family:
        ops = [op for op in library.backward_ops if op.family is family]
        namespace = cpp.namespace(library, family)
        composites = dict.fromkeys(line for op in ops for line in _composite.declarations(op))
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
    twin = _composite.store_twin(op, _dygraph.grad_ad_name(op))
    opening = f"  {_composite.recorded_calls(False)}"
    return [twin, f"{_signature(op)} {{", opening, *_body(library, op), "}", ""]


def _output_names(op: Op) -> list[str]:
    return [cpp.output_name(op, out) for out in op.outputs]


def _body(library: Library, op: Op) -> list[str]:
    base_call = f"{cpp.qualified(library, op)}({cpp.base_arguments(op)});"
    # A rule that stands alone is recorded in parts, whatever `backward` says.
    gradient = library.gradient(op) if op.kernel or op.invoke or not op.composite else None
    read = [arg for arg in op.inputs if arg.needs_buffer]
    watched = _dygraph.differentiable_inputs(op, gradient) if gradient else read
    if not watched:
        return [f"  {base_call}"]
    required = " || ".join(f"autograd::any_requires_grad({arg.name})" for arg in watched)
    lines = [f"  if (!(autograd::grad_enabled() && ({required}))) return {base_call}"]
    if gradient:
        return lines + _recorded(library, op, gradient, base_call)
    if op.composite:
        rule = _composite.call(library, op, op.composite.func, op.composite.args)
        return [*lines, f"  {_composite.recorded_calls(True, '_parts')}", f"  {rule};"]
    invoked = library.invoked(op)
    if invoked and op.invoke:
        return lines + _through(library, op, op.invoke, invoked)
    return lines + _refusing(op, read, base_call)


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
