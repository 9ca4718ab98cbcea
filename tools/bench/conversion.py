"""Measures how long `to_static` takes to convert, in seconds of CPU time."""

import time
from collections.abc import Callable, Iterator

import oarlock as ol
from oarlock import Tensor, jit, nn
from oarlock.nn import functional
from tools.bench.report import duration

_WIDTH, _HEADS, _KEY_HEADS, _WORDS = 16, 4, 2, 32
_HEAD_WIDTH = _WIDTH // _HEADS

Past = tuple[Tensor, Tensor]


class _RMSNorm(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.weight = self.create_parameter([_WIDTH])

    def forward(self, x: Tensor) -> Tensor:
        return x * ol.rsqrt((x * x).mean(-1, keepdim=True) + 1e-6) * self.weight


def _rotated(x: Tensor, angles: Tensor) -> Tensor:
    half = x.shape[-1] // 2
    return x * angles.cos() + ol.concat([-x[..., half:], x[..., :half]], -1) * angles.sin()


def _linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, bias_attr=False)


class _Attention(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.query, self.out = _linear(_WIDTH, _WIDTH), _linear(_WIDTH, _WIDTH)
        self.key, self.value = (_linear(_WIDTH, _KEY_HEADS * _HEAD_WIDTH) for _ in range(2))

    def forward(self, x: Tensor, angles: Tensor, past: Past | None) -> tuple[Tensor, Past]:
        batch, length, _ = x.shape
        query, key, value = (
            project(x).reshape([batch, length, heads, _HEAD_WIDTH]).transpose([0, 2, 1, 3])
            for project, heads in (
                (self.query, _HEADS),
                (self.key, _KEY_HEADS),
                (self.value, _KEY_HEADS),
            )
        )
        query, key = _rotated(query, angles), _rotated(key, angles)
        if past is not None:
            key, value = ol.concat([past[0], key], 2), ol.concat([past[1], value], 2)
        repeats = [1, _HEADS // _KEY_HEADS, 1, 1]
        scores = query @ key.tile(repeats).transpose([0, 1, 3, 2]) / _HEAD_WIDTH**0.5
        if length > 1:
            scores = scores + ol.triu(ol.full([length, key.shape[2]], -1e9), 1)
        mixed = functional.softmax(scores, -1) @ value.tile(repeats)
        return self.out(mixed.transpose([0, 2, 1, 3]).reshape([batch, length, _WIDTH])), (
            key,
            value,
        )


class _LlamaBlock(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.first_norm, self.second_norm, self.attention = _RMSNorm(), _RMSNorm(), _Attention()
        self.gate, self.up, self.down = (_linear(_WIDTH, _WIDTH) for _ in range(3))

    def forward(self, x: Tensor, angles: Tensor, past: Past | None) -> tuple[Tensor, Past]:
        attended, present = self.attention(self.first_norm(x), angles, past)
        x = x + attended
        y = self.second_norm(x)
        return x + self.down(functional.silu(self.gate(y)) * self.up(y)), present


class Llama(nn.Layer):
    """Llama's structure with tiny widths, which do not matter to conversion."""

    def __init__(self, depth: int) -> None:
        super().__init__()
        self.embedding, self.head = nn.Embedding(_WORDS, _WIDTH), _linear(_WIDTH, _WORDS)
        self.blocks = nn.LayerList([_LlamaBlock() for _ in range(depth)])
        self.norm, self.angles = _RMSNorm(), ol.rand([64, _HEAD_WIDTH])

    def forward(self, tokens: Tensor, cache: list[Past] | None) -> tuple[Tensor, list[Past]]:
        start = 0 if cache is None else cache[0][0].shape[2]
        x, angles = self.embedding(tokens), self.angles[start : start + tokens.shape[1]]
        presents = []
        for index, block in enumerate(self.blocks):
            x, present = block(x, angles, None if cache is None else cache[index])
            presents.append(present)
        return self.head(self.norm(x)), presents

    def generate(self, tokens: Tensor, count: Tensor) -> Tensor:
        cache, latest = None, tokens
        for _ in range(count):
            logits, cache = self(latest, cache)
            latest = logits[:, -1].argmax(-1, keepdim=True)
            tokens = ol.concat([tokens, latest], 1)
            if (latest == 0).all():
                break
        return tokens


class _Branching(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.linear, self.norm = nn.Linear(4, 4), nn.LayerNorm(4)

    def forward(self, x: Tensor) -> Tensor:
        y = self.norm(self.linear(x))
        if y.max() > 1:
            y = y * 0.5
        self.last = y
        return x + y


def _first_call(function: Callable[..., object], *args: object) -> str:
    start = time.process_time()
    function(*args)
    return duration(time.process_time() - start)


def rows() -> Iterator[tuple[str, str]]:
    for depth in (40, 240):
        model = jit.to_static(nn.Sequential(*(_Branching() for _ in range(depth))))
        yield f"converting {depth} layers that branch", _first_call(model, ol.ones([1, 4]))
    spec = [jit.InputSpec([1, None], "int64"), jit.InputSpec([], "int64")]
    for depth in (5, 30):
        generate = jit.to_static(Llama(depth).eval().generate, spec)
        with ol.no_grad():
            seconds = _first_call(generate, ol.to_tensor([[1, 2, 3]]), ol.to_tensor(2))
        yield f"converting the decoding loop of a {depth}-layer Llama", seconds


if __name__ == "__main__":
    for name, figure in rows():
        print(f"{name}: {figure}")
