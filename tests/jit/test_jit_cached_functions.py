"""A function under `functools.cache` gives what its cache holds."""

import functools
import types

from agreement import agree, agree_over, const, refused

import oarlock as ol
from oarlock import jit


def test_a_cache_is_followed_from_code_that_is_not_rewritten():
    table, ones = functools.lru_cache(lambda: {"k": 1}), functools.cache(lambda: ol.ones([]))
    table()
    f = jit.to_static(jit.not_to_static(lambda: table()["k"]))
    for table()["k"] in (2, 3):
        assert f() == table()["k"]
    assert jit.to_static(jit.not_to_static(lambda: ones()))() is ones()
    assert ones().item() == 1


def test_a_cached_value_is_the_one_in_the_cache():
    def scenario(convert):
        ol.seed(0)
        weight, settings = const([1]), types.SimpleNamespace(k=1)
        first = functools.cache(lambda: weight.clone())
        noise = functools.lru_cache(2)(lambda size, *, dtype: ol.randn([size], dtype))
        table = functools.cache(lambda: {"scale": settings.k})

        def f(x):
            x = x + ol.rand([1], "float64")
            return x - first() + noise(1, dtype="float64"), table()["scale"]

        f = convert(f)
        for change in (int, lambda: weight.add_(4), lambda: table().update(scale=3), int):
            change()
            yield f(const([1]))
        settings.k = 7
        for cached in (first, noise, table):
            cached.cache_clear()
            yield f(const([1])), f(const([2]))

    agree_over(scenario)


def test_a_cache_by_size_converts_and_saves(tmp_path):
    @functools.cache
    def ramp(size):
        return ol.arange(size, dtype="float64")

    def f(x):
        return x + ramp(x.shape[0])

    calls, spec = [(const([1, 1]),), (const([1, 1, 1]),)], [jit.InputSpec([None], "float64")]
    jit.save(f, tmp_path / "fixed", [jit.InputSpec([4], "float64")])
    assert jit.load(tmp_path / "fixed")(const([1] * 4)).tolist() == [1, 2, 3, 4]
    jit.save(f, tmp_path / "any", spec)
    assert jit.load(tmp_path / "any")(const([1, 1])).tolist() == [1, 2]
    agree(f, calls, input_spec=spec)


def test_a_cached_method_belongs_to_its_instance():
    class Table:
        def __init__(self, k):
            self.k = k

        @functools.cache  # noqa: B019
        def first(self):
            return self.k

    def scenario(convert):
        a, b = Table(1), Table(2)
        f = convert(lambda table: table.first())
        yield f(a), f(b)
        a.k = b.k = 3
        yield f(a), f(b)

    agree_over(scenario)


def test_a_miss_that_changes_an_object_is_refused():
    calls = []
    load = functools.cache(lambda: calls.append(1))
    f = jit.to_static(lambda: load())  # here
    with refused("once before"):
        f()
    load()
    assert (f(), f(), calls) == (None, None, [1])
