"""Four kinds of model with tiny widths, and a training step for any of them."""

import contextlib

import numpy as np

import oarlock
from oarlock import nn
from oarlock.nn import functional as F

CLASSES = 5
WORDS = 11
WIDTH = 16
HEADS = 4
KEY_HEADS = 2
HEAD_WIDTH = WIDTH // HEADS


def conv_norm(inputs, outputs, size, stride=1, groups=1):
    conv = nn.Conv2D(inputs, outputs, size, stride, size // 2, groups=groups, bias_attr=False)
    return nn.Sequential(conv, nn.BatchNorm2D(outputs))


class ResidualBlock(nn.Layer):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.first = conv_norm(inputs, outputs, 3, stride)
        self.second = conv_norm(outputs, outputs, 3)
        self.shortcut = conv_norm(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x):
        return F.relu(self.second(F.relu(self.first(x))) + self.shortcut(x))


class ResNet(nn.Sequential):
    def __init__(self):
        stem = conv_norm(3, 4, 3), nn.ReLU(), nn.MaxPool2D(3, 2, 1)
        blocks = ResidualBlock(4, 4, 1), ResidualBlock(4, 6, 2)
        head = nn.AdaptiveAvgPool2D(1), nn.Flatten(), nn.Linear(6, CLASSES)
        super().__init__(*stem, *blocks, *head)


class InvertedBlock(nn.Layer):
    """Widens, filters each channel alone, gates the channels, and narrows."""

    def __init__(self, width, activation):
        super().__init__()
        wide = 2 * width
        self.widen = nn.Sequential(conv_norm(width, wide, 1), activation())
        self.filter = nn.Sequential(conv_norm(wide, wide, 3, groups=wide), activation())
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2D(1), nn.Conv2D(wide, wide, 1), nn.Hardsigmoid()
        )
        self.narrow = conv_norm(wide, width, 1)

    def forward(self, x):
        wide = self.filter(self.widen(x))
        return x + self.narrow(wide * self.gate(wide))


class MobileNet(nn.Sequential):
    def __init__(self):
        stem = conv_norm(3, 4, 3, 2), nn.Hardswish()
        blocks = InvertedBlock(4, nn.ReLU6), InvertedBlock(4, nn.Hardswish)
        super().__init__(*stem, *blocks, nn.AvgPool2D(2), nn.Flatten(), nn.Linear(16, CLASSES))


class Encoder(nn.Layer):
    """Classifies texts, which word 0 pads."""

    def __init__(self, dropout=0.0):
        super().__init__()
        self.words = nn.Embedding(WORDS, WIDTH, padding_idx=0)
        self.positions = nn.Embedding(8, WIDTH)
        layer = nn.TransformerEncoderLayer(WIDTH, HEADS, 2 * WIDTH, dropout, "gelu")
        self.layers = nn.TransformerEncoder(layer, 2)
        self.head = nn.Linear(WIDTH, CLASSES)

    def forward(self, tokens):
        x = self.words(tokens) + self.positions(oarlock.arange(tokens.shape[1]))
        return self.head(self.layers(x, (tokens != 0).unsqueeze([1, 2]))[:, 0])


class RMSNorm(nn.Layer):
    def __init__(self):
        super().__init__()
        self.weight = self.create_parameter([WIDTH], default_initializer=nn.initializer.Constant(1))

    def forward(self, x):
        return F.rms_norm(x, [WIDTH], self.weight, 1e-6)[0]


def projection(inputs, outputs):
    return nn.Linear(inputs, outputs, bias_attr=False)


def rotated(x, angles):
    first, second = x.chunk(2, -1)
    turned = x * angles.cos() + oarlock.concat([-second, first], -1) * angles.sin()
    return turned.astype(x.dtype)


class LlamaBlock(nn.Layer):
    def __init__(self):
        super().__init__()
        self.first_norm, self.second_norm = RMSNorm(), RMSNorm()
        self.query, self.mix = projection(WIDTH, WIDTH), projection(WIDTH, WIDTH)
        self.key, self.value = (projection(WIDTH, KEY_HEADS * HEAD_WIDTH) for _ in range(2))
        self.gate, self.up = (projection(WIDTH, 2 * WIDTH) for _ in range(2))
        self.down = projection(2 * WIDTH, WIDTH)

    def forward(self, x, angles, past):
        y = self.first_norm(x)
        query, key, value = (
            layer(y).unflatten(-1, [-1, HEAD_WIDTH]) for layer in (self.query, self.key, self.value)
        )
        query, key = rotated(query, angles), rotated(key, angles)
        if past is not None:
            key, value = oarlock.concat([past[0], key], 1), oarlock.concat([past[1], value], 1)
        attended = F.scaled_dot_product_attention(
            query, key, value, is_causal=True, enable_gqa=True, causal_from_end=True
        )
        x = x + self.mix(attended.flatten(2))
        y = self.second_norm(x)
        return x + self.down(F.silu(self.gate(y)) * self.up(y)), (key, value)


class Llama(nn.Layer):
    def __init__(self):
        super().__init__()
        self.words, self.head = nn.Embedding(WORDS, WIDTH), projection(WIDTH, WORDS)
        self.blocks = nn.LayerList([LlamaBlock(), LlamaBlock()])
        self.norm = RMSNorm()

    def read(self, tokens, cache):
        seen = 0 if cache is None else cache[0][0].shape[1]
        positions = oarlock.arange(seen, seen + tokens.shape[1]).astype("float32")
        rates = 100.0 ** (oarlock.arange(0, HEAD_WIDTH, 2, "float32") / -HEAD_WIDTH)
        angles = oarlock.outer(positions, rates).tile([1, 2]).unsqueeze(1)
        x, grown = self.words(tokens), []
        for index, block in enumerate(self.blocks):
            x, present = block(x, angles, None if cache is None else cache[index])
            grown.append(present)
        return self.head(self.norm(x)), grown

    def forward(self, tokens):
        return self.read(tokens, None)[0]


class Decoder(nn.Layer):
    """Appends the likeliest word `count` times."""

    def __init__(self, llama):
        super().__init__()
        self.llama = llama

    def forward(self, tokens, count):
        cache, latest = None, tokens
        with oarlock.no_grad():
            for _ in range(count):
                logits, cache = self.llama.read(latest, cache)
                latest = logits[:, -1].argmax(-1, keepdim=True)
                tokens = oarlock.concat([tokens, latest], 1)
        return tokens


def batch_for(kind):
    generator = np.random.default_rng(0)
    if kind in (ResNet, MobileNet):
        return generator.normal(size=(4, 3, 8, 8)).astype("float32"), np.array([0, 4, 2, 1])
    tokens = generator.integers(1, WORDS, (3, 7))
    if kind is Llama:
        labels = tokens[:, 1:].copy()
        labels[0, :2] = -100
        return tokens[:, :-1], labels
    tokens[1, 4:] = 0
    return tokens, np.array([3, 0, 1])


class Trainer:
    """Starts from the same weights on any device. `half` is the dtype for `auto_cast`."""

    def __init__(self, kind, place, half=None, **options):
        oarlock.seed(0)
        self.place, self.half = place, half
        self.model = kind(**options).to(place)
        self.inputs, self.labels = (oarlock.to_tensor(x, place=place) for x in batch_for(kind))
        self.optimizer = oarlock.optimizer.AdamW(
            0.01,
            epsilon=1e-4,  # Or the sign of a gradient that is only rounding would move a weight.
            parameters=self.model.parameters(),
            grad_clip=nn.ClipGradByGlobalNorm(0.5),
        )

    def loss(self):
        casts = oarlock.amp.auto_cast(dtype=self.half) if self.half else contextlib.nullcontext()
        with oarlock.device_guard(self.place), casts:
            return F.cross_entropy(self.model(self.inputs), self.labels)

    def step(self):
        loss = self.loss()
        loss.backward()
        self.optimizer.step()
        self.optimizer.clear_grad()
        return loss.detach()
