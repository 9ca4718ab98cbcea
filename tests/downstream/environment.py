"""A new virtual environment, to try oarlock in as a user would."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pip


class Environment:
    def __init__(self, folder):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        self.folder = Path(folder)
        self.python = self.folder / "bin" / "python"
        self.site = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))

    def lend(self, *modules):
        """Makes packages of this process importable there, in place of a download."""
        with open(self.site / "lent.pth", "a") as file:
            file.writelines(f"{Path(module.__file__).parent.parent}\n" for module in modules)

    def install(self, *arguments, cwd=None):
        """Runs pip, which sees the machine's compiler, cache folder and package index."""
        variables = {name: value for name, value in os.environ.items() if "PYTHON" not in name}
        runner = Path(pip.__file__).with_name("__pip-runner__.py")
        options = ["--no-compile", "--no-cache-dir", "--disable-pip-version-check"]
        command = [self.python, runner, "install", *options, *arguments]
        _checked(subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True))

    def run(self, program, *arguments, cwd=None, compiler=False, check=True, **variables):
        """Runs an installed program with no home folder and, unless asked for, no other program."""
        path = [str(self.folder / "bin"), *([os.environ["PATH"]] if compiler else [])]
        result = subprocess.run(
            [self.folder / "bin" / program, *arguments],
            cwd=cwd or self.folder,
            env={"PATH": os.pathsep.join(path), "HOME": os.devnull, **variables},
            capture_output=True,
            text=True,
        )
        return _checked(result) if check else result


def _checked(result):
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result
