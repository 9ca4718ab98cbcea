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

from . import cache, stand_ins, toolchain

BAZEL = "bazel=7.7.1"
REFERENCE_GCC = 12
# On Arm, C++ has _Float16 only from GCC 13.
OLDEST_GCC = {"aarch64": 13, "x86_64": 12}
# As --config=manylinux_CPU has them, which another module's .bazelrc does not define.
PINNED_COMPILER_OPTIONS = [
    "--extra_toolchains=@oarlock//tools/toolchains:all",
    "--define=toolchain=pinned",
    "--platform_suffix=manylinux",
    "--repo_env=BAZEL_DO_NOT_DETECT_CPP_TOOLCHAIN=1",
]


def _check_machine() -> None:
    if platform.system() != "Linux" or platform.machine() not in OLDEST_GCC:
        found = f"{platform.system()} on {platform.machine()}"
        raise cache.SetupError(f"the build needs Linux on x86-64 or aarch64, and this is {found}")
    if (compiler := os.environ.get("CC")) and not shutil.which(compiler):
        raise cache.SetupError(f"the compiler that CC names, {compiler}, is not there")


def _compiler() -> str:
    return os.environ.get("CC") or "g++"


def _compiler_version() -> int:
    """Its first number, or 0 if the compiler does not say."""
    command = [_compiler(), "-dumpversion"]
    version = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    major = version.strip().partition(".")[0]
    return int(major) if major.isdigit() else 0


def reason_for_pinned_compiler() -> str | None:
    """What keeps the system's compiler from building oarlock, unless the user has chosen one."""
    if os.environ.get("CC"):
        return None
    if not shutil.which("g++"):
        return "there is no g++ on PATH"
    if _compiler_version() < (oldest := OLDEST_GCC[platform.machine()]):
        return f"the g++ on PATH is older than {oldest}"
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        return "this Python has no headers"
    return None


def compiler_options() -> list[str]:
    cpu = platform.machine()
    # Each compiler has warnings of its own, which should not stop a user's build.
    lenient = "--per_file_copt=.*@-Wno-error"
    if reason := reason_for_pinned_compiler():
        cache.report(f"{reason}, so the build uses GCC {toolchain.GCC} from the cache folder")
        toolchain.gcc(cpu)  # Bazel would install it too, but would not show the progress.
        return [*PINNED_COMPILER_OPTIONS, lenient]
    options = [f"--copt={flag}" for flag in toolchain.CPU_FLAGS[cpu]]
    return options if _compiler_version() == REFERENCE_GCC else [*options, lenient]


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
        *(f"build {option}" for option in [*sandbox_options(), *compiler_options()]),
    ]

    def fill(folder: Path) -> None:
        (folder / "bazelrc").write_text("\n".join(lines) + "\n")

    return cache.ensure("options", lines, fill) / "bazelrc"


def _exec_bazel(arguments: Sequence[str]) -> NoReturn:
    _check_machine()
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
