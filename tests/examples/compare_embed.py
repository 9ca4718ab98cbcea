"""Compares the embed example with transformers: embeddings, and the gradients of one step."""

import argparse
import sys

import numpy as np
import safetensors.numpy
import torch
import transformers

from examples import embed
from examples.command_line import user_path
from examples.pretrained import find_model
from tests.examples.embed_results import embeddings_and_gradients

TOLERANCE = 1e-4
EXCERPT_SIZE = 16


def run_transformers(folder):
    batch = transformers.AutoTokenizer.from_pretrained(embed.DEFAULT_MODEL)(
        list(embed.SENTENCES), padding=True, return_tensors="pt"
    )
    model = transformers.AutoModel.from_pretrained(folder).eval()
    mask = batch["attention_mask"].unsqueeze(-1)
    means = (model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)
    embeddings = torch.nn.functional.normalize(means)
    logits = 5.0 * embeddings[::2] @ embeddings[1::2].T
    torch.nn.functional.cross_entropy(logits, torch.arange(len(logits))).backward()
    grads = {name: p.grad.numpy() for name, p in model.named_parameters() if p.grad is not None}
    return embeddings.detach().numpy(), grads


def write_excerpt(path, embeddings, grads):
    """The embeddings, and for each gradient, in order of name, its norm and largest elements."""
    flat = [grads[name].ravel() for name in sorted(grads)]
    places = np.stack([np.argsort(-abs(grad))[:EXCERPT_SIZE] for grad in flat])
    excerpt = {
        "embeddings": embeddings,
        "places": places.astype(np.int32),
        "values": np.stack([grad[chosen] for grad, chosen in zip(flat, places, strict=True)]),
        "norms": np.array([np.linalg.norm(grad.astype(np.float64)) for grad in flat]),
    }
    source = {"model": embed.DEFAULT_MODEL, "transformers": transformers.__version__}
    safetensors.numpy.save_file(excerpt, path, source)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write-excerpt", type=user_path, metavar="PATH")
    options = parser.parse_args()

    folder = find_model(embed.DEFAULT_MODEL)
    expected, expected_grads = run_transformers(folder)
    if options.write_excerpt:
        write_excerpt(options.write_excerpt, expected, expected_grads)

    embeddings, grads = embeddings_and_gradients(folder)
    assert grads.keys() == expected_grads.keys()
    embedding_error = abs(embeddings - expected).max()
    grad_error = max(abs(grads[name] - grad).max() for name, grad in expected_grads.items())
    largest = max(abs(grad).max() for grad in expected_grads.values())
    print(f"largest difference in the embeddings: {embedding_error:.2g}")
    print(f"in {len(grads)} gradients: {grad_error:.2g}, of elements up to {largest:.2g}")
    return 0 if max(embedding_error, grad_error) <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
