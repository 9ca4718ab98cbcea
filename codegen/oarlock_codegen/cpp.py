"""How the model is spelt in C++.

No name from YAML starts with an underscore, so generated locals do. An argument may share its name
with a function (`scale`), so generated calls are qualified.
"""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cache

from .model import (
    Argument,
    Attribute,
    AttrType,
    Call,
    Family,
    Function,
    Input,
    Library,
    Op,
    Output,
)

DETAIL = "::oarlock::detail"  # The namespace of cc/core/api_support.h.

_ATTRIBUTE_TYPES = {
    AttrType.BOOL: "bool",
    AttrType.INT: "int",
    AttrType.INT64: "int64_t",
    AttrType.SIZE: "size_t",
    AttrType.FLOAT: "float",
    AttrType.DOUBLE: "double",
    AttrType.STR: "std::string",
    AttrType.SCALAR: "Scalar",
    AttrType.INT_ARRAY: "IntArray",
    AttrType.DATA_TYPE: "DataType",
    AttrType.DATA_LAYOUT: "DataLayout",
    AttrType.PLACE: "Place",
    AttrType.BOOL_LIST: "std::vector<bool>",
    AttrType.INT_LIST: "std::vector<int>",
    AttrType.INT64_LIST: "std::vector<int64_t>",
    AttrType.FLOAT_LIST: "std::vector<float>",
    AttrType.DOUBLE_LIST: "std::vector<double>",
    AttrType.STR_LIST: "std::vector<std::string>",
    AttrType.SCALAR_LIST: "std::vector<Scalar>",
}
_INTEGER_ALIASES = ("int32_t", "long")
_PASSED_BY_VALUE = {"bool", "int", "int64_t", "size_t", "float", "double", "DataType", "DataLayout"}
_PARAMETER_TYPES = {
    kind: owner if owner in _PASSED_BY_VALUE else f"const {owner}&"
    for kind, owner in _ATTRIBUTE_TYPES.items()
}
_TENSOR_TYPES = (
    ("Tensor", "std::optional<Tensor>"),
    ("std::vector<Tensor>", "std::optional<std::vector<Tensor>>"),
)
_TYPES_BY_SPELLING = {
    **{kind.value: spelt for kind, spelt in _PARAMETER_TYPES.items()},
    **{
        "Tensor" + "[]" * is_list + "?" * optional: f"const {_TENSOR_TYPES[is_list][optional]}&"
        for is_list in (0, 1)
        for optional in (0, 1)
    },
}
_META_TYPES_BY_SPELLING = {
    **_TYPES_BY_SPELLING,
    "Tensor": "const TensorMeta&",
    "Tensor?": "const TensorMeta*",
    "Tensor[]": "const std::vector<TensorMeta>&",
    "Tensor[]?": "const std::vector<TensorMeta>&",
}
_DTYPE_GROUPS = {
    "floating": "::oarlock::kFloatingDTypes",
    "integer": "::oarlock::kIntegerDTypes",
    "any": "::oarlock::kAnyDType",
}
_NEEDS_ESCAPE = re.compile(r'[^ -~]|["\\?]')


def value_type(arg: Argument) -> str:
    """The type that owns the argument's value: `std::optional<Tensor>`, `IntArray`."""
    if isinstance(arg, Input):
        return _TENSOR_TYPES[arg.is_list][arg.optional]
    return arg.spelling if arg.spelling in _INTEGER_ALIASES else _ATTRIBUTE_TYPES[arg.type]


def parameter_type(arg: Argument, written: bool = False) -> str:
    if isinstance(arg, Input):
        owner = _TENSOR_TYPES[arg.is_list][arg.optional]
        return f"{owner}&" if written else f"const {owner}&"
    return arg.spelling if arg.spelling in _INTEGER_ALIASES else _PARAMETER_TYPES[arg.type]


@cache
def _parameter_lists(function: Function) -> tuple[str, str]:
    """Without and with defaults. C++ allows one only where every later parameter has one."""
    args, written = function.op.args, function.written
    spelt = [f"{parameter_type(arg, arg.name in written)} {arg.name}" for arg in args]
    plain = ", ".join(spelt)
    for index in reversed(range(len(args))):
        arg = args[index]
        if isinstance(arg, Input) or arg.default is None:
            break
        spelt[index] += f" = {arg.default.text}"
    return plain, ", ".join(spelt)


def arguments(op: Op) -> str:
    """The arguments that forward an op's parameters unchanged."""
    return ", ".join(op.arguments)


def default_value(attribute: Attribute) -> str:
    """The default as an expression of the attribute's own type."""
    assert attribute.default is not None
    text, owner = attribute.default.text, value_type(attribute)
    return f"{owner}{text}" if text.startswith("{") else f"static_cast<{owner}>({text})"


def output_type(function: Function, output: Output) -> str:
    """An absent optional output is an undefined Tensor, unless it is written in place."""
    if function.inplace and output.inplace_of:
        return parameter_type(function.op.arguments[output.inplace_of], written=True)
    return "std::vector<Tensor>" if output.is_list else "Tensor"


@cache
def return_type(function: Function) -> str:
    types = [output_type(function, output) for output in function.outputs]
    return types[0] if len(types) == 1 else f"std::tuple<{', '.join(types)}>"


def signature(function: Function, name: str | None = None, defaults: bool = False) -> str:
    """`Tensor relu(const Tensor& x)`, or the same under another `name`."""
    return (
        f"{return_type(function)} {name or function.name}({_parameter_lists(function)[defaults]})"
    )


def output_pointer_type(output: Output) -> str:
    """How kernels and the base gradient API take an output."""
    return "std::vector<Tensor*>" if output.is_list else "Tensor*"


def output_name(op: Op, output: Output) -> str:
    return pointer_name(op.arguments, output.name)


def pointer_name(arguments: Container[str], output: str) -> str:
    """An output's name as a parameter, where it must differ from the arguments'."""
    return f"_output_{output}" if output in arguments else output


def base_signature(op: Op, name: str | None = None) -> str:
    """`void relu_grad(const Tensor& out, const Tensor& out_grad, Tensor* x_grad)`, or as `name`."""
    spelt = [f"{parameter_type(arg)} {arg.name}" for arg in op.args]
    spelt += [f"{output_pointer_type(out)} {output_name(op, out)}" for out in op.outputs]
    return f"void {name or op.name}({', '.join(spelt)})"


def base_arguments(op: Op) -> str:
    """The arguments that forward the parameters of `base_signature` unchanged."""
    return ", ".join([*op.arguments, *(output_name(op, out) for out in op.outputs)])


def namespace(library: Library, family: Family) -> str:
    return f"{library.name}::sparse" if family is Family.SPARSE else library.name


def qualified(library: Library, op: Op, name: str | None = None) -> str:
    """`::oarlock::sparse::relu`: the op, or `name` beside it. The op may be a built-in one."""
    root = library.name if op.key in library.by_key else "oarlock"
    return f"::{root}{'::sparse' * (op.family is Family.SPARSE)}::{name or op.name}"


def passed_type(type_name: str) -> str:
    """How a kernel or a helper takes an argument of one of a `Call`'s types."""
    return _TYPES_BY_SPELLING[type_name]


def meta_type(type_name: str) -> str:
    """How a shape rule takes it."""
    return _META_TYPES_BY_SPELLING[type_name]


def call_parameters(op: Op, call: Call, spell: Callable[[str], str]) -> dict[str, str]:
    """Types by name. A parameter that is an expression, or a repeat, is named by its place."""
    parameters: dict[str, str] = {}
    for index, (text, type_name) in enumerate(zip(call.args, call.types, strict=True)):
        name = text if text in op.arguments and text not in parameters else f"_parameter{index}"
        parameters[name] = spell(type_name)
    return parameters


def parameter_list(parameters: Mapping[str, str]) -> str:
    return ", ".join(f"{spelt} {name}" for name, spelt in parameters.items())


def dtype_set(names: Sequence[str]) -> str:
    """The `DTypeSet` of some dtypes and groups."""
    return " | ".join(
        _DTYPE_GROUPS.get(name) or f"::oarlock::DTypeSet(::oarlock::DType::{name.upper()})"
        for name in names
    )


def string_literal(text: str) -> str:
    """Any text as a literal of printable ASCII."""

    def escape(match: re.Match[str]) -> str:
        if match[0] in '"\\?':
            return f"\\{match[0]}"
        if match[0] == "\n":
            return "\\n"
        return "".join(f"\\{byte:03o}" for byte in match[0].encode(errors="replace"))

    return f'"{_NEEDS_ESCAPE.sub(escape, text)}"'


def comment(text: str) -> list[str]:
    """Any text as `//` lines, none of which can run on into the code below."""
    lines = []
    for line in text.strip().splitlines():
        line = "".join(char if char.isprintable() else " " for char in line).rstrip()
        line = line.replace("??/", "?? /").replace("/*", "/ *").replace("*/", "* /")
        lines.append(f"// {line}{'.' if line.endswith(chr(92)) else ''}".rstrip())
    return lines


def in_namespace(name: str, lines: Sequence[str]) -> list[str]:
    return [f"namespace {name} {{", "", *lines, "", f"}}  // namespace {name}"] if lines else []
