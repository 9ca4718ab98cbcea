"""How a saved program's flat inputs and outputs are nested in Python.

A tree is a position in the flat list, or a tuple, list or dict (with str keys) of trees.
"""

import json
from collections.abc import Iterator, Mapping, Sequence


def encode(tree: object) -> object:
    """As JSON, which has no tuples."""
    if isinstance(tree, dict):
        return {"dict": {key: encode(branch) for key, branch in tree.items()}}
    if isinstance(tree, tuple | list):
        return {"tuple" if isinstance(tree, tuple) else "list": [encode(each) for each in tree]}
    return tree


def decode_signature(text: str, input_count: int, output_count: int) -> tuple[object, object]:
    """The trees of the arguments and of the result. The text is not trusted."""
    match json.loads(text):
        case [inputs, outputs]:
            return _decode(inputs, input_count), _decode(outputs, output_count)
    raise ValueError("'nesting' must hold two trees")


def _decode(encoded: object, count: int) -> object:
    match encoded:
        case int(position) if 0 <= position < count:
            return position
        case {"tuple": list(branches)}:
            return tuple(_decode(branch, count) for branch in branches)
        case {"list": list(branches)}:
            return [_decode(branch, count) for branch in branches]
        case {"dict": dict(branches)}:
            return {key: _decode(branch, count) for key, branch in branches.items()}
    raise ValueError("'nesting' does not fit the program's inputs and outputs")


def flatten_into(flat: list[object], tree: object, value: object, where: str) -> None:
    """Puts each leaf of `value` at its position, or raises TypeError if it is nested otherwise."""
    if isinstance(tree, int):
        flat[tree] = value
    elif isinstance(tree, dict):
        if not isinstance(value, Mapping) or value.keys() != tree.keys():
            raise TypeError(f"{where} must be a dict with the keys {list(tree)}")
        for key, branch in tree.items():
            flatten_into(flat, branch, value[key], f"item {key!r} of {where}")
    elif isinstance(tree, tuple | list):
        if not isinstance(value, tuple | list) or len(value) != len(tree):
            given = len(value) if isinstance(value, tuple | list) else type(value).__name__
            raise TypeError(f"{where} must be {len(tree)} in number, got {given}")
        for index, branch in enumerate(tree):
            flatten_into(flat, branch, value[index], f"item {index} of {where}")


def rebuild(tree: object, flat: Sequence[object]) -> object:
    if isinstance(tree, dict):
        return {key: rebuild(branch, flat) for key, branch in tree.items()}
    if isinstance(tree, tuple | list):
        return type(tree)(rebuild(branch, flat) for branch in tree)
    return flat[tree] if isinstance(tree, int) else tree


def output_names(tree: object, count: int) -> list[str]:
    """Their paths, as in "output", "output.1" or, where the result is a dict, "logits"."""
    paths = dict(reversed(list(_leaves(tree, () if isinstance(tree, dict) else ("output",)))))
    return [paths.get(position, f"unused.{position}") for position in range(count)]


def _leaves(tree: object, path: tuple[str, ...]) -> Iterator[tuple[int, str]]:
    if isinstance(tree, int):
        yield tree, ".".join(path)
    elif isinstance(tree, dict | tuple | list):
        for key, branch in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from _leaves(branch, (*path, str(key)))
