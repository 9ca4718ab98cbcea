"""`onnx.export`: a traced program, as an ONNX model."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import onnx

from oarlock.jit import _nesting
from oarlock.jit._errors import ConversionError, refusal
from oarlock.jit._export import Exported, export
from oarlock.jit._ir import NUMBER_DTYPES, Location, Type, Value, infer_types
from oarlock.jit._saved import TranslatedLayer, _checked_path, _evaluating, _owner_of
from oarlock.jit._tracing.capture import definition_of
from oarlock.onnx._export.graph import Graph, Term, UnsupportedError
from oarlock.onnx._export.memory import Held
from oarlock.onnx._export.names import Names
from oarlock.onnx._export.translation import Translation
from oarlock.onnx._export.values import Context, Growing
from oarlock.onnx._export.writing import Writer

OPSETS = range(14, 24)


def write_model(
    layer: Callable[..., object],
    path: str | os.PathLike[str],
    input_spec: Sequence[object] | None,
    opset: int,
    output_spec: Sequence[int] | None,
) -> None:
    if isinstance(layer, TranslatedLayer):
        raise TypeError("a loaded program cannot be exported; export the layer that it came from")
    if type(opset) is not int or opset not in OPSETS:
        raise ValueError(f"opset_version must be from {OPSETS[0]} to {OPSETS[-1]}, got {opset!r}")
    file = Path(os.path.realpath(os.fsdecode(_checked_path(path)) + ".onnx"))
    owner = _owner_of(layer)
    names = Names(owner)
    with _evaluating(owner):
        exported = export(layer, input_spec, names.note)
    if output_spec is not None:
        exported.keep_outputs(output_spec)
    location = definition_of(layer)
    try:
        writer = _translated(exported, Graph(opset), names, location)
        writer.write(getattr(layer, "__name__", type(layer).__name__), file)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        problem = f"ONNX's checker refuses the model in opset {opset}: {str(error).strip()}"
        refused = refusal(problem, location)
    except ConversionError as error:
        refused = error
    else:
        return
    raise refused.with_traceback(None)  # It has passed through each node that needed its value.


def _translated(
    exported: Exported, graph: Graph, names: Names, location: Location | None
) -> Writer:
    main, inferred = exported.main, infer_types(exported.main, exported.models)
    size_names: dict[Term, list[str | None]] = {}
    known_as: dict[object, str] = {}  # By the name that a size has in the program's types.
    for spec, value in zip(exported.inputs, main.params, strict=True):
        given = Term(graph, graph.unique(str(spec.name)), spec.dtype, spec.shape)
        graph.main.inputs.append(given)
        sizes = inferred.types[value].sizes or ()
        known_as |= {size: f"{given.name}_{axis}" for axis, size in enumerate(sizes)}
        size_names[given] = list(map(known_as.get, sizes))
    output_names = _nesting.output_names(exported.output_tree, len(main.results))
    output_names = list(map(graph.unique, output_names))

    translation = Translation(graph, inferred, names)
    results = translation.run(main, list(map(translation.memory.new, graph.main.inputs)))
    assert results is not None, "tracing raises what every run would"
    graph.prefix = ""
    checks = translation.memory.changes.get(translation.checks)
    for name, operand, result in zip(output_names, main.results, results, strict=True):
        try:
            term = _output(translation.context, result)
        except UnsupportedError as error:
            raise refusal(f"{name} cannot be exported to ONNX: {error}", location) from None
        if term is None:
            continue
        if checks is not None:
            term, checks = _after(checks, term), None
        (output,) = graph.ops("Identity", [term], [term])
        output.name = name
        graph.main.outputs.append(output)
        type_: Type | None = inferred.types[operand] if isinstance(operand, Value) else None
        size_names[output] = [known_as.get(size) for size in (type_ and type_.sizes) or ()]
    if not graph.main.outputs:
        raise refusal("an ONNX model must return a tensor or a number", location)
    return Writer(graph, size_names)


def _output(context: Context, value: Any) -> Term | None:
    if isinstance(value, ConversionError):
        raise value
    if value is None:
        return None
    if isinstance(value, Growing) and value.item.kind != Type.Kind.LIST:
        (value,) = value.columns
    if isinstance(value, list) and value and all(isinstance(item, Held) for item in value):
        terms = list(map(context.memory.read, value))
        model = context.graph.model(terms[0].dtype, (None,) * terms[0].rank, is_sequence=True)
        return context.graph.ops("SequenceConstruct", terms, [model])[0]
    if isinstance(value, Held):
        return context.memory.read(value)
    if isinstance(value, Term) or type(value) in NUMBER_DTYPES:
        return context.number(value)
    raise UnsupportedError("it is no tensor, number, or list of those")


def _after(checks: Term, term: Term) -> Term:
    """`term`, once the checks have run. A runtime may leave out what no output needs."""
    return term.graph.repeat(checks, [term], lambda _, same: [same])[0]
