"""Talks with SmolLM2. Each argument, or else each line of input, is a turn of yours."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence

from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

import oarlock
from examples.command_line import positive_int, user_path, utf8_text
from examples.llama import Llama, load_llama
from examples.pretrained import find_model, read_tokenizer
from oarlock import Tensor, jit, quantization

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DEFAULT_SYSTEM = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"
WEIGHT_DTYPES = ("float32", "bfloat16", "int8")
INPUT_SPEC = (jit.InputSpec([None], "int64", "prompt"), jit.InputSpec([], "int64", "limit"))


class Chat:
    """A conversation, as the tokens of the ChatML format that the model was tuned on."""

    def __init__(self, model: Llama, tokenizer: Tokenizer, system: str = DEFAULT_SYSTEM) -> None:
        self.decode = jit.to_static(model.forward, INPUT_SPEC)
        self.tokenizer = tokenizer
        tokenizer.encode_special_tokens = True  # A marker in a message is just text.
        self.start, self.end = self._marker("<|im_start|>"), self._marker("<|im_end|>")
        self.history = self._turn("system", system)

    def reply(self, message: str, limit: int, show: Callable[[str], object]) -> list[int]:
        """The tokens of the answer. `show` gets its text, piece by piece, as it is decoded."""
        prompt = [*self.history, *self._turn("user", message), *self._opening("assistant")]
        stream = DecodeStream(skip_special_tokens=True)

        def receive(name: str, token: Tensor) -> None:
            show(stream.step(self.tokenizer, int(token)) or "")  # It waits for whole characters.

        with jit.on_emit(receive):
            answer = self.decode(oarlock.to_tensor(prompt), oarlock.to_tensor(limit))
        tokens: list[int] = answer.numpy().tolist()
        self.history = [
            *prompt,
            *(token for token in tokens if token != self.end),
            *self._closing(),
        ]
        return tokens

    def _turn(self, role: str, text: str) -> list[int]:
        return self._opening(role, text) + self._closing()

    def _opening(self, role: str, text: str = "") -> list[int]:
        return [self.start, *self._encode(f"{role}\n{text}")]

    def _closing(self) -> list[int]:
        return [self.end, *self._encode("\n")]

    def _encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def _marker(self, name: str) -> int:
        token: int | None = self.tokenizer.token_to_id(name)
        if token is None:
            raise ValueError(f"the tokenizer has no {name}, so the model is not one for this chat")
        return token


def typed_messages() -> Iterator[str]:
    while True:
        if sys.stdin.isatty():
            print("> ", end="", flush=True)
        if not (line := sys.stdin.buffer.readline()):
            return
        if message := line.decode("utf-8-sig").strip():
            yield message


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="chat", description=__doc__)
    parser.add_argument("messages", nargs="*", type=utf8_text)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a Hugging Face name, or a folder")
    parser.add_argument("--weights", choices=WEIGHT_DTYPES, default="float32")
    parser.add_argument("--system", type=utf8_text, default=DEFAULT_SYSTEM, help="its instructions")
    parser.add_argument("--tokens", type=positive_int, default=256, help="at most, in each answer")
    parser.add_argument("--save", type=user_path, metavar="PATH", help="save it for oarlock-run")
    options = parser.parse_args(arguments)

    try:
        folder = find_model(options.model)
        model = load_llama(folder)
        if options.weights != "float32":
            quantization.quantize_weights(model, options.weights)
        chat = Chat(model, read_tokenizer(folder), options.system)
        if options.save:
            jit.save(model, options.save, INPUT_SPEC)
        for message in options.messages or typed_messages():
            chat.reply(message, options.tokens, lambda text: print(text, end="", flush=True))
            print()
    except (OSError, ValueError, MemoryError, OverflowError, AssertionError) as error:
        print(f"chat: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print()
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
