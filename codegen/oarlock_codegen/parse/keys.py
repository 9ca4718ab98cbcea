"""The keys of the dialect. The parser takes these and no others, and the schema describes them."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from ..model import DTYPE_GROUPS, AmpPolicy, NumberRule
from ..npu import DTYPES, GROUPS

PYTHON_HOMES = ("oarlock", "Tensor", "nn.functional", "sparse")
DTYPE_NAMES = (*DTYPE_GROUPS, *DTYPES)


class Form(Enum):
    TEXT = auto()
    LIST = auto()  # `a, b` or `[a, b]`.
    FLAG = auto()
    SECTION = auto()  # Indented keys.


class Section(NamedTuple):
    known: Mapping[str, "Key"]
    ignored: tuple[str, ...] = ()  # These mean something only inside Paddle.


class Key(NamedTuple):
    meaning: str
    form: Form = Form.TEXT
    choices: tuple[str, ...] = ()  # For the text, or for each item, if they are fixed.
    section: Section | None = None  # The keys that it takes, also in place of another form.
    by_argument: bool = False  # Whether it takes such a value under each of some arguments' names.


_PARAM = Key("What the function takes. The default is every argument, in order.", Form.LIST)

INFER_META = Section(
    {"func": Key("The shape rule, a C++ function in the namespace oarlock."), "param": _PARAM},
    ignored=("spmd_rule", "local_shape", "global_shape"),
)
KERNEL = Section(
    {
        "func": Key("The C++ function LIBRARY::cpu::FUNC, or one for each layout.", Form.LIST),
        "param": _PARAM,
        "backend": Key("The Place or tensors that choose the device: place > x.", Form.LIST),
        "data_type": Key("Checked, with no effect: one kernel serves every dtype.", Form.LIST),
        "layout": Key("Checked, with no effect.", Form.LIST),
    },
    ignored=("use_gpudnn", "use_cudnn", "force_backend"),
)
DATA_TRANSFORM = Section(
    {
        "skip_transform": Key("Tensors that may be on another device than the rest.", Form.LIST),
        "support_trans_dtype": Key("Tensors that may have another dtype.", Form.LIST),
    }
)
NPU_CALL_KEYS = {
    "if_number": Key("The call to make if that tensor stands for a number.", by_argument=True),
    "as_given": Key("Tensors that are not converted to the working dtype.", Form.LIST),
    "declare": Key("The parameters' types of operators that oarlock does not know.", Form.LIST),
}
NPU = Section(
    {
        "func": Key("An aclnn call such as Exp(x, out), or formula, kernel or cpu."),
        "dtypes": Key("The dtypes in which it works.", Form.LIST, (*GROUPS, *DTYPES)),
        "works_in": Key("The tensors that give the working dtype.", Form.LIST),
        **NPU_CALL_KEYS,
    }
)

# The first of each pair names an entry today; Paddle 2.3 and 2.4 used the second.
FORWARD_NAMES = {"op": Key("The op's name."), "api": Key("An older spelling of op.")}
BACKWARD_NAMES = {
    "backward_op": Key("The gradient op's name."),
    "backward_api": Key("An older spelling of backward_op."),
}
_SHARED = {
    "args": Key("(TYPE NAME [= DEFAULT], ...)"),
    "output": Key("Tensor(out), Tensor[](parts){SIZE}"),
    "infer_meta": Key("The rule for shapes and dtypes.", Form.SECTION, section=INFER_META),
    "kernel": Key("The function that computes the outputs.", Form.SECTION, section=KERNEL),
    "invoke": Key("A call that computes the op, in place of a rule and kernel."),
    "backward": Key("The backward entry that differentiates this one."),
    "optional": Key("Tensors that may be absent, and outputs that may be undefined.", Form.LIST),
    "inplace": Key("(x -> out) adds the form NAME_, which writes out into x.", Form.LIST),
    "view": Key("(x -> out): out may share the memory of x.", Form.LIST),
    "intermediate": Key("Outputs that are kept for the gradient and not returned.", Form.LIST),
    "no_need_buffer": Key("Tensors whose elements are not read.", Form.LIST),
    "data_transform": Key(
        "Tensors that differ from the rest.", Form.SECTION, section=DATA_TRANSFORM
    ),
    "support_dygraph_mode": Key("Whether code is generated for the entry.", Form.FLAG),
    "description": Key("Text for help(), the header and the reference."),
    "formula": Key("The value of an element-wise op, or its gradients, in place of a kernel."),
    "npu": Key("The kernel on an NPU: an aclnn call, or formula, kernel or cpu.", section=NPU),
}
TRAITS = {
    "random": Key("Whether it draws random numbers.", Form.FLAG),
    "side_effects": Key("Whether it does anything else besides giving its outputs.", Form.FLAG),
    "qualified": Key("Whether saved programs call it LIBRARY.NAME.", Form.FLAG),
    "dtypes": Key("The dtypes that it takes.", Form.LIST, DTYPE_NAMES, by_argument=True),
    "promote": Key("Tensor arguments that also take a Python number.", Form.LIST),
    "numbers": Key("The dtype of such a number.", choices=tuple(r.value for r in NumberRule)),
    "amp": Key("Its dtype under auto_cast.", choices=tuple(policy.value for policy in AmpPolicy)),
    "amp_wide": Key("Tensors that auto_cast never narrows.", Form.LIST),
    "python": Key("Where a built-in op is exported.", Form.LIST, PYTHON_HOMES),
    "python_names": Key("Its names in Python, in place of the op's.", Form.LIST),
    "python_args": Key("Its parameters in Python: (input | x, axis | dim, name, *, place)."),
    "python_overloads": Key("The ops that get a call which does not fit this one.", Form.LIST),
    "python_result": Key("A name for each output, which makes a named tuple.", Form.LIST),
}
_IGNORED = ("traits", "interfaces", "support_tensor", "python_api")

FORWARD = Section(
    {
        **FORWARD_NAMES,
        **_SHARED,
        **TRAITS,
        "composite": Key("The C++ function that computes it from other ops.", Form.LIST),
        "simd": Key("For a built-in op, a C++ function of vectors in place of a formula."),
    },
    _IGNORED,
)
BACKWARD = Section(
    {
        **BACKWARD_NAMES,
        **_SHARED,
        "forward": Key("The signature of the op that it differentiates: f (ARGS) -> OUTPUTS."),
        "composite": Key("A C++ call over other ops, which gives every order: f(ARGS, OUTPUTS)."),
        "read_for": Key("(x -> y_grad): which gradients read a tensor's elements.", Form.LIST),
    },
    _IGNORED,
)
