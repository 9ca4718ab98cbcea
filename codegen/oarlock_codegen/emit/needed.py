"""The functions that a library's entries leave to C++, and skeletons of them."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from .. import cpp
from ..model import Library, Op
from ..npu import Method
from . import _composite, _dispatch, _npu


class Kind(NamedTuple):
    title: str
    header: str
    advice: str


_RULE = Kind(
    "shape rule",
    "cc/infer_meta/common.h",
    "Check the arguments, and set the shape and dtype of every output. A size may be kUnknownDim.",
)
_KERNEL = Kind(
    "kernel",
    "cc/core/copy.h",
    "Inputs may be strided, so read them through contiguous(). Write every element of each output.",
)
_GRADIENT_KERNEL = _KERNEL._replace(
    advice=f"{_KERNEL.advice}\nOf several gradients, those that are not wanted are null."
)
_NPU_KERNEL = Kind(
    "NPU kernel",
    "cc/npu/launch.h",
    "Call aclnn through oarlock::npu::run, or throw Declined to leave the call to the CPU.",
)
_COMPOSITE = Kind("composite", "cc/ops/api.h", "Compute it with other ops.")
_COMPOSITE_RULE = _COMPOSITE._replace(
    advice="Assign each gradient that is not null, computing it with other ops."
)
_HELPER = Kind("function", "cc/ops/api.h", "Compute the outputs.")

_PARAMETER_NAME = re.compile(r" \w+(?=[,)])")


class Needed(NamedTuple):
    op: Op
    kind: Kind
    namespace: str
    name: str
    signature: str


def needed_functions(library: Library) -> list[Needed]:
    """Each comes once, for the first op that needs it. oarlock itself may define a shape rule."""
    found: dict[tuple[str, str], Needed] = {}
    for op in (*library.forward_ops, *library.backward_ops):
        for each in _of_op(library, op):
            found.setdefault((each.namespace, _PARAMETER_NAME.sub("", each.signature)), each)
    return list(found.values())


def _of_op(library: Library, op: Op) -> Iterator[Needed]:
    own = cpp.namespace(library, op.family)
    if op.kernel and op.infer_meta:
        scope, _, name = f"oarlock::{op.infer_meta.func}".rpartition("::")
        parameters = cpp.parameter_list(_dispatch.rule_parameters(op, op.infer_meta))
        yield Needed(op, _RULE, scope, name, f"void {name}({parameters})")
    if op.kernel and not (op.formula and op.formula.makes_kernel):
        kind = _GRADIENT_KERNEL if op.is_backward else _KERNEL
        scope = _dispatch.kernel_namespace(library, op)
        for variant in _dispatch.usable_variants(op):
            yield Needed(op, kind, scope, variant.func, _npu.signature(op, variant.func))
    if op.kernel and op.npu and op.npu.method is Method.KERNEL:
        yield Needed(op, _NPU_KERNEL, f"{own}::npu", op.kernel.call.func, _npu.signature(op))
    if op.invoke and not library.invoked(op):
        parameters = cpp.parameter_list(_dispatch.helper_parameters(op, op.invoke))
        signature = f"{_dispatch.helper_result(op, op.invoke)} {op.invoke.func}({parameters})"
        yield Needed(op, _HELPER, own, op.invoke.func, signature)
    if op.composite and not op.formula:
        kind = _COMPOSITE_RULE if op.is_backward else _COMPOSITE
        names = filter(None, (op.composite.func, op.composite_inplace))
        for name, declared in zip(names, _composite.declarations(op), strict=True):
            yield Needed(op, kind, f"{own}::composite", name, declared.removesuffix(";"))


def skeleton_file(library: Library, functions: Sequence[Needed]) -> str:
    """Each function throws until it is written."""
    headers = sorted({"cc/core/api_types.h", *(each.kind.header for each in functions)})
    blocks = ["\n".join(f'#include "{header}"' for header in headers)]
    if any(each.kind is not _RULE for each in functions):
        blocks.append(_using_oarlock(library))
    for namespace, group in groupby(functions, lambda each: each.namespace):
        blocks.append("\n".join(cpp.in_namespace(namespace, ["\n\n".join(map(_skeleton, group))])))
    return "\n\n".join(blocks) + "\n"


def _using_oarlock(library: Library) -> str:
    return f"namespace {library.name} {{\nusing namespace oarlock;\n}}"


def _skeleton(function: Needed) -> str:
    advice = "".join(f"  {line}\n" for line in cpp.comment(function.kind.advice))
    message = f"the {function.kind.title} {function.name} is not written yet; see "
    throw = f'OARLOCK_THROW(NotImplementedError, "{message}", __FILE__);'
    return f"{function.signature} {{\n{advice}  {throw}\n}}"


def probe_file(library: Library, functions: Sequence[Needed], stem: str) -> str:
    """Refers to each function from a variable that is called `stem` and the function's index."""
    lines = ['#include "cc/core/api_types.h"', _using_oarlock(library)]
    for index, each in enumerate(functions):
        pointer = each.signature.replace(f" {each.name}(", f" (*{stem}{index})(", 1)
        lines += cpp.in_namespace(
            each.namespace, [f"{each.signature};", f"{pointer} = {each.name};"]
        )
    return "\n".join(lines) + "\n"
