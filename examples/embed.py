"""Embeds sentences with all-MiniLM-L6-v2, shows how alike they are, and fine-tunes for one step."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import oarlock
from examples.command_line import device, utf8_text
from examples.minilm import SentenceEncoder, load_encoder
from examples.pretrained import find_model, read_tokenizer
from oarlock import Tensor
from oarlock.nn import functional as F

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

# Each even sentence goes with the one after it.
SENTENCES = (
    "The crew rowed across the lake before dawn.",
    "Early in the morning, a boat crossed the water.",
    "Interest rates rose for the third time this year.",
    "Borrowing money has become more expensive again.",
    "My cat sleeps all day.",
    "The kitten will not wake up, even for its dinner!",
)


def tokenize(folder: Path, sentences: Sequence[str], max_length: int) -> tuple[Tensor, Tensor]:
    """Token ids, padded to the longest sentence, and a mask that is 0 on the padding."""
    tokenizer = read_tokenizer(folder)
    tokenizer.enable_padding()
    tokenizer.enable_truncation(max_length)
    encodings = tokenizer.encode_batch(list(sentences))
    ids = oarlock.to_tensor([encoding.ids for encoding in encodings])
    return ids, oarlock.to_tensor([encoding.attention_mask for encoding in encodings])


def pair_loss(embeddings: Tensor) -> Tensor:
    """Low when each even sentence is nearer to the one after it than to the other odd ones."""
    pairs = embeddings.shape[0] // 2
    similarity = oarlock.matmul(embeddings[: 2 * pairs : 2], embeddings[1::2], transpose_y=True)
    return F.cross_entropy(5.0 * similarity, oarlock.arange(pairs))


def fine_tune_once(model: SentenceEncoder, ids: Tensor, mask: Tensor) -> tuple[float, float]:
    """Returns the loss before and after the step."""
    optimizer = oarlock.optimizer.AdamW(2e-5, parameters=model.parameters())
    loss = pair_loss(model(ids, mask))
    loss.backward()
    optimizer.step()
    with oarlock.no_grad():
        return float(loss), float(pair_loss(model(ids, mask)))


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="embed", description=__doc__)
    parser.add_argument(
        "sentences", nargs="*", type=utf8_text, default=SENTENCES, help="in pairs that go together"
    )
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a Hugging Face name, or a folder")
    parser.add_argument("--device", type=device, default="cpu", help="cpu, npu or npu:N")
    options = parser.parse_args(arguments)

    with oarlock.device_guard(options.device):
        try:
            folder = find_model(options.model)
            model = load_encoder(folder)
            ids, mask = tokenize(folder, options.sentences, model.config.max_position_embeddings)
        except (OSError, ValueError, MemoryError, OverflowError) as error:
            print(f"embed: {error}", file=sys.stderr)
            return 1

        with oarlock.no_grad():
            embeddings = model(ids, mask)
        print("Cosine similarities:")
        similarities = oarlock.matmul(embeddings, embeddings, transpose_y=True).numpy()
        for row, sentence in zip(similarities, options.sentences, strict=True):
            print(*(f"{value:5.2f}" for value in row), "", sentence)
        if len(options.sentences) >= 4:  # One pair has nothing to be told apart from.
            before, after = fine_tune_once(model, ids, mask)
            print(f"One step of fine-tuning took the loss from {before:.4f} to {after:.4f}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
