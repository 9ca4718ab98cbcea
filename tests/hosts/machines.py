"""Machines that the release wheels are for, made of packages: each has glibc 2.28."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from tools.bootstrap import cache, toolchain

CHECKOUT = Path(os.environ["BUILD_WORKSPACE_DIRECTORY"])
PACKAGES = ["numpy", "PyYAML", "pip", "pytest", "hypothesis", "safetensors", "scikit-learn", "tqdm"]


def _emulator():
    qemu = cache.conda("qemu", ["qemu-execve-aarch64=10.2.2"]) / "bin/qemu-execve-aarch64"
    return [qemu], {
        "QEMU_CPU": "neoverse-n1",  # Armv8.2 without SVE, like the Kunpeng 920.
        "QEMU_EXECVE": qemu,
        "QEMU_LD_PREFIX": toolchain.sysroot("aarch64"),
        "LD_LIBRARY_PATH": toolchain.runtime("aarch64"),
    }


def _old_loader():
    runtime = cache.conda("gcc7-runtime", ["libstdcxx-ng=7.3.0", "libgcc-ng=7.3.0"]) / "lib"
    glibc = toolchain.sysroot("x86_64") / "lib64"
    # Loaded first, because Python's own folder has newer ones.
    preload = f"{runtime / 'libgcc_s.so.1'}:{runtime / 'libstdc++.so.6'}"
    return [glibc / "ld-linux-x86-64.so.2", "--library-path", glibc], {"LD_PRELOAD": preload}


def _compile(folder):
    """Bytecode is the same on every CPU, and the emulator would take far longer to make it."""
    options = ["-qq", "-j0", "-x", "/(tests?|idlelib|lib2to3|tkinter)/"]
    subprocess.run([sys.executable, "-I", "-m", "compileall", *options, folder], check=True)


class Machine:
    """An emulated aarch64, or this x86-64 with old libraries."""

    def __init__(self, cpu):
        self.cpu = cpu
        self._starter, self._variables = _emulator() if cpu == "aarch64" else _old_loader()
        # Settings under which other kernels are chosen: on Arm, OpenBLAS's for 8.0, SVE and SME.
        self.variants = [{}, {"OARLOCK_SIMD": "baseline"}]
        if cpu == "aarch64":
            self.variants[1:] = [
                {"QEMU_CPU": name} for name in ("cortex-a72", "neoverse-v1", "max")
            ]

    def run(self, program, *arguments, **variables):
        """Returns what the program prints."""
        command = [*self._starter, program, *arguments]
        environment = self._variables | variables
        done = subprocess.run(
            command, cwd=CHECKOUT, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-3000:]
        return done.stdout


class User:
    """A new virtual environment on the machine, into which its pip has installed the wheel."""

    def __init__(self, machine, wheel, folder):
        self.folder = folder
        self._machine = machine
        self._packages = cache.pip(f"trials-{machine.cpu}", PACKAGES, machine.cpu)
        version = sysconfig.get_python_version()
        prefix = toolchain.python(version, machine.cpu)
        _compile(self._packages)
        _compile(prefix / "lib" / f"python{version}")
        machine.run(prefix / "bin/python", "-m", "venv", "--without-pip", folder)
        self.python("-m", "pip", "install", "--no-index", "--no-compile", wheel)
        _compile(folder)

    def python(self, *arguments, **variables):
        variables |= {"PYTHONPATH": f"{CHECKOUT}:{self._packages}", "HOME": self.folder}
        variables["PATH"] = self.folder / "bin"  # The emulator cannot run this machine's programs.
        return self._machine.run(self.folder / "bin/python", *arguments, **variables)
