"""SmolLM2-135M-Instruct, from Hugging Face, against what record_chat.py took from transformers."""

import copy
import json
import subprocess
import sys
from pathlib import Path

import pytest

import oarlock
from examples import chat
from examples.generate import RUNNER
from examples.llama import load_llama
from examples.pretrained import find_model, read_tokenizer
from oarlock import jit
from oarlock.nn import functional as F
from oarlock.quantization import quantize_weights

DATA = Path(__file__).parent / "data"
RECORDED = json.loads((DATA / "smollm2.json").read_text())

# A child's peak starts from its parent's, so a small process starts the runner.
PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


@pytest.fixture(scope="module")
def folder():
    return find_model(chat.DEFAULT_MODEL)


@pytest.fixture(scope="module")
def model(folder):
    return load_llama(folder)


@pytest.fixture(scope="module")
def text(folder):
    return oarlock.to_tensor(read_tokenizer(folder).encode((DATA / "ferry.txt").read_text()).ids)


@oarlock.no_grad()
def perplexity(model, text):
    states, _ = model.read(text[:-1], model.empty_caches())
    return F.cross_entropy(model.logits(states), text[1:]).exp().item()


def test_float32_gives_the_tokens_and_the_perplexity_of_transformers(model, folder, text):
    talk = chat.Chat(model, read_tokenizer(folder))
    for message, tokens in RECORDED["answers"].items():
        assert talk.reply(message, 48, print) == tokens
    assert perplexity(model, text) == pytest.approx(RECORDED["perplexity"], rel=1e-4)


@pytest.mark.parametrize(("dtype", "bytes_each"), [("bfloat16", 2), ("int8", 1)])
def test_smaller_weights_predict_as_well_and_run_in_little_more_than_their_size(
    model, text, dtype, bytes_each, tmp_path
):
    weights = bytes_each * sum(each.size for each in model.parameters())
    small = quantize_weights(copy.deepcopy(model), dtype)
    assert perplexity(small, text) <= 1.02 * RECORDED["perplexity"]

    inputs = {"prompt": text[:100], "limit": oarlock.to_tensor(32)}
    jit.save(small, tmp_path / "chat", chat.INPUT_SPEC)
    oarlock.save(inputs, tmp_path / "in")
    command = [
        sys.executable,
        "-c",
        PEAK_OF_CHILD,
        RUNNER,
        "chat",
        "--input",
        "in",
        "--output",
        "out",
    ]
    assert weights < int(subprocess.check_output(command, cwd=tmp_path)) <= 1.3 * weights
    expected = jit.to_static(small.forward, chat.INPUT_SPEC)(**inputs)
    assert oarlock.load(tmp_path / "out")["output"].tolist() == expected.tolist()
