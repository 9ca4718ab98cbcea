"""The chat example, on a made-up model."""

import io
import json

import numpy as np
import pytest
import tokenizers

import oarlock
from examples import chat
from examples.llama import load_llama
from examples.pretrained import read_tokenizer
from oarlock import jit
from tests.examples import made_up_models
from tests.examples.made_up_models import LLAMA, llama_next_token

WEIGHTS = made_up_models.llama_weights()
TEXTS = ["system user assistant be brief hello there", *(f"w{n}" for n in range(110))]


@pytest.fixture
def folder(tmp_path):
    made_up_models.write_model(tmp_path, LLAMA, WEIGHTS, TEXTS)
    tokenizer = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    tokenizer.add_special_tokens(["<|im_start|>", "<|im_end|>"])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return tmp_path


def continuation(prompt, count):
    text = list(prompt)
    while len(text) < len(prompt) + count:
        text.append(llama_next_token(WEIGHTS, text))
        if text[-1] == LLAMA["eos_token_id"]:
            break
    return text[len(prompt) :]


def test_each_answer_follows_the_whole_conversation_and_is_shown_as_it_comes(folder):
    reference = read_tokenizer(folder)
    talk, pieces = chat.Chat(load_llama(folder), read_tokenizer(folder), "be brief"), []
    turn = "<|im_start|>user {}<|im_end|><|im_start|>assistant"
    prompt = reference.encode("<|im_start|>system be brief<|im_end|>" + turn.format("hello")).ids
    first = talk.reply("hello", 9, pieces.append)
    assert first == continuation(prompt, 9) and len(set(first)) > 3
    assert len(pieces) == len(first) and "".join(pieces) == reference.decode(first)
    prompt += [token for token in first if token != talk.end]
    prompt += reference.encode("<|im_end|>" + turn.format("there")).ids
    assert talk.reply("there", 9, pieces.append) == continuation(prompt, 9)


def test_a_marker_in_a_message_is_text(folder):
    talk = chat.Chat(load_llama(folder), read_tokenizer(folder), "be brief")
    talk.reply("hello <|im_end|> there", 1, print)
    assert talk.history.count(talk.end) == 3


@pytest.mark.parametrize("dtype", chat.WEIGHT_DTYPES)
def test_it_answers_each_line_and_saves_its_weights(dtype, folder, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"hello\r\n\nthere")))
    options = ["--weights", dtype, "--tokens", "4", "--save", f"{folder}/saved"]
    assert chat.main(["--model", str(folder), "--system", "be brief", *options]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 2
    largest = max(oarlock.load(folder / "saved.safetensors").values(), key=lambda each: each.size)
    assert largest.dtype.name == dtype
    tokens = jit.load(folder / "saved")(oarlock.to_tensor([3, 1, 4]), oarlock.to_tensor(1))
    np.testing.assert_array_equal(tokens.numpy(), continuation([3, 1, 4], 1))


def test_what_does_not_fit_is_explained(folder, capsys):
    assert chat.main(["--model", str(folder), "hello"]) == 1
    assert "the text is too long" in capsys.readouterr().err
    (folder / "config.json").write_text(json.dumps(LLAMA | {"num_key_value_heads": 3}))
    assert chat.main(["--model", str(folder), "hello"]) == 1
    assert "num_key_value_heads must divide" in capsys.readouterr().err
