"""Which names generated code can carry."""

import keyword
import re

MAX_LENGTH = 128

_CPP_KEYWORDS = frozenset(
    """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires return
    short signed sizeof static static_assert static_cast struct switch template this thread_local
    throw true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t
    while xor xor_eq""".split()
)
_LOWER_CASE_MACROS = frozenset(
    """errno stdin stdout stderr linux unix math_errhandling sched_priority st_atime st_ctime
    st_mtime""".split()
)
_OTHER_MACROS = (
    r"NULL|NAN|SNAN[FL]?|INFINITY|BUFSIZ|MAXFLOAT|NZERO|W?EOF|E[A-Z2]{3,}|SIG[A-Z0-9]+"
    r"|W(CONTINUED|EXITED|NOHANG|NOWAIT|STOPPED|UNTRACED)|[A-Z][A-Z0-9]+_[A-Z0-9_]+"
    r"|(PRI|SCN)[diouxX]\w+|M_[A-Z0-9]\w*|L_[a-z]+|P_tmpdir"
)
_TYPES = frozenset(
    """Tensor TensorMeta TensorArgument Scalar IntArray DataType DataLayout Place CPUPlace Device
    OpCall size_t int8_t int32_t int64_t uint8_t uint32_t uint64_t""".split()
)
# An argument is never followed by a parenthesis or by `::`, so only functions must avoid these.
_NOT_FUNCTIONS = frozenset(
    """assert offsetof alloca setjmp va_arg va_copy va_end va_start
    autograd composite cpu detail graph npu python sparse
    forward_table recording_table DType Error Layout Shape Storage Stream Value""".split()
)


def python_problem(name: str) -> str | None:
    """Why the name cannot be used, to follow it in a sentence; None if it can."""
    if not (name.isascii() and name.isidentifier()) or name[0] == "_":
        return "is not a name: use an ASCII letter, then letters, digits and underscores"
    if len(name) > MAX_LENGTH:
        return f"is longer than the limit of {MAX_LENGTH} characters"
    return None


def problem(name: str, function: bool = False) -> str | None:
    """The same for a name that C++ uses too."""
    if found := python_problem(name):
        return found
    if name in _CPP_KEYWORDS:
        return "is a C++ keyword"
    if name in _LOWER_CASE_MACROS or (name[0].isupper() and re.fullmatch(_OTHER_MACROS, name)):
        return "is, or is spelt like, a C macro"
    if name in _TYPES or (function and name in _NOT_FUNCTIONS):
        return "is a name that the generated C++ needs"
    if function and name.endswith("_ad_func"):
        return "ends like the generated autograd functions"
    return None


def python_name(name: str) -> str:
    """The name in Python, where a keyword or `self` gains an underscore."""
    return f"{name}_" if keyword.iskeyword(name) or name == "self" else name


def gradient_names(name: str) -> tuple[str, str]:
    return f"{name}_grad", f"grad_{name}"
