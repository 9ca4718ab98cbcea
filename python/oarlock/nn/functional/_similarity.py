"""Functions that compare vectors: norms, cosines and attention."""

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn.functional._dropout import dropout


def normalize(
    x: Tensor, p: float = 2, axis: int = 1, epsilon: float = 1e-12, name: str | None = None
) -> Tensor:
    """`x` divided by its `p`-norm along `axis`, or by `epsilon` where that is larger."""
    if not p > 0:
        raise ValueError(f"normalize: p must be positive, got {p}")
    if p == float("inf"):
        return x / _ops.clip(_ops.amax(_ops.abs(x), axis, True), epsilon)
    powers = _ops.sum(_ops.square(x) if p == 2 else _ops.abs(x) ** p, axis, keepdim=True)
    # The root is never taken of 0, where its gradient is infinite.
    is_zero = powers == 0
    norm = _ops.masked_fill(_ops.masked_fill(powers, is_zero, 1.0) ** (1 / p), is_zero, 0.0)
    return x / _ops.clip(norm, epsilon)


def cosine_similarity(x1: Tensor, x2: Tensor, axis: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors along `axis`. Norms are at least `eps`."""
    x1, x2 = x1 + _ops.full_like(x2, 0), x2 + _ops.full_like(x1, 0)  # Norms follow broadcasting.
    return _ops.sum(normalize(x1, 2, axis, eps) * normalize(x2, 2, axis, eps), axis)


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    training: bool = True,
    name: str | None = None,
) -> Tensor:
    """Attention over inputs of shape [batch, length, heads, size].

    `attn_mask` is added to the scores, [batch, heads, queries, keys], or is true where attention
    is allowed. It is `fused_attention`, unless weights are dropped out or the mask is trained.
    """
    if not 0 <= dropout_p <= 1:
        raise ValueError(f"dropout_p must be between 0 and 1, got {dropout_p}")
    trains_mask = attn_mask is not None and not attn_mask.stop_gradient
    if not (training and dropout_p > 0) and not trains_mask:
        return _ops.fused_attention(query, key, value, attn_mask, is_causal)
    query, key, value = (_ops.transpose(x, [0, 2, 1, 3]) for x in (query, key, value))
    weights = attention_weights(query, key, attn_mask, is_causal)
    heads = _ops.matmul(dropout(weights, dropout_p, training=training), value)
    return _ops.transpose(heads, [0, 2, 1, 3])


def attention_weights(query: Tensor, key: Tensor, mask: Tensor | None, is_causal: bool) -> Tensor:
    """For inputs of shape [batch, heads, length, size]. A query that may see nothing gets zeros."""
    scores = _ops.matmul(query, key, transpose_y=True) * query.shape[-1] ** -0.5
    hidden = float("-inf")
    if mask is not None:
        is_additive = mask.dtype.is_floating
        scores = scores + mask if is_additive else _ops.masked_fill(scores, mask == 0, hidden)
    if is_causal:
        future = _ops.triu(_ops.full(scores.shape[-2:], True, "bool", scores.place), 1)
        scores = _ops.masked_fill(scores, future, hidden)
    sees_nothing = _ops.all(scores == hidden, -1, True)
    weights = _ops.softmax(_ops.masked_fill(scores, sees_nothing, 0.0))
    return _ops.masked_fill(weights, sees_nothing, 0.0)
