"""Attention, and the encoder of a transformer. Inputs are [batch, length, features]."""

import copy

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn._basic import Dropout, Linear, StandardLayer, positive_size, probability
from oarlock.nn._containers import LayerList
from oarlock.nn._layer import Layer
from oarlock.nn._norms import LayerNorm
from oarlock.nn._parameter import OptionalAttr, WeightAttr
from oarlock.nn.functional import scaled_dot_product_attention

__pure__ = True


class MultiHeadAttention(StandardLayer):
    """Attention from `query` to `key` and `value`, which default to `query`.

    `attn_mask` broadcasts to [batch, heads, queries, keys]. A floating one is added to the scores,
    and any other is true where attention is allowed.
    """

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        kdim: int | None = None,
        vdim: int | None = None,
        *,
        weight_attr: WeightAttr = None,
        bias_attr: OptionalAttr = None,
    ) -> None:
        super().__init__()
        self.embed_dim = positive_size("embed_dim", embed_dim)
        self.num_heads = positive_size("num_heads", num_heads)
        self.dropout = probability("dropout", dropout)
        if embed_dim % num_heads:
            raise ValueError(f"num_heads ({num_heads}) must divide embed_dim ({embed_dim})")
        self.q_proj = Linear(embed_dim, embed_dim, weight_attr, bias_attr)
        self.k_proj = Linear(kdim or embed_dim, embed_dim, weight_attr, bias_attr)
        self.v_proj = Linear(vdim or embed_dim, embed_dim, weight_attr, bias_attr)
        self.out_proj = Linear(embed_dim, embed_dim, weight_attr, bias_attr)

    def forward(
        self,
        query: Tensor,
        key: Tensor | None = None,
        value: Tensor | None = None,
        attn_mask: Tensor | None = None,
    ) -> Tensor:
        if attn_mask is not None and not attn_mask.dtype.is_floating:
            attn_mask = attn_mask.to("bool")
        attended = scaled_dot_product_attention(
            self._heads(self.q_proj(query)),
            self._heads(self.k_proj(query if key is None else key)),
            self._heads(self.v_proj(query if value is None else value)),
            attn_mask,
            self.dropout,
            training=self.training,
        )
        return self.out_proj(_ops.flatten(attended, 2))

    def _heads(self, x: Tensor) -> Tensor:
        if x.ndim != 3:
            raise ValueError(f"MultiHeadAttention takes [batch, length, features], got {x.shape}")
        return _ops.reshape(x, [*x.shape[:2], self.num_heads, self.embed_dim // self.num_heads])


class TransformerEncoderLayer(StandardLayer):
    """Self-attention, then a two-layer network, each with a residual connection and a LayerNorm."""

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int,
        dropout: float = 0.1,
        activation: str = "relu",
        attn_dropout: float | None = None,
        act_dropout: float | None = None,
        normalize_before: bool = False,
        weight_attr: WeightAttr = None,
        bias_attr: OptionalAttr = None,
        layer_norm_eps: float = 1e-5,
    ) -> None:
        super().__init__()
        if activation not in ("relu", "gelu", "silu", "tanh"):
            raise ValueError(f"activation must be relu, gelu, silu or tanh, got {activation!r}")
        self.activation = activation
        self.normalize_before = normalize_before
        self.self_attn = MultiHeadAttention(
            d_model,
            nhead,
            dropout if attn_dropout is None else attn_dropout,
            weight_attr=weight_attr,
            bias_attr=bias_attr,
        )
        self.linear1 = Linear(d_model, dim_feedforward, weight_attr, bias_attr)
        self.dropout = Dropout(dropout if act_dropout is None else act_dropout)
        self.linear2 = Linear(dim_feedforward, d_model, weight_attr, bias_attr)
        self.norm1 = LayerNorm(d_model, layer_norm_eps)
        self.norm2 = LayerNorm(d_model, layer_norm_eps)
        self.dropout1 = Dropout(dropout)
        self.dropout2 = Dropout(dropout)

    def forward(self, src: Tensor, src_mask: Tensor | None = None) -> Tensor:
        if self.normalize_before:
            src = src + self.dropout1(self.self_attn(self.norm1(src), attn_mask=src_mask))
            return src + self._feed_forward(self.norm2(src))
        src = self.norm1(src + self.dropout1(self.self_attn(src, attn_mask=src_mask)))
        return self.norm2(src + self._feed_forward(src))

    def _feed_forward(self, x: Tensor) -> Tensor:
        hidden = getattr(_ops, self.activation)(self.linear1(x))
        return self.dropout2(self.linear2(self.dropout(hidden)))


class TransformerEncoder(StandardLayer):
    """`encoder_layer`, then `num_layers - 1` copies of it as it is now, then `norm` if given."""

    def __init__(
        self, encoder_layer: TransformerEncoderLayer, num_layers: int, norm: Layer | None = None
    ) -> None:
        super().__init__()
        self.num_layers = positive_size("num_layers", num_layers)
        copies = [copy.deepcopy(encoder_layer) for _ in range(num_layers - 1)]
        self.layers = LayerList([encoder_layer, *copies])
        self.norm = norm

    def forward(self, src: Tensor, src_mask: Tensor | None = None) -> Tensor:
        for layer in self.layers:
            src = layer(src, src_mask)
        if self.norm is not None:
            src = self.norm(src)
        return src
