"""Converts a model's graphs and functions, node by node."""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import onnx
from onnx import AttributeProto, FunctionProto, GraphProto, NodeProto, ValueInfoProto
from onnx.defs import OpSchema
from onnx.shape_inference import InferenceError

from oarlock._dtype import DType
from oarlock.jit._ir import Block, Location, Value
from oarlock.onnx._import import files, operators, schemas  # noqa: F401 (fills the table)
from oarlock.onnx._import.blocks import building
from oarlock.onnx._import.control import for_each_shape
from oarlock.onnx._import.files import shown, text
from oarlock.onnx._import.kinds import ShapeError, UnsupportedError, described
from oarlock.onnx._import.program import Port, Program
from oarlock.onnx._import.survey import MOST_NODES, Functions, Refusals, opsets_of, survey
from oarlock.onnx._import.table import CONVERTERS, Converter
from oarlock.onnx._import.values import Array, Datum, Weight, constant, datum, kind_of


class _RefusedError(Exception):
    """A value depends on something that is already listed as unsupported."""


class _Attribute(NamedTuple):
    proto: AttributeProto
    scope: _Scope  # Where it was written, which is what a graph in it can see.


@dataclass(frozen=True)
class _Scope:
    # None is an input that a function was not given.
    values: ChainMap[str, Datum | _RefusedError | None]
    opsets: dict[str, int]
    attributes: dict[str, _Attribute]  # Those of the function that it is in.
    expands: bool = False  # Whether it is ONNX's definition of an operator, which gets any blame.

    def define(self, name: str, value: Datum | _RefusedError | None) -> None:
        if name in self.values.maps[0]:
            raise ValueError(f"the value '{shown(name)}' is defined twice")
        if name:
            self.values[name] = value

    def get(self, name: str) -> Datum | None:
        if name and name not in self.values:
            raise ValueError(f"the value '{shown(name)}' is not defined before its use")
        if isinstance(value := self.values.get(name), _RefusedError):
            raise _RefusedError
        return value

    def result(self, name: str) -> Datum:
        if (value := self.get(name)) is None:
            raise ValueError("an output has no value")
        return value


def convert(path: Path) -> tuple[Program, list[Weight]]:
    model = files.read_model(path)
    return _Conversion(model, path).run()


class _Conversion:
    def __init__(self, model: onnx.ModelProto, path: Path) -> None:
        self._model, self._path = model, path
        self._functions = Functions(model)
        self._refusals = Refusals()
        self._weights: dict[Value, Weight] = {}
        self._node_count = 0

    def run(self) -> tuple[Program, list[Weight]]:
        graph, main = self._model.graph, Block()
        scope = _Scope(ChainMap(), opsets_of(self._model), {})
        ports: list[Port] = []
        with building(main):
            for declared in _true_inputs(graph):
                name, value = text(declared.name), Value()
                with self._defining(scope, [declared.name], f"input '{shown(name)}'"):
                    ports.append(Port(name, files.kind_from(declared.type)))
                    main.params.append(value)
                    scope.define(declared.name, datum(value, ports[-1].kind))
            self._graph(graph, scope)
            if self._refusals:
                survey(self._model, self._functions, self._refusals)
                raise NotImplementedError(self._refusals.report())
            outputs = [_output(scope.result(each.name), each) for each in graph.output]
        main.results = [output.operand for output in outputs]
        pairs = zip(graph.output, outputs, strict=True)
        results = [Port(text(declared.name), output.kind) for declared, output in pairs]
        kinds = {value: kind_of(weight.tensor) for value, weight in self._weights.items()}
        program = Program(main, ports, results, kinds)
        return program, [self._weights[value] for value in program.weights]

    @contextlib.contextmanager
    def _defining(
        self, scope: _Scope, names: Iterable[str], where: str, operator: str = ""
    ) -> Iterator[None]:
        """Says where an error is. After a refusal it goes on, to find the others."""
        try:
            yield
        except (UnsupportedError, _RefusedError) as error:
            if scope.expands:
                raise
            if isinstance(error, UnsupportedError):
                self._refusals.add(f"{operator} with {error}" if operator else str(error), where)
            scope.values.update({name: _RefusedError() for name in names if name})
        except (ValueError, TypeError, IndexError, ArithmeticError, InferenceError) as error:
            if scope.expands:
                raise
            cls = ShapeError if isinstance(error, ShapeError) else ValueError
            raise cls(f"{where}: {error}") from error

    def _graph(self, graph: GraphProto, scope: _Scope) -> None:
        for sparse in graph.sparse_initializer:
            name = sparse.values.name
            with self._defining(scope, [name], f"initializer '{shown(name)}'"):
                raise UnsupportedError("a sparse tensor")
        for stored in graph.initializer:
            with self._defining(scope, [stored.name], f"initializer '{shown(stored.name)}'"):
                scope.define(stored.name, self._initializer(stored))
        self._nodes(graph.node, scope)

    def _initializer(self, stored: onnx.TensorProto) -> Array:
        tensor = files.read_tensor(stored, self._path)
        if not (tensor.dtype.is_floating and tensor.ndim and tensor.size):
            return constant(tensor)
        value = Value()
        self._weights[value] = Weight(text(stored.name), tensor)
        return Array(value, kind_of(tensor), self._weights[value])

    def _subgraph(self, graph: GraphProto, outer: _Scope, inputs: list[Datum]) -> list[Datum]:
        scope, declared = replace(outer, values=outer.values.new_child()), _true_inputs(graph)
        if len(inputs) != len(declared):
            raise ValueError(f"its graph must take {len(inputs)} inputs, not {len(declared)}")
        for each, value in zip(declared, inputs, strict=True):
            scope.define(each.name, value)
        self._graph(graph, scope)
        return [scope.result(each.name) for each in graph.output]

    def _nodes(self, nodes: Sequence[NodeProto], scope: _Scope) -> None:
        for position, node in enumerate(nodes):
            self._node_count += 1
            if self._node_count > MOST_NODES:
                raise ValueError(f"it has over {MOST_NODES} nodes, once expanded")
            name, where = schemas.name_of(node), Refusals.place_of(node, position)
            location = Location(f"<{shown(self._path.name)}>", position, where)
            with building(location=None if scope.expands else location):
                self._node(node, scope, name, where)

    def _node(self, node: NodeProto, scope: _Scope, name: str, where: str) -> None:
        attributes = _attributes_of(node, scope)
        protos = {key: each.proto for key, each in attributes.items()}
        function, schema = self._functions.called_by(node), None
        if function is None:
            with self._defining(scope, node.output, where):
                found = schemas.schema_of(node, scope.opsets)
                problems = list(schemas.refused_attributes(found, protos))
                for problem in problems:
                    if scope.expands:
                        raise UnsupportedError(problem)
                    self._refusals.add(problem, where)
                if problems:
                    raise _RefusedError
                schema = found
            if schema is None:
                return
        with self._defining(scope, node.output, where, name):
            inputs, outputs = list(map(scope.get, _trimmed(node.input))), _trimmed(node.output)
            if schema is not None:
                schemas.check_call(schema, inputs, protos, len(outputs))
                work = functools.partial(self._operator, schema, scope, attributes, outputs)
                results = for_each_shape(work, inputs)
            elif function is not None:
                results = self._function(function, scope, inputs, attributes, outputs)
            if len(results) < len(names := list(filter(None, outputs))):
                raise ValueError(f"it gives fewer than {len(outputs)} outputs")
            for output, result in zip(names, results, strict=True):
                scope.define(output, result)

    def _operator(
        self,
        schema: OpSchema,
        scope: _Scope,
        given: dict[str, _Attribute],
        outputs: list[str],
        inputs: list[Datum | None],
    ) -> list[Datum]:
        """Gives the outputs that have a name, as `_function` does."""
        if converter := CONVERTERS.get(schema.name):
            settings = self._settings(converter, _with_defaults(schema, given, scope))
            facts = {"version": schema.since_version, "output_count": len(outputs)}
            settings |= {key: facts[key] for key in facts if key in converter.parameters}
            results = converter.function(*inputs, **settings)
            if results is not None:
                return list(
                    itertools.compress(results if isinstance(results, list) else [results], outputs)
                )
        defining, given = schemas.defining_schema(schema), dict(given)
        for formal in defining.inputs[len(schema.inputs) :]:
            if formal.name in given:
                inputs = [*inputs, _as_input(self._value(formal.name, given.pop(formal.name)))]
        given = _with_defaults(defining, given, scope)
        names = [f"input_{index}" if each else "" for index, each in enumerate(inputs)]
        call = NodeProto(op_type=schema.name, domain=schema.domain, input=names, output=outputs)
        for name, attribute in given.items():
            call.attribute.append(attribute.proto)
            call.attribute[-1].name = name
        function = schemas.definition(defining, scope.opsets[schema.domain], call, inputs)
        return self._function(function, replace(scope, expands=True), inputs, given, outputs)

    def _function(
        self,
        function: FunctionProto,
        caller: _Scope,
        inputs: list[Datum | None],
        given: dict[str, _Attribute],
        outputs: list[str],
    ) -> list[Datum]:
        if len(inputs) > len(function.input):
            raise ValueError(f"it cannot take {len(inputs)} inputs")
        scope = _Scope(ChainMap(), caller.opsets | opsets_of(function), {}, caller.expands)
        scope.attributes.update({a.name: _Attribute(a, scope) for a in function.attribute_proto})
        scope.attributes.update(given)
        for position, name in enumerate(function.input):
            scope.define(name, inputs[position] if position < len(inputs) else None)
        self._nodes(function.node, scope)
        return list(map(scope.result, itertools.compress(function.output, outputs)))

    def _settings(self, converter: Converter, given: dict[str, _Attribute]) -> dict[str, Any]:
        settings = {}
        for name, parameter in converter.parameters.items():
            if name in given:
                value = self._value(name, given[name])
                is_input = parameter.kind is not inspect.Parameter.KEYWORD_ONLY
                settings[name] = _as_input(value) if is_input else value
        return settings

    def _value(self, name: str, attribute: _Attribute) -> object:
        proto = attribute.proto
        if name in schemas.DTYPE_ATTRIBUTES:
            return files.dtype_of(proto.i) if proto.i else None
        if proto.type == AttributeProto.TENSOR:
            return constant(files.read_tensor(proto.t, self._path))
        if proto.type == AttributeProto.TYPE_PROTO:
            return files.kind_from(proto.tp)
        if proto.type == AttributeProto.GRAPH:
            return functools.partial(self._subgraph, proto.g, attribute.scope)
        return schemas.plain_value(proto)


def _true_inputs(graph: GraphProto) -> list[ValueInfoProto]:
    """Older files list their initializers as inputs too."""
    stored = {each.name for each in graph.initializer}
    return [each for each in graph.input if each.name not in stored]


def _trimmed(names: Sequence[str]) -> list[str]:
    """Without the absent ones at its end."""
    kept = list(names)
    while kept and not kept[-1]:
        kept.pop()
    return kept


def _attributes_of(node: NodeProto, scope: _Scope) -> dict[str, _Attribute]:
    found = {}
    for proto in node.attribute:
        if not proto.ref_attr_name:
            found[text(proto.name)] = _Attribute(proto, scope)
        elif proto.ref_attr_name in scope.attributes:
            found[text(proto.name)] = scope.attributes[proto.ref_attr_name]
    return found


def _with_defaults(
    schema: OpSchema, given: dict[str, _Attribute], scope: _Scope
) -> dict[str, _Attribute]:
    defaults = schemas.defaults_of(schema)
    return {name: _Attribute(proto, scope) for name, proto in defaults.items()} | given


def _as_input(value: object) -> Array:
    numbers = value if isinstance(value, list) else [value]
    is_real = any(isinstance(number, float) for number in numbers)
    return constant(value, DType.float32 if is_real else DType.int64)


def _output(value: Datum, declared: ValueInfoProto) -> Datum:
    code = declared.type.tensor_type.elem_type
    if code and code != files.as_proto(value.kind).tensor_type.elem_type:
        found = described(value.kind)
        raise ValueError(f"the output '{shown(declared.name)}' is {found}, and not as declared")
    return value.owned() if isinstance(value, Array) else value
