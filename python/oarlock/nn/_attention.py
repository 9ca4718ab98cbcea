"""Multi-head attention, and its caches of keys and values."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, overload

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn import functional
from oarlock.nn._basic import Linear, StandardLayer, positive_size, probability
from oarlock.nn._parameter import OptionalAttr, WeightAttr

__pure__ = True


class Cache(NamedTuple):
    """The keys and values so far, each [batch, heads, length, size]. A call adds its own."""

    k: Tensor
    v: Tensor


class StaticCache(NamedTuple):
    """Keys and values that a call uses in place of its own, such as an encoder's."""

    k: Tensor
    v: Tensor


_Cache: TypeAlias = Cache
_StaticCache: TypeAlias = StaticCache


class MultiHeadAttention(StandardLayer):
    """Attention from `query` to `key` and `value`, which default to `query`.

    `attn_mask` broadcasts to [batch, heads, queries, keys]. A floating one is added to the scores,
    and any other is true where attention is allowed. The output is followed, in a tuple, by the
    weights if `need_weights`, and by the next cache if it is given one.
    """

    Cache: TypeAlias = _Cache
    StaticCache: TypeAlias = _StaticCache
    need_weights = False  # For a pickle that lacks it.

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        kdim: int | None = None,
        vdim: int | None = None,
        need_weights: bool = False,
        weight_attr: WeightAttr = None,
        bias_attr: OptionalAttr = None,
    ) -> None:
        super().__init__()
        self.embed_dim = positive_size("embed_dim", embed_dim)
        self.num_heads = positive_size("num_heads", num_heads)
        self.dropout = probability("dropout", dropout)
        if embed_dim % num_heads:
            raise ValueError(f"num_heads ({num_heads}) must divide embed_dim ({embed_dim})")
        self.kdim = kdim or embed_dim
        self.vdim = vdim or embed_dim
        self.head_dim = embed_dim // num_heads
        self.need_weights = need_weights
        self.q_proj = Linear(embed_dim, embed_dim, weight_attr, bias_attr)
        self.k_proj = Linear(self.kdim, embed_dim, weight_attr, bias_attr)
        self.v_proj = Linear(self.vdim, embed_dim, weight_attr, bias_attr)
        self.out_proj = Linear(embed_dim, embed_dim, weight_attr, bias_attr)

    @overload
    def forward(
        self,
        query: Tensor,
        key: Tensor | None = None,
        value: Tensor | None = None,
        attn_mask: Tensor | None = None,
        cache: None = None,
    ) -> Tensor: ...
    @overload
    def forward(
        self,
        query: Tensor,
        key: Tensor | None = None,
        value: Tensor | None = None,
        attn_mask: Tensor | None = None,
        cache: _Cache | _StaticCache = ...,
    ) -> tuple[Any, ...]: ...
    def forward(
        self,
        query: Tensor,
        key: Tensor | None = None,
        value: Tensor | None = None,
        attn_mask: Tensor | None = None,
        cache: _Cache | _StaticCache | None = None,
    ) -> Tensor | tuple[Any, ...]:
        queries = self._heads(self.q_proj(query))
        key, value = query if key is None else key, query if value is None else value
        if cache is None:
            keys, values = self._heads(self.k_proj(key)), self._heads(self.v_proj(value))
        else:
            cache = self._extended(cache, key, value)
            keys, values = _swap(cache.k), _swap(cache.v)
        if attn_mask is not None:
            attn_mask = attn_mask.to(queries.dtype if attn_mask.dtype.is_floating else "bool")
        extras: list[object] = []
        if self.need_weights:
            weights = _weights(_swap(queries), _swap(keys), attn_mask)
            weights = functional.dropout(weights, self.dropout, training=self.training)
            attended = _swap(_ops.matmul(weights, _swap(values)))
            extras.append(weights)
        else:
            attended = functional.scaled_dot_product_attention(
                queries, keys, values, attn_mask, self.dropout, training=self.training
            )
        if cache is not None:
            extras.append(cache)
        output = self.out_proj(_ops.flatten(attended, 2))
        return (output, *extras) if extras else output

    if TYPE_CHECKING:
        __call__ = forward  # `Layer.__call__` can take on only one of the overloads.

    def compute_kv(self, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        """The projected keys and values, as a cache holds them."""
        return _swap(self._heads(self.k_proj(key))), _swap(self._heads(self.v_proj(value)))

    @overload
    def gen_cache(
        self, key: Tensor, value: Tensor | None = None, type: type[_Cache] = ...
    ) -> _Cache: ...
    @overload
    def gen_cache(
        self, key: Tensor, value: Tensor | None = None, type: type[_StaticCache] = ...
    ) -> _StaticCache: ...
    def gen_cache(
        self, key: Tensor, value: Tensor | None = None, type: type[_Cache | _StaticCache] = _Cache
    ) -> _Cache | _StaticCache:
        """A `StaticCache` of `compute_kv(key, value)`, or a `Cache` of the two as they are.

        Without `value` the `Cache` is empty, and has the batch size of `key`.
        """
        if type is StaticCache:
            return StaticCache(*self.compute_kv(key, key if value is None else value))
        if type is not Cache:
            raise TypeError(f"type must be MultiHeadAttention.Cache or StaticCache, got {type!r}")
        if value is not None:
            return Cache(key, value)
        shape = [key.shape[0], self.num_heads, 0, self.embed_dim // self.num_heads]
        empty = _ops.full(shape, 0.0, key.dtype, key.place)
        return Cache(empty, empty)

    def _extended(self, cache: object, key: Tensor, value: Tensor) -> _Cache | _StaticCache:
        if isinstance(cache, StaticCache):
            return cache
        if not isinstance(cache, Cache):
            raise TypeError(f"cache must be a Cache or a StaticCache, got {type(cache).__name__}")
        keys, values = self.compute_kv(key, value)
        return Cache(_ops.concat([cache.k, keys], 2), _ops.concat([cache.v, values], 2))

    def _heads(self, x: Tensor) -> Tensor:
        if x.ndim != 3:
            raise ValueError(f"MultiHeadAttention takes [batch, length, features], got {x.shape}")
        return _ops.reshape(x, [*x.shape[:2], self.num_heads, self.embed_dim // self.num_heads])


def _swap(x: Tensor) -> Tensor:
    """Between [batch, length, heads, size] and [batch, heads, length, size]."""
    return _ops.transpose(x, [0, 2, 1, 3])


def _weights(queries: Tensor, keys: Tensor, mask: Tensor | None) -> Tensor:
    """A query that may see nothing gets zeros, as in `scaled_dot_product_attention`."""
    scores = _ops.matmul(queries, keys, transpose_y=True) * queries.shape[-1] ** -0.5
    if mask is None:
        return _ops.softmax(scores)
    hidden = float("-inf")
    scores = scores + mask if mask.dtype.is_floating else _ops.where(mask, scores, hidden)
    sees_nothing = _ops.all(scores == hidden, -1, True)
    weights = _ops.softmax(_ops.masked_fill(scores, sees_nothing, 0.0))
    return _ops.masked_fill(weights, sees_nothing, 0.0)
