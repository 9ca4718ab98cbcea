"""A table of ops that are called by name with boxed arguments. See cc/core/op_table.h."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from .. import cpp
from ..formula import Formula
from ..model import AmpPolicy, Argument, Attribute, AttrType, Function, Library, Op, Output
from . import _loops, files

# An attribute's ArgumentType, and how its value is taken from `{}`, a Value.
_BOXES = {
    AttrType.BOOL: ("BOOL", "unbox_scalar({}).to<bool>()"),
    AttrType.INT: ("INT", "unbox_scalar({}).to<int32_t>()"),
    AttrType.INT64: ("INT", "unbox_scalar({}).to<int64_t>()"),
    AttrType.SIZE: ("INT", "detail::to_size(unbox_scalar({}))"),
    AttrType.FLOAT: ("FLOAT", "unbox_scalar({}).to<float>()"),
    AttrType.DOUBLE: ("FLOAT", "unbox_scalar({}).to<double>()"),
    AttrType.STR: ("STRING", "unbox_string({})"),
    AttrType.SCALAR: ("SCALAR", "unbox_scalar({})"),
    AttrType.INT_ARRAY: ("INT_LIST", "unbox_int_array({})"),
    AttrType.DATA_TYPE: ("DTYPE", "unbox_dtype({})"),
    AttrType.DATA_LAYOUT: ("STRING", "detail::to_data_layout(unbox_string({}))"),
    AttrType.PLACE: ("PLACE", "unbox_place({})"),
    AttrType.BOOL_LIST: ("SCALAR_LIST", "unbox_vector<bool>({})"),
    AttrType.INT_LIST: ("INT_LIST", "unbox_vector<int>({})"),
    AttrType.INT64_LIST: ("INT_LIST", "unbox_vector<int64_t>({})"),
    AttrType.FLOAT_LIST: ("SCALAR_LIST", "unbox_vector<float>({})"),
    AttrType.DOUBLE_LIST: ("SCALAR_LIST", "unbox_vector<double>({})"),
    AttrType.STR_LIST: ("STRING_LIST", "unbox_strings({})"),
    AttrType.SCALAR_LIST: ("SCALAR_LIST", "unbox_scalars({})"),
}
_BOOLS = ("false", "true")
_LIST_OWNERS = {
    "INT_LIST": "IntArray",
    "SCALAR_LIST": "std::vector<Scalar>",
    "STRING_LIST": "std::vector<std::string>",
}


def table_files(
    library: Library,
    options: files.Options,
    name: str,
    table: str,
    paths: Sequence[str],
    callee: Callable[[Function], str],
) -> files.Files:
    """`name.h` and `name.cc`, which registers the forward ops in OpTable::`table` as it loads."""
    functions = [function for op in library.forward_ops for function in op.functions]
    constants, entries = _entries(
        library.name, tuple((library.table_name(f), f) for f in functions)
    )
    calls = [
        f"{before}{cpp.qualified(library, function.op, callee(function))}{after}"
        for function, _, before, after in entries
    ]
    rows = [entry.row for entry in entries]

    declaration = f"std::span<const OpInfo> {name}()"
    ops = "kOps" if rows else "{}"
    private = [*constants, "", *calls]
    private += ["constexpr OpInfo kOps[] = {", *rows, "};"] if rows else []
    private += [f"const bool registered = (register_ops(OpTable::{table}, {ops}), true);"]
    lines = [
        _loops.tag_of(library.name, op.name).declaration for op in library.forward_ops if op.formula
    ]
    paths = [*paths, _loops.FINDER_HEADER] if lines else paths
    # A namespace of its own keeps these names apart from the ops'.
    lines += cpp.in_namespace(f"oarlock::detail::{name}", ["namespace {", "", *private, "}"])
    found = f"::oarlock::detail::{name}::kOps" if rows else "{}"
    lines += ["", *cpp.in_namespace(library.name, [f"{declaration} {{ return {found}; }}"])]
    header = ["// The ops that this library registers as it loads.", f"{declaration};"]
    return {
        f"{name}.h": files.header(
            library, ["cc/core/op_table.h"], cpp.in_namespace(library.name, header)
        ),
        f"{name}.cc": files.source(
            library, [options.include(f"{name}.h"), files.SUPPORT_HEADER, *paths], lines
        ),
    }


class _Entry(NamedTuple):
    """A function's row, and the text on each side of the callee in the call that unboxes for it."""

    function: Function
    row: str
    before: str
    after: str


@lru_cache(maxsize=1)
def _entries(
    library_name: str, functions: tuple[tuple[str, Function], ...]
) -> tuple[list[str], list[_Entry]]:
    """What the two tables have in common, which is all but the names that they call."""
    constants = _Constants()
    entries: list[_Entry] = []
    for key, function in functions:
        op, name = function.op, f"call{len(entries)}"
        infos = [_argument(function, arg, constants) for arg in op.args]
        arguments = constants.array("ArgumentInfo", infos)
        outputs = constants.array("OutputInfo", [_output(function, o) for o in function.outputs])
        fields = [f'"{key}"', arguments, outputs, _BOOLS[op.random], name, *_traits(op)]
        has_loops = op.formula and not function.inplace
        fields.append(_loops.tag_of(library_name, op.name).finder if has_loops else "nullptr")
        fields.append(f"AmpPolicy::{(op.amp or _usual_policy(op)).name}")
        fields += [_formula(op.formula)] if op.formula and has_loops else []
        row = f"    {{{', '.join(fields)}}},"
        entries.append(_Entry(function, row, *_call(name, function)))
    return constants.lines, entries


def _traits(op: Op) -> list[str]:
    return [_BOOLS[op.side_effects], f"NumberRule::{op.numbers.name}"]


def _formula(formula: Formula) -> str:
    steps = [[step.kind.name, step.name, step.operands] for step in formula.written[0]]
    return f'R"({json.dumps(steps, separators=(",", ":"))})"'


def _usual_policy(op: Op) -> AmpPolicy:
    """A cast would part a view from its source, and round what is to have a dtype of its own."""
    is_view = any(output.view_of for output in op.outputs)
    takes_dtype = any(attribute.type is AttrType.DATA_TYPE for attribute in op.attributes)
    return AmpPolicy.KEEP if is_view or takes_dtype else AmpPolicy.WIDEST


class _Constants:
    """Most ops have the same few argument lists and defaults, so each is defined once."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._names: dict[str, str] = {}

    def array(self, type_name: str, items: Sequence[str]) -> str:
        if not items:
            return "{}"
        return self._define("kList", f"constexpr {type_name} ", f"[] = {{{', '.join(items)}}};")

    def default(self, value: str) -> str:
        return self._define("default", "Value ", f"() {{ return {value}; }}")

    def _define(self, stem: str, before: str, after: str) -> str:
        if before + after not in self._names:
            name = self._names[before + after] = f"{stem}{len(self._names)}"
            self.lines.append(before + name + after)
        return self._names[before + after]


def _argument(function: Function, arg: Argument, constants: _Constants) -> str:
    op = function.op
    if isinstance(arg, Attribute):
        fields = [_BOXES[arg.type][0]]
        if arg.default:
            fields.append(f".default_value = {constants.default(_boxed_default(arg))}")
    else:
        fields = ["TENSOR_LIST" if arg.is_list else "TENSOR"]
        fields += [".optional = true"] * arg.optional
        fields += [".promoted = true"] * (arg.name in op.promote)
    fields += [f".dtypes = {cpp.dtype_set(names)}" for name, names in op.dtypes if name == arg.name]
    fields += [".amp_wide = true"] * (arg.name in op.amp_wide)
    fields += [".written = true"] * (arg.name in function.written)
    return f'{{.name = "{arg.name}", .type = ArgumentType::{", ".join(fields)}}}'


def _boxed_default(attribute: Attribute) -> str:
    assert attribute.default is not None
    box = _BOXES[attribute.type][0]
    if box in _LIST_OWNERS:
        return _LIST_OWNERS[box] + attribute.default.text
    if attribute.type is AttrType.DATA_LAYOUT:
        return f'std::string("{attribute.default.value}")'
    value = cpp.default_value(attribute)
    return f"Scalar({value})" if box in ("BOOL", "INT", "FLOAT") else value


def _output(function: Function, output: Output) -> str:
    names = list(function.op.arguments)
    writes = names.index(output.inplace_of) if function.inplace and output.inplace_of else -1
    views = names.index(output.view_of) if output.view_of else -1
    return f'{{"{output.name}", {_BOOLS[output.is_list]}, {writes}, {views}}}'


def _call(name: str, function: Function) -> tuple[str, str]:
    op, written = function.op, function.written
    lines = [f"void {name}(const Value* const*{' _in' if op.args else ''}, Value* _out) {{"]
    arguments = []
    for index, arg in enumerate(op.args):
        if isinstance(arg, Attribute):
            value = _BOXES[arg.type][1].format(f"*_in[{index}]")
        else:
            value = f"unbox_{'optional_' * arg.optional}tensor{'s' * arg.is_list}(*_in[{index}])"
        if arg.name in written:
            lines.append(f"  {cpp.value_type(arg)} _target{index} = {value};")
            value = f"_target{index}"
        arguments.append(value)
    before, passed = "\n".join(lines), ", ".join(arguments)
    if len(function.outputs) == 1:
        return f"{before}\n  box(_out[0], ", f"({passed}));\n}}"
    boxing = "".join(
        f"  box(_out[{index}], std::move(std::get<{index}>(_result)));\n"
        for index in range(len(function.outputs))
    )
    return f"{before}\n  auto _result = ", f"({passed});\n{boxing}}}"
