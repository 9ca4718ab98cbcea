"""Prints what transformers decodes for the example's prompts, as data/distilgpt2_tokens.json."""

import json

import transformers

from examples import generate
from examples.pretrained import find_model

folder = find_model(generate.DEFAULT_MODEL)
model = transformers.GPT2LMHeadModel.from_pretrained(folder).eval()
tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
entries = []
for prompt in generate.PROMPTS:
    inputs = tokenizer(prompt, return_tensors="pt")
    text = model.generate(**inputs, max_new_tokens=32, do_sample=False)[0].tolist()
    entries.append(f"  {json.dumps(prompt)}: {text[inputs.input_ids.shape[1] :]}")
print("{", ",\n".join(entries), "}", sep="\n")
