"""The examples' models, with random weights, at several sizes."""

import numpy as np
import pytest

import oarlock
from examples import gpt2, minilm
from examples.convnet import ConvNet
from tests.onnx.exporting import Exported, noise, spec


def randomized(layer):
    for seed, tensor in enumerate(layer.state_dict().values()):
        values = noise(*tensor.shape, seed=seed) / 2
        tensor.set_value(np.abs(values) + 0.5 if tensor.ndim == 1 else values)
    return layer.eval()


def test_the_convnet(tmp_path):
    model = Exported(randomized(ConvNet()), tmp_path, [spec(None, 64)])
    for batch in (1, 7):
        model.check(noise(batch, 64), tolerance=1e-3)


def test_minilm(tmp_path):
    config = minilm.Config(
        vocab_size=50,
        max_position_embeddings=16,
        type_vocab_size=2,
        hidden_size=12,
        intermediate_size=24,
        num_attention_heads=3,
        num_hidden_layers=2,
        layer_norm_eps=1e-12,
    )
    specs = [spec(None, None, dtype="int64")] * 2
    model = Exported(randomized(minilm.SentenceEncoder(config)), tmp_path, specs)
    for lengths in ([1], [9, 4, 2]):
        mask = (np.arange(lengths[0]) < np.array(lengths)[:, None]).astype("int64")
        model.check(np.random.default_rng(0).integers(50, size=mask.shape), mask)


def test_the_whole_decoding_loop(tmp_path):
    config = gpt2.Config(
        vocab_size=30,
        n_positions=32,
        n_embd=16,
        n_head=4,
        n_layer=2,
        layer_norm_epsilon=1e-5,
        eos_token_id=29,
    )
    decoder = randomized(gpt2.Decoder(config))
    decoder.wpe.weight.set_value(decoder.wpe.weight.detach() * 30)
    model = Exported(decoder, tmp_path, [spec(None, dtype="int64"), spec(dtype="int64")])
    assert len(set(decoder(oarlock.to_tensor([5]), oarlock.to_tensor(12)).tolist())) > 3
    for prompt, limit in [([5], 12), ([3, 1, 4, 1, 5], 20), ([7, 7], 1), ([2], 0)]:
        model.check(prompt, limit)
    with pytest.raises(Exception, match="the text would be too long"):
        model([1, 2], 31)
