"""Reads a model as Hugging Face stores it: config.json, and weights in one file or in shards."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from oarlock import Tensor, nn

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Config = TypeVar("Config", bound="DataclassInstance")

WEIGHTS = "model.safetensors"
INDEX = "model.safetensors.index.json"

# A parameter, its name in the file, and whether it is stored transposed there.
StoredParameter = tuple[str, nn.Parameter, bool]


def read_config(
    kind: type[Config], path: Path, model_type: str, usual: Mapping[str, object]
) -> Config:
    """Fills a dataclass of numbers. `usual` has the settings for which the model has no code."""
    try:
        entries = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    if not isinstance(entries, dict) or entries.get("model_type") != model_type.lower():
        raise ValueError(f"{path} does not describe a {model_type} model")
    for key, value in usual.items():
        if entries.get(key, value) != value:
            raise ValueError(f"{path}: this example needs {key} to be {value!r}")
    for field in fields(kind):
        value = entries.get(field.name)
        above = -1 if field.name.endswith("_id") else 0
        if not (
            isinstance(value, int | float) and type(value) in (int, field.type) and value > above
        ):
            number = "an int" if field.type is int else "a float"
            raise ValueError(f"{path}: {field.name} must be {number} above {above}, got {value!r}")
    try:
        return kind(**{field.name: entries[field.name] for field in fields(kind)})
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def weights_path(folder: Path) -> Path:
    """What to give `oarlock.load`: the one file of weights, or else the index of several."""
    is_sharded = (folder / INDEX).is_file() and not (folder / WEIGHTS).is_file()
    return folder / (INDEX if is_sharded else WEIGHTS)


def take_weights(
    parameters: Iterable[StoredParameter], weights: dict[str, Tensor], path: Path
) -> None:
    """Removes each weight from `weights` once it is copied, so that the model is not held twice."""
    for name, parameter, transposed in parameters:
        stored = weights.pop(name, None)
        expected = parameter.shape[::-1] if transposed else parameter.shape
        if stored is None or stored.shape != expected:
            raise ValueError(f"{path} has no tensor {name!r} of shape {expected}")
        parameter.set_value(stored.t() if transposed else stored)
