"""Writes generated files, so that none is ever half written and none is touched needlessly."""

import os
from collections.abc import Mapping


def write_files(folder: str, files: Mapping[str, str]) -> None:
    """Every changed file is staged before any is replaced, so a full disk changes nothing."""
    staged: dict[str, str] = {}
    try:
        for name, text in files.items():
            path, data = os.path.join(folder, name), text.encode()
            if _holds(path, data):
                continue
            os.makedirs(os.path.dirname(path), exist_ok=True)
            staged[path] = f"{path}.{os.getpid()}.tmp"
            with open(staged[path], "wb") as file:
                file.write(data)
        for path, temporary in staged.items():
            os.replace(temporary, path)
    finally:
        for temporary in staged.values():
            if os.path.exists(temporary):
                os.remove(temporary)


def _holds(path: str, data: bytes) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read(len(data) + 1) == data
    except FileNotFoundError:
        return False
