"""all-MiniLM-L6-v2 and distilgpt2, from Hugging Face, against results from transformers 5.27.1.

compare_embed.py and record_generate.py took those.
"""

import json
from pathlib import Path

import numpy as np
import safetensors.numpy

from examples import embed, generate
from examples.gpt2 import load_decoder
from examples.minilm import load_encoder
from examples.pretrained import find_model, read_tokenizer
from tests.examples.embed_results import embeddings_and_gradients
from tests.onnx.exporting import Exported, spec

REFERENCE = Path(__file__).parent / "data" / "minilm_reference.safetensors"


def test_embeddings_and_gradients_match_transformers():
    expected = safetensors.numpy.load_file(REFERENCE)
    embeddings, grads = embeddings_and_gradients(find_model(embed.DEFAULT_MODEL))
    flat = [grads[name].ravel() for name in sorted(grads)]
    largest = [grad[places] for grad, places in zip(flat, expected["places"], strict=True)]
    norms = [np.linalg.norm(grad.astype(np.float64)) for grad in flat]
    np.testing.assert_allclose(embeddings, expected["embeddings"], rtol=0, atol=1e-5)
    np.testing.assert_allclose(largest, expected["values"], rtol=0, atol=1e-5)
    np.testing.assert_allclose(norms, expected["norms"], rtol=1e-3, atol=1e-6)


def test_every_way_gives_the_tokens_of_transformers(tmp_path):
    recorded = json.loads(Path("tests/examples/data/distilgpt2_tokens.json").read_text())
    folder = find_model(generate.DEFAULT_MODEL)
    prompts = [read_tokenizer(folder).encode(prompt).ids for prompt in recorded]
    assert len({len(prompt) for prompt in prompts}) == 4
    assert [len(tokens) == 32 for tokens in recorded.values()] == [True, True, True, False]

    ways = generate.ways_to_decode(load_decoder(folder), f"{tmp_path}/decoder", tmp_path)
    for prompt, tokens in zip(prompts, recorded.values(), strict=True):
        assert generate.decode_every_way(ways, prompt, 32) == tokens


def test_the_exported_encoder_gives_the_same_embeddings(tmp_path):
    encoder = load_encoder(find_model(embed.DEFAULT_MODEL))
    model = Exported(encoder, tmp_path, [spec(None, None, dtype="int64")] * 2)
    for lengths in ([3], [40, 17, 2]):
        mask = (np.arange(lengths[0]) < np.array(lengths)[:, None]).astype("int64")
        model.check(np.random.default_rng(0).integers(1000, 20000, mask.shape), mask)


def test_the_exported_decoding_loop_gives_the_tokens_of_transformers(tmp_path):
    recorded = json.loads(Path("tests/examples/data/distilgpt2_tokens.json").read_text())
    folder = find_model(generate.DEFAULT_MODEL)
    model = Exported(load_decoder(folder), tmp_path, generate.INPUT_SPEC)
    for prompt, tokens in recorded.items():
        assert model(read_tokenizer(folder).encode(prompt).ids, 32)[0].tolist() == tokens
