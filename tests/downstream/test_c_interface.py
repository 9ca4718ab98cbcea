"""C and C++ programs that are built against the installed wheel alone."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

CMAKE, NINJA, PKG_CONFIG = (
    Path(os.environ[name]).resolve() for name in ("CMAKE", "NINJA", "PKG_CONFIG")
)
STRICT = "-Wall -Wextra -Werror -pedantic"
# A pointer that main has left on the stack would hide a leak.
SANITIZED = {"LSAN_OPTIONS": "use_stacks=0:use_registers=0"}

# What the example should print for two prompts in a row.
EAGERLY = """
import oarlock
from save_model import make_decoder
decoder = make_decoder()
for prompt in ([1, 2, 3], [9]):
    print(*decoder(oarlock.to_tensor(prompt), oarlock.to_tensor(6)).tolist(), "(6 tokens)")
"""

CPP_PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(embed CXX)
find_package(oarlock 999 QUIET CONFIG PATHS ${FOLDER})
if(oarlock_FOUND)
  message(FATAL_ERROR "a release from the future was found")
endif()
find_package(oarlock 0.1 REQUIRED CONFIG PATHS ${FOLDER})
add_executable(embed embed.cc)
target_link_libraries(embed oarlock::forward)
"""
CPP_SOURCE = """
#include "cc/graph/saved_program.h"
int main(int, char** words) {
  return oarlock::graph::SavedProgram(words[1]).signature().inputs.size();
}
"""


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build(folder, *options):
    output_of(
        CMAKE, "-B", "build", "-GNinja", f"-DCMAKE_MAKE_PROGRAM={NINJA}", *options, cwd=folder
    )
    output_of(CMAKE, "--build", "build", cwd=folder)


def folder_of(user, option):
    return Path(user.run("python", "-m", "oarlock", option).stdout.removesuffix("\n"))


@pytest.fixture(scope="module")
def example(user, tmp_path_factory):
    folder = tmp_path_factory.mktemp("c") / "my example"
    shutil.copytree("examples/c_streaming", folder, copy_function=shutil.copyfile)
    user.run("python", "save_model.py", "decoder", cwd=folder)
    flags = f"-DCMAKE_C_FLAGS={STRICT} -fsanitize=address,undefined -fno-sanitize-recover=all"
    build(folder, f"-Doarlock_DIR={folder_of(user, '--cmake-dir')}", flags)
    return folder


def test_the_example_gives_pythons_tokens_and_is_clean_under_the_sanitizers(user, example):
    expected = user.run("python", "-c", EAGERLY, cwd=example).stdout
    lines = "1 2 3\n9\nreset\n1 2 3\n9\n"
    found = output_of("build/stream", "decoder", "6", input=lines, cwd=example, env=SANITIZED)
    assert found == expected * 2
    assert output_of("build/stream", "decoder", "6", input="9\n", cwd=example) not in expected


def test_tokens_arrive_as_they_are_made_and_ctrl_c_cancels(example):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        ["build/stream", "decoder", "999999999"], cwd=example, env=SANITIZED, **pipes
    ) as process:
        process.stdin.write(b"1\n")
        process.stdin.flush()
        assert process.stdout.read(1).isdigit()
        process.send_signal(signal.SIGINT)
        _, message = process.communicate()
    assert (process.returncode, message) == (1, b"stream: the call was cancelled\n")


def test_a_failure_leaks_nothing(example):
    for model, message in [("absent", "No such file"), ("decoder", "out of range")]:
        command = ["build/stream", model, "1"]
        result = subprocess.run(
            command, input="500\n", cwd=example, env=SANITIZED, capture_output=True, text=True
        )
        assert result.returncode == 1 and message in result.stderr
        assert "Sanitizer" not in result.stderr


@pytest.fixture(scope="module")
def moved(user, tmp_path_factory):
    """The headers and the libraries, away from Python."""
    folder = tmp_path_factory.mktemp("moved")
    for option in ("--include-dir", "--lib-dir"):
        source = folder_of(user, option)
        shutil.copytree(source, folder / source.name)
    return folder


def test_the_header_is_c99_and_keeps_its_first_version(user, moved, wheel):
    search = moved / folder_of(user, "--pkgconfig-dir").relative_to(user.site / "oarlock")
    variables = {"env": {"PKG_CONFIG_PATH": str(search)}}
    assert output_of(PKG_CONFIG, "--modversion", "oarlock", **variables).strip() in wheel.name
    flags = output_of(PKG_CONFIG, "--cflags", "--libs", "oarlock", **variables)
    assert str(user.site) not in flags
    source = "tests/downstream/abi_1.c"
    output_of("cc", "-std=c99", *STRICT.split(), source, *flags.split(), "-o", moved / "abi")
    output_of(moved / "abi", env={})


def test_cmake_finds_the_cpp_api_after_a_move(example, moved, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(CPP_PROJECT)
    (tmp_path / "embed.cc").write_text(CPP_SOURCE)
    build(tmp_path, f"-DFOLDER={moved}")
    assert subprocess.run([tmp_path / "build/embed", example / "decoder"], env={}).returncode == 2


def test_get_include(user):
    folder = user.run("python", "-c", "import oarlock; print(oarlock.get_include())").stdout
    assert Path(folder.strip()) == folder_of(user, "--include-dir") == user.site / "oarlock/include"
