"""The further distributions, against their distribution functions."""

import math

import numpy as np
import pytest

import oarlock as ol

COUNT = 20000


def full(value, dtype="float64"):
    return ol.full([COUNT], value, dtype)


def normal_below(z):
    return math.erfc(-z / math.sqrt(2)) / 2


def poisson_below(mean):
    return lambda x: sum(math.exp(-mean) * mean**k / math.factorial(k) for k in range(int(x) + 1))


def binomial_below(n, p):
    return lambda x: sum(math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(int(x) + 1))


# A way to draw, and the chance of at most x.
DRAWS = {
    "poisson": (lambda: ol.poisson(full(3)), poisson_below(3)),
    "poisson of many": (lambda: ol.poisson(full(40)), poisson_below(40)),
    "poisson of 1e16": (lambda: ol.poisson(full(1e16)), lambda x: normal_below((x - 1e16) / 1e8)),
    "binomial": (lambda: ol.binomial(full(10), full(0.3)), binomial_below(10, 0.3)),
    "binomial of many": (lambda: ol.binomial(full(200), full(0.8)), binomial_below(200, 0.8)),
    "binomial, long search": (lambda: ol.binomial(full(59), full(0.5)), binomial_below(59, 0.5)),
    "binomial, few for rejection": (
        lambda: ol.binomial(full(60), full(0.5)),
        binomial_below(60, 0.5),
    ),
    "binomial of 1e9": (
        lambda: ol.binomial(full(1e9), full(0.1)),
        lambda x: normal_below((x - 1e8) / 9e7**0.5),
    ),
    "rare of 1e15": (lambda: ol.binomial(full(1e15), full(3e-15)), poisson_below(3)),
    "half of 1e14": (
        lambda: ol.binomial(full(1e14), full(0.5)),
        lambda x: normal_below((x - 5e13) / 5e6),
    ),
    "gamma": (lambda: ol.standard_gamma(full(2)), lambda x: 1 - (1 + x) * math.exp(-x)),
    "gamma below 1": (lambda: ol.standard_gamma(full(0.5)), lambda x: math.erf(math.sqrt(x))),
    "bernoulli_": (lambda: full(7).bernoulli_(0.2), binomial_below(1, 0.2)),
    "fair bernoulli_": (lambda: full(7, "float16").bernoulli_(), binomial_below(1, 0.5)),
    "cauchy_": (lambda: full(7).cauchy_(1, 2), lambda x: 0.5 + math.atan((x - 1) / 2) / math.pi),
    "exponential_": (lambda: full(7).exponential_(4), lambda x: 1 - math.exp(-4 * x)),
    "geometric_": (lambda: full(7).geometric_(0.3), lambda x: 1 - 0.7 ** math.floor(x)),
    "log_normal_": (lambda: full(7).log_normal_(), lambda x: normal_below((math.log(x) - 1) / 2)),
    "log_normal": (lambda: ol.log_normal(0, 1, [COUNT]), lambda x: normal_below(math.log(x))),
    "normal_": (lambda: ol.normal_(full(7), 1, 2), lambda x: normal_below((x - 1) / 2)),
    "random_": (lambda: full(7).random_(-2, 3), lambda x: (x + 3) / 5),
    "random_ to": (
        lambda: full(7, "int32").random_(4, generator=ol.Generator()),
        lambda x: (x + 1) / 4,
    ),
    "random_ bytes": (lambda: full(7, "uint8").random_(), lambda x: (x + 1) / 256),
    "random_ floats": (lambda: full(7, "float32").random_(), lambda x: (x + 1) / 2**24),
}


@pytest.mark.parametrize("name", DRAWS)
def test_draws_follow_their_distribution(name):
    draw, chance_of_at_most = DRAWS[name]
    ol.seed(0)
    values = np.sort(draw().numpy().astype("float64"))
    for x in values[50 :: COUNT // 20]:
        assert np.mean(values <= x) == pytest.approx(chance_of_at_most(x), abs=2 / COUNT**0.5)


@pytest.mark.parametrize("name", ["poisson of many", "binomial of many", "gamma", "cauchy_"])
def test_the_thread_count_changes_no_draw(name):
    before, drawn = ol.get_num_threads(), []
    try:
        for count in (1, 3):
            ol.set_num_threads(count)
            ol.seed(1)
            drawn.append(DRAWS[name][0]().tolist())
    finally:
        ol.set_num_threads(before)
    assert drawn[0] == drawn[1]


def test_a_gamma_draw_is_never_0():
    assert ol.standard_gamma(full(1e-4, "float32")).min().item() == ol.finfo("float32").tiny


def test_a_poisson_draw_has_a_gradient_of_0():
    x = ol.to_tensor([3.0], stop_gradient=False)
    assert ol.grad(ol.poisson(x), x)[0].tolist() == [0]


ROWS = ol.to_tensor([0.125, 0.5, 0.25, 0.125]).expand([COUNT, 4])


@pytest.mark.parametrize(
    ("options", "shares"),
    [
        ({}, [0, 0.5 / 0.6, 0.1 / 0.6, 0]),
        ({"mode": "non-truncated"}, [0, 2 / 3, 1 / 3, 0]),
        ({"threshold": full(0.3)}, [0, 1, 0, 0]),
        ({"threshold": full(0.9)}, [0, 1, 0, 0]),
        ({"topp_seed": ol.arange(COUNT)}, [0, 0.5 / 0.6, 0.1 / 0.6, 0]),
    ],
)
def test_top_p_sampling(options, shares):
    ol.seed(0)
    chances, ids = ROWS.top_p_sampling(full(0.6), **options)
    np.testing.assert_allclose(ids.flatten().bincount(minlength=4).numpy() / COUNT, shares, 0.05)
    assert chances.tolist() == ROWS.take_along_axis(ids, 1).tolist()


def test_top_p_sampling_with_a_seed_and_the_top():
    first, again, other = (
        ROWS.top_p_sampling(full(1), seed=seed, k=2, return_top=True) for seed in (0, 0, 1)
    )
    assert first[1].tolist() == again[1].tolist() != other[1].tolist()
    assert (first[2][0].tolist(), first[3][0].tolist()) == ([0.5, 0.25], [1, 2])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: ol.poisson(-x), ValueError, "not negative, got -7"),
        (lambda x: ol.standard_gamma(x * math.nan), ValueError, "finite"),
        (lambda x: ol.binomial(x / 2, x / 10), ValueError, "whole"),
        (lambda x: ol.binomial(x, x), ValueError, "between 0 and 1"),
        (lambda x: x.bernoulli_(1.5), ValueError, "between 0 and 1"),
        (lambda x: x.geometric_(0), ValueError, "not be 0"),
        (lambda x: x.exponential_(0), ValueError, "lam must be positive"),
        (lambda x: x.cauchy_(0, -1), ValueError, "scale must be positive"),
        (lambda x: x.random_(3, 3), ValueError, "less than"),
        (lambda x: x.random_(2**25), OverflowError, "float32 lacks"),
        (lambda x: x[None].top_p_sampling(x), ValueError, "a number for each row"),
    ],
)
def test_a_refusal_writes_nothing(call, error, message):
    x = ol.full([2], 7.0)
    with pytest.raises(error, match=message):
        call(x)
    assert x.tolist() == [7, 7]
