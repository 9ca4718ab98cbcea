"""What goes wrong with a user's operators is a clear error, at build or at import."""

import re
import shutil
from pathlib import Path

import pytest

from oarlock import _C


@pytest.fixture
def example(built_example, tmp_path):
    return Path(shutil.copytree(built_example, tmp_path / "example"))


def edit(file, pattern, replacement):
    changed, count = re.subn(pattern, replacement, file.read_bytes())
    assert count
    file.write_bytes(changed)


def contents(folder):
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


@pytest.fixture
def refused(build_snake, example):
    """Builds, expecting a failure that changes no file, and returns the messages."""

    def build(*options, **keywords):
        before = contents(example)
        result = build_snake(example, *options, **keywords)
        assert result.returncode == 1
        assert "Traceback" not in result.stderr
        assert contents(example) == before
        return result.stderr

    return build


def test_a_kernel_with_other_parameters_is_reported_as_missing(refused, example):
    edit(example / "snake.cc", b"double frequency", b"float frequency")
    (example / "snake_grad.cc").write_text("")
    summary = refused("--cxxflags=-O0").partition("oarlock-gen: error: ")[2]
    assert summary.startswith("no forward source defines")
    assert "snake_ops::cpu::snake(oarlock::Tensor const&, double, oarlock::Tensor*)" in summary


def test_the_name_of_a_built_in_op_is_refused_at_its_line(refused, example):
    for file in ("ops.yaml", "backward.yaml"):
        edit(example / file, b"snake", b"relu")
    assert re.search(r"ops\.yaml:1:\d+: error: .*'relu'", refused())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--library", "oarlock"], "the library's name, 'oarlock', is a name"),
        (["--library", "json"], "is a name that Python uses"),
        (["--library", "my-ops"], "is not a name"),
        (["--forward-sources", "absent.cc"], "there is no file absent.cc"),
        (["--out", "demo.py"], "cannot write demo.py"),
    ],
)
def test_bad_options(refused, options, message):
    assert message in refused(*options)


def test_a_missing_compiler_is_named(refused):
    assert "cannot run g++" in refused(compiler=False)


def test_an_old_compiler_is_named(refused):
    assert "the compiler is GCC 7, and" in refused(CXX="g++ -U__GNUC__ -D__GNUC__=7")


def test_a_package_of_the_users_own_is_not_overwritten(refused, example):
    (example / "snake_ops" / "__init__.py").write_text("mine = True\n")
    assert "__init__.py was not generated" in refused()


@pytest.mark.parametrize("half", ["forward", "backward"])
def test_a_library_built_for_another_version_is_refused(user, example, half):
    edit(example / f"snake_ops/libsnake_ops_{half}.so", rb"(?<=built for oarlock )\d", b"9")
    result = user.run("python", "-c", "import snake_ops", cwd=example, check=False)
    assert result.returncode == 1
    assert re.search(
        rf"ImportError: .*{half}\.so was built for oarlock 9.*, but this is oarlock \d.*again",
        result.stderr,
    )


def test_a_library_built_for_other_autograd_headers_is_refused(user, example):
    library = example / "snake_ops/libsnake_ops_backward.so"
    edit(library, rb"(?<=oarlock_tape_stamp_)[0-9a-f]{12}", b"0" * 12)
    result = user.run("python", "-c", "import snake_ops", cwd=example, check=False)
    assert result.returncode == 1
    assert re.search(r"ImportError: .*backward\.so: .*other autograd headers.*again", result.stderr)


def test_a_library_built_for_another_processor_is_refused(user, example):
    with open(example / "snake_ops/libsnake_ops_forward.so", "r+b") as library:
        library.seek(18)  # The ELF header's e_machine.
        library.write(bytes([243]))  # RISC-V.
    result = user.run("python", "-c", "import snake_ops", cwd=example, check=False)
    assert re.search(
        r"ImportError: .*forward\.so was built for another kind of proc", result.stderr
    )


def test_a_name_that_another_library_took_is_refused_every_time(user, example):
    shutil.copytree(example / "snake_ops", example / "rival_ops")
    script = """
import oarlock, snake_ops
for attempt in range(2):
    try:
        import rival_ops
    except ImportError as error:
        print(error)
print(snake_ops.snake(oarlock.zeros([1])).item())
"""
    first, second, value = user.run("python", "-c", script, cwd=example).stdout.splitlines()
    assert re.search(r"cannot load .*rival_ops.*: .*already registered: .*snake", first)
    assert (second, value) == (first, "0.0")


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("absent.so", "cannot open absent.so: No such file"),
        (__file__, "is not a shared library"),
        (_C.__file__, "is not a library of operators"),
    ],
    ids=["absent", "text", "other library"],
)
def test_files_that_hold_no_operators(path, message):
    with pytest.raises(ImportError, match=message):
        _C.load_library(path)


def test_a_library_that_was_cut_short_is_refused(user, example):
    library = example / "snake_ops" / "libsnake_ops_forward.so"
    data = library.read_bytes()
    library.write_bytes(data[: data.index(b"built for oarlock") + 100])
    result = user.run("python", "-c", "import snake_ops", cwd=example, check=False)
    assert result.returncode == 1
    assert re.search(r"ImportError: .*forward\.so is cut short", result.stderr)
