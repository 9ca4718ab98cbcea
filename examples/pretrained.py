"""Finds a pretrained model's files, in a folder or on Hugging Face."""

from pathlib import Path

import huggingface_hub
from tokenizers import Tokenizer

from examples.command_line import user_path

FILES = ("config.json", "model.safetensors", "tokenizer.json")


def find_model(name: str) -> Path:
    """The folder that `name` is, or that Hugging Face's model of that name is downloaded to."""
    folder = Path(user_path(name))
    if not folder.is_dir():
        try:
            paths = [huggingface_hub.hf_hub_download(name, file) for file in FILES]
        except Exception as error:  # The hub's errors have no base class of their own.
            message = f"{name} is not a folder, and could not be downloaded: {error}"
            raise ValueError(message) from error
        folder = Path(paths[0]).parent
    if missing := [file for file in FILES if not (folder / file).is_file()]:
        raise ValueError(f"{folder} has no {' and no '.join(missing)}")
    return folder


def read_tokenizer(folder: Path) -> Tokenizer:
    path = folder / "tokenizer.json"
    try:
        return Tokenizer.from_str(path.read_text(encoding="utf-8-sig"))
    except Exception as error:  # It raises nothing more specific.
        raise ValueError(f"{path} is not a tokenizer: {error}") from error
