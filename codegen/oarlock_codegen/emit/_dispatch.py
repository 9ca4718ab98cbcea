"""The steps from arguments to a kernel, which the forward and the gradient APIs share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from .. import cpp
from ..cpp import DETAIL
from ..model import (
    OUTPUT,
    Call,
    Family,
    Function,
    Input,
    KernelVariant,
    Library,
    Op,
    Output,
    key_of,
)
from ..names import gradient_names

_LETTERS = {"dense": "d", "sparse_coo": "o", "sparse_csr": "r"}


def checked_body(signature: str, name: str, statements: Iterable[str]) -> list[str]:
    """A definition whose errors start with `name`."""
    handler = f'}} catch (::oarlock::Error& _error) {{\n  _error.name_op("{name}");\n  throw;\n}}\n'
    return ["\n  ".join([f"{signature} try {{", *statements]), handler]


def undefined_body(library: Library, op: Op, signature: str) -> list[str]:
    if op.key in library.left_out:
        reason = "its entry embeds C++ that oarlock lacks; oarlock-gen check says what"
    else:
        reason = "its composite rule cannot be called; oarlock-gen check says why"
    return [f"{signature} {{", f'  {DETAIL}::throw_not_defined("{op.key}", "{reason}");', "}", ""]


def usable_variants(op: Op) -> list[KernelVariant]:
    """oarlock has no selected_rows, so kernels for it are skipped unless there are no others."""
    assert op.kernel is not None
    variants = op.kernel.variants
    if all(variant.inputs is None for variant in variants):
        return [variants[0]]
    dense = ("dense",) * len(op.inputs), ("dense",) * len(op.outputs)
    typed = [
        KernelVariant(variant.func, *dense) if variant.inputs is None else variant
        for variant in variants
        if "selected_rows" not in (*(variant.inputs or ()), *(variant.outputs or ()))
    ]
    is_sparse = any(set(_letters(each.inputs) + _letters(each.outputs)) - {"d"} for each in typed)
    if is_sparse or (typed and op.family is Family.SPARSE):
        return typed
    return [KernelVariant((typed or variants)[0].func)]


def _letters(layouts: Sequence[str] | None) -> str:
    return "".join(_LETTERS[layout] for layout in layouts or ())


def tensor_arguments(op: Op) -> list[str]:
    return [f'{{"{arg.name}", {arg.name}}}' for arg in op.inputs]


def prepare(library: Library, op: Op, written: frozenset[str]) -> list[str]:
    """Takes the device guard as `_call`, and leaves the outputs' shapes in `_meta0` and on."""
    assert op.kernel is not None
    variants = usable_variants(op)
    chooses = variants[0].inputs is not None
    any_layout = chooses or op.family is Family.SPARSE
    held = tensor_arguments(op)
    if op.any_device and not any_layout:
        held = _exempted(op, held, written)
    lines = [f"const TensorArgument _inputs[] = {{{', '.join(held)}}};"] if held else []
    inputs = "_inputs" if held else "std::span<const TensorArgument>{}"
    options = f", {op.kernel.place or 'Device{}'}, ::oarlock::Accepts::ANY_LAYOUT"
    if not any_layout:
        options = f", {op.kernel.place}" if op.kernel.place else ""
    lines.append(f"const OpCall _call({inputs}{options});")
    if chooses:
        signatures = ", ".join(f'"{_letters(variant.inputs)}"' for variant in variants)
        lines.append(f"const size_t _choice = {DETAIL}::choose_kernel({inputs}, {{{signatures}}});")
    lines += _infer(op)
    if not library.is_builtin:  # Our own rules are checked by the op suite.
        lines += _check_outputs_are_set(library, op)
    for index in range(len(op.outputs)) if chooses else ():
        letters = "".join(_letters(variant.outputs)[index] for variant in variants)
        lines.append(f'{DETAIL}::set_layout(_meta{index}, "{letters}"[_choice]);')
    return lines


def _exempted(op: Op, held: list[str], written: frozenset[str]) -> list[str]:
    """Lets the inputs under `skip_transform` be elsewhere, if another chooses the device."""
    free = [arg.name in op.any_device and arg.name not in written for arg in op.inputs]
    anchors = [held[i] for i, arg in enumerate(op.inputs) if not free[i] and not arg.optional]
    return [
        f"{DETAIL}::unless_elsewhere({text}, {anchors[0]})" if is_free and anchors else text
        for text, is_free in zip(held, free, strict=True)
    ]


def list_size(output: Output) -> str:
    return f"{DETAIL}::list_size({output.size})" if output.size else "0"


def _infer(op: Op) -> list[str]:
    lines = []
    for index, output in enumerate(op.outputs):
        start = "" if op.infer_meta else f"{DETAIL}::unknown_meta()"
        if output.is_list:
            sizing = ", ".join(filter(None, (list_size(output), start)))
            lines.append(f"std::vector<TensorMeta> _meta{index}({sizing});")
        else:
            lines.append(f"TensorMeta _meta{index}{' = ' + start if start else ''};")
    if op.infer_meta:
        arguments = [
            f"::oarlock::meta_of({text})" if type_name.startswith("Tensor") else text
            for text, type_name in zip(op.infer_meta.args, op.infer_meta.types, strict=True)
        ]
        arguments += [f"&_meta{index}" for index in range(len(op.outputs))]
        lines.append(f"::oarlock::{op.infer_meta.func}({', '.join(arguments)});")
    return lines


def _check_outputs_are_set(library: Library, op: Op) -> Iterator[str]:
    """A kernel would crash on an output that its rule forgot."""
    if op.infer_meta is None:
        return
    for index, output in enumerate(op.outputs):
        if output.optional or _belongs_to_an_optional(library, op, output):
            continue
        meta = "_each" if output.is_list else f"_meta{index}"
        excuse = f" || !_gradient{index}.wanted()" if op.is_backward else ""
        message = (
            f"the shape rule {op.infer_meta.func} did not set the output '{output.name}'. "
            "Give it a shape and a dtype, or list it under 'optional'"
        )
        is_set = f"{meta}.dtype != ::oarlock::DType::UNDEFINED{excuse}"
        check = f'OARLOCK_CHECK({is_set}, ::oarlock::Error, "{message}");'
        yield f"for (const TensorMeta& _each : _meta{index}) {check}" if output.is_list else check


def _belongs_to_an_optional(library: Library, op: Op, output: Output) -> bool:
    """Whether the output is absent along with the input that it writes, or is the gradient of."""
    if op.forward is None:
        owners = (output.inplace_of, output.view_of)
        return any(arg.optional for arg in op.inputs if arg.name in owners)
    forward = library.by_key.get(key_of(op.family, op.forward.name))
    restated = [arg.name for arg in op.forward.args if isinstance(arg, Input)]
    pairs = zip(restated, forward.inputs if forward else (), strict=False)
    return any(arg.optional for name, arg in pairs if output.name in gradient_names(name))


def run(library: Library, op: Op, outputs: Iterable[str]) -> list[str]:
    """Calls the kernel. Its type is spelt out, since ops may share a kernel's name."""
    assert op.kernel is not None
    variants = usable_variants(op)
    scope = kernel_namespace(library, op)
    parameters = _types(kernel_parameters(op))
    arguments = ", ".join([*op.kernel.call.args, *outputs])
    names = [f'"{key_of(op.family, variant.func)}"' for variant in variants]
    if not library.is_builtin:
        names = [f'"{library.name}.{name[1:]}' for name in names]
    if len(variants) == 1:
        lines = [f"void (*const _kernel)({parameters}) = ::{scope}::{variants[0].func};"]
        name, kernel = names[0], "_kernel"
    else:
        kernels = ", ".join(f"::{scope}::{variant.func}" for variant in variants)
        lines = [f"static void (*const _kernels[])({parameters}) = {{{kernels}}};"]
        name, kernel = "_names[_choice]", "_kernels[_choice]"
    if all(output.view_of for output in op.outputs):
        return [*lines, f"_call.run_view({kernel}, {arguments});"]
    if len(variants) > 1:
        lines.append(f"static const char* const _names[] = {{{', '.join(names)}}};")
    return [*lines, f"_call.run({name}, {kernel}, {arguments});"]


def invocation(library: Library, op: Op) -> str:
    assert op.invoke is not None
    target = library.invoked(op)
    callee = cpp.qualified(library, target.op if target else op, op.invoke.func)
    return f"{callee}({', '.join(op.invoke.args)})"


def kernel_namespace(library: Library, op: Op) -> str:
    return f"{library.name}::cpu" + "::sparse" * (op.family is Family.SPARSE)


def helper_parameters(op: Op, call: Call) -> dict[str, str]:
    outputs = {output.name: cpp.output_pointer_type(output) for output in op.outputs}
    parameters: dict[str, str] = {}
    for index, (text, type_name) in enumerate(zip(call.args, call.types, strict=True)):
        spelt = outputs[text] if type_name == OUTPUT else cpp.passed_type(type_name)
        is_name = (text in op.arguments or text in outputs) and text not in parameters
        parameters[text if is_name else f"_parameter{index}"] = spelt
    return parameters


def helper_result(op: Op, call: Call) -> str:
    return "void" if OUTPUT in call.types else cpp.return_type(Function(op, intermediate=True))


def kernel_parameters(op: Op) -> dict[str, str]:
    assert op.kernel is not None
    outputs = {cpp.output_name(op, out): cpp.output_pointer_type(out) for out in op.outputs}
    return cpp.call_parameters(op, op.kernel.call, cpp.passed_type) | outputs


def rule_parameters(op: Op, rule: Call) -> dict[str, str]:
    outputs = {
        cpp.output_name(op, out): "std::vector<TensorMeta>*" if out.is_list else "TensorMeta*"
        for out in op.outputs
    }
    return cpp.call_parameters(op, rule, cpp.meta_type) | outputs


def _types(parameters: Mapping[str, str]) -> str:
    return ", ".join(parameters.values())


def declarations(library: Library, ops: Iterable[Op]) -> list[str]:
    """The shape rules, kernels and helpers that the ops leave for the linker to find."""
    by_namespace: dict[str, set[str]] = defaultdict(set)
    for op in ops:
        if op.kernel and op.infer_meta:
            scope, _, name = f"oarlock::{op.infer_meta.func}".rpartition("::")
            by_namespace[scope].add(f"void {name}({_types(rule_parameters(op, op.infer_meta))});")
        if op.kernel:
            parameters = _types(kernel_parameters(op))
            kernels = {f"void {variant.func}({parameters});" for variant in usable_variants(op)}
            by_namespace[kernel_namespace(library, op)] |= kernels
        if op.invoke and not library.invoked(op):
            parameters = _types(helper_parameters(op, op.invoke))
            helper = f"{helper_result(op, op.invoke)} {op.invoke.func}({parameters});"
            by_namespace[cpp.namespace(library, op.family)].add(helper)
    return [
        line
        for scope, declared in sorted(by_namespace.items())
        for line in (*cpp.in_namespace(scope, sorted(declared)), "")
    ]


def results(op: Op) -> list[str]:
    """Each output of a call whose value is in `_result`."""
    if len(op.outputs) == 1:
        return ["_result"]
    return [f"std::get<{index}>(_result)" for index in range(len(op.outputs))]


def returned(values: Sequence[str]) -> str:
    """Locals, which start with an underscore, are moved. A written parameter is referred to."""
    if len(values) == 1:
        return f"return {values[0]};"
    moved = (f"std::move({value})" if value[0] == "_" else value for value in values)
    return f"return {{{', '.join(moved)}}};"
