"""What the two autograd emitters share: names, and the calls that fill a `Recorder`.

A slot is a position in an entry. Tensors are saved under their position among the gradient op's
arguments, inputs under the position of their gradient among its outputs, and outputs under their
own position. See cc/autograd/recorder.h.
"""

from collections.abc import Sequence

from .. import cpp
from ..model import Argument, Attribute, Function, Gradient, Input, Library, Op, Role, Source, Use

RECORDER_HEADER = "cc/autograd/recorder.h"


def ad_name(function: Function) -> str:
    """relu_ad_func or relu_inplace_ad_func, since C++ reserves names like `relu__ad_func`."""
    if function.inplace:
        return f"{function.name.rstrip('_')}_inplace_ad_func"
    return f"{function.name.rstrip('_')}_ad_func"


def grad_ad_name(op: Op) -> str:
    return f"{op.name}_ad_func"


def recorder(key: str) -> str:
    return f"  autograd::Recorder _record({cpp.string_literal(key)});"


def differentiable_inputs(op: Op, gradient: Gradient) -> list[Input]:
    return [arg for index, arg in enumerate(op.inputs) if index in gradient.targets]


def refuse(reason: str, inputs: Sequence[Input]) -> list[str]:
    """Makes it an error, should the gradient of one of these inputs be asked for."""
    return [f"  _record.refuse({arg.name}, {cpp.string_literal(reason)});" for arg in inputs]


def before_call(op: Op, gradient: Gradient) -> list[str]:
    """Connects the inputs, and saves those that the gradient op takes."""
    lines = [
        f"  _record.input({slot}, {op.inputs[target].name});"
        for slot, target in enumerate(gradient.targets)
        if target is not None
    ]
    for slot, (arg, source) in enumerate(zip(gradient.op.args, gradient.sources, strict=True)):
        if source.role is Role.INPUT:
            lines += _save(op, gradient, arg, "save", f"{slot}, {op.inputs[source.index].name}")
    return lines


def after_call(op: Op, gradient: Gradient, results: Sequence[str]) -> list[str]:
    """Takes the outputs, held in the variables `results`, and says how to differentiate them."""
    lines = [
        f"  _record.output({index}, {results[index]});"
        for index in sorted({s.index for s in gradient.sources if s.role is Role.OUTPUT_GRAD})
    ]
    for slot, (arg, source) in enumerate(zip(gradient.op.args, gradient.sources, strict=True)):
        if source.role is Role.OUTPUT:
            lines += _save(op, gradient, arg, "save_output", f"{slot}, {results[source.index]}")
    return lines


def finish(library: Library, op: Op, gradient: Gradient) -> list[str]:
    """Gives the recorder the call of the gradient op, which captures the attributes it takes."""
    captures, arguments = [], []
    for slot, (arg, source) in enumerate(zip(gradient.op.args, gradient.sources, strict=True)):
        if source.role is Role.ATTRIBUTE:
            captures.append(f"_{slot} = {_converted(op.attributes[source.index], arg)}")
        arguments.append(_gradient_argument(slot, arg, source))
    for slot, output in enumerate(gradient.op.outputs):
        arguments.append(f"_call.{'results' if output.is_list else 'result'}({slot})")
    callee = cpp.qualified(library, gradient.op, grad_ad_name(gradient.op))
    return [
        f"  _record.finish([{', '.join(captures)}](autograd::BackwardCall& _call) {{",
        f"    {callee}({', '.join(arguments)});",
        "  });",
    ]


def _save(op: Op, gradient: Gradient, arg: Argument, method: str, arguments: str) -> list[str]:
    """Keeps the elements for the gradient op's `arg` only if a wanted gradient reads them."""
    assert isinstance(arg, Input)
    whole, described = f"_record.{method}({arguments});", f"_record.save_meta({arguments});"
    if not arg.read_for or not arg.needs_buffer:
        return [f"  {whole if arg.needs_buffer else described}"]
    is_read = " || ".join(_is_wanted(op, gradient, use) for use in arg.read_for)
    return [f"  if ({is_read}) {whole}", f"  else {described}"]


def _is_wanted(op: Op, gradient: Gradient, use: Use) -> str:
    slot = [output.name for output in gradient.op.outputs].index(use.output)
    if use.condition is None:
        return f"_record.wants({slot})"
    arg = gradient.op.arguments[use.condition.attribute]
    assert isinstance(arg, Attribute)
    source = gradient.sources[gradient.op.args.index(arg)]
    is_given = source.role is Role.ATTRIBUTE
    value = op.attributes[source.index].name if is_given else cpp.default_value(arg)
    tests = [f"std::string_view({value}) == {cpp.string_literal(v)}" for v in use.condition.values]
    return f"(_record.wants({slot}) && ({' || '.join(tests) or value}))"


def _converted(attribute: Attribute, wanted: Argument) -> str:
    """An attribute as the gradient op takes it: one entry may say `int[]`, the other `IntArray`."""
    wanted_type = cpp.value_type(wanted)
    if wanted_type == cpp.value_type(attribute):
        return attribute.name
    return f"autograd::convert_attribute<{wanted_type}>({attribute.name})"


def _gradient_argument(slot: int, arg: Argument, source: Source) -> str:
    if isinstance(arg, Attribute):
        return f"_{slot}" if source.role is Role.ATTRIBUTE else cpp.default_value(arg)
    form = "_optional" * arg.optional + "_list" * arg.is_list
    if source.role is Role.OUTPUT_GRAD:
        return f"_call.grad{form}({source.index})"
    return f"_call.saved{form}({slot})"
