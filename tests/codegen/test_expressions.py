"""The C++ that entries embed: its values, its types, and the text that it becomes."""

import math

import pytest

from oarlock_codegen.model import Attribute, AttrType, Input
from oarlock_codegen.parse.expressions import BadExpression, parse
from tests.codegen.specs import check, entry, only_op

ARGUMENTS = {
    arg.name: arg
    for arg in (
        Input("x"),
        Input("xs", is_list=True, optional=True),
        Attribute("axis", AttrType.INT),
        Attribute("sizes", AttrType.INT_ARRAY),
        Attribute("need_cast", AttrType.BOOL),
        Attribute("dtype", AttrType.DATA_TYPE),
    )
}


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        ("int a = (2 << 12) - 1", 8191),
        ("int a = -7 / 2", -3),
        ("int a = -7 % 2", -1),
        ("int a = 010 + 0x10", 24),
        ("int a = 1 + 2 * 3 - 4 - 1", 2),
        ("int64_t a = INT64_MAX", 2**63 - 1),
        ("int64_t a = 10000L", 10000),
        ("int64_t a = std::numeric_limits<int>::max()", 2**31 - 1),
        ("bool a = !(1 < 2 && 0 || 3 == 3)", False),
        ("Scalar a = true?1:2.5", 1.0),
        ("float a = 1.0f/8", 0.125),
        ("float a = 1/8", 0.0),
        ("float a = .5f", 0.5),
        ("Scalar a = -INFINITY", -math.inf),
        ("Scalar(double) a = false", False),
        ('Scalar a = "1e-5"', 1e-5),
        ('str a = "x\\"y\\n, é"', 'x"y\n, é'),
        ("int[] a = {1,2,}", (1, 2)),
        ("DataType a = phi::DataType::INT32", "INT32"),
        ("DataType a = DataType::UNDEFINED", None),
        ("Place a = CPUPlace()", "cpu"),
    ],
)
def test_defaults_evaluate_as_in_cpp(argument, value):
    found = only_op(args=f"({argument})").attributes[0].default.value
    assert (found, type(found)) == (value, type(value))


def test_a_dtype_that_oarlock_lacks_is_dropped_as_a_default():
    library, (found,) = check(ops=entry(args="(DataType a = DataType::COMPLEX64)"))
    assert found.severity == "warning"
    assert library.ops[0].attributes[0].default is None


@pytest.mark.parametrize(
    ("text", "printed", "type_name"),
    [
        ("xs.size()-1", "length(xs) - 1", "int64_t"),
        ("sizes[axis] % axis", "element(sizes, axis) % divisor(axis)", "int64_t"),
        ("axis / 2.f", "axis / 2.f", "float"),
        ("- -axis", "- -axis", "int"),
        ("need_cast?dtype:x.dtype()", "need_cast ? dtype : required(x).dtype()", "DataType"),
        ("dtype != phi::DataType::BOOL", "dtype != DataType::BOOL", "bool"),
        ("!need_cast", "!need_cast", "bool"),
        ("1u << 40", "1ul << 40", "size_t"),
        ("-0x80000000", "-0x80000000l", "int64_t"),
        ("0x7f + 3000000000", "0x7f + 3000000000", "int64_t"),
    ],
)
def test_text_and_type(text, printed, type_name):
    found = parse(text, ARGUMENTS)
    assert (found.text.replace("::oarlock::detail::", ""), found.type) == (printed, type_name)


@pytest.mark.parametrize(
    ("text", "words", "may_be_cpp"),
    [
        ("axis ? x : 1", "cannot choose between Tensor and int", False),
        ("x ? 1 : 2", "cannot test Tensor", False),
        ("1.5 % 2", "cannot take double and int", False),
        ("-x", "cannot take Tensor", False),
        ("INT_MAX + 1", "overflows int", False),
        ("axis[0]", "cannot be indexed", False),
        ("({1})", "parentheses", False),
        ("axis++", "unexpected '++'", False),
        ("09", "not a number", False),
        (r'"\x41"', "escape", False),
        (r'"\377"', "not UTF-8", False),
        (r'"\0"', "U+0000", False),
        ("static_cast<int>(axis)", "no 'static_cast'", True),
        ("std::max(axis, 0)", "no 'std::max'", True),
        ("x.layout()", "no 'layout'", True),
    ],
)
def test_refused(text, words, may_be_cpp):
    with pytest.raises(BadExpression) as caught:
        parse(text, ARGUMENTS)
    assert words in str(caught.value)
    assert caught.value.foreign == may_be_cpp
