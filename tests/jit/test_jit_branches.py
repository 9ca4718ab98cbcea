import contextlib
import math
import traceback
from dataclasses import dataclass

import pytest
from agreement import agree, const, ints, refused, signs, var

import oarlock as ol
from oarlock import jit


def test_a_branch_is_in_the_program_and_python_conditions_are_not():
    def f(x, double):
        if double:
            x = x * 2
        if x.sum() > 0:
            x = ol.exp(x)
        return x

    converted = agree(f, [(*args, True) for args in signs()])
    assert str(converted.program).count("if") == 1
    assert "jit__.if_(double" in converted.code


def test_short_circuit_returns_the_operand():
    agree(lambda x: (x.sum() > 0 and x * 2, x.sum() > 0 or "no", not x.sum() > 0))


def test_short_circuit_skips_what_would_raise():
    agree(
        lambda x, i: x[i] if 0 <= i < 2 and x[i] > 0 else x.sum(),
        [(var([1, -2]), ints(i)) for i in (0, 1, 7, -9)],
    )


def test_the_middle_of_a_chain_is_evaluated_once():
    def f(x):
        seen = []

        def middle():
            seen.append(1)
            return x.sum()

        return 0 < middle() < 4, len(seen)

    agree(f)


def test_walrus_in_a_right_operand():
    def f(x):
        y = x.min()
        if x.sum() > 0 and (y := x.max()) > 3:
            return y * 2
        return y

    agree(f)


@pytest.mark.parametrize(
    ("first", "second"),
    [(1, 2), (1, 0.5), (True, 1), (None, 3), ("a", "b"), (0.0, -0.0), ((1, 2), (1, 2, 3))],
)
def test_python_values_keep_their_type(first, second):
    def f(x):
        value = first if x.sum() > 0 else second
        return value, value is None, isinstance(value, int), type(value), value == first

    agree(f)


def test_ranks_dtypes_and_shapes_may_differ():
    def f(x):
        if x.sum() > 4:
            y = x.sum()
        elif x.sum() > 0:
            y = ol.concat([x, x])
        else:
            y = x.astype("int64")
        return y * 2, y.shape, y.ndim, y.dtype

    agree(f)


def test_a_number_or_a_tensor():
    def f(x):
        total = 0
        for value in x:
            if value > 1.5:
                total += value
        return total * 2

    agree(f)


def test_none_until_found():
    def f(x):
        best = None
        for value in x:
            if value > 0 and (best is None or value < best):
                best = value
        return best

    agree(f, [*signs(), (var([-1, -1]),)])


def test_a_tensor_picks_a_function_a_key_and_an_index():
    def f(x):
        step = ol.exp if x.sum() > 0 else (lambda v: v * x)
        key = "up" if x[0] > 2 else "down"
        return (
            step(x) * {"up": 2, "down": 3}[key],
            ["a", 2.5][x.argmax()],
            f"{key:>5}!",
            "-".join([key, "x"]),
        )

    agree(f)


def test_a_tensor_picks_which_list_is_changed():
    def f(x):
        high, low = [x], []
        target = high if x.sum() > 0 else low
        target.append(x * 2)
        return high, low, target is high

    agree(f)


def test_a_branch_changes_containers_and_objects_that_have_aliases():
    @dataclass
    class Box:
        value: object

    def f(x):
        table, items, box = {"k": x}, [x, 1], Box(x)
        everything = (table, items, box)
        if x.sum() > 0:
            table["k"] = x * 2
            items.reverse()
        else:
            box.value = None
        return everything

    agree(f)


def test_objects_made_in_both_branches_stay_shared():
    def f(x):
        if x.sum() > 0:
            first = second = [x]
        else:
            first = second = [-x]
        first.append(x * 3)
        return second

    agree(f)


def test_closures_made_in_branches():
    def f(x):
        def scaling(factor):
            return lambda v: v * factor

        step = scaling(x * 2) if x.sum() > 0 else scaling(x - 1)
        return step(x)

    agree(f)


def test_an_unassigned_variable_raises_only_on_its_path():
    def f(x):
        if x.sum() > 0:
            y = x * 2
        return y + 1

    agree(f, raises=True)


def test_returns_of_different_structure():
    def f(x):
        if x.sum() > 4:
            x = "gone"
            return {"big": x}
        if x.sum() < 0:
            if x[0] < -5:
                x = None
                return
        return x[0], [x]

    agree(f, [*signs(), (var([-9, 0]),)])


class Complaint(Exception):
    def __init__(self, code, *, detail):
        super().__init__(f"code {code}")
        self.detail = detail


def test_a_branch_that_is_not_taken_does_not_raise():
    def f(x):
        if x.sum() > 5:
            raise Complaint(3, detail=x * 2)
        if x.sum() < 0:
            return ol.matmul(x, ol.zeros([5, 5], "float64"))
        return x

    converted = agree(f, raises=True)
    with pytest.raises(Complaint, match="code 3") as caught:
        converted(var([6, 0]))
    assert caught.value.detail.tolist() == [12, 0]


def test_assert_raises_at_its_line_with_run_time_values():
    @jit.to_static
    def f(x):
        assert x.sum() > 0, f"the sum is {x.sum().item():.1f}"
        if x.max() > 9:
            raise ValueError(f"too big: {int(x.max())}")
        return x

    assert f(const([1, 2])).tolist() == [1, 2]
    with pytest.raises(AssertionError, match=r"the sum is -2\.0"):
        f(const([-3, 1]))
    with pytest.raises(ValueError, match="too big: 12") as caught:
        f(const([12, 1]))
    assert "raise ValueError" in traceback.extract_tb(caught.tb)[-1].line


def test_every_path_raises():
    def f(x):
        if x.sum() > 0:
            raise KeyError("k")
        raise IndexError

    agree(f, raises=True, traces=0)


def test_handlers_catch_what_python_decides():
    def f(x):
        try:
            y = ol.matmul(x, ol.zeros([5, 5], "float64"))
        except ValueError as error:
            y = x * len(type(error).__name__)
        if y.sum() > 0:
            try:
                return {}["missing"]
            except KeyError:
                return y + 1
        return y

    agree(f)


def test_a_handler_that_a_tensor_would_trigger_is_refused():
    @jit.to_static
    def f(x, i):
        try:  # here
            x[i]
        except IndexError:
            return x * 0
        return x

    assert f(const([1, 2]), ints(1)).tolist() == [1, 2]
    with refused("if statement instead"):
        f(const([1, 2]), ints(5))


def test_try_else_and_finally_around_a_return():
    def f(x):
        notes = []
        try:
            if x.sum() > 0:
                return x, notes
        except KeyError:
            notes.append(x * 5)
        else:
            notes.append(x * 2)
        finally:
            notes.append(x * 3)
        return -x, notes

    agree(f)


def test_return_inside_with_restores_the_gradient_mode():
    def f(x):
        with ol.no_grad():
            if x.sum() > 4:
                return x * 2
        return x * 3

    agree(f)


def test_gradients_turned_back_on_inside_a_branch_or_a_loop():
    def f(x):
        y = z = x * 2
        with ol.no_grad():
            if x.sum() > 0:
                with ol.enable_grad():
                    y = y * x
            while z.abs().sum() < 9:
                with ol.enable_grad():
                    z = z * 3
        return y, z

    agree(f)


def test_a_variable_that_no_path_has_assigned():
    def f(x, flag):
        if flag:
            y = x
        if not flag:
            return y

    agree(f, [(var([1]), False)], raises=True, traces=0)


def test_match_on_a_value_that_a_tensor_picks():
    def f(x):
        match ("pair", x, x) if x.sum() > 0 else None:
            case ("pair", a, b):
                return a * b
            case None:
                x = x + 1
        return x

    agree(f)


def test_builtins_on_tensors():
    def f(x):
        a, b = x
        count = int(a) + round(float(b))
        return (
            (max(a, b), min(count, 3), any(v > 4 for v in x), all([a > 0, b > 0])),
            (count in (3, 4), divmod(count, 2), 2**count, abs(count) / 2, bool(a), x.tolist()),
            (math.isnan(a), math.isinf(b.item() * 1e308), math.isfinite(count), math.floor(b)),
            ol.to_tensor([count, 1]),
        )

    agree(f)


def test_division_by_a_run_time_zero():
    agree(lambda x: 1 // (int(x[0]) - 1), raises=True)


def test_recursion_that_a_tensor_ends_is_refused():
    def halve(x):
        return x if x.sum() < 1 else halve(x / 2)  # here

    with refused("while loop"):
        jit.to_static(halve)(var([9]))


def test_conditional_keys_are_refused():
    def f(x):
        table = {}
        if x.sum() > 0:  # here
            table["k"] = x
        return table

    with refused("Put each key in beforehand"):
        jit.to_static(f)(var([1]))


def test_suppress_is_a_handler():
    @jit.to_static
    def f(x, i):
        with contextlib.suppress(IndexError):  # here
            x[i]
            x = x * 2
        return x

    assert f(const([1, 2]), ints(1)).tolist() == [2, 4]
    with refused("if statement instead"):
        f(const([1, 2]), ints(5))


def test_a_run_time_bool_is_not_matched_by_identity():
    def f(x):
        match bool(x > 0), 1:  # here
            case True, _:
                return x
        return -x

    with refused("Python number"):
        jit.to_static(f)(const(1))


def test_sparse_tensors():
    def f(x):
        sparse = ol.diag(x.detach()).to_sparse_coo(2)
        picked = sparse.detach() if x.sum() > 0 else ol.sparse.relu(sparse)
        return picked.to_dense() * x

    agree(f)
