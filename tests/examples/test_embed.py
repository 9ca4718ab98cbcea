"""The embed example, on a made-up model."""

import json
import re

import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy

from examples import embed
from examples.minilm import load_encoder
from examples.pretrained import FILES, find_model, read_tokenizer
from tests.examples import made_up_models

WEIGHTS = made_up_models.bert_weights()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    return made_up_models.write_model(folder, made_up_models.BERT, WEIGHTS, embed.SENTENCES)


def test_a_padded_batch_gives_each_sentence_its_own_embedding(folder):
    sentences = [read_tokenizer(folder).encode(sentence).ids for sentence in embed.SENTENCES]
    assert len(set(map(len, sentences))) > 1
    expected = [made_up_models.bert_embedding(WEIGHTS, ids) for ids in sentences]
    embeddings = load_encoder(folder)(*embed.tokenize(folder, embed.SENTENCES, 64))
    np.testing.assert_allclose(embeddings.numpy(), expected, rtol=0, atol=1e-5)


def test_a_step_of_fine_tuning_from_a_folder_lowers_the_loss(folder, capsys):
    assert embed.main(["--model", str(folder)]) == 0
    before, after = re.search(r"from ([\d.]+) to ([\d.]+)\.", capsys.readouterr().out).groups()
    assert float(after) < float(before)


def test_a_sharded_model_is_downloaded_and_loaded(folder, tmp_path, monkeypatch):
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    shard_of = {name: f"part-{number % 2}.safetensors" for number, name in enumerate(weights)}

    def download(model, file):
        if file in shard_of.values():
            part = {name: weights[name] for name in weights if shard_of[name] == file}
            safetensors.numpy.save_file(part, tmp_path / file)
        elif file == "model.safetensors.index.json":
            (tmp_path / file).write_text(json.dumps({"weight_map": shard_of}))
        elif file == "model.safetensors":
            raise huggingface_hub.errors.EntryNotFoundError(file)
        else:
            (tmp_path / file).symlink_to(folder / file)
        return str(tmp_path / file)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    sharded, whole = load_encoder(find_model("someone/sharded")), load_encoder(folder)
    for ours, expected in zip(sharded.parameters(), whole.parameters(), strict=True):
        np.testing.assert_array_equal(ours.numpy(), expected.numpy())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "gpt2"}, "does not describe a BERT model"),
        ({"hidden_size": "384"}, "hidden_size must be an int above 0"),
        ({"num_attention_heads": 5}, "num_attention_heads must divide"),
        ({"intermediate_size": 64}, "has no tensor 'encoder.layer.0.intermediate.dense.weight'"),
    ],
)
def test_a_folder_that_does_not_fit_is_explained(change, message, folder, tmp_path, capsys):
    for name in set(FILES) - {"config.json"}:
        (tmp_path / name).symlink_to(folder / name)
    config = json.loads((folder / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | change))
    assert embed.main(["--model", str(tmp_path)]) == 1
    assert message in capsys.readouterr().err
