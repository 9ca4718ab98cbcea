"""Models written once, with ordinary layers, and with the same seeded weights in every library."""

from collections.abc import Callable, Sequence
from itertools import count, pairwise
from typing import Any

import numpy as np

from tools.bench.frameworks import Array, Framework, normal

Model = Callable[[Framework], Any]

VOCABULARY = 256
_LONGEST_TEXT = 256

# Each stage's expansion, channels, blocks and first stride, from the paper's table 2.
_MOBILENET_STAGES = (
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)


class _Parts:
    """Makes layers, each from the next seed."""

    def __init__(self, library: Framework) -> None:
        self.library, self.nn = library, library.module.nn
        self.seeds = count()

    def draw(self, *shape: int) -> Array:
        return normal(shape, next(self.seeds))

    def layer(self, forward: Callable[[Any, Any], Any], **sublayers: Any) -> Any:
        made = type("Block", (self.library.layer_class,), {"forward": forward})()
        for name, sublayer in sublayers.items():
            setattr(made, name, sublayer)
        return made

    def linear(self, inputs: int, outputs: int) -> Any:
        weight = self.draw(inputs, outputs) * inputs**-0.5
        return self.library.linear(weight, self.draw(outputs) * 0.1)

    def embedding(self, rows: int, width: int) -> Any:
        layer = self.nn.Embedding(rows, width)
        self.library.assign(layer.weight, self.draw(rows, width))
        return layer

    def normalized_convolution(
        self, inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1
    ) -> Any:
        options = {"stride": stride, "padding": size // 2, "groups": groups}
        convolution = self.library.convolution(inputs, outputs, size, **options)
        weight = self.draw(*convolution.weight.shape)
        self.library.assign(convolution.weight, weight * weight[0].size ** -0.5)
        mean, variance = self.draw(outputs) * 0.1, np.exp(self.draw(outputs) * 0.1)
        return self.nn.Sequential(convolution, self.library.batch_norm(mean, variance))

    def classifier(self, channels: int) -> list[Any]:
        pool = self.library.image_layer("AdaptiveAvgPool", 1)
        return [pool, self.nn.Flatten(), self.linear(channels, 1000)]


def perceptron_weights(sizes: Sequence[int]) -> list[tuple[Array, Array]]:
    return [(normal((m, n), m) * m**-0.5, np.zeros(n, "float32")) for m, n in pairwise(sizes)]


def perceptron(library: Framework, sizes: Sequence[int]) -> Any:
    nn = library.module.nn
    linears = [library.linear(weight, bias) for weight, bias in perceptron_weights(sizes)]
    return nn.Sequential(*[part for linear in linears for part in (linear, nn.ReLU())][:-1])


def resnet18(library: Framework) -> Any:
    parts = _Parts(library)
    nn, convolution = parts.nn, parts.normalized_convolution

    def forward(self: Any, x: Any) -> Any:
        return self.relu(self.second(self.relu(self.first(x))) + self.shortcut(x))

    def block(inputs: int, outputs: int) -> Any:
        stride = outputs // inputs
        return parts.layer(
            forward,
            first=convolution(inputs, outputs, 3, stride),
            second=convolution(outputs, outputs, 3),
            shortcut=nn.Identity() if stride == 1 else convolution(inputs, outputs, 1, stride),
            relu=nn.ReLU(),
        )

    stem = [convolution(3, 64, 7, 2), nn.ReLU(), library.image_layer("MaxPool", 3, 2, 1)]
    blocks = [block(*pair) for pair in pairwise((64, 64, 64, 128, 128, 256, 256, 512, 512))]
    return nn.Sequential(*stem, *blocks, *parts.classifier(512))


def mobilenet_v2(library: Framework) -> Any:
    parts = _Parts(library)
    nn, convolution = parts.nn, parts.normalized_convolution

    def residual(self: Any, x: Any) -> Any:
        return x + self.body(x)

    def block(inputs: int, outputs: int, stride: int, expansion: int) -> Any:
        wide = inputs * expansion
        expand = [convolution(inputs, wide, 1), nn.ReLU6()] if expansion > 1 else []
        depthwise = [convolution(wide, wide, 3, stride, groups=wide), nn.ReLU6()]
        body = nn.Sequential(*expand, *depthwise, convolution(wide, outputs, 1))
        return parts.layer(residual, body=body) if stride == 1 and inputs == outputs else body

    layers, channels = [convolution(3, 32, 3, 2), nn.ReLU6()], 32
    for expansion, outputs, blocks, stride in _MOBILENET_STAGES:
        for index in range(blocks):
            layers.append(block(channels, outputs, 1 if index else stride, expansion))
            channels = outputs
    return nn.Sequential(*layers, convolution(320, 1280, 1), nn.ReLU6(), *parts.classifier(1280))


def _transformer_block(parts: _Parts, width: int, heads: int, *, causal: bool) -> Any:
    attention = parts.library.attention

    def attend(self: Any, x: Any) -> Any:
        by_head = [x.shape[0], x.shape[1], heads, width // heads]
        query, key = self.query(x).reshape(by_head), self.key(x).reshape(by_head)
        mixed = attention(query, key, self.value(x).reshape(by_head), causal=causal)
        return self.out(mixed.reshape(x.shape))

    def as_in_gpt(self: Any, x: Any) -> Any:
        x = x + self.attention(self.first_norm(x))
        return x + self.feed_forward(self.second_norm(x))

    def as_in_bert(self: Any, x: Any) -> Any:
        x = self.first_norm(x + self.attention(x))
        return self.second_norm(x + self.feed_forward(x))

    nn, linear = parts.nn, parts.linear
    projections = {name: linear(width, width) for name in ("query", "key", "value", "out")}
    return parts.layer(
        as_in_gpt if causal else as_in_bert,
        attention=parts.layer(attend, **projections),
        feed_forward=nn.Sequential(linear(width, 4 * width), nn.GELU(), linear(4 * width, width)),
        first_norm=nn.LayerNorm(width),
        second_norm=nn.LayerNorm(width),
    )


def encoder(library: Framework) -> Any:
    parts = _Parts(library)
    return parts.nn.Sequential(
        *(_transformer_block(parts, 384, 12, causal=False) for _ in range(6))
    )


def gpt(library: Framework) -> Any:
    """From [batch, tokens] ids to the scores of each token, as rows."""
    parts, width = _Parts(library), 128

    def forward(self: Any, ids: Any) -> Any:
        x = self.blocks(self.tokens(ids) + self.positions.weight[: ids.shape[1]])
        return self.head(self.norm(x)).reshape([-1, VOCABULARY])

    blocks = [_transformer_block(parts, width, 4, causal=True) for _ in range(4)]
    return parts.layer(
        forward,
        tokens=parts.embedding(VOCABULARY, width),
        positions=parts.embedding(_LONGEST_TEXT, width),
        blocks=parts.nn.Sequential(*blocks),
        norm=parts.nn.LayerNorm(width),
        head=parts.linear(width, VOCABULARY),
    )


def lstm_cell(library: Framework, width: int) -> Any:
    """An LSTM written by hand, from [steps, batch, width] to the last hidden state."""
    parts, module = _Parts(library), library.module

    def forward(self: Any, inputs: Any) -> Any:
        hidden = cell = module.zeros_like(inputs[0])
        for step in range(inputs.shape[0]):
            gates = self.from_input(inputs[step]) + self.from_hidden(hidden)
            admit, forget, candidate, emit = gates.chunk(4, 1)
            cell = forget.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
            hidden = emit.sigmoid() * cell.tanh()
        return hidden

    from_input, from_hidden = parts.linear(width, 4 * width), parts.linear(width, 4 * width)
    return parts.layer(forward, from_input=from_input, from_hidden=from_hidden)
