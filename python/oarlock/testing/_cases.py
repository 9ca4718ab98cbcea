"""What an op is held to, as cases that are derived from one example and the op's entry."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from oarlock import _C, _ops, device, jit
from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock.testing import _layouts
from oarlock.testing._example import (
    FILLERS,
    RANDOM_STATE,
    Example,
    Mismatch,
    as_the_entry_sees,
    new_memory_filled_with,
    values_of,
)
from oarlock.testing._shape_rules import NEEDS_A_CONSTANT, check_shape_rule

# How an op says that it does not take some input.
REFUSALS = (ValueError, TypeError, IndexError, ArithmeticError, NotImplementedError)
# What visit_dtype and the loops of formulas say.
_NO_CODE_FOR_DTYPE = re.compile("expected the dtype|the dtype .* is not supported")
UNWRITTEN = "the kernel leaves some elements unwritten, or adds to an output that it never cleared"
NOT_CONTIGUOUS = "the kernel takes its memory to be contiguous; call contiguous() on it first"


@dataclass(frozen=True)
class Case:
    name: str
    cause: str  # The likely one, if it fails.
    check: Callable[[], object]


def check_repeatable(
    results_with: Callable[[int], Sequence[Tensor]], labels: Sequence[str]
) -> None:
    """The results may not depend on what was in new memory. Takes the byte that fills it."""
    runs = []
    for byte in FILLERS:
        with new_memory_filled_with(byte):
            runs.append([values_of(result).tobytes() for result in results_with(byte)])
    for place, (first, second) in enumerate(zip(*runs, strict=True)):
        if first != second:
            label = labels[place] if len(labels) == len(runs[0]) else f"output {place}"
            raise Mismatch(f"{label} depends on what was in memory before the call")


def forward_cases(example: Example) -> Iterator[Case]:
    names = [output["name"] for output in example.schema["outputs"]]
    fully_written = partial(check_repeatable, lambda _: example.run(example.copies()), names)
    yield Case("outputs fully written", UNWRITTEN, fully_written)
    cause = "the kernel draws random numbers, and the entry does not say `random : true`"
    yield Case("declared effects", cause, partial(_draws_only_if_declared, example))
    yield from _dtype_cases(example)
    if not any(tensor.is_sparse() for tensor in example.tensors):
        yield from _layout_cases(example)
        yield from _size_cases(example)
    for which, described in enumerate(example.inputs):
        if described.declared["optional"] and described.declared["type"] == "TENSOR":
            others = [None if place == which else x for place, x in enumerate(example.copies())]
            cause = f"the rule or the kernel uses {described.name} without asking if it is there"
            yield Case(f"{described.name} absent", cause, partial(_is_sound, example, others))
    if in_place := example.in_place_form():
        cause = "the output is then the input itself, and the kernel reads what it has overwritten"
        yield Case("the in-place form", cause, partial(_in_place_is_plain, example, in_place))
    # No program can change a tensor's shape or dtype in place.
    if all(None in (out["writes"], out["views"]) for out in example.schema["outputs"]):
        cause = "the rule computes with kUnknownDim; use add_dims, multiply_dims and dims_agree"
        yield Case("the shape rule, with unknown sizes", cause, partial(_shape_rule, example))
        cause = "the entry does not declare all that the op does: see random, side_effects and view"
        yield Case("converted, saved and loaded", cause, partial(_as_a_program, example))
    for place in devices():
        cause = f"the kernel for {place} computes something else than the CPU's"
        yield Case(f"on {place}", cause, partial(_on_device, example, place))


def devices() -> list[str]:
    return [kind for kind in _C.device_types() if kind != "npu"] + (
        device.get_all_custom_device_type()
    )


@contextlib.contextmanager
def without_fallback_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*falls back to the CPU")
        yield


def _draws_only_if_declared(example: Example) -> None:
    example.run(example.copies())
    if _C.random.get_state() != RANDOM_STATE and not example.schema["random"]:
        raise Mismatch("the call moved the random generator on")


def _dtype_cases(example: Example) -> Iterator[Case]:
    """Tensors that share a dtype change together."""
    tried = set()
    for described, tensor in zip(example.inputs, example.tensors, strict=True):
        declared = described.declared["dtypes"]
        others = [dtype for dtype in DType if dtype.is_floating and tensor.dtype.is_floating]
        for dtype in declared or others:
            if dtype is not tensor.dtype and (tensor.dtype, dtype) not in tried:
                tried.add((tensor.dtype, dtype))
                cause = "the kernel has no code for this dtype, or reads it as another"
                check = partial(_in_dtype, example, tensor.dtype, dtype, declared=bool(declared))
                yield Case(f"{described.name} of {dtype.name}", cause, check)


def _in_dtype(example: Example, old: DType, new: DType, *, declared: bool) -> None:
    def converted(tensors: Sequence[Tensor], dtype: DType) -> list[Tensor]:
        return [
            _C.exchange.converted(tensor, dtype, "cpu")
            if original.dtype is old and new in (described.declared["dtypes"] or [new])
            else tensor
            for tensor, original, described in zip(
                tensors, example.tensors, example.inputs, strict=True
            )
        ]

    changed = converted(example.copies(), new)
    same_values = converted(changed, old)
    try:
        found = example.run(changed)
    except REFUSALS as error:
        # Rounded values may leave the op's domain, and other arguments may not suit the dtype.
        if declared and isinstance(error, TypeError) and _NO_CODE_FOR_DTYPE.search(str(error)):
            raise
        return
    if old.is_floating and new.is_floating and not example.schema["random"]:
        example.compare(found, example.run(same_values))


def _layout_cases(example: Example) -> Iterator[Case]:
    def is_as_contiguous(which: int, layout: Callable[[Tensor], Tensor]) -> None:
        try:
            wanted = example.run(example.with_one(which, lambda x: _ops.assign(layout(x))))
        except REFUSALS:
            return  # Repeating a slice may leave the op's domain.
        example.compare(example.run(example.with_one(which, layout)), wanted)

    for which, described in enumerate(example.inputs):
        layouts = {"strided": _layouts.strided}
        if example.tensors[which].ndim > 0 and not described.is_written:
            layouts["broadcast"] = _layouts.repeated
        for kind, layout in layouts.items():
            check = partial(is_as_contiguous, which, layout)
            yield Case(f"{described.name} {kind}", NOT_CONTIGUOUS, check)


def _size_cases(example: Example) -> Iterator[Case]:
    tensors = example.copies()
    if leading := [tensor.shape[0] for tensor in tensors if tensor.ndim > 0]:
        emptied = [x[:0] if x.shape[:1] == leading[:1] else x for x in tensors]
        cause = "the kernel reads a first element, or divides by a size of 0"
        yield Case("empty inputs", cause, partial(_is_sound, example, emptied))
        alone = [x.flatten()[0] if x.size > 0 else x for x in tensors]
        cause = "the rule or the kernel reads an axis without checking the rank"
        yield Case("0-d inputs", cause, partial(_is_sound, example, alone))
    for which, described in enumerate(example.inputs if len(tensors) > 1 else []):
        if tensors[which].ndim > 0:
            cause = "the rule accepts shapes that differ, and the kernel does not broadcast them"
            check = partial(_is_sound, example, example.with_one(which, lambda x: x[:1]))
            yield Case(f"{described.name} with a first axis of 1", cause, check)


def _is_sound(example: Example, tensors: Sequence[Tensor | None]) -> None:
    """Either the op refuses these, or its results depend on their elements alone."""

    def results(byte: int) -> list[Tensor]:
        placed = [
            x if x is None or x.is_sparse() else _layouts.surrounded(x, byte) for x in tensors
        ]
        return example.run(placed)

    with contextlib.suppress(*REFUSALS):
        check_repeatable(results, [output["name"] for output in example.schema["outputs"]])


def fits_in_place(example: Example, in_place: Example) -> bool:
    targets = [
        x
        for x, described in zip(example.tensors, in_place.inputs, strict=True)
        if described.is_written
    ]
    outputs = example.run(example.copies())
    places = [
        place for place, out in enumerate(in_place.schema["outputs"]) if out["writes"] is not None
    ]
    return len(targets) == len(places) and all(
        (target.shape, target.dtype) == (outputs[place].shape, outputs[place].dtype)
        for target, place in zip(targets, places, strict=True)
    )


def _in_place_is_plain(example: Example, in_place: Example) -> None:
    if fits_in_place(example, in_place):
        example.compare(in_place.run(example.copies()), example.run(example.copies()))


def _shape_rule(example: Example) -> None:
    name, arguments = as_the_entry_sees(example.op, *example.filled(example.copies()))
    check_shape_rule(name, arguments, example.run(example.copies()))


def _as_a_program(example: Example) -> None:
    wanted = example.run(example.copies())

    def function(*tensors: Tensor) -> list[Tensor]:
        return example.call(tensors)

    def holds(program: Callable[..., Sequence[Tensor]]) -> None:
        # A second call shows what was taken for a constant, and is none.
        for _ in range(2):
            _C.random.set_state(*RANDOM_STATE)
            example.compare(program(*example.copies()), wanted)

    holds(jit.to_static(function, full_graph=True))
    if any(tensor.is_sparse() for tensor in example.tensors):
        return  # A saved program's inputs are dense.
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "op")
        try:
            jit.save(
                function, path, [jit.InputSpec([None] * x.ndim, x.dtype) for x in example.tensors]
            )
        except (jit.ConversionError, *REFUSALS) as error:
            if not NEEDS_A_CONSTANT.search(str(error)):
                raise
            jit.save(function, path, [jit.InputSpec.from_tensor(x) for x in example.tensors])
        holds(jit.load(path))


def _on_device(example: Example, place: str) -> None:
    with without_fallback_warnings():
        found = example.run([tensor.to(place) for tensor in example.copies()])
    if not example.schema["random"]:
        example.compare(found, example.run(example.copies()))
