"""distilgpt2's real weights, against what record_generate.py got from transformers 5.27.1."""

import json
from pathlib import Path

import pytest

from examples import generate
from examples.gpt2 import load_decoder
from examples.pretrained import FILES, find_model, read_tokenizer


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


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n_head": 5}, "n_head must divide n_embd"),
        ({"n_layer": 0}, "n_layer must be an int above 0"),
        ({"scale_attn_weights": False}, "needs scale_attn_weights to be True"),
    ],
)
def test_a_config_that_does_not_fit_is_explained(change, message, tmp_path, capsys):
    folder = find_model(generate.DEFAULT_MODEL)
    for name in set(FILES) - {"config.json"}:
        (tmp_path / name).symlink_to(folder / name)
    config = json.loads((folder / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | change))
    assert generate.main(["--model", str(tmp_path)]) == 1
    assert message in capsys.readouterr().err


def test_a_prompt_that_is_not_utf8_is_a_usage_error(capsys):
    with pytest.raises(SystemExit):
        generate.main(["caf\udce9"])
    assert "not valid UTF-8" in capsys.readouterr().err
