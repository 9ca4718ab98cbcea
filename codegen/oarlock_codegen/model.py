"""What an operator is: the validated, immutable model that every emitter reads.

Nothing here is C++. `cpp.py` spells the model, and `load.py` builds it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

from .formula import Formula
from .npu import NpuKernel


class Family(Enum):
    DENSE = "dense"
    FUSED = "fused"
    SPARSE = "sparse"


class AttrType(Enum):
    """An attribute's type. The value is its spelling in YAML."""

    __hash__ = object.__hash__  # Enum's own is slow, and emitters look types up all the time.

    BOOL = "bool"
    INT = "int"
    INT64 = "int64_t"
    SIZE = "size_t"
    FLOAT = "float"
    DOUBLE = "double"
    STR = "str"
    SCALAR = "Scalar"
    INT_ARRAY = "IntArray"
    DATA_TYPE = "DataType"
    DATA_LAYOUT = "DataLayout"
    PLACE = "Place"
    BOOL_LIST = "bool[]"
    INT_LIST = "int[]"
    INT64_LIST = "int64_t[]"
    FLOAT_LIST = "float[]"
    DOUBLE_LIST = "double[]"
    STR_LIST = "str[]"
    SCALAR_LIST = "Scalar[]"


class NumberRule(Enum):
    """The dtype in which a number is passed for a promoted tensor. See cc/core/op_table.h."""

    LIKE_TENSOR = "like_tensor"
    ARITHMETIC = "arithmetic"
    DIVISION = "division"
    COMPARISON = "comparison"


class AmpPolicy(Enum):
    """The dtype in which an op runs under auto_cast. See cc/core/op_table.h."""

    WIDEST = "widest"
    HALF = "half"
    FLOAT32 = "float32"
    KEEP = "keep"


OUTPUT = "output"
DTYPE_GROUPS = ("floating", "integer", "any")

Atom = bool | int | float | str
Value = Atom | tuple[Atom, ...] | None


class Default(NamedTuple):
    """A checked default: its text, which is safe to print as C++, and what that evaluates to.

    A DataType or DataLayout is its enumerator ("FLOAT32") and `CPUPlace()` is "cpu". The value is
    None for `DataType::UNDEFINED` and for an empty Place.
    """

    text: str
    value: Value


class Condition(NamedTuple):
    """That a bool attribute is true or, with `values`, that a str attribute is one of them."""

    attribute: str
    values: tuple[str, ...] = ()


class Use(NamedTuple):
    """An output of a gradient op that is computed from the elements of some input."""

    output: str
    condition: Condition | None = None


@dataclass(frozen=True)
class Input:
    name: str
    is_list: bool = False
    optional: bool = False
    needs_buffer: bool = True  # False if only its shape, dtype and device are read.
    read_for: tuple[Use, ...] = ()  # If there are any, its elements are read for these alone.


@dataclass(frozen=True)
class Attribute:
    name: str
    type: AttrType
    default: Default | None = None
    spelling: str | None = None  # If the type was written another way: `Scalar(int)`, `long`.


Argument = Input | Attribute


@dataclass(frozen=True)
class Output:
    name: str
    is_list: bool = False
    size: str | None = None  # A checked expression over the arguments.
    optional: bool = False
    intermediate: bool = False  # Kept for the gradient, and hidden from callers.
    inplace_of: str | None = None  # The input that the in-place form writes it to.
    view_of: str | None = None  # The input whose memory it shares.


class Call(NamedTuple):
    """A function and its arguments, each a name or a checked expression that prints as C++.

    `types` are the arguments' types as YAML spells them, or OUTPUT for one that names an output.
    """

    func: str
    args: tuple[str, ...]
    types: tuple[str, ...] = ()


class KernelVariant(NamedTuple):
    """One kernel, with the layouts (dense, sparse_coo, ...) that select it, if it gives them."""

    func: str
    inputs: tuple[str, ...] | None = None
    outputs: tuple[str, ...] | None = None


class Kernel(NamedTuple):
    variants: tuple[KernelVariant, ...]
    call: Call  # Of the first variant. The others take the same arguments.
    place: str | None = None  # The attribute that chooses the device, before the tensors do.


class Signature(NamedTuple):
    """A backward entry's `forward` clause: the op it differentiates, under local names."""

    name: str
    args: tuple[Argument, ...]
    outputs: tuple[Output, ...]


# Python parameters that are no argument of the op. The binding applies them to its result.
CALL_OPTIONS = ("out", "device", "requires_grad", "pin_memory")


class PythonParameter(NamedTuple):
    argument: str | None  # None for Paddle's unused `name`, and for one of `CALL_OPTIONS`.
    names: tuple[str, ...]  # The one that its signature shows, then other keywords for it.
    keyword_only: bool = False
    gathers: bool = False  # Whether it is `*operands`, which takes any number of tensors.


def _derived() -> Any:
    return field(init=False, repr=False, compare=False)


@dataclass(frozen=True)
class Op:
    """One entry. With no `kernel`, `invoke` or `composite`, its API function throws."""

    name: str
    family: Family
    args: tuple[Argument, ...]
    outputs: tuple[Output, ...]
    forward: Signature | None = None
    backward: str | None = None
    infer_meta: Call | None = None
    kernel: Kernel | None = None
    invoke: Call | None = None
    composite: Call | None = None
    composite_inplace: str | None = None  # The function for a forward op's in-place form.
    formula: Formula | None = None  # It comes with a kernel, and a gradient's with a composite.
    npu: NpuKernel | None = None
    any_device: tuple[str, ...] = ()  # Inputs under `skip_transform`.
    description: str = ""
    python: tuple[str, ...] = ()
    python_names: tuple[str, ...] = ()  # In place of `name`, if there are any.
    python_args: tuple[PythonParameter, ...] | None = None
    python_overloads: tuple[str, ...] = ()  # The ops that get a call which does not fit this one.
    python_result: tuple[str, ...] = ()  # The fields of the named tuple that it returns.
    random: bool = False
    side_effects: bool = False
    qualified: bool = False  # Whether the op tables put the library's name before the op's.
    promote: tuple[str, ...] = ()
    numbers: NumberRule = NumberRule.LIKE_TENSOR
    dtypes: tuple[tuple[str, tuple[str, ...]], ...] = ()  # Arguments, and the dtypes of each.
    amp: AmpPolicy | None = None
    amp_wide: tuple[str, ...] = ()

    # These follow from the above.
    is_backward: bool = _derived()
    key: str = _derived()  # The name that is unique in a library: "relu", "sparse.relu".
    inputs: tuple[Input, ...] = _derived()
    attributes: tuple[Attribute, ...] = _derived()
    arguments: Mapping[str, Argument] = _derived()
    # The public forms: plain, then in place. An op named `x_` has only the second.
    functions: tuple["Function", ...] = _derived()

    def __post_init__(self) -> None:
        vars(self).update(
            is_backward=self.forward is not None,
            key=key_of(self.family, self.name),
            inputs=tuple([arg for arg in self.args if isinstance(arg, Input)]),
            attributes=tuple([arg for arg in self.args if isinstance(arg, Attribute)]),
            arguments={arg.name: arg for arg in self.args},
        )
        forms: tuple[bool, ...] = (False,)
        if any(output.inplace_of for output in self.outputs):
            forms = (True,) if self.name.endswith("_") else (False, True)
        vars(self)["functions"] = tuple([Function(self, inplace) for inplace in forms])

    @property
    def is_recorded_in_parts(self) -> bool:
        """Whether it is a composite forward op with no gradient of its own."""
        return self.composite is not None and not self.is_backward and self.backward is None


@dataclass(frozen=True, eq=False)
class Function:
    """One value-returning form of an op. Take it from `Op.functions`."""

    op: Op
    inplace: bool = False
    intermediate: bool = False  # Whether it returns the intermediate outputs too.
    name: str = _derived()  # relu, relu_, dropout_intermediate or dropout_intermediate_.
    key: str = _derived()  # The name that is unique in a library: "relu_", "sparse.relu".
    outputs: tuple[Output, ...] = _derived()
    written: frozenset[str] = _derived()  # The names of the inputs that it changes.

    def __post_init__(self) -> None:
        op, inplace = self.op, self.inplace
        stem = op.name.removesuffix("_") if inplace else op.name
        name = stem + "_intermediate" * self.intermediate + "_" * inplace
        vars(self).update(
            name=name,
            key=key_of(op.family, name),
            outputs=tuple([o for o in op.outputs if self.intermediate or not o.intermediate]),
            written=frozenset([o.inplace_of for o in op.outputs if o.inplace_of and inplace]),
        )

    @property
    def python_names(self) -> tuple[str, ...]:
        """What Python calls it, before keywords are escaped."""
        if not self.op.python_names:
            return (self.name,)
        adds_underscore = self.inplace and len(self.op.functions) > 1
        return tuple([name + "_" * adds_underscore for name in self.op.python_names])

    @property
    def with_intermediates(self) -> "Function":
        """The form that returns every output, which is this one if none is intermediate."""
        whole = len(self.outputs) == len(self.op.outputs)
        return self if whole else Function(self.op, self.inplace, intermediate=True)


class Role(Enum):
    """Where a gradient op's argument comes from, and what its `Source.index` counts."""

    INPUT = "input"  # op.inputs
    OUTPUT = "output"  # op.outputs
    OUTPUT_GRAD = "output gradient"  # op.outputs
    ATTRIBUTE = "attribute"  # op.attributes
    DEFAULT = "default"  # The op has no such attribute, so the argument's default is passed.


@dataclass(frozen=True)
class Source:
    role: Role
    index: int = 0


class Gradient(NamedTuple):
    """How an op, forward or gradient, feeds the op that its `backward` names."""

    op: Op
    sources: tuple[Source, ...]  # One for each of `self.op.args`.
    targets: tuple[int | None, ...]  # For each of `self.op.outputs`, whose gradient: an input.


@dataclass(frozen=True)
class Library:
    """All the ops of one run, in the order of their files."""

    ops: tuple[Op, ...]
    name: str = "oarlock"
    gradients: Mapping[str, Gradient] = field(default_factory=dict)  # By `Op.key`.
    builtins: tuple[Op, ...] = ()  # oarlock's own ops, which a downstream library may invoke.
    left_out: frozenset[str] = frozenset()  # Keys of ops whose embedded C++ we cannot follow.
    is_partial: bool = False  # Whether `--only-ops` chose these among more.

    @property
    def is_builtin(self) -> bool:
        return self.name == "oarlock"

    @cached_property
    def by_key(self) -> Mapping[str, Op]:
        return {op.key: op for op in self.ops}

    @cached_property
    def builtins_by_key(self) -> Mapping[str, Op]:
        return {op.key: op for op in self.builtins}

    @cached_property
    def forward_ops(self) -> tuple[Op, ...]:
        return tuple(op for op in self.ops if not op.is_backward)

    @cached_property
    def backward_ops(self) -> tuple[Op, ...]:
        return tuple(op for op in self.ops if op.is_backward)

    def table_name(self, function: Function) -> str:
        """Its name in the op tables and in saved programs."""
        return f"{self.name}.{function.key}" if function.op.qualified else function.key

    def gradient(self, op: Op) -> Gradient | None:
        """None if the op has no `backward`, or one that cannot be used."""
        return self.gradients.get(op.key)

    def invoked(self, op: Op) -> Function | None:
        """What the op's `invoke` calls. None if it has none, or calls a helper written in C++."""
        if op.invoke is None:
            return None
        key = key_of(op.family, op.invoke.func)
        for known in (self.by_key, self.builtins_by_key):
            for target in (known.get(key), known.get(key.removesuffix("_"))):
                for function in target.functions if target else ():
                    if function.key == key:
                        return function
        return None


def key_of(family: Family, name: str) -> str:
    """Dense and fused ops share a namespace, and sparse ops have their own."""
    return f"sparse.{name}" if family is Family.SPARSE else name
