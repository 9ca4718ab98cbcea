"""The CPU kernels and SIMD loops of the forward ops that have a formula."""

from .. import cpp
from ..model import Library, Op
from . import _loops, files
from ._loops import CPU, Loop
from .files import Files, Options


def emit(library: Library, options: Options) -> Files:
    ops = [op for op in library.forward_ops if op.formula]
    generated = [op for op in ops if op.formula and op.formula.makes_kernel]
    kernels = [line for op in generated for line in _kernel(op, _loop(library, op))]
    lines = [_loop(library, op).tag.declaration for op in generated]
    lines += ["", *cpp.in_namespace(f"{library.name}::cpu", kernels)]
    paths = ["cc/kernels/cpu/common/elementwise.h"] if kernels else []
    return {
        "formula_kernels.cc": files.source(library, paths, lines),
        **_loops.loop_files(library, options, "formula_loops", ops, lambda o: [_loop(library, o)]),
    }


def _loop(library: Library, op: Op) -> Loop:
    assert op.formula is not None
    tag = _loops.tag_of(library.name, op.name)
    return Loop(tag, op.args, op.formula.inlined[0], op.formula.takes_integers)


def _kernel(op: Op, loop: Loop) -> list[str]:
    out = cpp.output_name(op, op.outputs[0])
    call = f"{CPU}::map_elements({loop.tag.finder}, {loop.operands}, *{out}, {loop.grain});"
    return [f"{cpp.base_signature(op)} {{", f"  {call}", "}", ""]
