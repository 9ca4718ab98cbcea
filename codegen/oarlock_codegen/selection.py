"""Cuts a library down to some ops and what they need."""

from collections.abc import Iterable

from .findings import nearest, quote
from .model import Library, Op


class UnknownOps(ValueError):
    pass


def select(library: Library, names: Iterable[str]) -> Library:
    """Keeps the named ops, their gradients of every order, and what they invoke or overload.

    An op may be named by any of its functions (`relu_`), and a sparse one is `sparse.NAME`.
    """
    by_name = {function.key: op for op in library.ops for function in op.functions}
    names = list(dict.fromkeys(names))
    if unknown := [name for name in names if name not in by_name]:
        hints = {name: nearest(name, by_name) for name in unknown[:20]}
        raise UnknownOps(
            ", ".join(
                quote(name) + (f" (did you mean '{hints[name]}'?)" if hints.get(name) else "")
                for name in unknown
            )
        )
    kept: set[str] = set()
    waiting: list[Op] = [by_name[name] for name in names]
    while waiting:
        op = waiting.pop()
        if op.key in kept or op.key not in library.by_key:
            continue
        kept.add(op.key)
        waiting += [found.op for found in (library.gradient(op), library.invoked(op)) if found]
        waiting += [library.by_key[key] for key in op.python_overloads]
    return Library(
        tuple(op for op in library.ops if op.key in kept),
        library.name,
        {key: gradient for key, gradient in library.gradients.items() if key in kept},
        library.builtins,
        library.left_out & kept,
        is_partial=True,
    )
