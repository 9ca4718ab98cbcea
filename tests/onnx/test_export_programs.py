"""Branches, loops, lists and writes, in ONNX Runtime against eager."""

import inspect
import itertools
import math

import numpy as np
import pytest

import oarlock as ol
from oarlock import jit, nn
from oarlock.nn import functional as F
from tests.onnx.exporting import Exported, noise, spec

MATRIX_AND_COUNT = [spec(None, 3), spec(dtype="int64")]


def early_returns(x, n):
    if n > 2:
        return x * 2, 1
    if x.sum() > 0 and n > 0:
        return x[:1], x.shape[0]
    return -x, int(n) // 2


def nested_loops(x, n):
    total, steps = ol.zeros([3]), 0
    for row in x:
        if row[0] > 1:
            continue
        while steps < n:
            total, steps = ol.tanh(total + row), steps + 1
            if total[1] > 0.5:
                break
    return total, steps


def variable_of_the_loop_alone(x, n):
    for i in range(n + 1):
        last = x[: i + 1]
    return last


def growing_lists(x, n):
    rows, pairs = [x[0]], []
    for i in range(n):
        if i != 1:
            rows.append(rows[-1] * 2)
        pairs.append((i, x[:i]))
    weighted = ol.stack([x.sum()] + [part.sum() * i for i, part in pairs])
    return ol.stack(rows), ol.concat(rows[::-2]), len(rows), weighted, rows


def edited_lists(x, n):
    rows = list(x)
    rows[n % len(rows)] = rows[0] + 1
    rows += rows[1:]
    taken = rows.pop(-1 - n % len(rows))
    return ol.stack([taken, *rows]), [x, x + 1, x * 3][n % 3]


def numbers(x, n):
    k, r = int(n) - 2, x[0, 0].item()
    whole = k // 3, k % -3, -k >> 1, abs(k) ** 2, k ^ 5, max(k, 0), round(r), math.isqrt(k + 2)
    return *whole, r // 0.3, r % 0.3, k / 4, math.sqrt(abs(r)), k < r, math.copysign(2, r)


def writes_through_views(x, n):
    y = x * 1
    column, flat, turned = y[:, 1], y.reshape([-1]), y.t()
    first, _ = y.split([1, 2], 1)
    column.add_(10)
    before = flat * 1
    turned[2, ::2] = n
    first.fill_(-1)
    y[y > 10] = 0.5
    y[0].reshape([1, 3])[0, :2] *= 3
    return y, column, flat, before, turned, y.diagonal()


def writes_on_some_paths(x, n):
    cache, total = ol.zeros([4, 3]), ol.zeros([3])
    seen = cache[1]
    for i in range(n):
        total.add_(seen)
        cache[i] = x[i % x.shape[0]]
        if total.sum() > 0:
            cache[0].scale_(2)
    return cache, total, seen


def writes_to_what_a_loop_makes(x, n):
    state, history = x * 1, [x]
    for _ in range(n):
        state = ol.sin(state)
        state.add_(1)
        history.append(state)
    return ol.concat(history)


def writes_to_an_input(x, n):
    x[0] += n
    return x.sum(0)


def composites_at_any_size(x, n):
    image = x.reshape([1, 1, -1, 3]).tile([2, 4, 1, 1])
    normed = F.pixel_shuffle(F.group_norm(image, 2), 2)
    return normed, ol.einsum("ij,kj->ik", x, x), ol.kron(x, x), x.repeat_interleave(2, 0)


@pytest.mark.parametrize(
    "function",
    [
        early_returns,
        nested_loops,
        variable_of_the_loop_alone,
        growing_lists,
        edited_lists,
        numbers,
        writes_through_views,
        writes_on_some_paths,
        writes_to_what_a_loop_makes,
        writes_to_an_input,
        composites_at_any_size,
    ],
)
def test_one_model_serves_every_size_and_path(function, tmp_path):
    model = Exported(function, tmp_path, MATRIX_AND_COUNT)
    for rows, count in itertools.product((1, 2, 5), range(5)):
        model.check(noise(rows, 3, seed=count), count)


def test_what_raises_in_eager_fails_the_run(tmp_path):
    def checked(x, n):
        assert x.shape[0] > 1, "too few rows"
        for i in range(n):
            if i == 3:
                raise KeyError(f"no room for {i}")
        _ = 1 // int(n)
        return x

    model = Exported(checked, tmp_path, MATRIX_AND_COUNT)
    model.check(noise(2, 3), 3)
    failures = [(1, 1, "AssertionError: too few rows"), (2, 4, "KeyError"), (2, 0, "ZeroDivision")]
    for rows, count, message in failures:
        with pytest.raises(Exception, match=message):
            model(noise(rows, 3), count)


def test_a_composite_that_would_take_other_steps_fails_the_run(tmp_path):
    model = Exported(lambda x, y: ol.tensordot(x, y, 1), tmp_path, [spec(2, None), spec(None, 2)])
    model.check(noise(2, 5), noise(5, 2))
    with pytest.raises(Exception, match="converted for equal sizes"):
        model(noise(2, 1), noise(5, 2))


def no_such_node(x, n):
    return ol.linalg.svdvals(x) + 1  # here


def no_such_part(x, n):
    return ol.linalg.inv(x[:3])  # here


def draws(x, n):
    return x + ol.rand([3])  # here


def calls_python(x, n):
    print(x)  # here
    return x


def steps_depend_on_elements(x, n):
    return ol.linalg.matrix_exp(x[0].tile([3, 1]))  # here


def write_that_may_reach_another(x, n):
    y = x * 1
    chosen = y if n > 0 else x
    chosen.add_(1)
    return y * 2  # here


def write_that_reaches_the_next_round(x, n):
    first = current = x * 1
    for _ in range(n):
        x = x + first  # here
        current.add_(1)
        current = current * 2
    return x


def write_to_an_item_of_a_list(x, n):
    y, rows = x * 1, []
    for _ in range(n):
        rows.append(y)
    y.add_(1)
    return ol.stack(rows)  # here


def reshape_that_may_copy(x, n):
    y = x * 1
    y.t().reshape([-1]).fill_(0)
    return y + 1  # here


COUNTER = ol.zeros([1])
STATE = jit.State(ol.zeros([1]))


def keeps_count(x, n):
    COUNTER.add_(1)  # here
    return x


def keeps_state(x, n):
    return x + STATE.value  # here


def streams(x, n):
    jit.emit("row", x)  # here
    return x


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (no_such_node, "svdvals cannot be exported to ONNX: there is no mapping for it"),
        (no_such_part, "inverse cannot be exported"),
        (draws, "it draws random numbers"),
        (calls_python, "cannot call back into Python"),
        (steps_depend_on_elements, "depend on the elements"),
        (write_that_may_reach_another, "whether the two share memory"),
        (write_that_reaches_the_next_round, "whether the two share memory"),
        (write_to_an_item_of_a_list, "whether the two share memory"),
        (reshape_that_may_copy, "whether the two share memory"),
        (keeps_count, "keeps nothing from one call to the next"),
        (keeps_state, "keeps nothing from one call to the next"),
        (streams, "hands out nothing before it ends"),
    ],
)
def test_a_refusal_names_its_line_and_writes_nothing(function, message, tmp_path):
    with pytest.raises(jit.ConversionError, match=message) as caught:
        ol.onnx.export(function, tmp_path / "model", MATRIX_AND_COUNT)
    (line,) = (each for each in inspect.getsourcelines(function)[0] if "# here" in each)
    assert str(caught.value).endswith(line.strip())
    assert not list(tmp_path.iterdir())


def test_a_result_that_may_be_none_is_refused(tmp_path):
    with pytest.raises(jit.ConversionError, match="no one type"):
        ol.onnx.export(lambda x, n: x if n > 0 else None, tmp_path / "model", MATRIX_AND_COUNT)


def test_what_no_kept_output_needs_is_not_refused(tmp_path):
    both = lambda x: (ol.linalg.svdvals(x), x + 1)  # noqa: E731
    (kept,) = Exported(both, tmp_path, [spec(2, 2)], output_spec=[1])(noise(2, 2))
    np.testing.assert_array_equal(kept, noise(2, 2) + 1)


def test_nan_and_rows_that_see_nothing_come_out_as_in_eager(tmp_path):
    def function(x, visible):
        heads = x.nan_to_num().reshape([1, -1, 1, 3])
        attended = F.fused_attention(heads, heads, heads, visible)
        return x.max(1), x.min(1), x.argmax(1), x.clip(0, 1), x[:, :0].mean(1), attended

    x = noise(3, 3)
    x[0, 1] = x[1, 2] = np.nan
    model = Exported(function, tmp_path, [spec(None, 3), spec(None, None, dtype="bool")])
    model.check(x, np.tri(3, k=-1, dtype=bool))


def images(channels):
    return [None, channels, None, None], [(1, channels, 8, 8), (3, channels, 13, 10)]


SEQUENCES = [None, None, 4], [(1, 1, 4), (3, 6, 4)]


@pytest.mark.parametrize(
    ("make", "sizes"),
    [
        (lambda: nn.Conv1D(4, 2, 3, padding=1, data_format="NLC"), SEQUENCES),
        (lambda: nn.Conv2D(2, 4, 3, stride=2, padding="same", groups=2), images(2)),
        (lambda: nn.Conv2DTranspose(2, 3, 3, stride=2, padding=1), images(2)),
        (lambda: nn.MaxPool2D(3, 2, 1, ceil_mode=True), images(2)),
        (lambda: nn.AvgPool2D(3, 2, 1, ceil_mode=True, exclusive=False), images(2)),
        (lambda: nn.AdaptiveAvgPool2D([3, 5]), images(2)),
        (lambda: nn.GroupNorm(2, 4), images(4)),
        (lambda: nn.InstanceNorm2D(2), images(2)),
        (lambda: nn.Upsample(scale_factor=3), images(2)),
        (lambda: nn.Upsample([7, 9], mode="bilinear"), images(2)),
        (lambda: nn.PReLU(2), images(2)),
        (lambda: nn.TransformerEncoderLayer(4, 2, 8), SEQUENCES),
        (lambda: nn.LSTM(4, 3, direction="bidirect"), SEQUENCES),
        (lambda: nn.GRU(4, 3), SEQUENCES),
    ],
)
def test_a_layer_keeps_its_unknown_sizes(make, sizes, tmp_path):
    layer, (open_shape, shapes) = make().eval(), sizes
    model = Exported(layer, tmp_path, [spec(*open_shape)])
    for shape in shapes:
        model.check(noise(*shape))
