"""A Llama language model and a greedy decoding loop, written as ordinary eager code."""

from dataclasses import dataclass
from pathlib import Path

import oarlock
from examples.checkpoint import read_config, take_weights, weights_path
from oarlock import Tensor, jit, nn
from oarlock.nn import functional as F

# The keys and the values of one block, each [1, tokens so far, key heads, size of a head].
Cache = tuple[Tensor, Tensor]

_USUAL_SETTINGS = {
    "attention_bias": False,
    "hidden_act": "silu",
    "mlp_bias": False,
    "rope_interleaved": False,
    "rope_scaling": None,
    "tie_word_embeddings": True,
}


@dataclass(frozen=True)
class Config:
    """The entries of config.json that matter here, under its names."""

    vocab_size: int
    max_position_embeddings: int
    hidden_size: int
    intermediate_size: int
    num_attention_heads: int
    num_key_value_heads: int
    num_hidden_layers: int
    rms_norm_eps: float
    rope_theta: float
    eos_token_id: int

    def __post_init__(self) -> None:
        if self.hidden_size % (2 * self.num_attention_heads):
            raise ValueError("hidden_size must be an even multiple of num_attention_heads")
        if self.num_attention_heads % self.num_key_value_heads:
            raise ValueError("num_key_value_heads must divide num_attention_heads")

    @property
    def head_size(self) -> int:
        return self.hidden_size // self.num_attention_heads


class RMSNorm(nn.Layer):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.epsilon = config.rms_norm_eps
        self.weight = nn.Parameter(oarlock.ones([config.hidden_size]))

    def forward(self, x: Tensor) -> Tensor:
        return self.weight * (x * oarlock.rsqrt(x.pow(2).mean(-1, keepdim=True) + self.epsilon))


class Rotation:
    """Rotary embeddings: turns pairs of features by angles that grow with the position."""

    def __init__(self, positions: Tensor, config: Config) -> None:
        exponents = oarlock.arange(0, config.head_size, 2, "float32") / config.head_size
        angles = positions.astype("float32").reshape([-1, 1, 1]) / config.rope_theta**exponents
        angles = oarlock.concat([angles, angles], -1)
        self.cos, self.sin = angles.cos(), angles.sin()

    def apply(self, x: Tensor) -> Tensor:
        first, second = x.chunk(2, -1)
        return x * self.cos + oarlock.concat([-second, first], -1) * self.sin


# Attributes have the names that the published weights use.
class Attention(nn.Layer):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.heads, self.key_heads = config.num_attention_heads, config.num_key_value_heads
        self.size, width = config.head_size, config.hidden_size
        self.q_proj = nn.Linear(width, width, bias_attr=False)
        self.k_proj = nn.Linear(width, self.key_heads * self.size, bias_attr=False)
        self.v_proj = nn.Linear(width, self.key_heads * self.size, bias_attr=False)
        self.o_proj = nn.Linear(width, width, bias_attr=False)

    def forward(self, x: Tensor, cache: Cache, rotation: Rotation) -> tuple[Tensor, Cache]:
        query, key, value = self.q_proj(x), self.k_proj(x), self.v_proj(x)
        query = rotation.apply(query.reshape([1, -1, self.heads, self.size]))
        key = rotation.apply(key.reshape([1, -1, self.key_heads, self.size]))
        value = value.reshape([1, -1, self.key_heads, self.size])
        keys, values = oarlock.concat([cache[0], key], 1), oarlock.concat([cache[1], value], 1)
        group = self.heads // self.key_heads
        mixed = F.scaled_dot_product_attention(
            query,
            keys.repeat_interleave(group, 2),
            values.repeat_interleave(group, 2),
            is_causal=True,
            causal_from_end=True,
        )
        return self.o_proj(mixed.reshape([-1, self.heads * self.size])), (keys, values)


class FeedForward(nn.Layer):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.gate_proj = nn.Linear(config.hidden_size, config.intermediate_size, bias_attr=False)
        self.up_proj = nn.Linear(config.hidden_size, config.intermediate_size, bias_attr=False)
        self.down_proj = nn.Linear(config.intermediate_size, config.hidden_size, bias_attr=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.down_proj(F.silu(self.gate_proj(x)) * self.up_proj(x))


class Block(nn.Layer):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.input_layernorm = RMSNorm(config)
        self.self_attn = Attention(config)
        self.post_attention_layernorm = RMSNorm(config)
        self.mlp = FeedForward(config)

    def forward(self, x: Tensor, cache: Cache, rotation: Rotation) -> tuple[Tensor, Cache]:
        attended, cache = self.self_attn(self.input_layernorm(x), cache, rotation)
        x = x + attended
        return x + self.mlp(self.post_attention_layernorm(x)), cache


class Llama(nn.Layer):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.embed_tokens = nn.Embedding(config.vocab_size, config.hidden_size)
        self.layers = nn.LayerList([Block(config) for _ in range(config.num_hidden_layers)])
        self.norm = RMSNorm(config)

    def empty_caches(self) -> list[Cache]:
        empty = oarlock.zeros([1, 0, self.config.num_key_value_heads, self.config.head_size])
        return [(empty, empty)] * len(self.layers)

    def read(self, tokens: Tensor, caches: list[Cache]) -> tuple[Tensor, list[Cache]]:
        """The state after each of the tokens, which follow those in the caches."""
        seen = caches[0][0].shape[1]
        rotation = Rotation(oarlock.arange(seen, seen + tokens.shape[0]), self.config)
        x = self.embed_tokens(tokens)
        grown = []
        for block, cache in zip(self.layers, caches, strict=True):
            x, cache = block(x, cache, rotation)
            grown.append(cache)
        return x, grown

    def logits(self, states: Tensor) -> Tensor:
        """Scores the tokens that could follow each state."""
        return oarlock.matmul(self.norm(states), self.embed_tokens.weight, transpose_y=True)

    def forward(self, prompt: Tensor, limit: Tensor) -> Tensor:
        """The likeliest token, again and again, until the text ends or there are `limit` more.

        Each is also emitted as soon as it is known.
        """
        config = self.config
        assert prompt.shape[0] > 0, "the prompt is empty"
        assert prompt.shape[0] + limit <= config.max_position_embeddings, "the text is too long"
        with oarlock.no_grad():
            caches = self.empty_caches()
            unread, generated = prompt, prompt[:0]
            done = limit <= 0
            while not done:
                states, caches = self.read(unread, caches)
                unread = self.logits(states[-1:]).argmax(-1)
                jit.emit("token", unread[0])
                generated = oarlock.concat([generated, unread])
                ended = unread[0] == config.eos_token_id
                done = oarlock.logical_or(ended, limit <= generated.shape[0])
        return generated


def load_llama(folder: Path) -> Llama:
    """Reads config.json and the weights, as float32, onto the default device."""
    model = Llama(read_config(Config, folder / "config.json", "Llama", _USUAL_SETTINGS))
    path = weights_path(folder)
    weights = {key.removeprefix("model."): value for key, value in oarlock.load(path).items()}
    parameters = [(name, each, "_proj." in name) for name, each in model.named_parameters()]
    take_weights(parameters, weights, path)
    return model.eval()
