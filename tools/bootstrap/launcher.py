"""Checks the machine, sets Bazel up and hands over to it."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from . import cache, stand_ins

BAZEL = "bazel=7.7.1"
REFERENCE_GCC = "12"


def missing_prerequisites() -> list[str]:
    """What this machine lacks, each with the way to get it."""
    missing = []
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        missing.append(f"Linux on x86-64 (this is {platform.system()} on {platform.machine()})")
    if compiler := os.environ.get("CC"):
        if not shutil.which(compiler):
            missing.append(f"the compiler that CC names, {compiler}")
    elif not shutil.which("g++"):
        missing.append("g++ 12 or newer on PATH (on Debian or Ubuntu, the package g++)")
    header = Path(sysconfig.get_path("include"), "Python.h")
    if not header.exists():
        missing.append(f"{header} (on Debian or Ubuntu, the package python3-dev)")
    return missing


def _compiler() -> str:
    return os.environ.get("CC") or "g++"


def _is_reference_compiler() -> bool:
    command = [_compiler(), "-dumpversion"]
    version = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return version.strip().partition(".")[0] == REFERENCE_GCC


def sandbox_options() -> list[str]:
    """Bazel gives each action an empty /tmp, which would hide the tools that are kept there."""
    tools = [str(cache.root()), cache.base_python(), shutil.which(_compiler())]
    hidden = any(tool and Path(tool).resolve().is_relative_to("/tmp") for tool in tools)
    return ["--sandbox_add_mount_pair=/tmp"] if hidden else []


def _machine_options() -> Path:
    """A bazelrc file for this machine's cache folder and compiler."""
    lines = [
        f"build '--disk_cache={cache.root() / 'disk'}'",
        # Python compiles third-party modules as they are first imported, and keeps the result.
        f"build '--sandbox_writable_path={cache.root() / 'packages'}'",
        *(f"build {option}" for option in sandbox_options()),
    ]
    if not _is_reference_compiler():
        # Each compiler has warnings of its own, which should not stop a user's build.
        lines.append("build --per_file_copt=.*@-Wno-error")

    def fill(folder: Path) -> None:
        (folder / "bazelrc").write_text("\n".join(lines) + "\n")

    return cache.ensure("options", lines, fill) / "bazelrc"


def _exec_bazel(arguments: Sequence[str]) -> NoReturn:
    if missing := missing_prerequisites():
        raise cache.SetupError("the build needs" + "".join(f"\n  - {item}" for item in missing))
    prefix = cache.conda("bazel", [BAZEL])
    bazel = prefix / "bin" / "bazel-real"
    startup = [
        # Bazel's helper programs find their libraries relative to this folder.
        f"--output_user_root={prefix / 'share' / 'bazel'}",
        f"--bazelrc={stand_ins.install()}",
        f"--bazelrc={_machine_options()}",
    ]
    if list(arguments) == ["--version"]:
        startup = []
    environment = {
        **os.environ,
        "JAVA_HOME": str(prefix / "lib" / "jvm"),
        "OARLOCK_CACHE": str(cache.root()),
        "OARLOCK_PYTHON": sys.executable,
    }
    os.execve(bazel, [str(bazel), *startup, *arguments], environment)


def main(arguments: Sequence[str]) -> NoReturn:
    try:
        _exec_bazel(arguments)
    except (cache.SetupError, OSError) as error:
        sys.exit(f"oarlock set-up: {error}")
    except KeyboardInterrupt:
        print("\noarlock set-up: interrupted. Run the command again to go on.", file=sys.stderr)
        sys.exit(130)
