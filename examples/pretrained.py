"""Finds a pretrained model's files, in a folder or on Hugging Face."""

import json
from pathlib import Path

import huggingface_hub
from tokenizers import Tokenizer

from examples.checkpoint import INDEX, WEIGHTS, weights_path
from examples.command_line import user_path

FILES = ("config.json", WEIGHTS, "tokenizer.json")


def find_model(name: str) -> Path:
    """The folder that `name` is, or that Hugging Face's model of that name is downloaded to."""
    folder = Path(user_path(name))
    if not folder.is_dir():
        try:
            folder = _download(name)
        except Exception as error:  # The hub's errors have no base class of their own.
            message = f"{name} is not a folder, and could not be downloaded: {error}"
            raise ValueError(message) from error
    needed = [weights_path(folder).name if file == WEIGHTS else file for file in FILES]
    if missing := [file for file in needed if not (folder / file).is_file()]:
        raise ValueError(f"{folder} has no {' and no '.join(missing)}")
    return folder


def _download(name: str) -> Path:
    def fetch(file: str) -> Path:
        return Path(huggingface_hub.hf_hub_download(name, file))

    paths = [fetch(file) for file in FILES if file != WEIGHTS]
    try:
        fetch(WEIGHTS)
    except huggingface_hub.errors.EntryNotFoundError:
        for shard in set(json.loads(fetch(INDEX).read_bytes())["weight_map"].values()):
            fetch(shard)
    return paths[0].parent


def read_tokenizer(folder: Path) -> Tokenizer:
    path = folder / "tokenizer.json"
    try:
        return Tokenizer.from_str(path.read_text(encoding="utf-8-sig"))
    except Exception as error:  # It raises nothing more specific.
        raise ValueError(f"{path} is not a tokenizer: {error}") from error
