"""Prints what transformers gives for SmolLM2 in float32, as data/smollm2.json."""

import json
from pathlib import Path

import torch
import transformers

from examples.chat import DEFAULT_MODEL

MESSAGES = ("What is the capital of France?", "Write a few lines about rowing there.")

model = transformers.LlamaForCausalLM.from_pretrained(DEFAULT_MODEL, dtype=torch.float32).eval()
tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_MODEL)
turns: list[dict[str, str]] = []
answers = {}
for message in MESSAGES:
    turns.append({"role": "user", "content": message})
    inputs = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")
    text = model.generate(**inputs, max_new_tokens=48, do_sample=False)[0].tolist()
    answers[message] = text[inputs["input_ids"].shape[1] :]
    turns.append({"role": "assistant", "content": tokenizer.decode(answers[message][:-1])})

ferry = (Path(__file__).parent / "data" / "ferry.txt").read_text()
ids = tokenizer(ferry, return_tensors="pt").input_ids
with torch.no_grad():
    perplexity = model(ids, labels=ids).loss.exp().item()
print(json.dumps({"answers": answers, "perplexity": round(perplexity, 4)}))
