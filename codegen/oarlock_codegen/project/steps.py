"""Skips the steps of a build whose recipes and inputs are what they were the last time.

A build works in a new folder, and copies there what it can reuse from the kept one. Only a build
that succeeds takes the kept one's place. Files are compared by their contents.
"""

import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict

from .request import StrPath

_RECORDS = "steps.json"


class Work(NamedTuple):
    inputs: Iterable[StrPath]
    outputs: Iterable[Path]


class _Record(TypedDict):
    """Digests, by the paths that the files have once they are kept."""

    inputs: dict[str, str | None]
    outputs: dict[str, str | None]


class Steps:
    def __init__(self, folder: Path, kept: Path) -> None:
        folder.mkdir()
        self.folder = folder
        self._kept = kept
        self._started = folder.stat().st_ctime_ns
        self._digests: dict[str, str | None] = {}
        self._records: dict[str, _Record] = {}
        try:
            self._earlier: dict[str, _Record] = json.loads((kept / _RECORDS).read_bytes())
        except (OSError, ValueError):
            self._earlier = {}

    def run(self, recipe: Sequence[StrPath], action: Callable[[], Work]) -> None:
        """`recipe` is all that the outputs depend on, besides the contents of the inputs."""
        words = [os.getcwd(), *map(self.kept_form, recipe)]
        key = hashlib.sha256(json.dumps(words).encode()).hexdigest()
        if key in self._earlier and self._restore(self._earlier[key]):
            self._records[key] = self._earlier[key]
            return
        work = action()
        inputs = {self.kept_form(path): self._input_digest(os.fspath(path)) for path in work.inputs}
        outputs = {self.kept_form(path): _digest(path) for path in work.outputs}
        if all(digest and self._has_held_still(path) for path, digest in inputs.items()):
            self._records[key] = _Record(inputs=inputs, outputs=outputs)

    def keep(self) -> None:
        if self._records == self._earlier:
            return
        (self.folder / _RECORDS).write_text(json.dumps(self._records))
        (self.folder / ".gitignore").write_text("*\n")
        shutil.rmtree(self._kept, ignore_errors=True)
        with contextlib.suppress(OSError):  # Another build has just kept its own.
            self.folder.rename(self._kept)

    def kept_form(self, word: StrPath) -> str:
        return os.fspath(word).replace(f"{self.folder}/", f"{self._kept}/")

    def _working_form(self, path: str) -> str:
        return path.replace(f"{self._kept}/", f"{self.folder}/")

    def _restore(self, record: _Record) -> bool:
        for path, digest in record["inputs"].items():
            if self._input_digest(self._working_form(path)) != digest:
                return False
        for path, digest in record["outputs"].items():
            copy = Path(self._working_form(path))
            copy.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(OSError):
                shutil.copy(path, copy)
            if _digest(copy) != digest:
                return False
        return True

    def _input_digest(self, path: str) -> str | None:
        if path not in self._digests:
            self._digests[path] = _digest(path)
        return self._digests[path]

    def _has_held_still(self, path: str) -> bool:
        """A file that was saved during the build may have been read before that."""
        return path.startswith(f"{self._kept}/") or os.stat(path).st_ctime_ns <= self._started


def _digest(path: StrPath) -> str | None:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
