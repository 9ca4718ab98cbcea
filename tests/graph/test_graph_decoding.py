"""The passes for decoders: caches that grow in place, and grouped heads that are not copied."""

import random

import numpy as np
import pytest

import oarlock
from oarlock import jit
from oarlock.nn import functional as F
from tests.graph.building import program_of

ROUNDS = 9  # Enough to outgrow the spare room several times.


def assert_like_eager(function, *inputs, input_spec=None):
    """Also compares what happens to the inputs. Returns the program's text."""
    converted = jit.to_static(function, input_spec)
    copies = [each.clone() for each in inputs]
    actual, expected = [*converted(*inputs), *inputs], [*function(*copies), *copies]
    for left, right in zip(actual, expected, strict=True):
        assert (left.shape, left.is_contiguous()) == (right.shape, right.is_contiguous())
        np.testing.assert_allclose(left.numpy(), right.numpy(), rtol=1e-5, atol=1e-6)
    return str(converted.program)


def grown(cache, step, count, axis):
    for i in range(count):
        cache = oarlock.concat([cache, step * i], axis)
    return [cache]


def read_as_it_grows(cache, step, count, axis):
    total = cache.sum()
    for i in range(count):
        cache = oarlock.concat([cache, step + i], axis)
        total = total + cache.reshape([-1]).cumsum().sum()
    return [total]


def with_earlier_ones_kept(cache, step, count, axis):
    kept = [cache]
    for i in range(count):
        cache = oarlock.concat([cache, step * i], axis)
        cache.add_(step.sum())
        kept.append(cache)
    return [oarlock.concat(kept, axis)]


def with_a_view_of_the_last_kept(cache, step, count, axis):
    total = cache.sum()
    for i in range(count):
        view = cache[..., :1]
        cache = oarlock.concat([cache, step * i], axis)
        cache.add_(step.sum())
        total = total + view.sum()
    return [total]


def forked(cache, step, count, axis):
    for _ in range(count):
        left, right = oarlock.concat([cache, step], axis), oarlock.concat([cache, -step], axis)
        cache = left if left.sum() < right.sum() else right
    return [cache]


def written_through_a_reshape(cache, step, count, axis):
    for i in range(count):
        cache = oarlock.concat([cache, step], axis)
        cache.reshape([-1])[i] = 7.0
    return [cache.cumsum(axis)]


def cut_back(cache, step, count, axis):
    for i in range(count):
        cache = oarlock.concat([cache, step * i], axis)
        if i % 3 == 1:
            cache = cache[:, :-1] if axis == 1 else cache[..., :-1]
        elif i % 4 == 2:
            cache = cache[:, 1:] if axis == 1 else cache[..., 1:]
    return [cache.cumsum(axis)]


@pytest.mark.parametrize(
    "loop",
    [
        grown,
        read_as_it_grows,
        with_earlier_ones_kept,
        with_a_view_of_the_last_kept,
        forked,
        written_through_a_reshape,
        cut_back,
    ],
)
@pytest.mark.parametrize(("shape", "axis"), [([1, 2, 3], 1), ([2, 1, 3], 1), ([2, 3, 2], -1)])
def test_growing_in_place_changes_nothing_that_can_be_seen(loop, shape, axis):
    oarlock.seed(0)
    inputs = oarlock.rand(shape), oarlock.rand(shape), oarlock.to_tensor(ROUNDS)
    assert "fused.grow" in assert_like_eager(lambda *args: loop(*args, axis), *inputs)


def test_the_cache_is_not_copied_in_every_round():
    addresses = []

    def grow(b, i, cache):
        cache = b("concat", b("list.make", cache, b("full", [1], 1.0)), 0)
        b("python.call", lambda x: addresses.append(x.data_ptr()), cache, outputs=0)
        return [cache]

    program = program_of(lambda b, cache: b.repeat(100, [cache], grow)[0])
    assert program(oarlock.zeros([0]))[0].tolist() == [1] * 100
    assert len(addresses) == 100 and np.count_nonzero(np.diff(addresses)) < 8


def test_gradients_pass_through_a_growing_cache():
    step = oarlock.ones([1, 2]).requires_grad_()
    (cache,) = jit.to_static(grown)(oarlock.zeros([0, 2]), step, oarlock.to_tensor(4), 0)
    cache.sum().backward()
    assert step.grad.tolist() == [[6, 6]]


def one_step(caches, new):
    return [oarlock.concat([cache, new * (i + 1)], 1) for i, cache in enumerate(caches)]


def converted_step():
    spec = jit.InputSpec([None, None, 3])
    return jit.to_static(one_step, [[spec, spec], spec])


def test_a_cache_that_python_passes_back_is_not_copied_at_every_step():
    step, caches = converted_step(), [oarlock.ones([1, 2000, 3], "float32")] * 2
    new, allocations = oarlock.ones([1, 30, 3]), 0
    for _ in range(60):
        before = oarlock._C.host_memory_stats()["in_use"]
        grown = step(caches, new)
        allocations += oarlock._C.host_memory_stats()["in_use"] > before
        caches = grown
    assert caches[1].tolist() == [[[1] * 3] * 2000 + [[2] * 3] * 1800]
    assert allocations < 10


@pytest.mark.parametrize("seed", range(20))
def test_caches_that_python_holds_keep_their_values(seed):
    rng, step, batch = random.Random(seed), converted_step(), 1 + (seed % 10 == 0)
    oarlock.seed(seed)
    ours = [oarlock.rand([batch, 30, 3]) for _ in range(2)]
    theirs = [each.clone() for each in ours]
    held = []  # Pairs of lists of tensors, or of views, that should stay equal.
    for _ in range(80):
        action = rng.randrange(30)
        if action < 2:
            held.append((ours, theirs))
        elif action == 2:
            held.append(([ours[0][:, 1:]], [theirs[0][:, 1:]]))
        elif action == 3:
            held.append(([oarlock.from_dlpack(ours[0])], [oarlock.from_dlpack(theirs[0])]))
        elif action < 6:
            for side in rng.choice([(ours, theirs), *held[-1:]]):
                side[0][:, 0] += 1
        elif action == 6:
            for side in (ours, theirs):
                np.from_dlpack(side[1])[:, 0] += 1
        elif action == 7:
            ours, theirs = ([each[:, :-1] for each in side] for side in (ours, theirs))
        elif action == 8 and held and len(held[-1][0]) == 2:
            ours, theirs = held.pop()
        elif action == 9:
            ours, theirs = ours[::-1], theirs[::-1]
        elif action < 14:
            del held[:1]
        new = oarlock.rand([batch, rng.choice([1, 1, 1, 2, 0]), 3])
        ours, theirs = step(ours, new), one_step(theirs, new)
        assert all(each.is_contiguous() for each in ours)
        for left, right in [(ours, theirs), *held]:
            assert [each.tolist() for each in left] == [each.tolist() for each in right]


def interleaved(x, axis):
    return x.repeat_interleave(3, axis)


def expanded(x, axis):
    sizes = [*x.shape[: axis + 1], 3, *x.shape[axis + 1 :]]
    return x.unsqueeze(axis + 1).expand(sizes).reshape([*sizes[:axis], 6, *sizes[axis + 2 :]])


def tiled(x, axis):
    times = [3 if each == axis + 1 else 1 for each in range(5)]
    return x.unsqueeze(axis + 1).tile(times).flatten(axis, axis + 1)


def in_turns(x, axis):
    """Gives heads 0, 1, 0, 1, 0, 1, which is not grouping."""
    times = [3 if each == axis else 1 for each in range(5)]
    return x.unsqueeze(axis).tile(times).flatten(axis, axis + 1)


def swap(x):
    return x.transpose([0, 2, 1, 3])


def by_attention(repeat, q, k, v):
    return F.scaled_dot_product_attention(q, repeat(k, 2), repeat(v, 2), is_causal=True)


def by_attention_from_heads_first(repeat, q, k, v):
    return F.fused_attention(q, swap(repeat(swap(k), 1)), swap(repeat(swap(v), 1)))


def by_products(repeat, q, k, v):
    k, v = repeat(swap(k), 1), repeat(swap(v), 1)
    scores = swap(q) @ k.transpose([0, 1, 3, 2]) + oarlock.arange(k.shape[2]).astype("float32")
    return F.softmax(scores) @ v


def by_products_after_swapping(repeat, q, k, v):
    return oarlock.matmul(swap(q), swap(repeat(k, 2)), transpose_y=True) @ swap(repeat(v, 2))


def heads(queries):
    oarlock.seed(0)
    return [oarlock.randn(shape) for shape in ([2, queries, 6, 4], [2, 5, 2, 4], [2, 5, 2, 4])]


ANY_LENGTH = [jit.InputSpec([2, None, count, 4]) for count in (6, 2, 2)]


@pytest.mark.parametrize("queries", [1, 3])
@pytest.mark.parametrize("repeat", [interleaved, expanded, tiled, in_turns])
@pytest.mark.parametrize(
    "attend", [by_attention, by_attention_from_heads_first, by_products, by_products_after_swapping]
)
def test_grouped_heads_are_read_where_they_lie(attend, repeat, queries):
    def function(q, k, v):
        return [attend(repeat, q, k, v)]

    text = assert_like_eager(function, *heads(queries), input_spec=ANY_LENGTH)
    outer = [line for line in text.splitlines() if not line.startswith("    ")]
    assert "fused.grouped" in text
    assert not any(op in line for line in outer for op in ("repeat_", "tile", "reshape", "flatten"))


def test_repeated_heads_keep_the_values_that_they_had():
    def function(q, k, v):
        keys, values = interleaved(k, 2), interleaved(v, 2)
        k.zero_()
        values.add_(q.sum())
        return [F.scaled_dot_product_attention(q, keys, values)]

    assert_like_eager(function, *heads(1))


def test_gradients_pass_through_grouped_heads():
    def gradients(function):
        inputs = [each.requires_grad_() for each in heads(3)]
        return oarlock.grad(function(expanded, *inputs).square().sum(), inputs)

    for left, right in zip(
        gradients(jit.to_static(by_products)), gradients(by_products), strict=True
    ):
        np.testing.assert_allclose(left.numpy(), right.numpy(), rtol=1e-4, atol=1e-5)
