from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

from oarlock_codegen.build import build_library


class BuildOperators(build_ext):
    def run(self) -> None:
        build_library(
            "snake_ops",
            "." if self.inplace else self.build_lib,
            ops=["ops.yaml"],
            backward=["backward.yaml"],
            forward_sources=["snake.cc"],
            backward_sources=["snake_grad.cc"],
            build_dir=self.build_temp,
        )


# The extension has no sources. It tells setuptools that the package holds compiled code.
setup(packages=[], ext_modules=[Extension("snake_ops", [])], cmdclass={"build_ext": BuildOperators})
