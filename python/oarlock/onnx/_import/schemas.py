"""Holds a node to its operator's schema, and to what our converter takes."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import onnx
from onnx import AttributeProto, FunctionProto, NodeProto, TypeProto
from onnx.defs import OpSchema

from oarlock.onnx._import import files
from oarlock.onnx._import.files import shown
from oarlock.onnx._import.kinds import UnsupportedError
from oarlock.onnx._import.table import CONVERTERS
from oarlock.onnx._import.values import Datum

OLDEST_OPSET, NEWEST_OPSET = 7, 29

DTYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype", "output_type", "precision")

# Only a later version is defined as a function. It means the same, with some attributes as inputs.
_AS_LATER = {
    "DepthToSpace": 28,
    "SpaceToDepth": 28,
    "PRelu": 16,
    "ReduceL1": 18,
    "ReduceL2": 18,
    "ReduceLogSum": 18,
    "ReduceSumSquare": 18,
}


def domain_of(name: str) -> str:
    return "" if name == "ai.onnx" else files.text(name)


def name_of(node: NodeProto) -> str:
    domain = domain_of(node.domain)
    return shown(f"{domain}.{files.text(node.op_type)}" if domain else node.op_type)


def schema_of(node: NodeProto, opsets: Mapping[str, int]) -> OpSchema:
    domain = domain_of(node.domain)
    if domain == "" and domain not in opsets:
        raise ValueError("no opset is given for ONNX's own operators")
    return _schema(files.text(node.op_type), opsets.get(domain, 0), domain, name_of(node))


@functools.lru_cache(maxsize=1024)
def _schema(op_type: str, opset: int, domain: str, name: str) -> OpSchema:
    if domain == "" and opset > onnx.defs.onnx_opset_version():
        raise UnsupportedError(f"opset {opset}, which is newer than the package onnx")
    if opset < 1 or not onnx.defs.has(op_type, opset, domain):
        raise UnsupportedError(f"the operator {name}")
    schema = onnx.defs.get_schema(op_type, opset, domain)
    converter, version = CONVERTERS.get(op_type) if domain == "" else None, schema.since_version
    if converter is None and not _is_function(schema) and op_type not in _AS_LATER:
        raise UnsupportedError(f"the operator {name}")
    if domain == "":
        oldest = onnx.defs.get_schema(op_type, max(opset, OLDEST_OPSET)).since_version
        if version < oldest or (converter and not converter.since <= version <= NEWEST_OPSET):
            raise UnsupportedError(f"the operator {name} as it is in opset {opset}")
    return schema


def _is_function(schema: OpSchema) -> bool:
    return bool(schema.has_function or schema.has_context_dependent_function)  # type: ignore[attr-defined]


def refused_attributes(schema: OpSchema, attributes: Mapping[str, AttributeProto]) -> Iterator[str]:
    converter, declared = CONVERTERS.get(schema.name), schema.attributes
    for name, attribute in attributes.items():
        if name not in declared:
            yield f"the attribute {shown(name)} of {schema.name}"
            continue
        wanted: Any = declared[name].type
        if attribute.type != int(wanted):
            raise ValueError(f"its attribute {name} must be {wanted.name}")
        try:
            if name in DTYPE_ATTRIBUTES and attribute.i:
                files.dtype_of(attribute.i)
            elif attribute.type == AttributeProto.TENSOR:
                files.dtype_of(attribute.t.data_type)
            elif attribute.type == AttributeProto.TYPE_PROTO:
                files.kind_from(attribute.tp)
        except UnsupportedError as error:
            yield str(error)
        if converter is None or name in converter.ignores:
            continue
        if name in converter.only:
            value = plain_value(attribute)
            for each in value if isinstance(value, list) else [value]:
                if each not in converter.only[name]:
                    yield f"{name}={each!r} in {schema.name}"
        elif name not in converter.parameters:
            yield f"the attribute {name} of {schema.name}"


def plain_value(attribute: AttributeProto) -> object:
    """Of one that holds numbers or text."""
    if attribute.type == AttributeProto.STRINGS:
        return list(map(files.text, attribute.strings))
    value = onnx.helper.get_attribute_value(attribute)
    return files.text(value) if isinstance(value, bytes) else value


def check_call(
    schema: OpSchema,
    inputs: Sequence[Datum | None],
    attributes: Mapping[str, AttributeProto],
    output_count: int,
) -> None:
    for name, declared in schema.attributes.items():
        if declared.required and name not in attributes:
            raise ValueError(f"it lacks the attribute {name}")
    if not schema.min_input <= len(inputs) <= schema.max_input:
        raise ValueError(f"it cannot take {len(inputs)} inputs")
    if output_count > schema.max_output:
        raise ValueError(f"it cannot give {output_count} outputs")
    formals, bound = schema.inputs, dict[str, str]()
    for position, value in enumerate(inputs):
        formal = formals[min(position, len(formals) - 1)]
        if value is None:
            if formal.option != OpSchema.FormalParameterOption.Optional:
                raise ValueError(f"it lacks the input {formal.name}")
            continue
        given = files.type_name(value.kind)
        if given not in formal.types:
            raise ValueError(f"its input {formal.name} cannot be a {given}")
        if formal.is_homogeneous and (other := bound.setdefault(formal.type_str, given)) != given:
            raise ValueError(f"its input {formal.name} must be a {other}, but is a {given}")


def defaults_of(schema: OpSchema) -> dict[str, AttributeProto]:
    found = {name: declared.default_value for name, declared in schema.attributes.items()}
    return {name: value for name, value in found.items() if value.type}


def defining_schema(schema: OpSchema) -> OpSchema:
    """That of the version whose function stands for this operator."""
    if _is_function(schema):
        return schema
    return onnx.defs.get_schema(schema.name, _AS_LATER[schema.name])


def definition(
    schema: OpSchema, opset: int, node: NodeProto, inputs: Sequence[Datum | None]
) -> FunctionProto:
    """`node` has its attributes in full, and none refers to those of a function around it."""
    source: Any = schema  # The stubs of onnx lack these members.
    versions = source.all_function_opset_versions
    version = max((each for each in versions if each <= opset), default=min(versions))
    if version in source.function_opset_versions:
        body = source.get_function_with_opset_version(version)
    else:
        types = [files.as_proto(each.kind) if each else TypeProto() for each in inputs]
        body = source.get_context_dependent_function_with_opset_version(
            version, node.SerializeToString(), [each.SerializeToString() for each in types]
        )
    function: FunctionProto = FunctionProto.FromString(body)
    if not function.node:
        raise UnsupportedError("these inputs and attributes")
    return function
