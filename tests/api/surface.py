"""Prints the public Python names and signatures. To accept a change:

tools/bazel run //tools:python -- tests/api/surface.py > tests/api/public_api.txt
"""

import enum
import importlib
import inspect
import pkgutil
import re
import types

import oarlock
from oarlock._tensor.left_out import LeftOut

# Every object has these, whether or not its class defines them.
PLUMBING = set(dir(object)) - {
    "__init__",
    "__eq__",
    "__ne__",
    "__lt__",
    "__le__",
    "__gt__",
    "__ge__",
}
PLUMBING |= {"__annotate_func__", "__class_getitem__", "__post_init__", "__replace__"}


def is_public(name):
    return not name.startswith("_") or (name.endswith("__") and name not in PLUMBING)


def signature(function):
    """Names, kinds and defaults: what a call depends on."""
    try:
        found = inspect.signature(function)
    except ValueError:
        return "(...)"
    bare = [each.replace(annotation=each.empty) for each in found.parameters.values()]
    text = str(found.replace(parameters=bare, return_annotation=found.empty))
    return re.sub(r" at 0x[0-9a-f]+", "", text)


def members(cls):
    """Its own, and those that it inherits from classes with no public name of their own."""
    listed = {
        base for public in cls.__mro__[1:] if public in PUBLIC_CLASSES for base in public.__mro__
    }
    found = {}
    for base in reversed(cls.__mro__):
        if base.__module__.startswith("oarlock") and base not in listed:
            found.update(vars(base))
    return {
        name: member
        for name, member in found.items()
        if is_public(name) and not isinstance(member, LeftOut)
    }


def describe_class(path, cls):
    bases = [
        base.__name__ for base in cls.__mro__[1:] if base in PUBLIC_CLASSES or base is Exception
    ]
    yield f"class {path}({', '.join(bases)})"
    for name, member in members(cls).items():
        is_method = inspect.isroutine(member) and callable(member)
        if is_method or isinstance(member, staticmethod | classmethod):
            is_slot = inspect.ismethoddescriptor(member) and name.startswith("__")
            if is_slot and not isinstance(member, types.MethodDescriptorType):
                yield f"{path}.{name}"
            else:
                yield f"{path}.{name}{signature(getattr(cls, name))}"
        elif not name.startswith("__"):
            yield f"{path}.{name}"


def public_modules(package=oarlock):
    yield package
    for module in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not module.name.startswith("_"):
            yield from public_modules(importlib.import_module(f"{package.__name__}.{module.name}"))


def exports():
    for module in public_modules():
        everything = [name for name in vars(module) if not name.startswith("_")]
        for name in getattr(module, "__all__", everything):
            if not inspect.ismodule(getattr(module, name)):
                yield f"{module.__name__}.{name}", getattr(module, name)


PUBLIC_CLASSES = {value for _, value in exports() if inspect.isclass(value)}


def surface():
    lines = []
    for path, value in exports():
        if inspect.isclass(value):
            lines += describe_class(path, value)
        elif callable(value) and not isinstance(value, enum.Enum):
            lines.append(f"{path}{signature(value)}")
        else:
            lines.append(path)
    return sorted(lines, key=lambda line: line.removeprefix("class "))


if __name__ == "__main__":
    print("\n".join(surface()))
