"""What can be told of a model without converting it: its size, and what in it is unsupported."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from onnx import FunctionProto, GraphProto, ModelProto, NodeProto

from oarlock.onnx._import import files, schemas
from oarlock.onnx._import.files import shown
from oarlock.onnx._import.kinds import UnsupportedError

MOST_NODES = 1_000_000
_DEEPEST = 64


def opsets_of(owner: ModelProto | FunctionProto) -> dict[str, int]:
    return {schemas.domain_of(each.domain): each.version for each in owner.opset_import}


def _graphs_in(node: NodeProto) -> list[GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


class Functions:
    """The model's own. It is refused at once if they would expand beyond the limits."""

    def __init__(self, model: ModelProto) -> None:
        self._by_name = {
            (schemas.domain_of(each.domain), each.name, each.overload): each
            for each in model.functions
        }
        self._sizes: dict[int, int] = {}  # Of those that are used, by id.
        if self._size(model.graph.node, 0) > MOST_NODES:
            raise ValueError(f"it has over {MOST_NODES} nodes, once expanded")

    def called_by(self, node: NodeProto) -> FunctionProto | None:
        return self._by_name.get((schemas.domain_of(node.domain), node.op_type, node.overload))

    def used(self) -> list[FunctionProto]:
        return [each for each in self._by_name.values() if id(each) in self._sizes]

    def _size(self, nodes: Iterable[NodeProto], depth: int) -> int:
        if depth > _DEEPEST:
            raise ValueError(f"a function calls itself, or they nest over {_DEEPEST} deep")
        size = 0
        for node in nodes:
            size += 1 + sum(self._size(graph.node, depth + 1) for graph in _graphs_in(node))
            if (function := self.called_by(node)) is not None:
                if id(function) not in self._sizes:
                    self._sizes[id(function)] = self._size(function.node, depth + 1)
                size += self._sizes[id(function)]
        return size


class Refusals:
    """Each unsupported thing, with the places that have it."""

    def __init__(self) -> None:
        self._places: dict[str, dict[str, None]] = {}

    def __bool__(self) -> bool:
        return bool(self._places)

    @staticmethod
    def place_of(node: NodeProto, position: int) -> str:
        label = f"'{shown(node.name)}'" if node.name else position
        return f"{schemas.name_of(node)} node {label}"

    def add(self, problem: str, place: str) -> None:
        self._places.setdefault(problem, {})[place] = None

    @contextlib.contextmanager
    def noting(self, place: str) -> Iterator[None]:
        try:
            yield
        except UnsupportedError as error:
            self.add(str(error), place)
        except ValueError:
            pass  # Damage is reported once there is nothing left to refuse.

    def report(self) -> str:
        lines = ["it uses what oarlock cannot run:"]
        for problem, places in self._places.items():
            more = f" and {len(places) - 1} more" if len(places) > 1 else ""
            lines.append(f"  {problem} ({next(iter(places))}{more})")
        return "\n".join(lines)


def survey(model: ModelProto, functions: Functions, refusals: Refusals) -> None:
    """Adds what conversion could not come to, since it depends on what is refused."""

    def visit_graph(graph: GraphProto, opsets: dict[str, int]) -> None:
        declared = {"input": graph.input, "output": graph.output, "value": graph.value_info}
        for role, values in declared.items():
            for value in values:
                with refusals.noting(f"{role} '{shown(value.name)}'"):
                    files.kind_from(value.type)
        for stored in graph.initializer:
            with refusals.noting(f"initializer '{shown(stored.name)}'"):
                files.dtype_of(stored.data_type)
        visit_nodes(graph.node, opsets)

    def visit_nodes(nodes: Iterable[NodeProto], opsets: dict[str, int]) -> None:
        for position, node in enumerate(nodes):
            place = Refusals.place_of(node, position)
            if functions.called_by(node) is None:
                given = {each.name: each for each in node.attribute if not each.ref_attr_name}
                with refusals.noting(place):
                    schema = schemas.schema_of(node, opsets)
                    for problem in schemas.refused_attributes(schema, given):
                        refusals.add(problem, place)
            for graph in _graphs_in(node):
                visit_graph(graph, opsets)

    visit_graph(model.graph, opsets_of(model))
    for function in functions.used():
        visit_nodes(function.node, opsets_of(model) | opsets_of(function))
