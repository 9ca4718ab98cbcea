"""What an entry's `npu` key says: how its kernel runs on an Ascend NPU."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

FLOATS = ("float16", "bfloat16", "float32")
INTEGERS = ("uint8", "int8", "int16", "int32", "int64")
DTYPES = ("bool", *INTEGERS, *FLOATS, "float64")
GROUPS = {"floats": FLOATS, "integer": INTEGERS, "any": DTYPES}

# The types of an operator's parameters, and how cc/npu/launch.h spells each.
PARAMETER_TYPES = {
    **{name: name for name in ("Tensor", "Scalar", "IntArray", "DataType", "bool", "int")},
    **{name: name for name in ("int8_t", "int64_t", "uint64_t", "float", "double")},
    "Tensor[]": "::oarlock::npu::aclnn::TensorList",
    "str": "const char*",
}

_COMPUTED_IN = {
    **dict.fromkeys(("bool", "uint8", "int8", "int16"), "int32"),
    **dict.fromkeys(("float16", "bfloat16"), "float32"),
}


class Method(Enum):
    """How the kernel is made. The value is the word in YAML."""

    OPERATOR = "an aclnn call"
    FORMULA = "formula"
    KERNEL = "kernel"  # A C++ function.
    CPU = "cpu"  # The CPU's kernel, which only views, copies and fills.


class Passing(Enum):
    """What an operator's argument is, and so what its text means."""

    INPUT = auto()  # A tensor or a list, which is converted to the working dtype.
    INPUT_AS_GIVEN = auto()
    OUTPUT = auto()
    STRING = auto()  # A str attribute.
    VALUE = auto()  # Any other attribute, or a checked expression.
    NULL = auto()
    CUBE_MATH_TYPE = auto()


class Operand(NamedTuple):
    passing: Passing
    text: str


class OperatorCall(NamedTuple):
    operator: str  # Without "aclnn".
    operands: tuple[Operand, ...]
    if_number: str | None = None  # The input that must be a number, and is passed as a Scalar.


class Declaration(NamedTuple):
    operator: str
    types: tuple[str, ...]  # Keys of PARAMETER_TYPES.


@dataclass(frozen=True)
class NpuKernel:
    method: Method
    dtypes: tuple[str, ...]
    works_in: tuple[str, ...] = ()  # The inputs that give the working dtype, if no output does.
    calls: tuple[OperatorCall, ...] = ()  # The first that applies is made. The last always does.
    declarations: tuple[Declaration, ...] = ()

    @property
    def dtypes_taken(self) -> tuple[str, ...]:
        """With those that generated code widens to one of `dtypes`."""
        widens = self.method in (Method.OPERATOR, Method.FORMULA)
        return tuple(
            dtype
            for dtype in DTYPES
            if dtype in self.dtypes or (widens and _COMPUTED_IN.get(dtype) in self.dtypes)
        )
