"""Runs `$CXX`, and finds out which files a run has read."""

import os
import platform
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from .request import BuildError, StrPath

ON_ARM = platform.machine() == "aarch64"
# The headers need C++20 and _Float16, which C++ has on Arm only from GCC 13.
_OLDEST_GCC = 13 if ON_ARM else 12
_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )([^'\n]+)")


class Compiler:
    def __init__(self) -> None:
        self.command = shlex.split(os.environ.get("CXX", "")) or ["g++"]
        answer = self.run(["-v", "-dM", "-E", "-x", "c++", os.devnull])
        _check_version(answer.stdout)
        # Its version, and its search paths with what the environment has added to them.
        self.identity = answer.stderr
        helpers = re.findall(r"^ (/\S+)", answer.stderr, re.MULTILINE)
        self.programs = [*filter(None, map(shutil.which, [*self.command, *helpers, "as", "ld"]))]

    def run(self, arguments: Sequence[StrPath]) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [*self.command, *arguments],
                capture_output=True,
                text=True,
                errors="replace",
                env={**os.environ, "LC_ALL": "C"},  # The linker's messages are read here.
                check=False,
            )
        except OSError as error:
            reason = f"cannot run {self.command[0]}: {error.strerror}"
            raise BuildError(f"{reason}. Install g++, or set CXX to a C++20 compiler.") from error


def _check_version(macros: str) -> None:
    """An old compiler's own messages run to pages, and do not name the cause."""
    gcc = re.search(r"^#define __GNUC__ (\d+)$", macros, re.MULTILINE)
    if gcc and "__clang__" not in macros and int(gcc[1]) < _OLDEST_GCC:
        raise BuildError(
            f"the compiler is GCC {gcc[1]}, and oarlock's headers need {_OLDEST_GCC} or newer. "
            "Set CXX to one, such as that of conda-forge's package gxx."
        )


def included_headers(rules: Path) -> list[str]:
    """From the file that `-MD -MP` wrote, in which each header has a rule of its own."""
    _, *headers = re.findall(r"^(\S.*):(?: |$)", os.fsdecode(rules.read_bytes()), re.MULTILINE)
    return [re.sub(r"\\(?=[ #:])|\$(?=\$)", "", header) for header in headers]


def linked_files(trace: str) -> list[str]:
    """From what `--trace` printed. Some linkers add the member to an archive's name."""
    return [re.sub(r"\([^()/]*\.o\)$", "", line) for line in trace.splitlines()]


def files_named_in(flags: Iterable[str]) -> list[str]:
    """Such as `@FILE` and `-Wl,--version-script=FILE`, which no tool reports as read."""
    return [word for flag in flags for word in re.split("[@=,]", flag) if os.path.isfile(word)]


def undefined_symbols(messages: str) -> list[str]:
    return sorted(set(_UNDEFINED.findall(messages)))
