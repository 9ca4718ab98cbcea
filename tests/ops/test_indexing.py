import random

import numpy as np
import pytest

import oarlock

ARRAY = np.arange(120, dtype="float64").reshape(2, 3, 4, 5)


def random_key(draw):
    """A key for ARRAY that NumPy and Paddle read alike: no integer stands beside an array."""
    with_arrays = draw.random() < 0.5
    bounds = [None, None, -9, -3, -1, 0, 1, 2, 4, 9]
    items = []
    for size in ARRAY.shape:
        if draw.random() < 0.5:
            step = draw.choice([None, None, 1, 2, -1, -2])
            items.append(slice(draw.choice(bounds), draw.choice(bounds), step))
        elif not with_arrays:
            items.append(draw.randrange(-size, size))
        else:
            picks = [draw.randrange(-size, size) for _ in range(2)]
            chosen = np.isin(np.arange(size), draw.sample(range(size), 2))
            items.append(draw.choice([picks, np.array(picks)[:, None], chosen]))
    start = draw.randrange(4)
    if draw.random() < 0.4:
        items[start : start + draw.choice([1, 2])] = [...]
    elif draw.random() < 0.4:
        del items[start:]
    if draw.random() < 0.3:
        items.insert(draw.randrange(len(items) + 1), None)
    return tuple(items)


def test_random_keys_read_write_and_differentiate_as_numpy(device):
    draw = random.Random(0)
    for _ in range(300):
        key = random_key(draw)
        x = oarlock.to_tensor(ARRAY, stop_gradient=False)
        np.testing.assert_array_equal(x[key].numpy(), ARRAY[key], str(key), strict=True)

        x[key].sum().backward()
        reads = np.zeros_like(ARRAY)
        np.add.at(reads, key, 1)
        np.testing.assert_array_equal(x.grad.numpy(), reads, str(key))

        values = np.asarray(-1 - ARRAY[key])
        expected = ARRAY.copy()
        expected[key] = values
        x.clear_grad()
        written = x.clone()
        written[key] = oarlock.to_tensor(values)
        np.testing.assert_array_equal(written.numpy(), expected, str(key))
        written.sum().backward()
        np.testing.assert_array_equal(x.grad.numpy(), reads == 0, str(key))


@pytest.mark.parametrize(
    "key",
    [
        (),
        ...,
        True,
        False,
        (slice(None), np.True_),
        [],
        range(2),
        ([0, 1], [True, False, True]),
        np.int32(1),
        np.array(1),
        np.array([1], "uint8"),
        ARRAY % 7 == 0,
        (..., ARRAY[0, 0] > 8),
        (ARRAY[:, :, 0, 0] > 30, slice(None), 2 * np.ones(4, int)),
        (ARRAY[:, :, 0, 0] > 30, [0, 1, 2, 3]),
        slice(-(10**30), 10**30),
        slice(None, None, -(10**30)),
    ],
    ids=repr,
)
def test_unusual_keys(key):
    x = oarlock.to_tensor(ARRAY)
    np.testing.assert_array_equal(x[key].numpy(), ARRAY[key], strict=True)
    expected = ARRAY.copy()
    expected[key] = x[key] = 0.1
    np.testing.assert_array_equal(x.numpy(), expected)


def test_integers_apply_before_arrays():
    x = oarlock.to_tensor(ARRAY)
    np.testing.assert_array_equal(x[0, :, [1, 2]].numpy(), ARRAY[0][:, [1, 2]])
    np.testing.assert_array_equal(x[:, [1], 0, [2]].numpy(), ARRAY[:, [1], 0, [2]])


def test_a_0d_tensor_is_an_integer():
    x = oarlock.zeros([3, 2])
    one = oarlock.to_tensor(1)
    x[one][0] = 5
    x[one + 1 :, one] = 6
    assert x.tolist() == [[0, 0], [5, 0], [0, 6]]
    assert x[[one, 2], 0].tolist() == [5, 0]


def test_basic_keys_give_views_and_the_others_copies():
    x = oarlock.zeros([4])
    x[::2].fill_(1)
    x[...].add_(1)
    x[[1]].fill_(7)
    x[::-1].fill_(7)
    assert x.tolist() == [2, 1, 2, 1]
    assert x[:] is not x


@pytest.mark.parametrize("key", [np.s_[1:], [1, 2, 3], np.s_[:0:-1]], ids=repr)
def test_a_value_may_overlap_its_target(key):
    x, expected = oarlock.arange(4), np.arange(4)
    x[key] = x[:-1]
    expected[key] = expected[:-1].copy()
    assert x.tolist() == expected.tolist()


def test_values_are_converted_and_broadcast():
    x = oarlock.zeros([3, 2], "int32")
    x[0] = 1.9
    x[1] = [[[2, 3]]]
    x[[2]] = np.array([4.5])
    assert (x.dtype, x.tolist()) == (oarlock.int32, [[1, 1], [2, 3], [4, 4]])
    for key in (0, [0]):
        with pytest.raises(OverflowError):
            x[key] = 2**40


def test_gradients_reach_an_assigned_value():
    value = oarlock.to_tensor([1.0, 2.0], stop_gradient=False)
    x = oarlock.zeros([3, 2])
    x[1:] = value
    x[[0, 0]] = value * 10
    x[2] = [value[1], 0.0]
    x.sum().backward()
    assert value.grad.tolist() == [11, 12]


@pytest.mark.parametrize(
    ("key", "error", "message"),
    [
        (3, IndexError, "index 3 is out of range for axis 0 of size 3"),
        ((0, -3), IndexError, "index -3 is out of range for axis 1 of size 2"),
        ([0, 3], IndexError, "index 3 is out of range"),
        ((0, 0, 0), IndexError, "too many indices"),
        (([0], slice(None), slice(None)), IndexError, "too many indices"),
        ((..., ...), IndexError, "one ellipsis"),
        ([True, False], IndexError, r"mask of shape \[2\]"),
        (([0, 1], [0, 1, 0]), ValueError, "do not broadcast"),
        (1.0, IndexError, "got float"),
        ("a", IndexError, "got str"),
        ([0.5], IndexError, "got float32"),
        (slice(0.5), TypeError, "integer"),
        (slice(None, None, 0), ValueError, "step"),
        (2**70, OverflowError, "64 bits"),
    ],
    ids=repr,
)
def test_a_bad_key_is_refused_and_writes_nothing(key, error, message):
    x = oarlock.zeros([3, 2])
    with pytest.raises(error, match=message):
        x[key]
    with pytest.raises(error, match=message):
        x[key] = 1
    assert not x.any()


def test_keys_made_at_run_time_convert():
    def shuffle(x, i):
        out = x * 1
        out[i] = x[-1, ::-1]
        out[x > 4] = 0.5
        return out[i:], out[: x.shape[0] - 1, [i, 0]], out[i::-1], out[i > 0]

    spec = oarlock.jit.InputSpec
    converted = oarlock.jit.to_static(shuffle, [spec([None, 2]), spec([], "int64")])
    for rows, index in [(3, 1), (4, 0)]:
        x, i = oarlock.arange(2.0 * rows).reshape([rows, 2]), oarlock.to_tensor(index)
        assert [out.tolist() for out in converted(x, i)] == [out.tolist() for out in shuffle(x, i)]
