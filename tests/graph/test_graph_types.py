"""Inferred types say all that they can, and nothing that a run contradicts."""

from pathlib import Path

import pytest

import oarlock
from oarlock import _C, jit, nn
from oarlock.jit._ir import Type, compile_program, infer_types
from tests.graph.building import block_of, noise, tensor
from tests.graph.test_graph_random_programs import SHAPES, RandomProgram, interpret


def like(*shape, dtype="float32"):
    return _C.tracing.placeholder(shape, dtype, "cpu")


def result_type(write, *inputs):
    """As it is printed, with the names of the inputs' sizes."""
    main = block_of(lambda b, *params: b("defined", write(b, *params), "result"), len(inputs))
    last = compile_program(main, inputs).source().splitlines()[-2]
    return last.partition(" = ")[0].partition(": ")[2]


def rows(b, x):
    return b("tensor.dim", x, 0)


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (lambda b, x, y: b("tanh", b("transpose", x, [1, 0])), "float32[6, n0]"),
        (lambda b, x, y: b("matmul", x, y, False, True), "float32[n0, n1]"),
        (lambda b, x, y: b("reshape", x, [-1, 2, 3]), "float32[n0, 2, 3]"),
        (lambda b, x, y: b("full", [rows(b, y), rows(b, x)], True), "bool[n1, n0]"),
        (lambda b, x, y: b("subscript", x, ":,#:", [2]), "float32[n0, 4]"),
        (lambda b, x, y: b("list.unpack", b("chunk", y, 2, 1), outputs=2)[1], "float32[n1, 3]"),
        (lambda b, x, y: b("add_", x, y), "float32[n0, 6]"),
        (lambda b, x, y: b("num.truediv", rows(b, x), 2), "float"),
        (lambda b, x, y: b("tensor.item", b("any", x)), "bool"),
        # In each of these, some run has a size that is none of the inputs'.
        (lambda b, x, y: b("add", x, y), "float32[n2, 6]"),
        (lambda b, x, y: b("concat", (x, x)), "float32[n2, 6]"),
        (lambda b, x, y: b("subscript", x, ":#", [10**9]), "float32[n2, 6]"),
        (lambda b, x, y: b("subscript", x, ":#", [rows(b, y)]), "float32[n2, 6]"),
        (lambda b, x, y: b("reshape", x, [rows(b, y), -1]), "float32[n2, n3]"),
        (lambda b, x, y: b("expand", x, [b("num.add", rows(b, y), 1), 6]), "float32[n2, 6]"),
        (lambda b, x, y: b("num.pow", 2, b("num.neg", rows(b, x))), ""),
        (lambda b, x, y: b("python.call", print, x), ""),
    ],
)
def test_a_node_keeps_the_names_that_it_must(write, expected):
    assert result_type(write, like(None, 6), like(None, 6)) == expected


def repeated(initial, body):
    return lambda b, x: b.repeat(rows(b, x), [initial(b, x)], lambda b, i, y: [body(b, x, y)])[0]


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (lambda b, x: b.branch(x, lambda b: x, lambda b: b("neg", x)), "float32[n0, 2]"),
        (lambda b, x: b.branch(x, lambda b: x, lambda b: b("full", [3, 2], 0.0)), "float32[n1, 2]"),
        (lambda b, x: b.branch(x, lambda b: x, lambda b: None), "float32[n0, 2] | None"),
        (lambda b, x: b.branch(x, lambda b: x, lambda b: b("sum", x)), ""),
        (lambda b, x: b.branch(x, lambda b: 1, lambda b: 0.5), ""),
        (repeated(lambda b, x: x, lambda b, x, y: b("sin", y)), "float32[n0, 2]"),
        (repeated(lambda b, x: x, lambda b, x, y: b("concat", (x, y))), "float32[n1, 2]"),
        (repeated(lambda b, x: x, lambda b, x, y: b("cast", y, "int32")), ""),
        (repeated(lambda b, x: (), lambda b, x, y: b("list.append", y, x)), "list[float32[n0, 2]]"),
        (
            repeated(lambda b, x: (), lambda b, x, y: b("list.append", y, b("nonzero", x))),
            "list[int64[?, 2]]",
        ),
    ],
)
def test_branches_and_loops_give_what_holds_on_every_path(write, expected):
    assert result_type(write, like(None, 2)) == expected


def test_a_tensor_that_is_reshaped_in_place_has_no_shape_under_any_name():
    def write(b, x):
        made = b("neg", x)
        b("oarlock.reshape_", b("list.get", (made,), 0), [3, 2])
        return made

    assert result_type(write, like(2, 3)) == ""


def test_writes_are_followed_through_views_lists_and_loops():
    def write(b, x):
        base, copy, other = b("neg", x), b("assign", x), b("sin", x)
        sibling = b("flatten", base)
        (views,) = b.repeat(x, [()], lambda b, i, found: [b("list.append", found, sibling)])
        b("add_", b("list.get", views, 0), other)
        return [base, sibling, copy, other, x]

    main = block_of(write)
    written = infer_types(main).written
    assert [value in written for value in main.results] == [True, True, False, False, False]


def check_holds(type_, value, sizes):
    if isinstance(value, list):
        assert type_.kind == Type.Kind.LIST
        items = type_.items * len(value) if type_.any_length else type_.items
        for item_type, item in zip(items, value, strict=True):
            check_holds(item_type, item, sizes)
    elif isinstance(value, oarlock.Tensor) and type_.sizes is not None:
        assert type_.dtype == value.dtype
        for size, real in zip(type_.sizes, value.shape, strict=True):
            assert size is None or real == (
                sizes.setdefault(size, real) if type(size) is str else size
            )


def test_no_run_of_a_random_program_contradicts_its_types():
    shaped = 0
    for seed in range(100):
        main = RandomProgram(seed).main
        models = [like(16, 16), like(16), None, *(like(*[None] * len(s)) for s in SHAPES)]
        types, values, sizes = infer_types(main, models).types, {}, {}
        interpret(main, [noise(16, 16), noise(16), 2, *(noise(*s) for s in SHAPES)], values)
        for value, held in values.items():
            check_holds(types[value], held, sizes)
            shaped += types[value].sizes is not None
    assert shaped > 1000


def test_inputs_and_weights_that_break_their_types_still_run():
    weight = tensor([1, 2])
    program = compile_program(block_of(lambda b, x: b("add", x, weight)), [like(2)])
    assert "float32[2] = " in str(program)
    assert program(tensor([[1], [2]], "int64"))[0].tolist() == [[2, 3], [3, 4]]
    weight.cast_("float64")
    assert program(tensor([1, 1]))[0].dtype == oarlock.float64
    assert "float32" not in str(program)


def test_converted_and_loaded_programs_show_their_types():
    converted = jit.to_static(nn.Linear(4, 2), [jit.InputSpec([None, 4])])
    converted(noise(3, 4))
    assert ": float32[n0, 2] = " in str(converted.forward.program)
    released = jit.load(Path(__file__).parent / "samples" / "version_1")
    assert ": float32[n0, 2]" in released.program().splitlines()[0]
