"""Saves a tiny, untrained decoder for stream.c: python save_model.py PATH."""

import sys

import oarlock
from oarlock import Tensor, jit, nn

VOCABULARY, WIDTH = 100, 16


class Decoder(nn.Layer):
    """One head of attention, whose keys and values last from one call to the next."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(VOCABULARY, WIDTH)
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.score = nn.Linear(WIDTH, VOCABULARY)
        self.keys = jit.State(oarlock.zeros([0, WIDTH]), [None, WIDTH])
        self.values = jit.State(oarlock.zeros([0, WIDTH]), [None, WIDTH])

    def next_token(self, tokens: Tensor) -> Tensor:
        queries, keys, values = self.project(self.embed(tokens) * 30).chunk(3, axis=-1)
        self.keys.value = oarlock.concat([self.keys.value, keys])
        self.values.value = oarlock.concat([self.values.value, values])
        attention = nn.functional.softmax(queries[-1:] @ self.keys.value.t() / WIDTH**0.5)
        return self.score(attention @ self.values.value).argmax(axis=-1)

    def forward(self, prompt: Tensor, limit: Tensor) -> Tensor:
        tokens, generated = prompt, prompt[:0]
        for _ in range(limit):
            tokens = self.next_token(tokens)
            jit.emit("token", tokens)
            generated = oarlock.concat([generated, tokens])
        return generated


def make_decoder() -> Decoder:
    oarlock.seed(0)
    return Decoder()


if __name__ == "__main__":
    spec = [jit.InputSpec([None], "int64"), jit.InputSpec([], "int64")]
    jit.save(make_decoder(), sys.argv[1], spec)
