"""distilgpt2's real weights, against transformers."""

import pytest
import torch
import transformers

from examples import generate
from examples.gpt2 import load_decoder
from examples.pretrained import find_model, read_tokenizer

TOKENS = 32


@pytest.fixture(scope="module")
def folder():
    return find_model(generate.DEFAULT_MODEL)


def test_every_way_gives_the_tokens_of_transformers(folder, tmp_path):
    reference = transformers.GPT2LMHeadModel.from_pretrained(folder).eval()
    ways = generate.ways_to_decode(load_decoder(folder), f"{tmp_path}/decoder", tmp_path)
    prompts = [read_tokenizer(folder).encode(prompt).ids for prompt in generate.PROMPTS]
    assert len({len(prompt) for prompt in prompts}) == len(prompts)
    for prompt in prompts:
        ids = torch.tensor([prompt])
        text = reference.generate(
            ids, attention_mask=torch.ones_like(ids), max_new_tokens=TOKENS, do_sample=False
        )
        wanted = text[0, len(prompt) :].tolist()
        assert len(wanted) == TOKENS
        assert generate.decode_every_way(ways, prompt, TOKENS) == wanted
