"""The part of C++ that entries may embed: defaults, list sizes and the arguments of calls.

Expressions are parsed and typed here, and only their tokens reach generated code.
"""

import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..cpp import DETAIL, string_literal
from ..model import Argument, AttrType, Input

MAX_DEPTH = 24
MAX_TOKENS = 1024

DATA_TYPES = (
    *("UNDEFINED", "BOOL", "UINT8", "INT8", "INT16", "INT32", "INT64"),
    *("FLOAT16", "BFLOAT16", "FLOAT32", "FLOAT64"),
)
PADDLE_DATA_TYPES = (
    *("UINT16", "UINT32", "UINT64", "COMPLEX64", "COMPLEX128"),
    *("FLOAT8_E4M3FN", "FLOAT8_E5M2", "PSTRING"),
)
DATA_LAYOUTS = ("UNDEFINED", "ANY", "NCHW", "NHWC", "NCDHW", "NDHWC")

_TOKEN = re.compile(
    r"""\s*(?:(?P<number>0[xX][0-9a-fA-F]+\w*|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\w*)
    |(?P<string>"(?:[^"\\\n]|\\.)*")
    |(?P<name>[A-Za-z_]\w*(?:<\w+>(?=::))?(?:::[A-Za-z_]\w*(?:<\w+>(?=::))?)*)
    |(?P<mark><<|>>|<=|>=|==|!=|&&|\|\||--|\+\+|[-+*/%<>!?:,.(){}\[\]])|(?P<other>\S))""",
    re.VERBOSE,
)
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+|0[0-7]*|[1-9][0-9]*)([uU]?(?:l|L|ll|LL)?)")
_REAL = re.compile(r"((?:[0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))(?:[eE][-+]?[0-9]+)?)([fF]?)")
_PADDLE_NAMESPACE = re.compile(r"^(?:phi|paddle(?:::experimental)?|common|oarlock)::")
_ESCAPE = re.compile(rb"\\(?:([0-3][0-7]{0,2})|(.))")
_ESCAPES = {b"n": b"\n", b"t": b"\t", b"r": b"\r", b'"': b'"', b"'": b"'", b"\\": b"\\", b"?": b"?"}
_PRECEDENCE = {
    **{"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 4, ">": 4, "<=": 4, ">=": 4},
    **{"<<": 5, ">>": 5, "+": 6, "-": 6, "*": 7, "/": 7, "%": 7},
}
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt},
    **{"<=": operator.le, ">=": operator.ge, "<<": operator.lshift, ">>": operator.rshift},
    **{"+": operator.add, "-": operator.sub, "*": operator.mul},
    **{"||": lambda a, b: bool(a or b), "&&": lambda a, b: bool(a and b)},
}
_FLOAT_MAX = 3.4028234663852886e38

INTEGERS = ("bool", "int", "int64_t", "size_t")
NUMBERS = (*INTEGERS, "float", "double")  # In the order of C++'s arithmetic conversions.
_RANGES = {"int": (-(2**31), 2**31), "int64_t": (-(2**63), 2**63), "size_t": (0, 2**64)}

_CONSTANTS: dict[str, tuple[str, Any]] = {
    "true": ("bool", True),
    "false": ("bool", False),
    "INT_MAX": ("int", 2**31 - 1),
    "INT_MIN": ("int", -(2**31)),
    "INT32_MAX": ("int", 2**31 - 1),
    "INT32_MIN": ("int", -(2**31)),
    "INT64_MAX": ("int64_t", 2**63 - 1),
    "INT64_MIN": ("int64_t", -(2**63)),
    "FLT_MAX": ("float", _FLOAT_MAX),
    "INFINITY": ("float", math.inf),
    "NAN": ("float", math.nan),
    **{f"DataType::{n}": ("DataType", None if n == "UNDEFINED" else n) for n in DATA_TYPES},
    **{f"DataLayout::{n}": ("DataLayout", n) for n in DATA_LAYOUTS},
}
_PADDLE_CONSTANTS = {
    *(f"DataType::{name}" for name in PADDLE_DATA_TYPES),
    *(f"DataLayout::{name}" for name in ("kAnyLayout", "kNCHW", "kNHWC", "ALL_LAYOUT", "ONEDNN")),
}
_CONSTANT_CALLS: dict[str, tuple[str, Any]] = {
    "CPUPlace": ("Place", "cpu"),
    "Place": ("Place", None),
    "std::numeric_limits<int>::max": ("int", 2**31 - 1),
    "std::numeric_limits<int64_t>::max": ("int64_t", 2**63 - 1),
    "std::numeric_limits<float>::max": ("float", _FLOAT_MAX),
    "std::numeric_limits<float>::infinity": ("float", math.inf),
    "std::numeric_limits<double>::infinity": ("double", math.inf),
}
_CASTS = ("static_cast", "const_cast", "dynamic_cast", "reinterpret_cast")
_TENSOR_TYPES = (("Tensor", "Tensor?"), ("Tensor[]", "Tensor[]?"))
_ATTRIBUTE_TYPES = {member: member.value for member in AttrType}
_TENSOR_METHODS = {
    "dtype": "DataType",
    "place": "Place",
    "device": "Place",
    "dims": "IntArray",
    "shape": "IntArray",
    "numel": "int64_t",
}


class BadExpression(Exception):
    """`word`, at `offset`, is at fault. `foreign` marks what may be C++, but is not ours."""

    def __init__(
        self, message: str, offset: int, word: str, near: list[str], foreign: bool
    ) -> None:
        super().__init__(message)
        self.offset, self.word, self.near, self.foreign = offset, word, near, foreign


class Expression(NamedTuple):
    """`type` is spelt as in YAML, with `?` after an optional tensor and `{}` for a braced list."""

    text: str
    type: str
    constant: bool = False
    value: Any = None  # A braced list's value is a tuple of expressions.


def type_of(arg: Argument) -> str:
    if isinstance(arg, Input):
        return _TENSOR_TYPES[arg.is_list][arg.optional]
    return _ATTRIBUTE_TYPES[arg.type]


def element_type(type_name: str) -> str | None:
    if type_name == AttrType.INT_ARRAY.value:
        return "int64_t"
    return type_name[:-2] if type_name.endswith("[]") else None


def fits(value: float, type_name: str) -> bool:
    if type_name in _RANGES:
        low, high = _RANGES[type_name]
        return low <= value < high
    return type_name != "float" or not math.isfinite(value) or abs(value) <= _FLOAT_MAX * 1.0000001


def parse(text: str, arguments: Mapping[str, Argument]) -> Expression:
    if text in arguments:
        return Expression(text, type_of(arguments[text]))
    return _Parser(text, arguments).whole()


class _Parser:
    def __init__(self, text: str, arguments: Mapping[str, Argument]) -> None:
        self._arguments = arguments
        self._tokens: list[tuple[str, str, int]] = []
        for match in _TOKEN.finditer(text.rstrip()):
            kind = match.lastgroup or "other"
            self._tokens.append((kind, match[kind], match.start(kind)))
            if len(self._tokens) > MAX_TOKENS:
                raise self._fault(f"it is longer than the limit of {MAX_TOKENS} tokens", 0)
            if kind == "other":
                break
        self._tokens.append(("end", "", max(len(text) - 1, 0)))
        self._at = 0
        self._depth = 0

    def whole(self) -> Expression:
        result = self._conditional()
        self._expect("")
        return result

    def _fault(
        self, message: str, at: int, near: list[str] | None = None, foreign: bool = False
    ) -> BadExpression:
        _, word, offset = self._tokens[at]
        return BadExpression(message, offset, word, near or [], foreign)

    def _unexpected(self) -> BadExpression:
        word = self._tokens[self._at][1]
        return self._fault(f"unexpected '{word[:40]}'" if word else "it ends early", self._at)

    def _take(self, word: str) -> bool:
        found = self._tokens[self._at][1] == word
        self._at += found
        return found

    def _expect(self, word: str) -> None:
        if not self._take(word):
            raise self._unexpected()

    def _nested(self, rule: Callable[[], Expression]) -> Expression:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self._fault(f"it is nested past the limit of {MAX_DEPTH}", self._at)
        result = rule()
        self._depth -= 1
        return result

    def _conditional(self) -> Expression:
        test = self._binary(1)
        at = self._at
        if not self._take("?"):
            return test
        first = self._nested(self._conditional)
        self._expect(":")
        second = self._nested(self._conditional)
        if first.type in NUMBERS and second.type in NUMBERS:
            result = max(first.type, second.type, key=NUMBERS.index)
        elif first.type == second.type != "{}":
            result = first.type
        else:
            raise self._fault(f"'?' cannot choose between {first.type} and {second.type}", at)
        if test.type not in NUMBERS:
            raise self._fault(f"'?' cannot test {test.type}", at)
        constant = test.constant and first.constant and second.constant
        value = (first if test.value else second).value
        if constant and result in NUMBERS:
            value = (
                bool(value) if result == "bool" else (int if result in INTEGERS else float)(value)
            )
        return Expression(f"{test.text} ? {first.text} : {second.text}", result, constant, value)

    def _binary(self, lowest: int) -> Expression:
        left = self._unary()
        while (level := _PRECEDENCE.get(self._tokens[self._at][1], 0)) >= lowest:
            at = self._at
            self._at += 1
            left = self._combine(left, at, self._binary(level + 1))
        return left

    def _combine(self, left: Expression, at: int, right: Expression) -> Expression:
        mark = self._tokens[at][1]
        allowed = INTEGERS if mark in ("%", "<<", ">>") else NUMBERS
        comparable = mark in ("==", "!=") and left.type == right.type in ("DataType", "Place")
        if not comparable and (left.type not in allowed or right.type not in allowed):
            raise self._fault(f"'{mark}' cannot take {left.type} and {right.type}", at)
        if _PRECEDENCE[mark] < _PRECEDENCE["<<"]:
            result = "bool"
        else:
            other = "int" if mark in ("<<", ">>") else right.type
            result = max("int", left.type, other, key=NUMBERS.index)
        text = f"{left.text} {mark} {right.text}"
        if right.constant and mark in ("/", "%") and right.value == 0:
            raise self._fault("it divides by zero", at)
        width = 32 if result == "int" else 64
        if right.constant and mark in ("<<", ">>") and not 0 <= right.value < width:
            raise self._fault(f"it shifts {result} by {right.value} bits", at)
        if mark in ("/", "%") and result in INTEGERS and not right.constant:
            text = f"{left.text} {mark} {DETAIL}::divisor({right.text})"
        if not (left.constant and right.constant):
            return Expression(text, result)
        return self._constant(text, result, _evaluate(mark, left.value, right.value, result), at)

    def _constant(self, text: str, type_name: str, value: Any, at: int) -> Expression:
        if not fits(value, type_name):
            raise self._fault(f"it overflows {type_name}", at)
        return Expression(text, type_name, True, value)

    def _unary(self) -> Expression:
        at = self._at
        mark = self._tokens[at][1]
        if mark not in ("-", "+", "!"):
            return self._postfix(self._primary())
        self._at += 1
        operand = self._nested(self._unary)
        if operand.type not in NUMBERS:
            raise self._fault(f"'{mark}' cannot take {operand.type}", at)
        text = mark + " " * operand.text.startswith(mark) + operand.text
        result = "bool" if mark == "!" else max("int", operand.type, key=NUMBERS.index)
        if not operand.constant:
            return Expression(text, result)
        value = not operand.value if mark == "!" else operand.value * (-1 if mark == "-" else 1)
        return self._constant(text, result, value, at)

    def _postfix(self, owner: Expression) -> Expression:
        while True:
            at = self._at
            if self._take("["):
                index = self._nested(self._conditional)
                self._expect("]")
                element = element_type(owner.type)
                if element is None or index.type not in INTEGERS:
                    raise self._fault(f"{owner.type} cannot be indexed by {index.type}", at)
                owner = Expression(f"{DETAIL}::element({owner.text}, {index.text})", element)
            elif self._take("."):
                owner = self._method(owner)
            else:
                return owner

    def _method(self, owner: Expression) -> Expression:
        kind, name, _ = self._tokens[self._at]
        if kind != "name":
            raise self._unexpected()
        methods = _TENSOR_METHODS if owner.type in ("Tensor", "Tensor?") else {}
        if element_type(owner.type.removesuffix("?")):
            methods = {"size": "int64_t"}
        if name not in methods:
            raise self._fault(f"{owner.type} has no '{name}'", self._at, [*methods], foreign=True)
        self._at += 1
        self._expect("(")
        self._expect(")")
        if name == "size":
            return Expression(f"{DETAIL}::length({owner.text})", "int64_t")
        return Expression(f"{DETAIL}::required({owner.text}).{name}()", methods[name])

    def _primary(self) -> Expression:
        at = self._at
        kind, word, _ = self._tokens[at]
        if kind not in ("number", "string", "name") and word not in ("(", "{"):
            raise self._unexpected()
        self._at += 1
        if kind == "number":
            return self._number(word, at)
        if kind == "string":
            return self._string(word, at)
        if kind == "name":
            return self._name(_PADDLE_NAMESPACE.sub("", word), at)
        if word == "{":
            return self._list()
        inner = self._nested(self._conditional)
        self._expect(")")
        if inner.type == "{}":
            raise self._fault("a braced list cannot stand in parentheses", at)
        return Expression(f"({inner.text})", inner.type, inner.constant, inner.value)

    def _list(self) -> Expression:
        items = []
        while not self._take("}"):
            items.append(self._nested(self._conditional))
            if self._tokens[self._at][1] != "}":
                self._expect(",")
        text = "{" + ", ".join(item.text for item in items) + "}"
        return Expression(text, "{}", all(item.constant for item in items), tuple(items))

    def _number(self, word: str, at: int) -> Expression:
        if match := _REAL.fullmatch(word):
            real = float(match[1])
            if math.isinf(real):
                raise self._fault("it overflows double", at)
            return self._constant(word, "float" if match[2] else "double", real, at)
        match = _INTEGER.fullmatch(word)
        if not match or len(word) > 32:
            raise self._fault(f"'{word[:40]}' is not a number", at)
        digits, suffix = match[1].lower(), match[2].lower()
        value = int(digits, 16 if "x" in digits else 8 if digits[0] == "0" else 10)
        narrow = not suffix and fits(value, "int")
        result = "size_t" if "u" in suffix else "int" if narrow else "int64_t"
        # C++ would make `1u` and `0x80000000` 32-bit and unsigned, which is none of our types.
        is_unsigned = suffix == "u" or (not suffix and not narrow and digits[0] == "0")
        return self._constant(word + "l" * is_unsigned, result, value, at)

    def _string(self, word: str, at: int) -> Expression:
        def unescape(match: re.Match[bytes]) -> bytes:
            if match[1]:
                return bytes([int(match[1], 8)])
            if match[2] not in _ESCAPES:
                raise self._fault("a string has an escape that is not supported", at)
            return _ESCAPES[match[2]]

        try:
            value = _ESCAPE.sub(unescape, word[1:-1].encode()).decode()
        except UnicodeError:
            raise self._fault("a string is not UTF-8", at) from None
        if "\0" in value:
            raise self._fault("a string cannot hold U+0000", at)
        return Expression(string_literal(value), "str", True, value)

    def _name(self, name: str, at: int) -> Expression:
        if name in _CASTS or self._take("("):
            if name not in _CONSTANT_CALLS or not self._take(")"):
                near = [*_CONSTANT_CALLS]
                raise self._fault(f"oarlock has no '{name}' to call", at, near, foreign=True)
            result, value = _CONSTANT_CALLS[name]
            return Expression(f"{name}()", result, True, value)
        if name in self._arguments:
            return Expression(name, type_of(self._arguments[name]))
        if name in _PADDLE_CONSTANTS:
            raise self._fault(f"oarlock has no {name}", at, foreign=True)
        if name not in _CONSTANTS:
            what = "an argument or a known constant" if self._arguments else "a known constant"
            raise self._fault(f"'{name[:80]}' is not {what}", at, [*self._arguments, *_CONSTANTS])
        result, value = _CONSTANTS[name]
        return Expression(name, result, True, value)


def _evaluate(mark: str, left: Any, right: Any, result: str) -> Any:
    if mark not in ("/", "%"):
        return _OPERATIONS[mark](left, right)
    if result not in INTEGERS:
        return left / right
    quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
    return quotient if mark == "/" else left - quotient * right
