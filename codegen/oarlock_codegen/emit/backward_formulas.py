"""What the formula of a gradient gives: a CPU kernel, its SIMD loops, and a composite rule."""

from collections.abc import Iterator, Sequence
from functools import partial

from .. import cpp
from ..formula import INTRINSICS, Kind, Step, Term, choosing_flag, names_read, with_flag
from ..model import Argument, Gradient, Library, Op, Output, Role
from . import _loops, files
from ._loops import CPU, Loop, Tag
from .files import Files, Options

_ALLOW_UNUSED = '#pragma GCC diagnostic ignored "-Wunused-parameter"'
# A gradient that is one of these operators and no more uses the loop of that op.
_BORROWED = ("multiply", "divide", "neg")


def emit(library: Library, options: Options) -> Files:
    ops = [op for op in library.backward_ops if op.formula]
    generated = [op for op in ops if op.formula and op.formula.makes_kernel]
    own_loops = partial(_own_loops, library)
    return {
        "backward_formula_kernels.cc": _kernels(library, generated),
        "backward_formula_rules.cc": _rules(library, options, ops),
        **_loops.loop_files(library, options, "backward_formula_loops", generated, own_loops),
    }


def _incoming(op: Op) -> str:
    assert op.formula is not None
    return op.formula.incoming


def _passes_through(op: Op, term: Term) -> bool:
    return term == (Step(Kind.ARGUMENT, _incoming(op)),)


def _borrows(term: Term) -> bool:
    last = term[-1]
    on_arguments = all(step.kind is Kind.ARGUMENT for step in term[:-1])
    return on_arguments and last.kind is Kind.INTRINSIC and last.name in _BORROWED


def _loops_by_output(library: Library, op: Op) -> Iterator[tuple[Output, Loop | None]]:
    assert op.formula is not None
    for output, term in zip(op.outputs, op.formula.inlined, strict=True):
        if _passes_through(op, term):
            yield output, None
        elif _borrows(term):
            operands = [op.arguments[term[index].name] for index in term[-1].operands]
            yield output, Loop(_loops.tag_of("oarlock", term[-1].name), operands, term)
        else:
            tag = _loops.tag_of(library.name, op.name)
            if len(op.outputs) > 1:
                tag = Tag(f"{tag.namespace}::{tag.name}", output.name)
            read = names_read(term) or {_incoming(op)}  # A loop needs an input.
            yield output, Loop(tag, [arg for arg in op.args if arg.name in read], term)


def _own_loops(library: Library, op: Op) -> list[Loop]:
    return [loop for _, loop in _loops_by_output(library, op) if loop and not _borrows(loop.term)]


def _kernels(library: Library, ops: Sequence[Op]) -> str:
    tags: dict[str, None] = {}
    kernels = []
    for op in ops:
        kernels.append(f"{cpp.base_signature(op)} {{")
        for output, loop in _loops_by_output(library, op):
            gradients = f"{_incoming(op)}, {cpp.output_name(op, output)}"
            if loop is None:
                kernels.append(f"  {CPU}::pass_gradient({gradients});")
                continue
            tags[loop.tag.declaration] = None
            arguments = f"{loop.tag.finder}, {loop.operands}, {gradients}, {loop.grain}"
            kernels.append(f"  {CPU}::map_gradient({arguments});")
        kernels += ["}", ""]
    lines = [_ALLOW_UNUSED, "", *tags, "", *cpp.in_namespace(f"{library.name}::cpu", kernels)]
    return files.source(library, ["cc/kernels/cpu/backward/formula.h"] if ops else [], lines)


def _rules(library: Library, options: Options, ops: Sequence[Op]) -> str:
    rules = [line for op in ops for line in _rule(op)]
    paths = ["<limits>", "cc/autograd/formula_terms.h", _loops.FINDER_HEADER]
    paths += files.includes(options, "api")
    paths += [] if library.is_builtin else files.includes(Options(), "api")
    lines = [_ALLOW_UNUSED, "", *cpp.in_namespace(f"{library.name}::composite", rules)]
    return files.source(library, paths if ops else [], [*lines, *_gradient_loops(library)])


def _gradient_loops(library: Library) -> list[str]:
    """Registers the loops through which programs fuse the gradients of formulas."""
    tags: dict[str, None] = {}
    rows = []
    for op in library.forward_ops:
        gradient = library.gradient(op)
        if not op.formula or gradient is None or not _is_all_loops(op, gradient):
            continue
        name = library.table_name(op.functions[0])
        loops = _loops_by_output(library, gradient.op)
        for target, (_, loop) in zip(gradient.targets, loops, strict=True):
            if target is None:
                continue
            finder, sources = "nullptr", ""
            if loop:
                tags[loop.tag.declaration] = None
                finder = loop.tag.finder
                sources = ", ".join(_source(op, gradient, arg) for arg in loop.inputs)
            position = op.args.index(op.inputs[target])
            rows.append(f'    {{"{name}", {position}, {finder}, {{{sources}}}}},')
    if not rows:
        return []
    table = ["namespace {", "const GradientLoop kLoops[] = {", *rows, "};"]
    table += ["const bool registered = register_gradient_loops(kLoops);", "}"]
    return ["", *tags, "", *cpp.in_namespace("oarlock::composite", table)]


def _is_all_loops(op: Op, gradient: Gradient) -> bool:
    """Whether loops give the gradient, from attributes that are the op's own."""
    return bool(gradient.op.formula and gradient.op.formula.makes_kernel) and all(
        source.role is not Role.DEFAULT
        and (
            source.role is not Role.ATTRIBUTE
            or cpp.value_type(arg) == cpp.value_type(op.attributes[source.index])
        )
        for arg, source in zip(gradient.op.args, gradient.sources, strict=True)
    )


def _source(op: Op, gradient: Gradient, arg: Argument) -> str:
    source = gradient.sources[gradient.op.args.index(arg)]
    if source.role in (Role.OUTPUT, Role.OUTPUT_GRAD):
        return "GradientLoop::kOut" if source.role is Role.OUTPUT else "GradientLoop::kOutGrad"
    own = op.inputs if source.role is Role.INPUT else op.attributes
    return str(op.args.index(own[source.index]))


def _rule(op: Op) -> list[str]:
    assert op.formula is not None
    lines = [f"{cpp.base_signature(op)} {{"]
    lines.append(f"  const ::oarlock::composite::FormulaTerms _terms({_incoming(op)});")
    formula = op.formula
    for output, term, like in zip(op.outputs, formula.written, formula.shaped_like, strict=True):
        pointer = cpp.output_name(op, output)
        cases = {pointer: term}
        if flag := choosing_flag(term):
            cases = {
                f"{pointer} && {flag}": with_flag(term, flag, True),
                f"{pointer} && !{flag}": with_flag(term, flag, False),
            }
        for condition, case in cases.items():
            lines.append(f"  if ({condition}) {{")
            result = _incoming(op)
            if not _passes_through(op, case):
                lines += [f"    const Tensor _{i} = {_on_tensors(s)};" for i, s in enumerate(case)]
                result = f"_{len(case) - 1}"
            lines += [f"    *{pointer} = _terms.gradient({result}, {like});", "  }"]
    return [*lines, "}", ""]


def _on_tensors(step: Step) -> str:
    operands = [f"_{index}" for index in step.operands]
    if step.kind is Kind.ARGUMENT:
        return f"_terms.value({step.name})"
    if step.kind is Kind.FLAG:
        return f"_terms.condition({step.name})"
    if step.kind is Kind.NUMBER:
        return f"_terms.value({_loops.number(step)})"
    if step.kind is Kind.OP:
        return f"::{step.name.replace('.', '::')}({', '.join(operands)})"
    if spelling := INTRINSICS[step.name].on_tensors:
        return spelling.format(*operands)
    return f"::oarlock::{step.name}({', '.join(operands)})"
