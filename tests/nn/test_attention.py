"""What the table of ops cannot show of attention: dropout, caches, half precision and errors."""

import numpy as np
import pytest

import oarlock as ol
from oarlock.nn.functional import scaled_dot_product_attention as attend


def inputs(length, heads, key_heads, size=4):
    ol.seed(0)
    return [ol.randn([2, length, count, size]) for count in (heads, key_heads, key_heads)]


@pytest.mark.parametrize("dropout_p", [0.0, 1e-12])
def test_new_queries_against_a_cache_give_the_last_rows_of_the_whole(dropout_p):
    query, key, value = inputs(6, 4, 2)
    repeated = [x.repeat_interleave(2, 2) for x in (key, value)]
    whole = attend(query, *repeated, is_causal=True, scale=0.7)
    last = attend(query[:, 4:], key, value, None, dropout_p, True, scale=0.7, causal_from_end=True)
    np.testing.assert_allclose(last.numpy(), whole.numpy()[:, 4:], atol=1e-5)


def test_the_usual_causal_mask_starts_at_the_first_key():
    query, key, value = inputs(3, 2, 2)
    first = attend(query[:, :1], key, value, is_causal=True)
    np.testing.assert_allclose(first.numpy(), value.numpy()[:, :1], atol=1e-6)


def test_grouped_heads_in_half_precision_are_widened_a_few_at_a_time():
    def run(dtype):
        tensors = [x.astype("float16").astype(dtype) for x in inputs(16, 12, 6, 1024)]
        tensors.append(ol.randn([12, 16, 16]).astype("float16").astype(dtype))
        for tensor in tensors:
            tensor.stop_gradient = False
        out = attend(*tensors)
        return [x.numpy() for x in (out, *ol.grad(out, tensors))]

    for half, single in zip(run("float16"), run("float32"), strict=True):
        np.testing.assert_allclose(half, single, 2e-3, 2e-3)


@pytest.mark.parametrize("dropout_p", [0.0, 0.5])
@pytest.mark.parametrize(
    ("key_heads", "options", "message"),
    [
        (3, {}, "must divide"),
        (2, {"enable_gqa": False}, "enable_gqa"),
        (4, {"causal_from_end": True}, "needs is_causal"),
    ],
)
def test_bad_arguments(key_heads, options, message, dropout_p):
    with pytest.raises(ValueError, match=message):
        attend(*inputs(2, 4, key_heads), dropout_p=dropout_p, **options)
