from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

from oarlock_codegen.cli import main


class BuildOperators(build_ext):
    def run(self) -> None:
        out = "." if self.inplace else self.build_lib
        if status := main(["build", "--out", out, "--build-dir", self.build_temp]):
            raise SystemExit(status)


# The extension has no sources. It tells setuptools that the package holds compiled code.
setup(packages=[], ext_modules=[Extension("mine", [])], cmdclass={"build_ext": BuildOperators})
