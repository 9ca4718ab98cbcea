"""distilgpt2's real weights, against what record_generate.py got from transformers 5.27.1."""

import json
from pathlib import Path

from examples import generate
from examples.gpt2 import load_decoder
from examples.pretrained import find_model, read_tokenizer


def test_every_way_gives_the_tokens_of_transformers(tmp_path):
    recorded = json.loads(Path("tests/examples/data/distilgpt2_tokens.json").read_text())
    folder = find_model(generate.DEFAULT_MODEL)
    prompts = [read_tokenizer(folder).encode(prompt).ids for prompt in recorded]
    assert len({len(prompt) for prompt in prompts}) == 4
    assert [len(tokens) == 32 for tokens in recorded.values()] == [True, True, True, False]

    ways = generate.ways_to_decode(load_decoder(folder), f"{tmp_path}/decoder", tmp_path)
    for prompt, tokens in zip(prompts, recorded.values(), strict=True):
        assert generate.decode_every_way(ways, prompt, 32) == tokens


def test_a_folder_with_no_model_is_named(tmp_path, capsys):
    assert generate.main(["--model", str(tmp_path)]) == 1
    assert f"{tmp_path} has no config.json" in capsys.readouterr().err
