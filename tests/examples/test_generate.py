"""The generate example, on a made-up model."""

import json

import pytest

from examples import generate
from examples.gpt2 import load_decoder
from examples.pretrained import FILES
from tests.examples import made_up_models

WEIGHTS = made_up_models.gpt2_weights()


@pytest.fixture
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpt2")
    return made_up_models.write_model(folder, made_up_models.GPT2, WEIGHTS, generate.PROMPTS)


def continuation(prompt, count):
    text = list(prompt)
    for _ in range(count):
        text.append(made_up_models.gpt2_next_token(WEIGHTS, text))
    return text[len(prompt) :]


def test_every_way_gives_the_likeliest_tokens_until_the_text_ends(folder, tmp_path):
    short, long = continuation([5], 12), continuation([3, 1, 4, 1, 5], 12)
    end = next(token for token in short[1:-1] if token not in long)
    assert len(set(long)) > 3
    (folder / "config.json").write_text(json.dumps(made_up_models.GPT2 | {"eos_token_id": end}))
    ways = generate.ways_to_decode(load_decoder(folder), f"{tmp_path}/decoder", tmp_path)
    assert generate.decode_every_way(ways, [3, 1, 4, 1, 5], 12) == long
    assert generate.decode_every_way(ways, [5], 12) == short[: short.index(end) + 1]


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
def test_a_config_that_does_not_fit_is_explained(change, message, folder, tmp_path, capsys):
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
