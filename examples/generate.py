"""Continues prompts with distilgpt2: eagerly, under to_static, and in oarlock-run."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import oarlock
from examples.command_line import positive_int, user_path, utf8_text
from examples.gpt2 import Decoder, load_decoder
from examples.pretrained import find_model, read_tokenizer
from oarlock import Tensor, jit

DEFAULT_MODEL = "distilbert/distilgpt2"
PROMPTS = (
    "Scientists have found",
    "The history of rowing begins with the",
    'When the old boat builder was asked for the secret of his craft, he said: "I have always',
    "I think",  # The model ends this text early.
)

RUNNER = Path(oarlock.__file__).parent / "bin" / "oarlock-run"
INPUT_SPEC = (jit.InputSpec([None], "int64", "prompt"), jit.InputSpec([], "int64", "limit"))

Decode = Callable[[Tensor, Tensor], Tensor]


def run_saved(program: str, scratch: Path, prompt: Tensor, limit: Tensor) -> Tensor:
    """Decodes in another process, which has neither Python nor gradient code."""
    inputs, outputs = scratch / "inputs.safetensors", scratch / "outputs.safetensors"
    oarlock.save({"prompt": prompt, "limit": limit}, inputs)
    subprocess.run([RUNNER, program, "--input", inputs, "--output", outputs], check=True)
    generated: Tensor = oarlock.load(outputs)["output"]
    return generated


def ways_to_decode(decoder: Decoder, program: str, scratch: Path) -> dict[str, Decode]:
    """One conversion, and one saved program, serve prompts of every length."""
    jit.save(decoder, program, INPUT_SPEC)
    return {
        "eager": decoder,
        "to_static": jit.to_static(decoder.forward, INPUT_SPEC),
        "oarlock-run": lambda prompt, limit: run_saved(program, scratch, prompt, limit),
    }


def decode_every_way(ways: dict[str, Decode], prompt: list[int], limit: int) -> list[int]:
    """Prints how long each way takes, and returns the tokens on which they all agree."""
    inputs = oarlock.to_tensor(prompt, "int64"), oarlock.to_tensor(limit)
    results: dict[str, list[int]] = {}
    for name, decode in ways.items():
        start = time.perf_counter()
        results[name] = decode(*inputs).numpy().tolist()
        print(f"  {name:11} {len(results[name])} tokens in {time.perf_counter() - start:.2f} s")
    tokens = results["eager"]
    if any(result != tokens for result in results.values()):
        raise ValueError(f"the results differ: {results}")
    return tokens


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="generate", description=__doc__)
    parser.add_argument("prompts", nargs="*", type=utf8_text, default=PROMPTS)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a Hugging Face name, or a folder")
    parser.add_argument("--tokens", type=positive_int, default=32, help="at most, for each prompt")
    parser.add_argument("--save", type=user_path, metavar="PATH", help="keep the saved program")
    options = parser.parse_args(arguments)

    try:
        folder = find_model(options.model)
        tokenizer, decoder = read_tokenizer(folder), load_decoder(folder)
        with tempfile.TemporaryDirectory() as scratch:
            ways = ways_to_decode(decoder, options.save or f"{scratch}/decoder", Path(scratch))
            for prompt in options.prompts:
                print(repr(prompt))
                tokens = decode_every_way(ways, tokenizer.encode(prompt).ids, options.tokens)
                print(f"  all give    {tokenizer.decode(tokens)!r}")
    except (OSError, ValueError, MemoryError, OverflowError, AssertionError) as error:
        print(f"generate: {error}", file=sys.stderr)
        return 1
    print("The time of oarlock-run includes loading the weights.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
