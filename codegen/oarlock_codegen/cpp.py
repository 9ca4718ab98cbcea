"""How the model is spelt in C++.

No name from YAML starts with an underscore, so generated locals do. An argument may share its name
with a function (`scale`), so generated calls are qualified.
"""

import re
from collections.abc import Container, Iterable, Sequence

from .model import (
    Argument,
    Attribute,
    AttrType,
    Family,
    Function,
    Input,
    Library,
    Op,
    Output,
)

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
_PASSED_BY_VALUE = {
    *("bool", "int", "int64_t", "size_t", "float", "double", "DataType", "DataLayout"),
    *_INTEGER_ALIASES,
}
_NEEDS_ESCAPE = re.compile(r'[^ -~]|["\\?]')


def value_type(arg: Argument) -> str:
    """The type that owns the argument's value: `std::optional<Tensor>`, `IntArray`."""
    if isinstance(arg, Attribute):
        return arg.spelling if arg.spelling in _INTEGER_ALIASES else _ATTRIBUTE_TYPES[arg.type]
    tensors = "std::vector<Tensor>" if arg.is_list else "Tensor"
    return f"std::optional<{tensors}>" if arg.optional else tensors


def parameter_type(arg: Argument, written: bool = False) -> str:
    owner = value_type(arg)
    if written:
        return f"{owner}&"
    return owner if owner in _PASSED_BY_VALUE else f"const {owner}&"


def parameters(function: Function, defaults: bool = False) -> str:
    """The parameter list. C++ allows defaults only where every later parameter has one."""
    written = function.written
    spelt = []
    for arg in reversed(function.op.args):
        text = f"{parameter_type(arg, arg.name in written)} {arg.name}"
        if defaults and isinstance(arg, Attribute) and arg.default:
            text += f" = {arg.default.text}"
        else:
            defaults = False
        spelt.append(text)
    return ", ".join(reversed(spelt))


def arguments(op: Op) -> str:
    """The arguments that forward an op's parameters unchanged."""
    return ", ".join(arg.name for arg in op.args)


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


def return_type(function: Function) -> str:
    types = [output_type(function, output) for output in function.outputs]
    return types[0] if len(types) == 1 else f"std::tuple<{', '.join(types)}>"


def signature(function: Function, suffix: str = "", defaults: bool = False) -> str:
    """`Tensor relu(const Tensor& x)`, with `suffix` after the name."""
    return f"{return_type(function)} {function.name}{suffix}({parameters(function, defaults)})"


def output_pointer_type(output: Output) -> str:
    """How kernels and the base gradient API take an output."""
    return "std::vector<Tensor*>" if output.is_list else "Tensor*"


def output_name(op: Op, output: Output) -> str:
    return pointer_name(op.arguments, output.name)


def pointer_name(arguments: Container[str], output: str) -> str:
    """An output's name as a parameter, where it must differ from the arguments'."""
    return f"_output_{output}" if output in arguments else output


def base_signature(op: Op) -> str:
    """`void relu_grad(const Tensor& out, const Tensor& out_grad, Tensor* x_grad)`."""
    spelt = [f"{parameter_type(arg)} {arg.name}" for arg in op.args]
    spelt += [f"{output_pointer_type(out)} {output_name(op, out)}" for out in op.outputs]
    return f"void {op.name}({', '.join(spelt)})"


def meta_type(arg: Argument) -> str:
    """How a shape rule takes an argument."""
    if not isinstance(arg, Input):
        return parameter_type(arg)
    if arg.is_list:
        return "const std::vector<TensorMeta>&"
    return "const TensorMeta*" if arg.optional else "const TensorMeta&"


def namespace(library: Library, family: Family) -> str:
    return f"{library.name}::sparse" if family is Family.SPARSE else library.name


def qualified(library: Library, op: Op, name: str | None = None) -> str:
    """`::oarlock::sparse::relu`: the op, or `name` beside it. The op may be a built-in one."""
    root = library.name if op.key in library.by_key else "oarlock"
    return f"::{root}{'::sparse' * (op.family is Family.SPARSE)}::{name or op.name}"


def expressions(texts: Iterable[str]) -> str:
    """The arguments of a `Call`, for use where the op's parameters are in scope."""
    return ", ".join(texts)


def expression_type(op: Op, text: str, type_name: str) -> str:
    """How a function takes one of a `Call`'s arguments."""
    if text in op.arguments:
        return parameter_type(op.arguments[text])
    if type_name.startswith("Tensor"):
        return parameter_type(Input(text, "[]" in type_name, "?" in type_name))
    return parameter_type(Attribute(text, AttrType(type_name)))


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
