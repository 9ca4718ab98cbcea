"""The pinned compiler and Pythons, which build for any Linux with glibc 2.28 and GCC 7's libstdc++.

A process must have one C++ runtime, since exceptions and streams pass between oarlock, users'
libraries, CANN and PyTorch. So what is built links to the system's libstdc++ for all that GCC 7's
had, and takes from the static library only the members with functions that came later.
"""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from . import cache

GCC = "14.3.0"
PYTHONS = {"3.11": "3.11.15", "3.12": "3.12.13", "3.13": "3.13.13", "3.14": "3.14.4"}
# The newest symbol versions that manylinux_2_28 allows.
OLD_LIBSTDCXX = {"GLIBCXX": (3, 4, 24), "CXXABI": (1, 3, 11)}

# For any compiler. They follow the options in .bazelrc.
CPU_FLAGS: dict[str, list[str]] = {
    "aarch64": [
        # Round as x86-64 does, where only an explicit fma is fused.
        "-ffp-contract=off",
        # Before glibc 2.32, other libraries use up the reserve that initial-exec needs. Arm's
        # default takes from it while it lasts, and is then nearly as quick.
        "-ftls-model=global-dynamic",
        # Notes on how GCC 10 changed the passing of arguments.
        "-Wno-psabi",
    ],
    "x86_64": [],
}

# Bazel asks for each of these, though only coverage would run llvm-cov.
_TOOLS = ["ar", "cpp", "gcc", "gcov", "ld", "llvm-cov", "nm", "objcopy", "objdump", "strip"]
_BUILD = """\
load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")

filegroup(name = "nothing")
cc_toolchain(
    name = "cc",
    all_files = ":nothing",
    compiler_files = ":nothing",
    dwp_files = ":nothing",
    linker_files = ":nothing",
    objcopy_files = ":nothing",
    strip_files = ":nothing",
    toolchain_config = ":config",
    visibility = ["//visibility:public"],
)
cc_toolchain_config(name = "config", {attributes})
"""


def python(version: str, cpu: str) -> Path:
    """A prefix with CPython of a version such as "3.14"."""
    if version not in PYTHONS:
        raise cache.SetupError(f"the pinned compiler builds for Python {', '.join(PYTHONS)}")
    return cache.conda(f"cpython-{cpu}", [f"python={PYTHONS[version]}", "pip"], cpu)


def gcc(cpu: str) -> Path:
    """A prefix with a compiler that runs here, and makes code for `cpu`."""
    target = cache.CONDA_PLATFORMS[cpu]
    return cache.conda(f"gcc-{cpu}", [f"gxx_impl_{target}={GCC}", f"sysroot_{target}=2.28"])


def program(cpu: str, name: str) -> Path:
    return gcc(cpu) / "bin" / f"{cpu}-conda-linux-gnu-{name}"


def sysroot(cpu: str) -> Path:
    return gcc(cpu) / f"{cpu}-conda-linux-gnu" / "sysroot"


def runtime(cpu: str) -> Path:
    """The folder with the compiler's own libstdc++."""
    return gcc(cpu) / "lib" / "gcc" / f"{cpu}-conda-linux-gnu" / GCC


def bazel_package(cpu: str) -> Path:
    """A folder whose BUILD file declares the compiler as `:cc`."""
    prefix = gcc(cpu)

    def fill(folder: Path) -> None:
        stub = _write_old_libstdcxx(cpu, folder)
        text = ", ".join(f"{name} = {value!r}" for name, value in _attributes(cpu, stub).items())
        (folder / "BUILD").write_text(_BUILD.format(attributes=text))

    return cache.ensure(f"toolchain-{cpu}", [str(prefix), Path(__file__).read_text()], fill)


def _attributes(cpu: str, old_libstdcxx: Path) -> dict[str, object]:
    """The compiler's options are those that Bazel chooses for a system's g++."""
    names = ["abi_libc_version", "abi_version", "host_system_name", "target_libc"]
    names += ["target_system_name", "toolchain_identifier"]
    return {
        **dict.fromkeys(names, f"manylinux_2_28_{cpu}"),
        "compiler": "gcc",
        "cpu": cpu,
        "tool_paths": {name: str(program(cpu, name)) for name in _TOOLS},
        "cxx_builtin_include_directories": [str(gcc(cpu))],
        "compile_flags": ["-fstack-protector", "-Wall", "-fno-omit-frame-pointer", "-pthread"],
        "dbg_compile_flags": ["-g"],
        "opt_compile_flags": [
            *("-g0", "-O2", "-D_FORTIFY_SOURCE=1", "-DNDEBUG"),
            *("-ffunction-sections", "-fdata-sections"),
        ],
        "unfiltered_compile_flags": ["-fno-canonical-system-headers", *CPU_FLAGS[cpu]],
        "link_flags": [
            "-pthread",
            "-Wl,-z,relro,-z,now",
            # conda-forge's own specs give every file a run path into the cache folder.
            f"-specs={runtime(cpu) / 'builtin.specs'}",
            # Prebuilt libraries, such as GoogleTest, bring a newer libstdc++ of their own.
            "-Wl,--allow-shlib-undefined",
        ],
        "opt_link_flags": ["-Wl,--gc-sections"],
        "link_libs": [
            str(old_libstdcxx),
            str(runtime(cpu) / "libstdc++.a"),
            "-Wl,--exclude-libs,libstdc++.a",
            "-lm",
            "-lgcc",  # Before libgcc_s, whose old releases lack the conversions of float16.
        ],
    }


def _write_old_libstdcxx(cpu: str, folder: Path) -> Path:
    """A library to link to, with the symbols of the old libstdc++ and none of its code."""
    listing = (program(cpu, "readelf"), "--dyn-syms", "--wide", runtime(cpu) / "libstdc++.so")
    symbols = subprocess.run(listing, capture_output=True, text=True, check=True).stdout
    by_version: dict[str, list[str]] = {}
    with open(folder / "symbols.s", "w") as source:
        for symbol in _old_symbols(symbols):
            name, size = symbol["name"], int(symbol["size"], 0)
            section = {"FUNC": ".text", "OBJECT": ".bss", "TLS": ".section .tbss"}[symbol["kind"]]
            kind = "function" if symbol["kind"] == "FUNC" else "object"
            source.write(f"{section}\n.balign 16\n.globl {name}\n.type {name}, %{kind}\n")
            source.write(f".size {name}, {size}\n{name}: .zero {size if kind == 'object' else 4}\n")
            by_version.setdefault(f"{symbol['family']}_{symbol['number']}", []).append(f"{name};")
    versions = [f"{version} {{ {' '.join(names)} }};" for version, names in by_version.items()]
    (folder / "versions").write_text("\n".join(versions))
    stub = folder / "libstdc++.so"
    link = ["-shared", "-nostdlib", "-Wl,-soname,libstdc++.so.6,--version-script,versions"]
    subprocess.run([program(cpu, "gcc"), *link, "symbols.s", "-o", stub], cwd=folder, check=True)
    return stub


def _old_symbols(listing: str) -> Iterator[re.Match[str]]:
    """The defined symbols in readelf's listing whose default version is old enough."""
    row = (
        r"(?P<size>\w+) (?P<kind>FUNC|OBJECT|TLS) .* \d+ "
        r"(?P<name>\w+)@@(?P<family>GLIBCXX|CXXABI)_(?P<number>[\d.]+)$"
    )
    for symbol in re.finditer(row, listing, re.MULTILINE):
        if tuple(map(int, symbol["number"].split("."))) <= OLD_LIBSTDCXX[symbol["family"]]:
            yield symbol
