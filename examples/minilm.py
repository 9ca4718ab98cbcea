"""A BERT sentence encoder, such as MiniLM, written in oarlock. It has no dropout."""

from dataclasses import dataclass
from pathlib import Path

import oarlock
from examples.checkpoint import StoredParameter, read_config, take_weights, weights_path
from oarlock import Tensor, nn
from oarlock.nn import functional as F

_USUAL_SETTINGS = {"hidden_act": "gelu", "position_embedding_type": "absolute"}


@dataclass(frozen=True)
class Config:
    """The entries of config.json that shape the model."""

    vocab_size: int
    max_position_embeddings: int
    type_vocab_size: int
    hidden_size: int
    intermediate_size: int
    num_attention_heads: int
    num_hidden_layers: int
    layer_norm_eps: float

    def __post_init__(self) -> None:
        if self.hidden_size % self.num_attention_heads:
            raise ValueError("num_attention_heads must divide hidden_size")


# Every weight is about to be loaded, so there is no point in drawing random ones.
_BLANK = nn.initializer.Constant(0.0)


class Block(nn.Layer):
    def __init__(self, config: Config) -> None:
        super().__init__()
        size, inner = config.hidden_size, config.intermediate_size
        self.heads = config.num_attention_heads
        self.query = nn.Linear(size, size, _BLANK)
        self.key = nn.Linear(size, size, _BLANK)
        self.value = nn.Linear(size, size, _BLANK)
        self.mix = nn.Linear(size, size, _BLANK)
        self.attention_norm = nn.LayerNorm(size, config.layer_norm_eps)
        self.expand = nn.Linear(size, inner, _BLANK)
        self.contract = nn.Linear(inner, size, _BLANK)
        self.output_norm = nn.LayerNorm(size, config.layer_norm_eps)

    def forward(self, x: Tensor, visible: Tensor) -> Tensor:
        by_head = [x.shape[0], x.shape[1], self.heads, -1]
        attended = F.fused_attention(
            self.query(x).reshape(by_head),
            self.key(x).reshape(by_head),
            self.value(x).reshape(by_head),
            visible,
        )
        x = _add_and_norm(self.mix(attended.flatten(2)), x, self.attention_norm)
        hidden = F.fused_linear_activation(x, self.expand.weight, self.expand.bias, "gelu")
        return _add_and_norm(self.contract(hidden), x, self.output_norm)


def _add_and_norm(x: Tensor, residual: Tensor, norm: nn.LayerNorm) -> Tensor:
    return F.fused_add_layer_norm(x, residual, norm.weight, norm.bias, norm.epsilon)


class SentenceEncoder(nn.Layer):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        size = config.hidden_size
        self.words = nn.Embedding(config.vocab_size, size, weight_attr=_BLANK)
        self.positions = nn.Embedding(config.max_position_embeddings, size, weight_attr=_BLANK)
        self.segments = nn.Embedding(config.type_vocab_size, size, weight_attr=_BLANK)
        self.norm = nn.LayerNorm(size, config.layer_norm_eps)
        self.blocks = nn.LayerList(Block(config) for _ in range(config.num_hidden_layers))

    def tokens(self, ids: Tensor, mask: Tensor) -> Tensor:
        """A vector for each token. `ids` and `mask`, which is 0 on padding, are [batch, length]."""
        x = self.words(ids) + (self.positions.weight[: ids.shape[1]] + self.segments.weight[0])
        x = self.norm(x)
        visible = (mask != 0)[:, None, None, :]
        for block in self.blocks:
            x = block(x, visible)
        return x

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        """A unit vector for each sentence: the direction of the mean of its tokens."""
        tokens = self.tokens(ids, mask)
        weights = mask.astype(tokens.dtype).unsqueeze(-1)
        return F.normalize((tokens * weights).sum(1) / weights.sum(1))

    def checkpoint_layers(self) -> dict[str, nn.Layer]:
        """The layers with weights, by the names that Hugging Face's checkpoints give them."""
        layers: dict[str, nn.Layer] = {
            "embeddings.word_embeddings": self.words,
            "embeddings.position_embeddings": self.positions,
            "embeddings.token_type_embeddings": self.segments,
            "embeddings.LayerNorm": self.norm,
        }
        for index, block in enumerate(self.blocks):
            parts = {
                "attention.self.query": block.query,
                "attention.self.key": block.key,
                "attention.self.value": block.value,
                "attention.output.dense": block.mix,
                "attention.output.LayerNorm": block.attention_norm,
                "intermediate.dense": block.expand,
                "output.dense": block.contract,
                "output.LayerNorm": block.output_norm,
            }
            layers |= {f"encoder.layer.{index}.{name}": layer for name, layer in parts.items()}
        return layers

    def checkpoint_parameters(self) -> list[StoredParameter]:
        return [
            (f"{path}.{name}", parameter, isinstance(layer, nn.Linear) and name == "weight")
            for path, layer in self.checkpoint_layers().items()
            for name, parameter in layer.named_parameters()
        ]


def load_encoder(folder: Path) -> SentenceEncoder:
    """Reads config.json and the weights, onto the default device."""
    config = read_config(Config, folder / "config.json", "BERT", _USUAL_SETTINGS)
    path = weights_path(folder)
    weights = oarlock.load(path)
    model = SentenceEncoder(config)
    take_weights(model.checkpoint_parameters(), weights, path)
    return model
