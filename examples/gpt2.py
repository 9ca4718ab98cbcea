"""GPT-2 and a greedy decoding loop, written as ordinary eager code."""

from dataclasses import dataclass
from pathlib import Path

import oarlock
from examples.checkpoint import read_config, take_weights, weights_path
from oarlock import Tensor, nn
from oarlock.nn import functional as F

# The keys and the values of one block, each [1, tokens so far, heads, size of a head].
Cache = tuple[Tensor, Tensor]

_USUAL_SETTINGS = {
    "activation_function": "gelu_new",
    "scale_attn_by_inverse_layer_idx": False,
    "scale_attn_weights": True,
    "tie_word_embeddings": True,
}


@dataclass(frozen=True)
class Config:
    """The entries of config.json that matter here, under its names."""

    vocab_size: int
    n_positions: int
    n_embd: int
    n_head: int
    n_layer: int
    layer_norm_epsilon: float
    eos_token_id: int

    def __post_init__(self) -> None:
        if self.n_embd % self.n_head:
            raise ValueError("n_head must divide n_embd")


# Attributes have the names that the published weights use.
class Attention(nn.Layer):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.heads, self.width = config.n_head, config.n_embd
        self.c_attn = nn.Linear(config.n_embd, 3 * config.n_embd)
        self.c_proj = nn.Linear(config.n_embd, config.n_embd)

    def forward(self, x: Tensor, cache: Cache, visible: Tensor) -> tuple[Tensor, Cache]:
        packed = self.c_attn(x).reshape([1, -1, 3, self.heads, self.width // self.heads])
        query, key, value = packed.unbind(2)
        keys, values = oarlock.concat([cache[0], key], 1), oarlock.concat([cache[1], value], 1)
        mixed = F.fused_attention(query, keys, values, visible)
        return self.c_proj(mixed.reshape([-1, self.width])), (keys, values)


class FeedForward(nn.Layer):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.c_fc = nn.Linear(config.n_embd, 4 * config.n_embd)
        self.c_proj = nn.Linear(4 * config.n_embd, config.n_embd)

    def forward(self, x: Tensor) -> Tensor:
        return self.c_proj(F.gelu(self.c_fc(x), approximate=True))


class Block(nn.Layer):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.ln_1 = nn.LayerNorm(config.n_embd, config.layer_norm_epsilon)
        self.attn = Attention(config)
        self.ln_2 = nn.LayerNorm(config.n_embd, config.layer_norm_epsilon)
        self.mlp = FeedForward(config)

    def forward(self, x: Tensor, cache: Cache, visible: Tensor) -> tuple[Tensor, Cache]:
        attended, cache = self.attn(self.ln_1(x), cache, visible)
        x = x + attended
        return x + self.mlp(self.ln_2(x)), cache


class Decoder(nn.Layer):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.wte = nn.Embedding(config.vocab_size, config.n_embd)
        self.wpe = nn.Embedding(config.n_positions, config.n_embd)
        self.h = nn.LayerList([Block(config) for _ in range(config.n_layer)])
        self.ln_f = nn.LayerNorm(config.n_embd, config.layer_norm_epsilon)

    def next_logits(self, tokens: Tensor, caches: list[Cache]) -> tuple[Tensor, list[Cache]]:
        """Reads the tokens that follow those in the caches, and scores what could come next."""
        seen = caches[0][0].shape[1]
        every_position = oarlock.arange(seen + tokens.shape[0])
        positions = every_position[seen:]
        visible = positions.unsqueeze(1) >= every_position
        x = self.wte(tokens) + self.wpe(positions)
        grown = []
        for block, cache in zip(self.h, caches, strict=True):
            x, cache = block(x, cache, visible)
            grown.append(cache)
        return oarlock.matmul(self.ln_f(x[-1:]), self.wte.weight, transpose_y=True), grown

    def forward(self, prompt: Tensor, limit: Tensor) -> Tensor:
        """The likeliest token, again and again, until the text ends or there are `limit` more."""
        config = self.config
        assert prompt.shape[0] > 0, "the prompt is empty"
        assert prompt.shape[0] + limit <= config.n_positions, "the text would be too long"
        with oarlock.no_grad():
            empty = oarlock.zeros([1, 0, config.n_head, config.n_embd // config.n_head])
            caches = [(empty, empty)] * config.n_layer
            unread, generated = prompt, prompt[:0]
            done = limit <= 0
            while not done:
                logits, caches = self.next_logits(unread, caches)
                unread = logits.argmax(-1)
                generated = oarlock.concat([generated, unread])
                ended = unread[0] == config.eos_token_id
                done = oarlock.logical_or(ended, limit <= generated.shape[0])
        return generated


def load_decoder(folder: Path) -> Decoder:
    """Reads config.json and the weights, onto the default device."""
    decoder = Decoder(read_config(Config, folder / "config.json", "GPT2", _USUAL_SETTINGS))
    path = weights_path(folder)
    weights = {key.removeprefix("transformer."): value for key, value in oarlock.load(path).items()}
    take_weights([(name, each, False) for name, each in decoder.named_parameters()], weights, path)
    return decoder.eval()
