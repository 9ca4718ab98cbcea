"""Traces a function or a layer from its input_spec alone, for `jit.save`."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from oarlock import _C
from oarlock._tensor import Tensor
from oarlock.jit._cache import parameter_names
from oarlock.jit._errors import ConversionError, as_refusal, for_the_user, refusal
from oarlock.jit._input_spec import InputSpec, like, normalized
from oarlock.jit._ir import Block, Location
from oarlock.jit._static_function import StaticFunction
from oarlock.jit._tracing import capture
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.patterns import GroupPattern
from oarlock.jit._tracing.values.symbolic import Choice, Number, Run, describe, has_runs
from oarlock.nn import Layer


@dataclasses.dataclass
class Exported:
    main: Block  # Its params are the tensor inputs, and its results the outputs, both flattened.
    inputs: list[InputSpec]  # One for each param, with a name of its own.
    models: list[Tensor]  # A placeholder for each.
    input_tree: object  # The arguments that hold tensors, with an index into params for each.
    output_tree: object  # The result, with an index into results for each leaf.

    def keep_outputs(self, positions: Sequence[int]) -> None:
        if not isinstance(positions, list | tuple) or any(type(p) is not int for p in positions):
            raise TypeError("output_spec must be a list of the outputs' positions, such as [0]")
        results = [self.main.results[index] for index in _in_sorted_order(self.output_tree)]
        if not positions or not all(-len(results) <= p < len(results) for p in positions):
            raise ValueError(f"output_spec must pick from {len(results)} outputs, got {positions}")
        self.main.results[:] = [results[position] for position in positions]
        self.output_tree = list(range(len(positions))) if len(positions) > 1 else 0


def _in_sorted_order(tree: Any) -> list[int]:
    if isinstance(tree, int):
        return [tree]
    branches = [tree[key] for key in sorted(tree)] if isinstance(tree, dict) else tree
    return [index for branch in branches for index in _in_sorted_order(branch)]


def export(
    target: Callable[..., object],
    input_spec: Sequence[object] | None,
    on_site: Callable[[Location], None] | None = None,
) -> Exported:
    """Parameters, buffers and other tensors that `target` reads become operands of the program.

    Entries of the spec that are no InputSpec are passed as they are, and fixed in the program.
    `on_site` is given the location of each node as it is traced.
    """
    forward = target.forward if isinstance(target, Layer) else target
    names = parameter_names(forward)
    inputs = _Inputs()
    args, trees = [], []
    for index, spec in enumerate(_spec_of(forward, input_spec)):
        count = len(inputs.specs)
        value, tree = inputs.build(spec, names[index] if index < len(names) else f"input_{index}")
        args.append(value)
        trees += [tree] if len(inputs.specs) > count else []
    location = capture.definition_of(target)

    def attempt(tracer: Tracer) -> Exported:
        output_tree: object = None
        tracer.on_site = on_site

        def work() -> None:
            nonlocal output_tree
            for placeholder in inputs.placeholders:
                tracer.add_parameter(placeholder)
            result = capture.trace_call(tracer, target, tuple(args), {}, names)
            if type(result) is capture.Raised:
                raise result.error
            if tracer.heap.outside.changes():
                raise refusal(
                    "this function changes Python objects, which a saved program cannot do. "
                    "Return the values instead, keep them in a jit.State, or write them into "
                    "tensors in place",
                    location,
                )
            output_tree = _flatten(tracer, result, location)

        capture.trace(tracer, work)
        return Exported(tracer.main, inputs.specs, inputs.placeholders, tuple(trees), output_tree)

    try:
        return capture.with_tracer(attempt, embeds_state=True)
    except (ConversionError, RecursionError) as error:
        refused = as_refusal(error, location)
    raise for_the_user(refused)


def _spec_of(function: object, input_spec: Sequence[object] | None) -> list[object]:
    specs = normalized(input_spec)
    if specs is None and isinstance(function, StaticFunction):
        cache = function._cache
        specs = cache.input_spec or next((entry.example for entry in cache.entries), None)
    owner = getattr(getattr(function, "dygraph_function", function), "__self__", None)
    if specs is None and (own_spec := getattr(owner, "_own_input_spec", None)):
        specs = own_spec()  # A model that was read from a file knows its inputs.
    if specs is None:
        raise ValueError(
            "the inputs are not known: give input_spec, or first call the converted function "
            "with tensors and constants"
        )
    return specs


class _Inputs:
    def __init__(self) -> None:
        self.specs: list[InputSpec] = []
        self.placeholders: list[Tensor] = []

    def build(self, spec: Any, name: str) -> tuple[object, object]:
        """The argument to trace with, and its tree."""
        if isinstance(spec, InputSpec):
            name = spec.name or name
            if any(other.name == name for other in self.specs):
                raise ValueError(f"two inputs are named {name!r}; give each InputSpec its own name")
            self.specs.append(InputSpec(spec.shape, spec.dtype, name))
            self.placeholders.append(
                _C.tracing.placeholder(spec.shape, spec.dtype, _C.default_device())
            )
            return self.placeholders[-1], len(self.specs) - 1
        if not isinstance(spec, dict | list | tuple):
            return spec, None
        count = len(self.specs)
        keys = list(spec) if isinstance(spec, dict) else range(len(spec))
        parts = [self.build(spec[key], f"{name}.{key}") for key in keys]
        values, trees = [value for value, _ in parts], [tree for _, tree in parts]
        if len(self.specs) == count:
            return spec, None if parts else type(spec)()
        if None in trees:
            raise ValueError(
                f"{name} mixes tensors with constants; pass those as separate arguments"
            )
        if isinstance(spec, dict):
            return dict(zip(keys, values, strict=True)), dict(zip(keys, trees, strict=True))
        return like(spec, values), trees if isinstance(spec, list) else tuple(trees)


def _flatten(tracer: Tracer, value: Any, location: Location | None) -> object:
    """Add the leaves of `value` to the program's results, and return its tree."""
    cls = type(value)
    if dataclasses.is_dataclass(cls):
        value, cls = {f.name: getattr(value, f.name) for f in dataclasses.fields(value)}, dict
    if issubclass(cls, dict) and all(type(key) is str for key in value):
        return {key: _flatten(tracer, item, location) for key, item in value.items()}
    if issubclass(cls, list | tuple) and not has_runs(value):
        items = [_flatten(tracer, item, location) for item in value]
        return items if issubclass(cls, list) else tuple(items)
    if cls is Choice and (tree := _flatten_alike(tracer, value, location)) is not None:
        return tree
    leaves = value.alternatives if cls is Choice else value if has_runs(value) else [value]
    for leaf in leaves:
        is_flat_run = type(leaf) is Run and type(leaf.pattern) is not GroupPattern
        if not (
            objects.is_tensor(leaf) or is_flat_run or type(leaf) in (Number, *objects.PRIMITIVES)
        ):
            raise refusal(
                f"a saved program cannot return {describe(leaf)} here. Return tensors and numbers, "
                "in tuples, lists and dicts with str keys, of one structure on every path",
                location,
            )
    if cls is Choice:
        (value,) = tracer.emit("list.get", [leaves, value.selector])
    tracer.main.results.append(tracer.operand(value))
    return len(tracer.main.results) - 1


def _flatten_alike(tracer: Tracer, choice: Choice, location: Location | None) -> object:
    """For a Choice among containers of one structure. None for any other."""
    if not all(
        type(each) is Choice or objects.layout_of(type(each)) for each in choice.alternatives
    ):
        return None
    results, first = tracer.main.results, len(tracer.main.results)
    trees, rows = [], []
    for option in choice.alternatives:
        trees.append(_flatten(tracer, option, location))
        rows.append(results[first:])
        del results[first:]
    if any(tree != trees[0] for tree in trees):
        return None
    for column in zip(*rows, strict=True):
        results += tracer.emit("list.get", [column, choice.selector])
    return trees[0]
