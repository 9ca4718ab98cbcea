"""A module imports only from its own floor and those below, even inside a function."""

import ast
import graphlib
import importlib.util
from pathlib import Path

import pytest

import oarlock
import oarlock_codegen

# From the ground up, by the first name after `oarlock.`.
FLOORS = [
    "_C _ops _generated _dtype _device _guard _keywords _numpy _ranges _ranks",
    "_tensor _op_types",
    "_functions _left_out",
    "autograd npu device",
    "nn optimizer amp regularizer sparse io metric linalg",
    "jit",
    "distributed onnx quantization static testing profiler "
    "_tensor_methods _moved _lookup _deep_paths",
]
FLOOR_OF = {part: level for level, parts in enumerate(FLOORS) for part in parts.split()}
WHOLE_PACKAGE = {"oarlock", "oarlock.__main__"}


def imported_names(node, package):
    """What runs, which leaves out imports for the type checker."""
    match node:
        case ast.If(test=ast.Name("TYPE_CHECKING")):
            children = node.orelse
        case ast.Import():
            return [alias.name for alias in node.names]
        case ast.ImportFrom():
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            return [f"{module}.{alias.name}" for alias in node.names]
        case _:
            children = ast.iter_child_nodes(node)
    return [name for child in children for name in imported_names(child, package)]


def import_graph(package):
    """For each of the package's modules, those of them that it imports."""
    root = Path(package.__file__).parent
    names = {}
    for path in root.rglob("*.py"):
        folder = ".".join(path.parent.relative_to(root.parent).parts)
        module = folder if path.stem == "__init__" else f"{folder}.{path.stem}"
        names[module] = imported_names(ast.parse(path.read_bytes()), folder)
    modules = {*names, "oarlock._C"}

    def module_of(name):
        return name if name in modules or not name else module_of(name.rpartition(".")[0])

    return {module: set(map(module_of, found)) - {""} for module, found in names.items()}


def floor_of(module):
    if module in WHOLE_PACKAGE:
        return len(FLOORS) - 1
    part = module.split(".")[1]
    assert part in FLOOR_OF, f"give oarlock.{part} a floor"
    return FLOOR_OF[part]


def test_no_module_imports_from_a_higher_floor():
    graph = import_graph(oarlock)
    assert "oarlock._tensor.from_data" in graph["oarlock._tensor.indexing"]
    upwards = [
        f"{module} imports {other}"
        for module, others in graph.items()
        for other in others
        if floor_of(other) > floor_of(module)
    ]
    assert not upwards


def test_imports_inside_functions_count_and_those_for_types_do_not():
    source = "def f():\n from . import a\nif TYPE_CHECKING:\n import b\nelse:\n import c"
    assert imported_names(ast.parse(source), "package") == ["package.a", "c"]


@pytest.mark.parametrize("package", [oarlock, oarlock_codegen], ids=lambda each: each.__name__)
def test_there_is_no_import_cycle(package):
    graphlib.TopologicalSorter(import_graph(package)).prepare()
