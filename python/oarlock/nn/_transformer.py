"""The encoder and decoder of a transformer. Inputs are [batch, length, features]."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias, TypeVar, overload

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn._activations import activation_named
from oarlock.nn._attention import Cache, MultiHeadAttention, StaticCache
from oarlock.nn._basic import Dropout, Linear, StandardLayer, positive_size
from oarlock.nn._containers import LayerList
from oarlock.nn._layer import Layer
from oarlock.nn._norms import LayerNorm
from oarlock.nn._parameter import OptionalAttr, WeightAttr

T = TypeVar("T")
L = TypeVar("L", bound=Layer)
_Each: TypeAlias = list[T] | tuple[T, ...]
DecoderCache: TypeAlias = tuple[Cache, StaticCache]

__pure__ = True


def _for_each_part(name: str, attr: Any, count: int) -> list[Any]:
    if not isinstance(attr, list | tuple):
        return [attr] * count
    if len(attr) != count:
        raise ValueError(f"a list for {name} must have {count} items, got {len(attr)}")
    return list(attr)


class _Block(StandardLayer):
    """Attention, then a two-layer network, each with a residual connection and a LayerNorm."""

    _ATTENTIONS: ClassVar[tuple[str, ...]]
    self_attn: MultiHeadAttention
    norm1: LayerNorm
    norm2: LayerNorm
    dropout1: Dropout
    dropout2: Dropout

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
        weight_attr: WeightAttr | _Each[WeightAttr] = None,
        bias_attr: OptionalAttr | _Each[OptionalAttr] = None,
        layer_norm_eps: float = 1e-5,
    ) -> None:
        super().__init__()
        activation_named(activation)
        self.activation = activation
        self.normalize_before = normalize_before
        parts = len(self._ATTENTIONS) + 1
        weights = _for_each_part("weight_attr", weight_attr, parts)
        biases = _for_each_part("bias_attr", bias_attr, parts)
        rate = dropout if attn_dropout is None else attn_dropout
        for name, weight, bias in zip(self._ATTENTIONS, weights, biases, strict=False):
            attention = MultiHeadAttention(d_model, nhead, rate, weight_attr=weight, bias_attr=bias)
            setattr(self, name, attention)
        self.linear1 = Linear(d_model, dim_feedforward, weights[-1], biases[-1])
        self.dropout = Dropout(dropout if act_dropout is None else act_dropout)
        self.linear2 = Linear(dim_feedforward, d_model, weights[-1], biases[-1])
        for part in range(1, parts + 1):
            setattr(self, f"norm{part}", LayerNorm(d_model, layer_norm_eps))
        for part in range(1, parts + 1):
            setattr(self, f"dropout{part}", Dropout(dropout))

    def _before(self, norm: LayerNorm, x: Tensor) -> Tensor:
        return norm(x) if self.normalize_before else x

    def _after(self, norm: LayerNorm, x: Tensor) -> Tensor:
        return x if self.normalize_before else norm(x)

    def _attend_to_self(
        self, x: Tensor, mask: Tensor | None, cache: Cache | None
    ) -> tuple[Tensor, Any]:
        inputs = self._before(self.norm1, x)
        if cache is None:
            attended = self.self_attn(inputs, attn_mask=mask)
        else:
            attended, cache = self.self_attn(inputs, attn_mask=mask, cache=cache)
        return self._after(self.norm1, x + self.dropout1(attended)), cache

    def _network(self, x: Tensor, norm: LayerNorm, dropout: Dropout) -> Tensor:
        hidden = activation_named(self.activation)(self.linear1(self._before(norm, x)))
        return self._after(norm, x + dropout(self.linear2(self.dropout(hidden))))


class TransformerEncoderLayer(_Block):
    """Self-attention, then a two-layer network, each with a residual connection and a LayerNorm.

    `weight_attr` and `bias_attr` may be lists, with an item for each of the two parts.
    """

    _ATTENTIONS = ("self_attn",)

    @overload
    def forward(
        self, src: Tensor, src_mask: Tensor | None = None, cache: None = None
    ) -> Tensor: ...
    @overload
    def forward(
        self, src: Tensor, src_mask: Tensor | None = None, cache: Cache = ...
    ) -> tuple[Tensor, Cache]: ...
    def forward(
        self, src: Tensor, src_mask: Tensor | None = None, cache: Cache | None = None
    ) -> Tensor | tuple[Tensor, Cache]:
        src, next_cache = self._attend_to_self(src, src_mask, cache)
        src = self._network(src, self.norm2, self.dropout2)
        return src if cache is None else (src, next_cache)

    if TYPE_CHECKING:
        __call__ = forward

    def gen_cache(self, src: Tensor) -> Cache:
        """An empty cache for the batch of `src`. Given one, `forward` also returns the next."""
        return self.self_attn.gen_cache(src)


class TransformerDecoderLayer(_Block):
    """As `TransformerEncoderLayer`, with attention to `memory` as the second of three parts."""

    _ATTENTIONS = ("self_attn", "cross_attn")
    cross_attn: MultiHeadAttention
    norm3: LayerNorm
    dropout3: Dropout

    @overload
    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: None = None,
    ) -> Tensor: ...
    @overload
    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: DecoderCache = ...,
    ) -> tuple[Tensor, DecoderCache]: ...
    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: DecoderCache | None = None,
    ) -> Tensor | tuple[Tensor, DecoderCache]:
        tgt, grown = self._attend_to_self(tgt, tgt_mask, None if cache is None else cache[0])
        queries = self._before(self.norm2, tgt)
        if cache is None:
            attended = self.cross_attn(queries, memory, memory, memory_mask)
        else:
            attended, fixed = self.cross_attn(queries, memory, memory, memory_mask, cache[1])
        tgt = self._after(self.norm2, tgt + self.dropout2(attended))
        tgt = self._network(tgt, self.norm3, self.dropout3)
        return tgt if cache is None else (tgt, (grown, fixed))

    if TYPE_CHECKING:
        __call__ = forward

    def gen_cache(self, memory: Tensor) -> DecoderCache:
        """An empty cache for self-attention, and the keys and values of `memory`."""
        fixed = self.cross_attn.gen_cache(memory, memory, StaticCache)
        return self.self_attn.gen_cache(memory), fixed


def _with_copies(layer: L, num_layers: int) -> LayerList[L]:
    return LayerList([layer, *(copy.deepcopy(layer) for _ in range(num_layers - 1))])


class _Blocks(StandardLayer):
    layers: LayerList[Any]
    norm: Layer | None

    def _run(
        self, x: Tensor, others: Sequence[Tensor | None], cache: Sequence[object] | None
    ) -> Any:
        if cache is not None and len(cache) != len(self.layers):
            raise ValueError(
                f"cache must have {len(self.layers)} items, one for each layer, got {len(cache)}"
            )
        caches = []
        for index, layer in enumerate(self.layers):
            if cache is None:
                x = layer(x, *others)
            else:
                x, next_cache = layer(x, *others, cache=cache[index])
                caches.append(next_cache)
        if self.norm is not None:
            x = self.norm(x)
        return x if cache is None else (x, caches)


class TransformerEncoder(_Blocks):
    """`encoder_layer`, then `num_layers - 1` copies of it as it is now, then `norm` if given."""

    layers: LayerList[TransformerEncoderLayer]

    def __init__(
        self, encoder_layer: TransformerEncoderLayer, num_layers: int, norm: Layer | None = None
    ) -> None:
        super().__init__()
        self.num_layers = positive_size("num_layers", num_layers)
        self.layers = _with_copies(encoder_layer, num_layers)
        self.norm = norm

    @overload
    def forward(
        self, src: Tensor, src_mask: Tensor | None = None, cache: None = None
    ) -> Tensor: ...
    @overload
    def forward(
        self, src: Tensor, src_mask: Tensor | None = None, cache: Sequence[Cache] = ...
    ) -> tuple[Tensor, list[Cache]]: ...
    def forward(
        self, src: Tensor, src_mask: Tensor | None = None, cache: Sequence[Cache] | None = None
    ) -> Any:
        return self._run(src, [src_mask], cache)

    if TYPE_CHECKING:
        __call__ = forward

    def gen_cache(self, src: Tensor) -> list[Cache]:
        """An empty cache for each layer."""
        return [layer.gen_cache(src) for layer in self.layers]


class TransformerDecoder(_Blocks):
    """`decoder_layer`, then `num_layers - 1` copies of it as it is now, then `norm` if given."""

    layers: LayerList[TransformerDecoderLayer]

    def __init__(
        self, decoder_layer: TransformerDecoderLayer, num_layers: int, norm: Layer | None = None
    ) -> None:
        super().__init__()
        self.num_layers = positive_size("num_layers", num_layers)
        self.layers = _with_copies(decoder_layer, num_layers)
        self.norm = norm

    @overload
    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: None = None,
    ) -> Tensor: ...
    @overload
    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: Sequence[DecoderCache] = ...,
    ) -> tuple[Tensor, list[DecoderCache]]: ...
    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: Sequence[DecoderCache] | None = None,
    ) -> Any:
        return self._run(tgt, [memory, tgt_mask, memory_mask], cache)

    if TYPE_CHECKING:
        __call__ = forward

    @overload
    def gen_cache(self, memory: Tensor, do_zip: Literal[False] = False) -> list[DecoderCache]: ...
    @overload
    def gen_cache(self, memory: Tensor, do_zip: bool) -> list[tuple[Any, ...]]: ...
    def gen_cache(self, memory: Tensor, do_zip: bool = False) -> list[Any]:
        """A pair of caches for each layer. With `do_zip`, all the first ones, then the second."""
        caches = [layer.gen_cache(memory) for layer in self.layers]
        return list(zip(*caches, strict=True)) if do_zip else caches


def _for_both_sides(name: str, attr: Any) -> dict[type[_Block], list[Any]]:
    attrs = list(attr) if isinstance(attr, list | tuple) else [attr]
    if not 1 <= len(attrs) <= 3:
        raise ValueError(f"a list for {name} must have 1, 2 or 3 items, got {len(attrs)}")
    own, cross, network = attrs[0], attrs[1 if len(attrs) == 3 else 0], attrs[-1]
    return {TransformerEncoderLayer: [own, network], TransformerDecoderLayer: [own, cross, network]}


class Transformer(StandardLayer):
    """An encoder and a decoder, each of which ends in a LayerNorm. No two layers start alike.

    A list for `weight_attr` or `bias_attr` is for self-attention, attention to the encoder and the
    network. If it has two items, the first is for both kinds of attention.
    """

    encoder: TransformerEncoder
    decoder: TransformerDecoder

    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: str = "relu",
        attn_dropout: float | None = None,
        act_dropout: float | None = None,
        normalize_before: bool = False,
        weight_attr: WeightAttr | _Each[WeightAttr] = None,
        bias_attr: OptionalAttr | _Each[OptionalAttr] = None,
        custom_encoder: Layer | None = None,
        custom_decoder: Layer | None = None,
    ) -> None:
        super().__init__()
        self.d_model = positive_size("d_model", d_model)
        self.nhead = positive_size("nhead", nhead)
        weights = _for_both_sides("weight_attr", weight_attr)
        biases = _for_both_sides("bias_attr", bias_attr)
        settings = d_model, nhead, dim_feedforward, dropout, activation, attn_dropout, act_dropout

        def side(custom: Layer | None, stack: Any, block: type[_Block], count: int) -> Any:
            if custom is not None:
                return custom
            blocks = [
                block(*settings, normalize_before, weights[block], biases[block])
                for _ in range(positive_size("the number of layers", count))
            ]
            whole = stack(blocks[0], 1, LayerNorm(d_model))
            whole.layers.extend(blocks[1:])
            whole.num_layers = count
            return whole

        self.encoder = side(
            custom_encoder, TransformerEncoder, TransformerEncoderLayer, num_encoder_layers
        )
        self.decoder = side(
            custom_decoder, TransformerDecoder, TransformerDecoderLayer, num_decoder_layers
        )

    def forward(
        self,
        src: Tensor,
        tgt: Tensor,
        src_mask: Tensor | None = None,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
    ) -> Tensor:
        memory = self.encoder(src, src_mask=src_mask)
        return self.decoder(tgt, memory, tgt_mask=tgt_mask, memory_mask=memory_mask)

    def generate_square_subsequent_mask(self, length: int | Tensor) -> Tensor:
        """A `tgt_mask` that hides later positions: -inf above the diagonal, and 0 elsewhere."""
        return _ops.triu(_ops.full([length, length], float("-inf")), 1)
