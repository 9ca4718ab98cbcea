import math

import numpy as np
import pytest

import oarlock
from oarlock.nn import functional

COUNT = 40_000


@pytest.fixture(autouse=True)
def _seeded():
    oarlock.seed(1)


def assert_frequencies(sample, chances):
    """Each count is within 4.5 standard deviations of its expectation."""
    sample, chances = np.ravel(sample), np.asarray(chances)
    counts = np.bincount(sample, minlength=len(chances))
    spread = 4.5 * np.sqrt(sample.size * chances * (1 - chances))
    assert np.all(np.abs(counts - sample.size * chances) <= spread), counts


def test_a_seed_or_a_state_repeats_the_draws(device):
    first, state, second = (
        oarlock.rand([5]).tolist(),
        oarlock.get_rng_state(),
        oarlock.rand([5]).tolist(),
    )
    assert first != second
    oarlock.seed(1)
    assert oarlock.rand([5], device="cpu").tolist() == first
    oarlock.seed(2)
    assert oarlock.rand([5]).tolist() != first
    oarlock.set_rng_state(state)
    assert oarlock.rand([5]).tolist() == second


def test_an_own_seed_leaves_the_generator_alone():
    state = oarlock.get_rng_state()
    assert oarlock.uniform([3], seed=7).tolist() == oarlock.uniform([3], seed=7).tolist()
    assert oarlock.get_rng_state() == state


def test_draws_do_not_depend_on_the_thread_count():
    previous = oarlock.get_num_threads()
    draws = []
    try:
        for threads in (1, 3):
            oarlock.set_num_threads(threads)
            oarlock.seed(5)
            draws.append(
                np.stack([oarlock.randn([99_999]).numpy(), oarlock.rand([99_999]).numpy()])
            )
    finally:
        oarlock.set_num_threads(previous)
    np.testing.assert_array_equal(*draws)


def test_uniform_is_even_and_independent():
    sample, later = oarlock.rand([2, COUNT]).numpy(), oarlock.rand([2, COUNT]).numpy()
    cells = (sample * 4).astype(int)
    assert_frequencies(cells[:, ::2] * 4 + cells[:, 1::2], [1 / 16] * 16)
    assert_frequencies(cells * 4 + (later * 4).astype(int), [1 / 16] * 16)


def test_uniform_never_rounds_up_to_its_upper_bound():
    assert oarlock.uniform([1000], min=1, max=1 + 2**-22).max().item() < 1 + 2**-22


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_normal_has_the_right_tails(dtype):
    edges = [-3, -2, -1, 0, 1, 2, 3]
    below = [0, *((1 + math.erf(edge / math.sqrt(2))) / 2 for edge in edges), 1]
    sample = oarlock.randn([COUNT + 1], dtype).numpy()
    assert_frequencies(np.digitize(sample, edges), np.diff(below))
    assert_frequencies((sample[:-1:2] > 0) * 2 + (sample[1::2] > 0), [1 / 4] * 4)


def test_normal_takes_tensors():
    sample = oarlock.normal(oarlock.full([COUNT, 1], 5.0), oarlock.to_tensor([0.0, 2.0])).numpy()
    np.testing.assert_allclose([sample.mean(0), sample.std(0)], [[5, 5], [0, 2]], atol=0.05)


def test_randint_is_even_over_a_range_near_2_to_the_64():
    assert_frequencies(oarlock.randint(5, shape=[COUNT]).numpy(), [1 / 5] * 5)
    # Scaling 64 bits to this range without rejection would favour one residue of three.
    assert_frequencies(oarlock.randint(-(2**63), 2**62, [COUNT]).numpy() % 3, [1 / 3] * 3)


def test_randperm_gives_every_order():
    orders = np.array([oarlock.randperm(3).numpy() for _ in range(3000)])
    assert_frequencies(orders[:, 0] * 2 + (orders[:, 1] < orders[:, 2]), [1 / 6] * 6)


def test_bernoulli_and_multinomial_follow_their_weights():
    assert_frequencies(
        oarlock.bernoulli(oarlock.ones([COUNT]), 0.2).numpy().astype(int), [0.8, 0.2]
    )
    weights = oarlock.to_tensor([0, 1, 0, 3, 4, 0.0])
    chances = weights.numpy() / 8
    assert_frequencies(oarlock.multinomial(weights, COUNT, True).numpy(), chances)
    pairs = oarlock.multinomial(weights.expand([COUNT, 6]), 2).numpy()
    assert_frequencies(pairs[:, 0], chances)
    assert_frequencies(pairs[pairs[:, 0] == 4, 1], [0, 1 / 4, 0, 3 / 4, 0, 0])


def test_dropout_modes():
    x = oarlock.ones([COUNT])
    dropped = functional.dropout(x, 0.75).numpy()
    assert_frequencies(dropped.astype(int), [0.75, 0, 0, 0, 0.25])
    assert functional.dropout(x, 0.75, training=False) is x
    assert functional.dropout(x, 0.75, mode="downscale_in_infer").max().item() == 1
    assert functional.dropout(x, 0.75, None, False, True, "downscale_in_infer") is x
    assert x[0].item() == 0.25


@pytest.mark.parametrize(("data_format", "plane"), [("NCHW", (2, 3)), ("NHWC", (1, 2))])
def test_dropout2d_drops_whole_channels(data_format, plane):
    out = functional.dropout2d(oarlock.ones([4, 4, 4, 4]), data_format=data_format).numpy()
    assert set(out.mean(plane).flat) == {0, 2}


def test_in_place_draws_reach_a_view():
    x = oarlock.zeros([100, 3], "float64")
    x[:, 0].uniform_(2, 3)
    x[:, 1].normal_(-9, 0.1)
    assert x.mean(0).tolist() == pytest.approx([2.5, -9, 0], abs=0.1)
    assert oarlock.rand_like(x).dtype is oarlock.randn_like(x).dtype is oarlock.float64
