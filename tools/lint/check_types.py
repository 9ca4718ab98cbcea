"""Runs `mypy --strict` on the packages as built, with their generated stubs, and on the scripts."""

import os
import subprocess
import sys
from pathlib import Path

SCRIPT_FOLDERS = [".ci", "cc/graph", "codegen/tools", "examples", "python/wheel", "tools"]
# These import packages that exist only once an example is built. Their own tests check them.
CHECKED_ELSEWHERE = "examples/custom_op_"


def main() -> int:
    checkout = Path("MODULE.bazel").resolve(strict=True).parent
    packages = [Path("python/oarlock").absolute(), Path("codegen/oarlock_codegen").absolute()]
    scripts = [
        file
        for folder in SCRIPT_FOLDERS
        for file in sorted((checkout / folder).rglob("*.py"))
        if not str(file.relative_to(checkout)).startswith(CHECKED_ELSEWHERE)
    ]
    # Module names count from these folders. Scripts in them import their neighbours by name.
    roots = [package.parent for package in packages]
    roots += [checkout / "codegen/tools", checkout / "python/wheel", checkout]
    own = str(Path.cwd())
    third_party = [path for path in sys.path if path != own and not path.startswith(own + "/")]
    environment = {
        **os.environ,
        "MYPYPATH": os.pathsep.join(map(str, roots)),
        "PYTHONPATH": os.pathsep.join(third_party),
    }
    options = ["--strict", "--explicit-package-bases", f"--cache-dir={os.devnull}"]
    options.append(f"--config-file={checkout / 'pyproject.toml'}")
    command = [sys.executable, "-m", "mypy", *options, *map(str, packages + scripts)]
    result = subprocess.run(
        command, cwd="tools/lint", env=environment, stdout=subprocess.PIPE, text=True, check=False
    )
    print(result.stdout.replace(f"{own}/", "").replace(f"{checkout}/", ""))
    return result.returncode


if __name__ == "__main__":
    sys.exit(main())
