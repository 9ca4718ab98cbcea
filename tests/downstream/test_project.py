"""One project, from `oarlock-gen new` through skeletons and rebuilds. The tests run in order."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

# It notes what it compiles, and fails at once where it is enough to know that it was asked.
COMPILER = """#!/bin/sh
previous=
for word; do
  [ "$previous" = -c ] && { echo "${word##*/}" >> compiled; [ -z "$REFUSE" ] || exit 1; }
  previous=$word
done
exec g++ "$@"
"""
MORE_OPS = """
- op : halves
  args : (Tensor x, Tensor bias, int axis = 0)
  output : Tensor(low), Tensor(high)
  optional : bias
  infer_meta : {func : HalvesInferMeta, param : [x, axis]}
  kernel : {func : halves}
  npu : kernel
  backward : halves_grad

- op : doubled
  args : (Tensor x)
  output : Tensor(out)
  composite : doubled
"""
MORE_GRADIENTS = """
- backward_op : halves_grad
  forward : halves (Tensor x, Tensor bias, int axis) -> Tensor(low), Tensor(high)
  args : (Tensor x, Tensor low_grad, Tensor high_grad)
  output : Tensor(x_grad)
  infer_meta : {func : UnchangedInferMeta, param : [x]}
  kernel : {func : halves_grad}
"""
NPU_KERNEL = """
#include "cc/core/copy.h"
#include "cc/core/kernel_registry.h"
#include "cc/npu/functions.h"
#include "marker.h"

using namespace oarlock;

static bool mark(const Tensor&, double, Tensor* out) {
  fill_with(*out, kMarker);
  return true;
}

[[gnu::constructor]] static void add() { register_kernel(kName, npu::device_type(), mark); }
"""


class Project:
    def __init__(self, user, parent):
        user.run("oarlock-gen", "new", "cubes", cwd=parent)
        self.user, self.folder = user, parent / "cubes"
        self.write("cxx", COMPILER)
        (self.folder / "cxx").chmod(0o755)

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_text()

    def gen(self, command, *options, **keywords):
        """The result, and the names of the files that it compiled."""
        self.write("compiled", "")
        arguments = (command, "--cxxflags=-O0", *options)
        result = self.user.run(
            "oarlock-gen", *arguments, cwd=self.folder, compiler=True, CXX="./cxx", **keywords
        )
        return result, self.read("compiled").split()

    def python(self, *arguments):
        options = {"check": False, "OARLOCK_NPU_SIMULATOR": "1"}
        return self.user.run("python", *arguments, cwd=self.folder, **options)

    def evaluate(self, expression):
        result = self.python("-c", f"import oarlock, cubes; print({expression})")
        return (result.stdout + result.stderr).splitlines()[-1]


@pytest.fixture(scope="module")
def project(user, tmp_path_factory):
    project = Project(user, tmp_path_factory.mktemp("a new project"))
    project.gen("build")
    return project


@contextmanager
def changed(file, addition):
    """Longer by `addition`, with the same time of change."""
    data, status = file.read_bytes(), file.stat()
    file.write_bytes(data + addition)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    yield
    file.write_bytes(data)


def test_it_passes_its_own_test(project):
    result = project.python("test_cubes.py")
    assert result.stdout == "passed\n", result.stderr


def test_its_schema_is_the_wheels(project):
    shipped = project.user.site / "oarlock/share/ops.schema.json"
    assert project.read("ops.schema.json") == shipped.read_text()


def test_an_editor_can_run_the_compile_commands(project):
    commands = json.loads(project.read("compile_commands.json"))
    assert all(Path(each["file"]).is_file() for each in commands)
    (kernel,) = (each for each in commands if each["file"].endswith("forward/add_cube.cc"))
    arguments = [*kernel["arguments"][:-2], "-E", "-include", "cubes/api.h"]
    output = subprocess.check_output(arguments, cwd=kernel["directory"], text=True)
    assert "Tensor add_cube(const Tensor& x" in output


def test_with_nothing_changed_nothing_is_built(project):
    library = project.folder / "cubes/libcubes_forward.so"
    before = library.stat().st_ino
    assert project.gen("build")[1] == []
    assert library.stat().st_ino == before


@pytest.mark.parametrize(
    ("file", "addition"),
    [
        ("{project}/forward/add_cube.cc", b"\n"),
        ("{project}/ops.yaml", b"  random : true\n"),
        ("{project}/cxx", b"\n"),
        ("{site}/oarlock/include/cc/core/shared.h", b"\n"),
        ("{site}/oarlock/share/build_stamp.cc", b"\n"),
        ("{site}/oarlock_codegen/emit/files.py", b"SUPPORT_HEADER = 'other.h'\n"),
    ],
)
def test_a_changed_file_is_noticed_and_a_failure_leaves_the_earlier_build(project, file, addition):
    with changed(Path(file.format(project=project.folder, site=project.user.site)), addition):
        result, compiled = project.gen("build", check=False, REFUSE="1")
    assert compiled
    assert result.returncode == 1
    assert project.gen("build")[1] == []


def test_changed_options_are_noticed(project):
    assert project.gen("build", "--cxxflags=-O0 -DMORE", check=False, REFUSE="1")[1]
    assert project.gen("build", check=False, REFUSE="1", CPATH="forward")[1]
    result, compiled = project.gen("build", "--ldflags=-labsent", check=False)
    assert ("did not link" in result.stderr, compiled) == (True, [])


def test_a_device_kernel_is_called_under_the_name_in_its_entry(project):
    call = "cubes.add_cube(oarlock.ones([1]).to('npu')).item()"
    header = 'constexpr auto kName = "{}";\nconstexpr int kMarker = 7;\n'
    project.write("forward/on_npu.cc", NPU_KERNEL)
    project.write("forward/marker.h", header.format("add_cueb"))
    assert project.gen("build")[1] == ["on_npu.cc"]
    assert "kernel 'add_cueb'; did you mean 'cubes.add_cube'?" in project.evaluate(call)

    project.write("forward/marker.h", header.format("add_cube"))
    assert project.gen("build")[1] == ["on_npu.cc"]
    assert project.evaluate(call) == "7.0"

    (project.folder / "forward/on_npu.cc").unlink()
    assert project.gen("build")[1] == []
    assert "falls back to the CPU" in project.python("-c", f"import oarlock, cubes; {call}").stderr


def test_skeletons_are_written_for_what_is_missing_and_fail_until_they_are_finished(project):
    project.write("ops.yaml", project.read("ops.yaml") + MORE_OPS)
    project.write("backward.yaml", project.read("backward.yaml") + MORE_GRADIENTS)
    written = project.read("forward/add_cube.cc")
    assert project.gen("skeleton")[0].stdout.splitlines() == [
        "wrote forward/halves.cc:",
        "  void HalvesInferMeta(const TensorMeta& x, int axis, TensorMeta* low, TensorMeta* high)",
        *[
            "  void halves(const Tensor& x, const std::optional<Tensor>& bias, int axis, "
            "Tensor* low, Tensor* high)"
        ]
        * 2,
        "  Tensor doubled(const Tensor& x)",
        "wrote backward/halves_grad.cc:",
        "  void halves_grad(const Tensor& x, const Tensor& low_grad, const Tensor& high_grad, "
        "Tensor* x_grad)",
    ]
    assert project.read("forward/add_cube.cc") == written

    # The rule is begun, and forgets an output.
    source = project.read("forward/halves.cc")
    project.write("forward/halves.cc", source.replace("OARLOCK_THROW", "*low = x; return; //", 1))
    project.gen("build")
    assert project.gen("skeleton")[0].stdout == "nothing is missing\n"
    assert project.evaluate("cubes.doubled(oarlock.ones([2]))").startswith(
        "NotImplementedError: doubled: the composite doubled is not written yet; see ./forward/"
    )
    forgotten = project.evaluate("cubes.halves(oarlock.ones([2]))")
    assert "HalvesInferMeta did not set the output 'high'" in forgotten
