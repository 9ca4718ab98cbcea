"""Times converted decoding with SmolLM2-135M, against the limit that memory bandwidth sets.

Each token reads every weight once, so no decoder can give more tokens a second than the bandwidth
divided by the size of the weights.
"""

import argparse
import copy
import dataclasses
import statistics
import time
from collections.abc import Callable

import oarlock
from examples.chat import DEFAULT_MODEL, INPUT_SPEC, WEIGHT_DTYPES
from examples.command_line import positive_int
from examples.llama import Llama, load_llama
from examples.pretrained import find_model
from oarlock import jit, quantization


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Memory:
    """A block far larger than the caches."""

    def __init__(self) -> None:
        self.matrix, self.vector = oarlock.ones([128 << 10, 1024]), oarlock.ones([1024])

    def bandwidth(self) -> float:
        """Bytes a second, by the quickest of the ways that we have to read it."""
        ways: list[Callable[[], object]] = [
            self.matrix.sum,
            self.matrix.max,
            lambda: self.matrix @ self.vector,
        ]
        fastest = min(statistics.median(seconds(way) for _ in range(3)) for way in ways)
        return self.matrix.size * self.matrix.element_size() / fastest


class Row:
    def __init__(self, original: Llama, dtype: str, prompt_length: int) -> None:
        model = original
        if dtype != "float32":
            model = quantization.quantize_weights(copy.deepcopy(original), dtype)
        self.dtype = dtype
        self.bytes = sum(each.size * each.element_size() for each in model.state_dict().values())
        self.prompt = oarlock.arange(1000, 1000 + prompt_length)
        self.converted = jit.to_static(model.forward, INPUT_SPEC)
        self.decode(2)
        self.speeds: list[float] = []
        self.bandwidths: list[float] = []

    def decode(self, count: int) -> float:
        return seconds(lambda: self.converted(self.prompt, oarlock.to_tensor(count)))

    def measure(self, memory: Memory, count: int) -> None:
        """The bandwidth drifts, so it is taken on both sides. The prompt's time is left out."""
        before = memory.bandwidth()
        self.speeds.append(count / (self.decode(1 + count) - self.decode(1)))
        self.bandwidths.append((before + memory.bandwidth()) / 2)

    def __str__(self) -> str:
        speed, bandwidth = statistics.median(self.speeds), statistics.median(self.bandwidths)
        pairs = zip(self.speeds, self.bandwidths, strict=True)
        share = statistics.median(each * self.bytes / limit for each, limit in pairs)
        return (
            f"| {self.dtype} | {self.bytes / 1e6:.0f} MB | {bandwidth / 1e9:.1f} GB/s "
            f"| {speed:.0f} | {share:.2f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="decoding", description=__doc__)
    parser.add_argument("--weights", nargs="+", choices=WEIGHT_DTYPES, default=WEIGHT_DTYPES)
    parser.add_argument("--threads", type=positive_int, default=2)
    parser.add_argument("--rounds", type=positive_int, default=5)
    parser.add_argument("--prompt", type=positive_int, default=32, help="its length in tokens")
    parser.add_argument("--tokens", type=positive_int, default=128, help="decoded in each round")
    options = parser.parse_args()

    oarlock.set_num_threads(options.threads)
    model = load_llama(find_model(DEFAULT_MODEL))
    model.config = dataclasses.replace(model.config, eos_token_id=-1)  # The text never ends.
    rows, memory = [Row(model, dtype, options.prompt) for dtype in options.weights], Memory()
    for _ in range(options.rounds):
        for row in rows:
            row.measure(memory, options.tokens)
    print("| Weights | Size | Bandwidth | Tokens a second | Share of the limit |")
    print("| --- | --- | --- | --- | --- |", *rows, sep="\n")


if __name__ == "__main__":
    main()
