"""Reads the keys that say how Python sees an op: `python` and those that start with it."""

from .. import names
from ..findings import Findings, quote
from ..model import CALL_OPTIONS, Argument, Attribute, Input, Op, PythonParameter
from ..text import Text
from .fields import Fields
from .keys import PYTHON_HOMES

_UNUSED = "name"  # Paddle's functions take it, and nothing depends on it.


def read_homes(
    op: str, first: Argument | None, fields: Fields, findings: Findings
) -> tuple[str, ...]:
    """`first` is the argument that Python takes first."""
    if "python" not in fields.values:
        return ()
    homes = fields.names("python", PYTHON_HOMES, f"one of {', '.join(PYTHON_HOMES)}")
    if "Tensor" in homes and not (isinstance(first, Input) and not first.is_list):
        message = f"'{op}' cannot be a method, since its first argument is no Tensor"
        findings.error(fields.keys["python"], message)
    return homes


def read_names(fields: Fields, findings: Findings, key: str = "python_names") -> tuple[str, ...]:
    if key not in fields.values:
        return ()
    words = fields.words(key)
    valid = [word.value for word in words if _is_name(word, findings)]
    return fields.among(key, (w for w in words if w.value in valid), valid, "a name")


def read_result(op: Op, fields: Fields, findings: Findings) -> tuple[str, ...]:
    found = read_names(fields, findings, "python_result")
    if found and not 1 < len(found) == len(op.functions[0].outputs):
        message = "'python_result' needs one name for each of several outputs"
        findings.error(fields.keys["python_result"], message)
    return found


def read_parameters(
    op: str, args: tuple[Argument, ...], fields: Fields, findings: Findings
) -> tuple[PythonParameter, ...] | None:
    """Reads `(input | x, axis | dim, name, *, place)`. None without the key."""
    text = fields.text("python_args")
    if text is None:
        return None
    if not (text.value.startswith("(") and text.value.endswith(")")):
        findings.error(text, f"'python_args' takes (NAME | OTHER_NAME, ...), not {quote(text)}")
        return None
    arguments = {arg.name: arg for arg in args}
    parameters: list[PythonParameter] = []
    taken: set[str] = set()
    keyword_only = False
    for piece in text.part(1, len(text.value) - 1).split():
        if piece.value == "*" and not keyword_only:
            keyword_only = True
            continue
        if piece.value.startswith("*") and not keyword_only:
            keyword_only, gathered = True, piece.value[1:]
            if isinstance(arg := arguments.get(gathered), Input) and arg.is_list:
                parameters.append(PythonParameter(gathered, (gathered,), gathers=True))
                taken.add(gathered)
            else:
                findings.error(piece, f"{quote(piece)} must name a list of tensors of '{op}'")
            continue
        spellings = _alternatives(piece)
        if not all(_is_name(spelling, findings) for spelling in spellings):
            continue
        for spelling in spellings:
            if spelling.value in taken:
                findings.error(spelling, f"'python_args' names {quote(spelling)} twice")
            taken.add(spelling.value)
        own = [spelling.value for spelling in spellings if spelling.value in arguments]
        if len(own) != 1 and piece.value not in (_UNUSED, *CALL_OPTIONS):
            findings.error(piece, f"{quote(piece)} must name one argument of '{op}'", arguments)
            continue
        spelt = tuple(spelling.value for spelling in spellings)
        parameters.append(PythonParameter(own[0] if own else None, spelt, keyword_only))
    for arg in args:
        may_be_absent = arg.default if isinstance(arg, Attribute) else arg.optional
        if arg.name not in taken and not may_be_absent:
            findings.error(text, f"'python_args' leaves out '{arg.name}', which has no default")
    return tuple(parameters)


def _alternatives(piece: Text) -> list[Text]:
    found, start = [], 0
    for part in piece.value.split("|"):
        found.append(piece.part(start, start + len(part)))
        start += len(part) + 1
    return found


def _is_name(word: Text, findings: Findings) -> bool:
    if problem := names.python_problem(word.value):
        findings.error(word, f"{quote(word)} {problem}")
    return problem is None
