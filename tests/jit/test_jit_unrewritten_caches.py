"""Code that is not rewritten may fill a cache with tensors, which must be real afterwards."""

import functools
import random
import statistics
import types

import pytest
from agreement import agree, agree_over, const, refused

import oarlock as ol
from oarlock import jit

CACHES = [functools.cache, functools.lru_cache, functools.lru_cache(8, typed=True)]


@pytest.mark.parametrize("cache", CACHES)
@pytest.mark.parametrize("through", ["operator", "not_to_static"])
def test_a_mask_builder(cache, through):
    def scenario(convert):
        @cache
        def mask(size, *, offset=0):
            return ol.tril(ol.ones([size, size], "float64"), offset)

        class Masked:
            def __mul__(self, x):
                return x * mask(len(x)) + mask(len(x), offset=1)

        masked = Masked()
        hidden = jit.not_to_static(lambda x: masked * x)
        f = convert((lambda x: masked * x) if through == "operator" else (lambda x: hidden(x)))
        yield f(const([1, 2]))
        first = mask(2)
        yield f(const([1, 2, 3])), mask(2) is first, mask(3, offset=1), mask.cache_info().currsize
        first.add_(first)
        yield f(const([3, 4]))

    agree_over(scenario)


WEIGHT = const([2])


@pytest.mark.parametrize("make", [lambda: ol.rand([1]), lambda: WEIGHT * 2])
def test_values_that_depend_on_the_moment_are_refused(make):
    cached = functools.lru_cache(lambda _: make())
    kept, hidden = cached(0), jit.not_to_static(lambda: cached(1))
    with refused("Call it once before"):
        jit.to_static(lambda: hidden())()  # here
    assert cached(0) is kept
    assert cached(1).numpy().shape == (1,)


def test_a_miss_after_a_change_is_refused():
    state = types.SimpleNamespace(size=1)
    cached = functools.cache(lambda: ol.ones([state.size]))
    hidden = jit.not_to_static(lambda: cached())

    def f():
        state.size = 2
        found = hidden()  # here
        state.size = 1
        return found

    with refused("Call it once before"):
        jit.to_static(f)()


def test_another_refusal_leaves_no_placeholder_in_the_cache():
    cached = functools.cache(lambda: ol.ones([1]))
    hidden = jit.not_to_static(lambda: cached())
    with refused("become text"):
        jit.to_static(lambda: str(hidden()))()  # here
    assert cached().tolist() == [1]


class Noise:
    def __init__(self, seed):
        self.seed = seed

    def __add__(self, x):
        return x + statistics.NormalDist().samples(1, seed=self.seed)[0]


def test_samples_convert_only_with_a_seed():
    seeded, unseeded, state = Noise(1), Noise(None), random.getstate()
    hidden = jit.not_to_static(lambda: statistics.NormalDist().samples(2, seed=1))
    agree(lambda x: (seeded + x, hidden()))
    with pytest.raises(jit.ConversionError, match="random ops"):
        jit.to_static(lambda x: unseeded + x)(const(1))
    assert random.getstate() == state
