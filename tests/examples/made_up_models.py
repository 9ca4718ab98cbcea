"""Small models with random weights, as Hugging Face lays them out, and their results in NumPy."""

import json
import math

import numpy as np
import safetensors.numpy
import tokenizers

WORDS, POSITIONS, WIDTH, HEADS, LAYERS, EPSILON = 120, 64, 16, 4, 2, 1e-5
BERT = {
    "model_type": "bert",
    "vocab_size": WORDS,
    "max_position_embeddings": POSITIONS,
    "type_vocab_size": 2,
    "hidden_size": WIDTH,
    "intermediate_size": 2 * WIDTH,
    "num_attention_heads": HEADS,
    "num_hidden_layers": LAYERS,
    "layer_norm_eps": EPSILON,
}
GPT2 = {
    "model_type": "gpt2",
    "vocab_size": WORDS,
    "n_positions": POSITIONS,
    "n_embd": WIDTH,
    "n_head": HEADS,
    "n_layer": LAYERS,
    "layer_norm_epsilon": EPSILON,
    "eos_token_id": WORDS - 1,
}
LLAMA = {
    "model_type": "llama",
    "vocab_size": WORDS,
    "max_position_embeddings": POSITIONS,
    "hidden_size": WIDTH,
    "intermediate_size": 2 * WIDTH,
    "num_attention_heads": HEADS,
    "num_key_value_heads": HEADS // 2,
    "num_hidden_layers": LAYERS,
    "rms_norm_eps": EPSILON,
    "rope_theta": 100,
    "eos_token_id": WORDS - 1,
}


def _weights(tables, layers):
    """`tables` has each embedding's rows, and `layers` the shapes of each weight and its bias."""
    shapes = {f"{name}.weight": (rows, WIDTH) for name, rows in tables.items()}
    for name, (weight, bias) in layers.items():
        shapes |= {f"{name}.weight": weight, f"{name}.bias": bias}
    random = np.random.default_rng(0)
    weights = {name: random.normal(0, 0.3, shape) for name, shape in shapes.items()}
    for name, (weight, _) in layers.items():
        weights[f"{name}.weight"] += weight == WIDTH  # A norm's scale is near 1.
    return {name: weight.astype("float32") for name, weight in weights.items()}


def bert_weights():
    rows = {"word": WORDS, "position": POSITIONS, "token_type": 2}
    square = ((WIDTH, WIDTH), WIDTH)
    block = {
        **{f"attention.self.{part}": square for part in ("query", "key", "value")},
        "attention.output.dense": square,
        "attention.output.LayerNorm": (WIDTH, WIDTH),
        "intermediate.dense": ((2 * WIDTH, WIDTH), 2 * WIDTH),
        "output.dense": ((WIDTH, 2 * WIDTH), WIDTH),
        "output.LayerNorm": (WIDTH, WIDTH),
    }
    layers = {f"encoder.layer.{n}.{name}": block[name] for n in range(LAYERS) for name in block}
    tables = {f"embeddings.{name}_embeddings": count for name, count in rows.items()}
    return _weights(tables, {"embeddings.LayerNorm": (WIDTH, WIDTH), **layers})


def gpt2_weights():
    block = {
        "ln_1": (WIDTH, WIDTH),
        "attn.c_attn": ((WIDTH, 3 * WIDTH), 3 * WIDTH),
        "attn.c_proj": ((WIDTH, WIDTH), WIDTH),
        "ln_2": (WIDTH, WIDTH),
        "mlp.c_fc": ((WIDTH, 4 * WIDTH), 4 * WIDTH),
        "mlp.c_proj": ((4 * WIDTH, WIDTH), WIDTH),
    }
    layers = {f"h.{n}.{name}": block[name] for n in range(LAYERS) for name in block}
    weights = _weights({"wte": WORDS, "wpe": POSITIONS}, {**layers, "ln_f": (WIDTH, WIDTH)})
    # These keep the text from repeating one token, whatever the prompt.
    weights["wte.weight"] *= 8
    weights["wpe.weight"] *= 8
    weights["ln_f.weight"] *= -1
    return weights


def llama_weights():
    block = {
        "input_layernorm": WIDTH,
        **{f"self_attn.{part}_proj": (WIDTH, WIDTH) for part in "qo"},
        **{f"self_attn.{part}_proj": (WIDTH // 2, WIDTH) for part in "kv"},
        "post_attention_layernorm": WIDTH,
        **{f"mlp.{part}_proj": (2 * WIDTH, WIDTH) for part in ("gate", "up")},
        "mlp.down_proj": (WIDTH, 2 * WIDTH),
    }
    shapes = {f"layers.{n}.{name}": block[name] for n in range(LAYERS) for name in block}
    layers = {f"model.{name}": (shape, 0) for name, shape in {**shapes, "norm": WIDTH}.items()}
    weights = _weights({"model.embed_tokens": WORDS}, layers)
    return {name: weight for name, weight in weights.items() if name.endswith(".weight")}


def write_model(folder, config, weights, texts):
    """The tokenizer has a token for each word of `texts`."""
    (folder / "config.json").write_text(json.dumps(config))
    safetensors.numpy.save_file(weights, folder / "model.safetensors")
    words = ["?", *sorted({word for text in texts for word in text.split()})]
    vocabulary = {word: number for number, word in enumerate(words)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, unk_token="?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def _norm(weights, name, x):
    standard = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + EPSILON)
    return standard * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def _attend(query, key, value, visible=True):
    query, key, value = (x.reshape(len(x), HEADS, -1).swapaxes(0, 1) for x in (query, key, value))
    shares = np.exp(query @ key.swapaxes(1, 2) / math.sqrt(WIDTH / HEADS)) * visible
    return (shares / shares.sum(-1, keepdims=True) @ value).swapaxes(0, 1).reshape(-1, WIDTH)


def bert_embedding(weights, ids):
    """Of one sentence, with no padding."""

    def dense(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    x = weights["embeddings.word_embeddings.weight"][ids].astype("float64")
    x += weights["embeddings.position_embeddings.weight"][: len(ids)]
    x += weights["embeddings.token_type_embeddings.weight"][0]
    x = _norm(weights, "embeddings.LayerNorm", x)
    for block in (f"encoder.layer.{n}" for n in range(LAYERS)):
        parts = [dense(f"{block}.attention.self.{part}", x) for part in ("query", "key", "value")]
        x = x + dense(f"{block}.attention.output.dense", _attend(*parts))
        x = _norm(weights, f"{block}.attention.output.LayerNorm", x)
        inner = dense(f"{block}.intermediate.dense", x)
        inner *= (1 + np.vectorize(math.erf)(inner / math.sqrt(2))) / 2
        x = _norm(weights, f"{block}.output.LayerNorm", x + dense(f"{block}.output.dense", inner))
    return x.mean(0) / np.linalg.norm(x.mean(0))


def gpt2_next_token(weights, ids):
    """From the whole text, with no cache."""

    def dense(name, x):
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    x = weights["wte.weight"][ids].astype("float64") + weights["wpe.weight"][: len(ids)]
    for block in (f"h.{n}" for n in range(LAYERS)):
        packed = dense(f"{block}.attn.c_attn", _norm(weights, f"{block}.ln_1", x))
        x += dense(f"{block}.attn.c_proj", _attend(*np.split(packed, 3, 1), np.tri(len(ids))))
        inner = dense(f"{block}.mlp.c_fc", _norm(weights, f"{block}.ln_2", x))
        inner *= (1 + np.tanh(math.sqrt(2 / math.pi) * (inner + 0.044715 * inner**3))) / 2
        x += dense(f"{block}.mlp.c_proj", inner)
    return int(np.argmax(weights["wte.weight"] @ _norm(weights, "ln_f", x[-1])))


def llama_next_token(weights, ids):
    """From the whole text, with no cache."""

    def dense(name, x):
        return x @ weights[f"model.{name}.weight"].T

    def norm(name, x):
        return (
            x / np.sqrt((x * x).mean(-1, keepdims=True) + EPSILON) * weights[f"model.{name}.weight"]
        )

    def by_head(x):
        x = x.reshape(len(x), -1, WIDTH // HEADS)
        return x.repeat(HEADS // x.shape[1], 1)

    def turned(x):
        first, second = np.split(by_head(x), 2, -1)
        speeds = LLAMA["rope_theta"] ** -np.linspace(0, 1, first.shape[-1], endpoint=False)
        pairs = (first + 1j * second) * np.exp(1j * np.arange(len(x))[:, None, None] * speeds)
        return np.concatenate([pairs.real, pairs.imag], -1)

    x = weights["model.embed_tokens.weight"][ids].astype("float64")
    for block in (f"layers.{n}" for n in range(LAYERS)):
        inputs = norm(f"{block}.input_layernorm", x)
        query, key, value = (dense(f"{block}.self_attn.{part}_proj", inputs) for part in "qkv")
        mixed = _attend(turned(query), turned(key), by_head(value), np.tri(len(ids)))
        x += dense(f"{block}.self_attn.o_proj", mixed)
        inputs = norm(f"{block}.post_attention_layernorm", x)
        gate, up = (dense(f"{block}.mlp.{part}_proj", inputs) for part in ("gate", "up"))
        x += dense(f"{block}.mlp.down_proj", gate / (1 + np.exp(-gate)) * up)
    return int(np.argmax(dense("embed_tokens", norm("norm", x[-1]))))
