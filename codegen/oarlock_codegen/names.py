"""Which names generated code can carry."""

import keyword
import re
from functools import lru_cache

MAX_LENGTH = 128

_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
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
_MACROS = re.compile(
    r"""errno|std(in|out|err)|linux|unix|math_errhandling|sched_priority|st_[acm]time|L_[a-z]+
    |NULL|NAN|SNAN[FL]?|INFINITY|BUFSIZ|MAXFLOAT|NZERO|W?EOF|E[A-Z2]{3,}|SIG[A-Z0-9]+
    |W(CONTINUED|EXITED|NOHANG|NOWAIT|STOPPED|UNTRACED)|[A-Z][A-Z0-9]+_[A-Z0-9_]+
    |(PRI|SCN)[diouxX]\w+|M_[A-Z0-9]\w*|P_tmpdir""",
    re.VERBOSE,
)
_TYPES = re.compile(
    r"""Tensor|TensorMeta|TensorArgument|Scalar|IntArray|DataType|DataLayout|Place|CPUPlace|Device
    |OpCall|size_t|u?int\d+_t""",
    re.VERBOSE,
)
# An argument is never followed by a parenthesis or by `::`, so only functions must avoid these.
_NOT_FUNCTIONS = frozenset(
    """assert offsetof alloca setjmp va_arg va_copy va_end va_start
    autograd composite cpu detail graph npu python sparse
    forward_table recording_table DType Error Layout Shape Storage Stream Value""".split()
)


@lru_cache(maxsize=4096)
def problem(name: str, function: bool = False) -> str | None:
    """Why the name cannot be used, to follow it in a sentence; None if it can."""
    if not _IDENTIFIER.fullmatch(name):
        return "is not a name: use an ASCII letter, then letters, digits and underscores"
    if len(name) > MAX_LENGTH:
        return f"is longer than the limit of {MAX_LENGTH} characters"
    if name in _CPP_KEYWORDS:
        return "is a C++ keyword"
    if _MACROS.fullmatch(name):
        return "is, or is spelt like, a C macro"
    if _TYPES.fullmatch(name) or (function and name in _NOT_FUNCTIONS):
        return "is a name that the generated C++ needs"
    if function and name.endswith("_ad_func"):
        return "ends like the generated autograd functions"
    return None


def python_name(name: str) -> str:
    """The name in Python, where a keyword or `self` gains an underscore."""
    return f"{name}_" if keyword.iskeyword(name) or name == "self" else name
