"""A model in several files, with an index of JSON: {"weight_map": {tensor's name: file's name}}."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any


def listing(names: Iterable[object]) -> str:
    """The first few of `names`, for a message."""
    texts = [f"{name!r:.200}" for name in names]
    return ", ".join(texts[:10]) + (f" and {len(texts) - 10} more" if len(texts) > 10 else "")


def read_sharded(
    index: bytes,
    path: str,
    read_shard: Callable[[str], Mapping[str, Any]],
    warn: Callable[[str], None],
) -> dict[str, Any]:
    shard_of = _weight_map(index, path)
    names_in: dict[str, list[str]] = {}
    for name, shard in shard_of.items():
        names_in.setdefault(shard, []).append(name)
    folder = _folder_with(names_in, path)
    for shard in names_in:
        os.stat(os.path.join(folder, shard))  # Before minutes are spent on the others.

    tensors: dict[str, Any] = dict.fromkeys(shard_of)
    for shard, names in names_in.items():
        stored = read_shard(os.path.join(folder, shard))
        if missing := [name for name in names if name not in stored]:
            raise ValueError(f"{path} lists {listing(missing)} in {shard}, which has no such entry")
        added = [name for name in stored if name not in tensors]
        repeated = [name for name in stored if name in tensors and shard_of.get(name) != shard]
        if added:
            warn(f"{path} does not list {listing(added)}; loaded from {shard} all the same")
        if repeated:
            warn(f"{path} takes {listing(repeated)} from another shard; left out of {shard}")
        tensors.update((name, stored[name]) for name in names + added)
    return tensors


def _weight_map(index: bytes, path: str) -> dict[str, str]:
    try:
        document = json.loads(index, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is neither safetensors nor a whole index: {error}") from None
    entries = document.get("weight_map")
    if not isinstance(entries, dict):
        is_program = document.get("format") == "oarlock.program"
        hint = "; it is a program, which jit.load reads" if is_program else ""
        raise ValueError(f"{path} is JSON, but has no 'weight_map' of tensors to files{hint}")
    for name, shard in entries.items():
        # The name alone is judged: in Hugging Face's cache every file is a link to elsewhere.
        if not isinstance(shard, str) or os.path.isabs(shard) or ".." in shard.split("/"):
            raise ValueError(
                f"{path}: the shard of {name!r} must be a file in its folder, got {shard!r:.200}"
            )
    return {name: os.path.normpath(shard) for name, shard in entries.items()}


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    entries: dict[str, object] = {}
    for key, value in pairs:
        if key in entries and entries[key] != value:
            raise ValueError(f"the key {key!r} has two values")
        entries[key] = value
    return entries


def _folder_with(shards: Iterable[str], index: str) -> str:
    """The index's own folder or, if the index alone is a link, that of what it leads to."""
    step = index
    while True:
        folder = os.path.dirname(step)
        if any(os.path.lexists(os.path.join(folder, shard)) for shard in shards):
            return folder
        if not os.path.islink(step):
            return os.path.dirname(index)
        step = os.path.join(folder, os.readlink(step))
