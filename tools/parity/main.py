"""Counts Paddle's names and arguments that oarlock has, into docs/differences-from-paddle.md."""

import fnmatch
import importlib
import inspect
import os
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

import oarlock

PAGE = "docs/differences-from-paddle.md"
START, END = "<!-- tools/parity writes from here -->\n", "<!-- to here -->\n"

NAMESPACES = """paddle Tensor nn nn.functional nn.initializer nn.utils optimizer optimizer.lr
    regularizer linalg io metric autograd""".split()

# Patterns of the names that do not count, in any namespace, unless oarlock has them.
EXCLUDED = {
    "complex numbers": "*complex* *as_real angle cdouble cfloat conj eig eigvals imag isreal *stft "
    "polar real",
    "8-bit floats": "float8_* fp8_*",
    "CUDA and XPU": "*cuda* CUDA* XPU* *_gpu_* flash* moe_* pin_memory sparse_attention",
    "static graphs": "enable_static",
    "the high-level API": "Model",
    "Paddle's internals": "block check_shape get_map_tensor get_selected_rows get_tensor "
    "is_selected_rows pstring raw reconstruct_from_ rows set_string_list set_tensor set_vocab",
}


@dataclass
class Count:
    namespace: str
    names: int = 0
    missing: list[str] = field(default_factory=list)
    compared: int = 0
    lacking: dict[str, list[str]] = field(default_factory=dict)  # Arguments, by function.


def is_excluded(name: str) -> bool:
    patterns = " ".join(EXCLUDED.values()).split()
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


def find(package: ModuleType, namespace: str) -> object:
    found: object = package
    for part in namespace.removeprefix("paddle").split("."):
        found = getattr(found, part, None) if part else found
    return found


def arguments(function: object, is_method: bool) -> list[str] | None:
    """The names that a call may use as keywords. None if there is no signature to tell them."""
    if not callable(function):
        return None
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        return None
    named = [
        p.name
        for p in parameters[is_method:]
        if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
    ]
    is_opaque = not named and any(p.kind is p.VAR_KEYWORD for p in parameters)
    other_keywords = getattr(function, "_keywords", tuple)  # oarlock's, beyond the signature.
    return None if is_opaque else [*named, *other_keywords()]


def public_names(theirs: object) -> list[str]:
    public = getattr(theirs, "__all__", None) or [n for n in dir(theirs) if not n.startswith("_")]
    return sorted(set(public))


def count(namespace: str, theirs: object, ours: object) -> Count:
    result, is_class = Count(namespace), inspect.isclass(theirs)
    for name in public_names(theirs):
        if hasattr(ours, name):
            result.names += 1
            wanted = arguments(getattr(theirs, name), is_class)
            taken = arguments(getattr(ours, name), is_class)
            if wanted is not None and taken is not None:
                result.compared += 1
                if lacking := [each for each in wanted if each not in taken]:
                    result.lacking[name] = lacking
        elif not is_excluded(name):
            result.names += 1
            result.missing.append(name)
    return result


def unexplained(namespace: str, theirs: object, ours: object) -> Iterator[str]:
    """The names, counted or not, that oarlock lacks without saying what to use."""
    for name in public_names(theirs):
        try:
            getattr(ours, name)
        except AttributeError as error:
            if "is not supported" not in str(error):
                yield f"{namespace}.{name}"


def row(label: str, counts: list[Count]) -> str:
    names, compared = sum(c.names for c in counts), sum(c.compared for c in counts)
    present = names - sum(len(c.missing) for c in counts)
    whole = compared - sum(len(c.lacking) for c in counts)
    return f"| {label} | {names} | {present} | {100 * present // names}% | {whole} of {compared} |"


def bullet(namespace: str, items: list[str]) -> Iterator[str]:
    if items:
        text = f"- **{namespace}**: " + ", ".join(f"`{item}`" for item in items)
        yield textwrap.fill(text, 100, subsequent_indent="  ", break_long_words=False)


def report(counts: list[Count], version: str) -> Iterator[str]:
    yield f"\n| Namespace | Names in Paddle {version} | In oarlock | Share | With every argument |"
    yield "| --- | ---: | ---: | ---: | ---: |"
    yield from (row(f"`{each.namespace}`", [each]) for each in counts)
    yield row("all", counts)
    yield "\n| Left out of the count | Names |\n| --- | --- |"
    for reason, patterns in EXCLUDED.items():
        yield f"| {reason} | " + ", ".join(f"`{each}`" for each in patterns.split()) + " |"
    yield "\n### Missing names\n"
    for each in counts:
        yield from bullet(each.namespace, each.missing)
    yield "\n### Missing arguments\n"
    for each in counts:
        calls = [f"{name}({','.join(lacking)})" for name, lacking in each.lacking.items()]
        yield from bullet(each.namespace, calls)


def main() -> None:
    paddle = importlib.import_module("paddle")
    counts = [count(each, find(paddle, each), find(oarlock, each)) for each in NAMESPACES]
    section = "\n".join(report(counts, paddle.__version__)) + "\n\n"
    page = Path(os.environ.get("BUILD_WORKSPACE_DIRECTORY", "."), PAGE)
    text = page.read_text()
    page.write_text(text[: text.index(START)] + START + section + text[text.index(END) :])
    print(section)
    silent = [
        name
        for each in NAMESPACES
        for name in unexplained(each, find(paddle, each), find(oarlock, each))
    ]
    if silent:
        raise SystemExit(f"These need advice in oarlock's table of left-out names: {silent}")


if __name__ == "__main__":
    main()
