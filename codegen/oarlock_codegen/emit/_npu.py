"""NPU kernels: their declarations, those that an entry spells out, and their registration."""

from collections.abc import Iterable, Iterator, Sequence

from .. import cpp
from ..model import Input, Library, Op
from ..names import gradient_names
from ..npu import PARAMETER_TYPES, Method, NpuKernel, Operand, OperatorCall, Passing
from . import _npu_formulas, files
from ._dispatch import kernel_parameters
from ._npu_formulas import NPU, dtype_set
from .files import Files, Options

FORWARD_STEM = "npu_kernels"

_ALLOW_UNUSED = '#pragma GCC diagnostic ignored "-Wunused-parameter"'


def kernel_files(library: Library, options: Options, stem: str, all_ops: Iterable[Op]) -> Files:
    ops = [op for op in all_ops if op.npu]
    if not ops:
        return {
            f"{stem}.h": files.header(library, [], []),
            f"{stem}.cc": files.source(library, [], []),
        }
    declared = [f"{signature(op)};" for op in ops if _npu(op).method is not Method.CPU]
    header_paths = ["<optional>", "<string>", "<vector>", "cc/core/api_types.h"]
    header_paths += ["cc/core/tensor.h"]
    below = [Options().include(f"{FORWARD_STEM}.h")] if not library.is_builtin else []
    below += [options.include(f"{FORWARD_STEM}.h")] if stem != FORWARD_STEM else []
    on_cpu = [f"{signature(op)};" for op in ops if _npu(op).method is Method.CPU]
    kernels = [line for op in ops for line in _definition(library, op)]
    scope = f"{library.name}::npu"
    lines = [_ALLOW_UNUSED, "", *cpp.in_namespace(f"{library.name}::cpu", on_cpu), ""]
    lines += cpp.in_namespace(scope, [*kernels, *_registration(library, ops)])
    paths = [options.include(f"{stem}.h"), "cc/core/api_support.h", "cc/kernels/npu/formula.h"]
    return {
        f"{stem}.h": files.header(
            library, [*header_paths, *below], cpp.in_namespace(scope, declared)
        ),
        f"{stem}.cc": files.source(library, paths, lines),
    }


def _npu(op: Op) -> NpuKernel:
    assert op.npu is not None
    return op.npu


def _name(op: Op) -> str:
    assert op.kernel is not None
    return op.kernel.call.func


def signature(op: Op, name: str | None = None) -> str:
    return f"void {name or _name(op)}({cpp.parameter_list(kernel_parameters(op))})"


def _checked_name(op: Op) -> str:
    """Of what is registered. A kernel that is not generated gets a wrapper with its checks."""
    is_generated = _npu(op).method in (Method.OPERATOR, Method.FORMULA)
    return _name(op) if is_generated else f"_checked_{_name(op)}"


def _incoming(op: Op) -> str | None:
    """The gradient that a gradient op's kernel is given, if it is one plain tensor."""
    outputs = op.forward.outputs if op.forward else ()
    names = [name for output in outputs for name in gradient_names(output.name)]
    given = [arg for arg in op.inputs if arg.name in names]
    is_plain = len(given) == 1 and not (given[0].is_list or given[0].optional)
    return given[0].name if is_plain and given[0].name in kernel_parameters(op) else None


def _definition(library: Library, op: Op) -> list[str]:
    npu, incoming = _npu(op), _incoming(op)
    outputs = [cpp.output_name(op, output) for output in op.outputs]
    unwanted = " && ".join(f"!{NPU}::is_wanted({output})" for output in outputs)
    body = [f"if ({unwanted}) return;"]
    if incoming and not any(output.is_list for output in op.outputs):
        body.append(f"if ({incoming}.numel() == 0) return {NPU}::zero({{{', '.join(outputs)}}});")
    subjects = npu.works_in or ((incoming,) if incoming else outputs[:1])
    if npu.method is Method.OPERATOR:
        body += _operator_calls(op, incoming)
    elif npu.method is Method.FORMULA:
        body += _npu_formulas.statements(op)
    else:
        allowed = dtype_set(npu.dtypes)
        body += [f"{NPU}::require_dtypes({subject}, {allowed});" for subject in subjects]
        home = "cpu" if npu.method is Method.CPU else "npu"
        body.append(f"::{library.name}::{home}::{_name(op)}({', '.join(kernel_parameters(op))});")
    head = signature(op, _checked_name(op))
    opening = f"{head} {{" if _checked_name(op) == _name(op) else f"static {head} {{"
    return [opening, *(f"  {line}" for line in body), "}", ""]


def _operator_calls(op: Op, incoming: str | None) -> Iterator[str]:
    npu = _npu(op)
    for declared in npu.declarations:
        types = ", ".join(PARAMETER_TYPES[name] for name in declared.types)
        names = f'"aclnn{declared.operator}GetWorkspaceSize", "aclnn{declared.operator}"'
        yield f"static constinit {NPU}::aclnn::Operator<{types}> _{declared.operator}({names});"
    allowed = dtype_set(npu.dtypes)
    if npu.works_in:
        yield f"{NPU}::Work _work({NPU}::common_dtype({_held(npu.works_in)}), {allowed});"
    else:
        dtype = f"{incoming}." if incoming else f"{cpp.output_name(op, op.outputs[0])}->"
        inputs = [each.text for each in npu.calls[-1].operands if each.passing is Passing.INPUT]
        yield f"{NPU}::Work _work({dtype}dtype(), {allowed}, {_held(inputs)});"
    for call in npu.calls:
        operands = ", ".join(_operand(op, call, operand) for operand in call.operands)
        is_own = any(declared.operator == call.operator for declared in npu.declarations)
        operator = f"_{call.operator}" if is_own else f"{NPU}::aclnn::k{call.operator}"
        run = f"{NPU}::run({operator}, {operands});"
        test = f"if (const auto _number = _work.number({call.if_number}))"
        yield f"{test} {run} else" if call.if_number else run
    yield "_work.finish();"


def _held(names: Sequence[str]) -> str:
    return "{" + ", ".join(f'{{"{name}", {name}}}' for name in dict.fromkeys(names)) + "}"


def _operand(op: Op, call: OperatorCall, operand: Operand) -> str:
    text = operand.text
    match operand.passing:
        case Passing.INPUT | Passing.INPUT_AS_GIVEN if text == call.if_number:
            return "*_number"
        case Passing.INPUT:
            return f"_work.input({text})"
        case Passing.INPUT_AS_GIVEN:
            arg = op.arguments[text]
            is_optional = isinstance(arg, Input) and arg.optional
            return f"{NPU}::or_null({text})" if is_optional else text
        case Passing.OUTPUT:
            pointer = cpp.pointer_name(op.arguments, text)
            is_worked = not _npu(op).works_in and (op.is_backward or text == op.outputs[0].name)
            return f"_work.output({pointer})" if is_worked else f"{NPU}::or_null({pointer})"
        case Passing.STRING:
            return f"{text}.c_str()"
        case Passing.VALUE:
            return text
        case Passing.NULL:
            return "{}"
        case Passing.CUBE_MATH_TYPE:
            return f"{NPU}::cube_math_type(_work.dtype())"


def _registration(library: Library, ops: Sequence[Op]) -> list[str]:
    prefix = "" if library.is_builtin else f"{library.name}."
    lines = ["[[gnu::constructor]] static void _add_kernels() {"]
    for op in ops:
        types = ", ".join(kernel_parameters(op).values())
        kernel = f"{NPU}::Attempt<{types}>::of<&{_checked_name(op)}>"
        lines.append(f'  {NPU}::add_kernel("{prefix}{_name(op)}", &{kernel});')
    return [*lines, "}"]
