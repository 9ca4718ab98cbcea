"""Numbers and lists in a program behave as Python's do."""

import itertools
import math
import operator

import pytest

from tests.graph.building import program_of, tensor

INTEGERS = [0, 1, -1, 2, -3, 7, 63, 64, 2**53 + 1, 2**63 - 1, -(2**63)]
REALS = [0.0, -0.0, 0.1, 1.0, -2.5, 3.5, 2.0**53, 1e300, math.inf, -math.inf, math.nan]
NUMBERS = [True, False, *INTEGERS, *REALS]

OPERATORS = "add sub mul truediv floordiv mod pow and or xor lshift rshift lt le gt ge eq ne"
BINARY = {name: getattr(operator, f"__{name}__") for name in OPERATORS.split()}
BINARY |= {"min": min, "max": max}
UNARY = {name: getattr(math, name) for name in ("floor", "ceil", "sqrt", "log", "exp")}
UNARY |= {"neg": operator.neg, "invert": operator.invert, "not": operator.not_, "abs": abs}
UNARY |= {"bool": bool, "int": int, "float": float, "round": round}
UNARY |= {"index": lambda a: int(operator.index(a))}


def outcome(function, *arguments):
    """What it gives, but an error for a number that a program cannot hold."""
    try:
        result = function(*arguments)
    except (ArithmeticError, ValueError, TypeError, IndexError) as error:
        return type(error)
    if isinstance(result, complex):
        return ValueError
    if isinstance(result, int) and not -(2**63) <= result < 2**63:
        return OverflowError
    return repr(result)


def primitive(kind, input_count):
    def write(b, inputs):
        unpacked = b("list.unpack", inputs, outputs=input_count)
        return b(kind, *(unpacked if input_count > 1 else [unpacked]))

    program = program_of(write)
    return lambda *inputs: program(inputs)[0]


@pytest.mark.parametrize("name", BINARY)
def test_binary_arithmetic(name):
    run = primitive(f"num.{name}", 2)
    for a, b in itertools.product(NUMBERS, repeat=2):
        if name in ("pow", "lshift") and abs(b) > 64 and math.isfinite(b):
            continue  # Python would work out every digit.
        assert outcome(run, a, b) == outcome(BINARY[name], a, b), (a, b)


@pytest.mark.parametrize("name", UNARY)
def test_unary_arithmetic(name):
    run = primitive(f"num.{name}", 1)
    for a in NUMBERS:
        assert outcome(run, a) == outcome(UNARY[name], a), a


def test_huge_powers_and_shifts_overflow_at_once():
    assert outcome(primitive("num.pow", 2), 2, 2**62) is OverflowError
    assert outcome(primitive("num.lshift", 2), 1, 2**62) is OverflowError
    assert primitive("num.pow", 2)(-1, 2**62 + 1) == -1


@pytest.mark.parametrize("name", [n for n in OPERATORS.split() if "shift" not in n])
def test_arithmetic_on_a_tensor_is_the_tensor_op(name):
    x = tensor([1, 2, 5], "int64")
    assert primitive(f"num.{name}", 2)(2, x).tolist() == BINARY[name](2, x).tolist()


def test_equality_and_truth_of_other_values():
    values = [None, "", "a", 0, 1.0, [], [1], [1.0], [[], "a"]]
    equal, truth = primitive("num.eq", 2), primitive("num.bool", 1)
    for a, b in itertools.product(values, repeat=2):
        assert (equal(a, b), truth(a)) == (a == b, bool(a))
    assert equal(tensor([1]), None) is False


def test_indexing_and_slicing_lists():
    items = [10, 11, 12, 13]
    get, cut, put = primitive("list.get", 2), primitive("list.slice", 4), primitive("list.set", 3)
    pop = program_of(lambda b, items, index: b("list.pop", items, index, outputs=2))
    bounds = [None, 0, 1, 3, 4, -1, -2, -4, -5, 2**63 - 1, -(2**63)]
    for index in bounds:
        assert outcome(get, items, index) == outcome(operator.getitem, items, index)
    for parts in itertools.product(bounds, repeat=3):
        assert outcome(cut, items, *parts) == outcome(operator.getitem, items, slice(*parts))
    assert put(items, -1, 0) == [10, 11, 12, 0]
    assert pop(items, 1) == ([10, 12, 13], 11)
    assert program_of(lambda b, items: b("list.concat", items, items))(items) == (items * 2,)
    assert outcome(primitive("list.len", 1), items, items) is ValueError
