import itertools

import pytest
from agreement import agree, const, ints, refused, var

import oarlock as ol
from oarlock import jit


def counts(*numbers):
    return [(var([0.5, -1.5]), ints(n)) for n in numbers or (3, 0, 1, 5)]


def sizes(*numbers):
    return [(var([[i - 1.0, 2.0 - i] for i in range(n)]),) for n in numbers or (2, 5, 1)]


ANY_ROWS = [jit.InputSpec([None, 2], "float64")]


def test_ranges_with_run_time_bounds():
    def f(x, n):
        visited = [*list(range(n, -2, -2)), 99]
        for i, j in enumerate(reversed(range(1, n)), 1):
            x = x + i * j
        return x, visited, len(range(n - 2))

    agree(f, counts())


def test_the_target_outlives_the_loop():
    def f(x, n):
        for i in range(n):  # noqa: B007
            x = x * 2
        return i

    agree(f, counts(), raises=True)


def test_a_number_that_becomes_a_float_and_then_a_tensor():
    def f(x, n):
        total, scale = 0, 1
        for _ in range(n):
            total = total + x * scale
            scale = scale / 2
        return total, scale

    agree(f, counts())


def test_shapes_grow_and_depend_on_data():
    def f(x, n):
        while x.shape[0] < n + 2:
            x = ol.concat([x, x[x > 0] * 2])
        return x, x.shape

    agree(f, counts())


def test_variables_swap():
    def f(x, n):
        a, b, first, second = x, x * 2, "p", "q"
        for _ in range(n):
            a, b, first, second = b, a + b, second, first
        return a, first

    agree(f, counts())


def test_a_cache_of_lists_that_starts_as_none():
    def step(x, cache):
        grown = []
        for layer in range(2):
            key = ol.unsqueeze(x * (layer + 1), 0)
            grown.append((key if cache is None else ol.concat([cache[layer][0], key]), layer))
        return grown[-1][0].mean(axis=0), grown

    def f(x, n):
        cache = None
        for _ in range(n):
            x, newer = step(x, cache)
            cache = newer
        return x, cache

    agree(f, counts())


def test_lists_that_grow():
    def f(x, n):
        rows, pairs, rebuilt, labels = [x], [], (), []
        for i in range(n):
            rows.append(rows[-1] * rows[0])
            pairs.append((i, {"sum": x.sum() * i}))
            rebuilt = (*rebuilt, x + i)
            if i % 2:
                labels.append("odd")
            else:
                labels += ["even"]
        rows.append(x * 7)
        return ol.concat(rows), pairs, rebuilt, labels, len(rows), sum(rows), rows[1:-1], not pairs

    agree(f, counts())


def test_a_list_as_a_stack():
    def f(x, n):
        pending, total = [x * i for i in range(n)], x
        if pending:
            pending[0] = x + 1
        while pending:
            total = total * 0.5 + pending.pop()
        return total

    agree(f, counts())


def test_a_comprehension_that_a_tensor_filters():
    def f(x):
        kept = [a * b for a, b in x if a > 0]
        return [v + 1 for v in kept], kept == [], ol.to_tensor([int(v) for v in kept], "int64")

    agree(f, sizes(), input_spec=ANY_ROWS)


def test_one_program_for_every_size():
    def f(x):
        rows, columns = x.shape
        assert x.shape == [rows, 2]
        total = x.reshape([rows * columns]).sum() / len(x) + ol.ones([rows, 1], "float64")
        for index, (row, weight) in enumerate(zip(x, [3, 4, 5], strict=False)):
            total = total + row * weight * index
        return total if rows > 1 else x[: rows - 1], x.size

    agree(f, sizes(), input_spec=ANY_ROWS)


def test_break_continue_else_and_return_in_nested_loops():
    def f(x, n):
        for i in range(n):
            if i == 1:
                continue
            for j in range(3):
                x = x + j
                if x.sum() > 25:
                    return x * 100
                if x.sum() > 4 + i:
                    break
            else:
                continue
            x = x * 1.5
            if i == 3:
                break
        else:
            x = -x
        return x

    agree(f, [*counts(), (var([20, 1]), ints(4))])


def test_while_true():
    def f(x, n):
        while True:
            x, n = x * 2, n - 1
            if n <= 0:
                return x

    agree(f, counts())


@pytest.mark.parametrize("source", [lambda: range(100000), itertools.count])
def test_a_long_python_loop_that_a_tensor_ends_is_not_unrolled(source):
    def f(x, n):
        for i in source():
            x = x + i
            if i >= n:
                break
        return x, i

    assert len(str(agree(f, counts()).program).splitlines()) < 100


def test_it_is_unrolled_when_the_body_needs_a_python_counter():
    def f(x, n):
        for i in range(12):
            x = x + len(f"{i}")
            if i >= n * 3:
                break
        return x

    agree(f, counts())


def test_a_tensor_stops_a_generator_with_its_side_effects():
    def f(x, n):
        made = 0

        def steps():
            nonlocal made
            for step in (ol.exp, ol.tanh, ol.abs):
                made += 1
                yield step

        for step in steps():
            x = step(x)
            if made > n:
                break
        return x, made

    agree(f, counts())


def test_a_run_time_counter_indexes_layers():
    layers = ol.nn.LayerList([ol.nn.Tanh(), ol.nn.ReLU(), ol.nn.Sigmoid()])

    def f(x, n):
        for i in range(n):
            x = layers[i](x)
        return x

    agree(f, counts(), raises=True)


def test_writes_through_views_in_a_loop():
    def f(grid, n):
        for i in range(n):
            row = grid[i]
            row.add_(ol.to_tensor([1.0, 2.0], "float64").add_(row))
        return grid

    agree(f, [(const([[1, 2], [3, 4]]), ints(n)) for n in (1, 2, 0)])


def test_a_string_that_keeps_growing_is_refused():
    def f(n):
        text = ""
        for _ in range(n):  # here
            text += "a"
        return text

    with refused("new form in every round"):
        jit.to_static(f)(ints(2))


def test_an_iterator_cannot_advance_on_one_path():
    def f(x):
        scales = iter([2, 3])
        if x.sum() > 0:
            x = x * next(scales)  # here
        return x * next(scales)

    with refused("Make a list"):
        jit.to_static(f)(var([1]))


def test_an_iterator_cannot_be_resumed_after_a_tensor_stopped_it():
    def f(x):
        scales = iter([2, 3, 4])
        for scale in scales:
            if x.sum() > scale:
                break
        return list(scales)  # here

    with refused("Make a list"):
        jit.to_static(f)(var([1]))


@pytest.mark.parametrize(
    "use", [sorted, str, lambda rows: max(*rows), lambda rows: rows.index(0), lambda r: r.reverse()]
)
def test_other_uses_of_a_growing_list_are_refused(use):
    def f(x, n):
        return use([x * i for i in range(n)])

    with pytest.raises(jit.ConversionError, match="length of this list"):
        jit.to_static(f)(var([1]), ints(2))


def test_a_list_that_each_round_replaces_is_traced_once():
    def f(x, n):
        caches = [(x, x)] * 2
        for _ in range(n):
            caches = [(ol.exp(k), v + w) for (k, v), w in zip(caches, (1, 2), strict=True)]
        return caches

    assert str(agree(f, counts(2, 0, 1)).program).count("exp(") == 2


@pytest.mark.parametrize(
    "use",
    [lambda old, new: new.append(0) or len(old), lambda old, new: new is old, lambda old, new: old],
)
def test_a_replaced_list_is_still_the_old_one_after_no_rounds(use):
    def f(x, n):
        rows = first = []
        for i in range(n):
            rows = rows + [x * i]  # noqa: RUF005
        for a, b in zip(rows, (2, 3), strict=False):
            x = x + a * b
        return x, use(first, rows), rows

    converted = agree(f, counts())
    _, old, new = converted(var([1, 2]), ints(0))
    assert old is new or not isinstance(old, list)


def test_generator_arguments_with_run_time_lengths():
    agree(
        lambda x, n: (sum(x * i for i in range(n)), max((i % 3 for i in range(n)), default=None)),
        counts(),
    )


def test_loops_that_python_would_unroll_without_end():
    def until_it_raises(x, n):
        while True:
            n = n - 1
            assert n > -1500

    def very_long(x, n):
        for i in range(30000):
            n = n + i
        return n, i

    agree(until_it_raises, counts(1), raises=True)
    assert len(str(agree(very_long, counts(1)).program).splitlines()) < 2000


def test_many_rows_and_a_break():
    def f(x):
        total = 0.0
        for row in x:
            total += row[0].item()
            if total > 40:
                break
        return total, row

    assert len(str(agree(f, sizes(200, 200)).program).splitlines()) < 100


def test_a_grown_list_is_read_at_any_position():
    def f(count, index):
        items = [const(10), const(11)]
        for position in range(count):
            items.append(items[position] + items[-1])
        items.append(const(-1))
        return items[index:], items[:index], items[-3:-1], items[index]

    agree(f, [(ints(count), ints(at)) for count in (0, 2) for at in range(-7, 7)], raises=True)


def test_a_loop_pops_from_a_list_that_it_is_given():
    def f(items, count):
        for _ in range(count):
            items.pop()

    agree(f, [([1, 2, 3], ints(count)) for count in (0, 2, 1, 3, 4)], raises=True)


def test_a_range_whose_step_turns_out_zero():
    agree(lambda step: list(range(0, 5, step)), [(ints(2),), (ints(0),)], raises=True)


def test_a_loop_extends_a_list_by_one_that_it_chooses():
    def f(items, count):
        last = []
        if count > 0:
            for _ in range(count):
                items.extend(last + [2])  # noqa: RUF005
                last = [1]
        return last

    agree(f, [([0], ints(count)) for count in (3, 0)])


def test_a_slice_of_an_empty_list():
    agree(lambda start: [][int(start) :], [(ints(1),)])


def test_a_loop_that_may_leave_a_chosen_list_in_its_variable():
    def f(x, count):
        first = second = [x]
        if x > 1:
            first = second = [x * 2]
        for _ in range(count):
            second = [x * 3]
        second[0] = x * 5
        return first[0]

    agree(f, [(const(x), ints(count)) for x in (1, 2) for count in (0, 1)])


def test_lists_that_a_loop_makes_one_are_returned_as_one():
    def f(x, count):
        a, b, c = [x], [x + 1], [x + 2]
        for _ in range(count):
            a = c = [x * 2]
        return (a, b) if x > 0 else (b, c)

    agree(f, [(const(x), ints(count)) for x in (1, -1) for count in (0, 2)])
