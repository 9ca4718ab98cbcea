"""What the repository rules run. Each form installs something, and prints the folder that holds it.

python | pip NAME PACKAGE... | pip-for CPU NAME PACKAGE... | conda NAME SPEC...
wheel NAME REQUIREMENT FOLDER | gcc CPU | python-headers CPU
"""

import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from . import cache, toolchain


def _install(arguments: Sequence[str]) -> Path:
    match arguments:
        case ["python"]:
            return cache.python()
        case ["pip", name, *packages]:
            return cache.pip(name, packages)
        case ["pip-for", cpu, name, *packages]:
            return cache.pip(name, packages, cpu)
        case ["conda", name, *specs]:
            return cache.conda(name, specs)
        case ["wheel", name, requirement, inner_folder]:
            return cache.wheel(name, requirement, inner_folder)
        case ["gcc", cpu]:
            return toolchain.bazel_package(cpu)
        case ["python-headers", cpu]:
            return toolchain.python(sysconfig.get_python_version(), cpu)
    raise cache.SetupError(f"unknown arguments: {' '.join(arguments)}")


if __name__ == "__main__":
    try:
        print(_install(sys.argv[1:]))
    except (cache.SetupError, OSError) as error:
        sys.exit(f"oarlock set-up: {error}")
