"""Attention with grouped heads, and with queries that are the last of the keys."""

import numpy as np

from tests.ops.case import case, data, mask
from tests.ops.cases.layers import attention


def grouped(query, key, value, attn_mask=None, is_causal=False, scale=None):
    key, value = (np.repeat(x, query.shape[2] // key.shape[2], 2) for x in (key, value))
    return attention(query, key, value, attn_mask, is_causal, scale)


def from_end(query, key, value, attn_mask=None, scale=None):
    queries, keys = query.shape[1], key.shape[1]
    later = np.triu(np.full((queries, keys), -np.inf), keys - queries + 1)
    return grouped(
        query, key, value, later if attn_mask is None else later + attn_mask, scale=scale
    )


def public(query, key, value, is_causal=False, scale=None, causal_from_end=False, **_):
    if query.ndim == 3:
        return public(query[None], key[None], value[None], is_causal, scale)[0]
    if causal_from_end:
        return from_end(query, key, value, scale=scale)
    return grouped(query, key, value, None, is_causal, scale)


def inputs(queries, keys, heads, key_heads):
    query = data(2, queries, heads, 3)
    return query, data(2, keys, key_heads, 3, seed=1), data(2, keys, key_heads, 3, seed=2)


CASES = [
    case("fused_attention", grouped, *inputs(3, 4, 4, 2)),
    case("fused_attention", grouped, *inputs(3, 4, 3, 1), mask(3, 3, 4), is_causal=True),
    case("fused_attention", grouped, *inputs(2, 3, 4, 2), data(4, 2, 3, seed=3)),
    case("fused_attention_from_end", from_end, *inputs(2, 5, 4, 2)),
    case("fused_attention_from_end", from_end, *inputs(4, 2, 2, 2), data(4, 2, seed=3), scale=0.3),
    case("fused_attention_from_end", from_end, *inputs(200, 100, 2, 1), order=0),
    case("scaled_dot_product_attention", public, *inputs(3, 3, 4, 2), scale=0.3, backend="math"),
    case("scaled_dot_product_attention", public, *[x[0] for x in inputs(3, 4, 2, 1)]),
    case(
        "scaled_dot_product_attention",
        public,
        *inputs(2, 4, 2, 2),
        is_causal=True,
        enable_gqa=False,
        causal_from_end=True,
    ),
]
