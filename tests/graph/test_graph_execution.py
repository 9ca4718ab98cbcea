import gc
import signal
import threading
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import oarlock
from oarlock import _C
from oarlock.jit._ir import UNDEFINED, Block, Location, Node, Value, compile_program
from tests.graph.building import block_of, noise, program_of, tensor

HERE = Location("model.py", 12, "forward")


def test_attributes_may_be_computed_at_run_time():
    def write(b, x, rows, factor):
        columns = b("num.floordiv", b("tensor.numel", x), b("tensor.item", rows))
        return b("scale", b("reshape", x, [rows, columns]), factor)

    program = program_of(write)
    for size, rows in [(6, 2), (12, 4)]:
        (y,) = program(tensor(range(size)), tensor(rows, "int64"), 0.5)
        assert y.tolist() == (np.arange(size).reshape(rows, -1) * 0.5).tolist()


def test_a_captured_tensor_as_an_attribute_is_read_on_every_run():
    factor = tensor(2)
    program = program_of(lambda b, x: b("scale", x, factor))
    assert program(tensor([1]))[0].tolist() == [2]
    factor.set_value(np.float32(5))
    assert program(tensor([1]))[0].tolist() == [5]


@pytest.mark.parametrize("dtype", ["bool", "int32", "int64", "float32", "float64"])
@pytest.mark.parametrize("number", [True, 3, 0.1])
def test_numbers_are_weak(dtype, number):
    x = tensor([0, 1], dtype)
    (y,) = program_of(lambda b, x, n: b("multiply", n, x))(x, number)
    assert (y.dtype, y.tolist()) == ((number * x).dtype, (number * x).tolist())


def test_results_keep_their_identity():
    weight, x = tensor([1]), tensor([2])

    def write(b, x):
        y = b("add", x, weight)
        return [b("add_", x, 1), weight, y, (y, x)]

    written, captured, y, pair = program_of(write)(x)
    assert written is x and captured is weight and pair[0] is y and pair[1] is x
    assert (x.tolist(), y.tolist()) == ([3], [3])


def test_a_loop_may_swap_its_values_and_change_their_type():
    def write(b, count, x):
        return b.repeat(count, [0, 1], lambda b, i, p, q: [q, b("num.add", p, x)])

    program = program_of(write)
    assert program(0, tensor([10])) == (0, 1)
    first, second = program(1, tensor([10]))
    assert (first, second.tolist()) == (1, [10])
    assert [each.tolist() for each in program(3, tensor([10]))] == [[11], [20]]


def test_appending_leaves_the_old_list_alone():
    def write(b, x):
        old = b("list.make", x)
        return [b("list.append", old, 1), b("list.append", old, 2), b("list.append", (0,), x)]

    program = program_of(write)
    assert program(7) == program(7) == ([7, 1], [7, 2], [0, 7])


def test_a_list_grows_without_copies_inside_a_branch():
    def step(b, index, items):
        odd = b("num.mod", index, 2)
        return [b.branch(odd, lambda b: b("list.append", items, index), lambda b: items)]

    # With a copy for each item, this would move a terabyte.
    (items,) = program_of(lambda b, count: b.repeat(count, [()], step))(400_000)
    assert items == list(range(1, 400_000, 2))


def test_values_are_freed_at_their_last_use():
    in_use = []

    def measure():
        in_use.append(_C.host_memory_stats()["in_use"])

    def write(b, x):
        for _ in range(5):
            x = b("flip", x, [0])
            b("python.call", measure, outputs=0)
        return x

    x = oarlock.zeros([1 << 20])
    measure()
    program_of(write)(x)
    assert {round((bytes_ - in_use[0]) / (4 << 20)) for bytes_ in in_use[1:]} == {1}


def test_undefined_values_pass_until_they_are_used():
    def write(b, assign, use):
        maybe = b.branch(assign, lambda b: 5, lambda b: UNDEFINED)
        return b.branch(use, lambda b: b("defined", maybe, "offset"), lambda b: 0)

    program = program_of(write)
    assert (program(True, True), program(False, False)) == ((5,), (0,))
    with pytest.raises(UnboundLocalError, match="'offset'"):
        program(False, True)


def test_an_error_of_an_op_has_the_type_of_eager_and_the_line_of_the_user():
    program = program_of(lambda b, x, y: b("add", x, y, location=HERE))
    with pytest.raises(ValueError) as eager:
        noise(2) + noise(3)
    with pytest.raises(ValueError) as raised:
        program(noise(2), noise(3))
    assert str(raised.value) == f'{eager.value}\n  File "model.py", line 12, in forward'
    frame = traceback.extract_tb(raised.tb)[-1]
    assert (frame.filename, frame.lineno, frame.name) == ("model.py", 12, "forward")


def test_raise_takes_any_class():
    class TooLarge(ArithmeticError):
        pass

    program = program_of(lambda b, n: b("raise", TooLarge, "got ", n, outputs=0, location=HERE))
    with pytest.raises(TooLarge, match=r"^got 2\.5$") as raised:
        program(2.5)
    assert traceback.extract_tb(raised.tb)[-1].lineno == 12


def test_recording_is_set_for_each_node_and_restored_after_an_error():
    def write(b, x, y):
        return [b("exp", x), b("exp", x, record=True), b("add", x, y, record=False)]

    program, x = program_of(write), noise(2, grad=True)
    assert [y.stop_gradient for y in program(x, x)] == [False, False, True]
    with oarlock.no_grad():
        assert [y.stop_gradient for y in program(x, x)] == [True, False, True]
    with pytest.raises(ValueError):
        program(x, noise(3))
    assert oarlock.is_grad_enabled()


def test_detach_and_stop_gradient():
    def write(b, x):
        y = b("tensor.detach", x)
        was_stopped = b("tensor.stop_gradient", y)
        b("tensor.set_stop_gradient", y, False, outputs=0)
        return [y, b("multiply", x, y), was_stopped]

    x = tensor([3], grad=True)
    y, product, was_stopped = program_of(write)(x)
    product.sum().backward()
    assert (x.grad.tolist(), y.grad.tolist(), was_stopped) == ([3], [3], True)


def test_python_calls_get_their_constants_as_they_are():
    marker = (1, 2**70)
    program = program_of(
        lambda b, x: b("python.call", lambda *a: (a[0] is marker, a[1]), marker, x)
    )
    assert program(4) == ([True, 4],)


def test_a_program_that_refers_to_its_owner_is_collected():
    class Owner:
        def __call__(self):
            pass

    def make():
        owner = Owner()
        owner.program = program_of(lambda b: b("python.call", owner))
        return weakref.ref(owner)

    reference = make()
    gc.collect()
    assert reference() is None


def test_an_endless_loop_lets_other_threads_run_and_stops_on_ctrl_c():
    program = program_of(lambda b: b.loop(True, [], lambda b: True))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
            program()
    finally:
        signal.signal(signal.SIGINT, previous)


def test_threads_share_a_program():
    def write(b, x, count):
        return b.repeat(count, [x], lambda b, i, y: [b("add", b("multiply", y, 1.0), i)])

    program = program_of(write)
    x = oarlock.zeros([1 << 17])  # Large enough for kernels to give up the GIL.
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda count: program(x, count)[0], range(24)))
    assert [set(y.numpy()) for y in results] == [{sum(range(count))} for count in range(24)]


def test_a_program_follows_the_default_device():
    program = program_of(lambda b, x: b("multiply", b("add", x, b("full", [2], 1.0)), 2))
    for place in ("cpu", "npu:1", "cpu"):
        with oarlock.device_guard(place):
            (y,) = program(tensor([1, 2]))
        assert (y.place, y.tolist()) == (place, [4, 6])


def test_lists_cannot_nest_without_limit():
    program = program_of(lambda b, n: b.repeat(n, [0], lambda b, i, inner: [(inner,)]))
    assert program(2) == ([[0]],)
    with pytest.raises(ValueError, match="nest at most"):
        program(1_000_000)


def escaping_value(b, x):
    inner = []
    b.branch(x, lambda b: inner.append(b("neg", x)) or 0, lambda b: 0)
    return inner[0]


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda b: b("no_such_op"), "no op called 'no_such_op'"),
        (lambda b: b("neg", Value("lost")), "%lost is used where it is not defined"),
        (escaping_value, "used where it is not defined"),
        (lambda b, x: b("neg", x, x), "needs 1 inputs, but has 2"),
        (lambda b, x: b("neg", x, outputs=2), "needs 1 outputs, but has 2"),
        (lambda b: b("num.add", 1), "needs 2 inputs, but has 1"),
        (lambda b, x: b.branch(x, lambda b: 1, lambda b: [1, 2]), "needs 1 block results"),
        (lambda b, x: b.loop(x, [1], lambda b, y: y), "needs 2 block results"),
        (lambda b, x: b.nodes.append(Node("neg", [x], [x])), "defined twice"),
    ],
)
def test_a_malformed_program_is_refused(write, message):
    with pytest.raises(ValueError, match=message):
        program_of(write)


def test_a_block_that_contains_itself_is_refused():
    block = Block()
    block.nodes.append(Node("if", [True], [], [block, Block()]))
    with pytest.raises(ValueError, match="nest at most"):
        compile_program(block)


def test_python_cannot_make_an_empty_program():
    for cls in (_C.graph.Program, _C.graph.SavedProgram):
        with pytest.raises(TypeError):
            cls.__new__(cls)


def test_the_text_form():
    weight = noise(3)

    def write(b, x):
        x.name = "x"
        y = b("multiply", x, weight, location=HERE, record=False)
        return b.branch(b("sum", y), lambda b: b("reshape", y, [-1, 1]), lambda b: None)

    assert compile_program(block_of(write)).source().splitlines() == [
        "program(%x):",
        "  %0 = multiply(%x, @1:float32[3]) [no_grad]  # model.py:12",
        "  %2 = sum(%0)",
        "  %3 = if(%2)",
        "    then:",
        "      %4 = reshape(%0, [-1, 1])",
        "      yield %4",
        "    else:",
        "      yield None",
        "  return %3",
    ]
