"""Stand-ins for the modules that Bazel itself asks for, so that no Bazel registry is needed.

The project uses only the rules built into Bazel 7, so these hold next to nothing.
"""

import platform
from pathlib import Path

from . import cache

CPUS = "x86_64 x86_32 aarch64 arm armv7 arm64e ppc s390x riscv64 mips64"
SYSTEMS = "linux osx windows android freebsd openbsd ios qnx watchos tvos visionos"
PUBLIC = 'package(default_visibility = ["//visibility:public"])\n'


def _constraints(setting: str, values: str, alias: str, actual: str) -> str:
    lines = [f'constraint_setting(name = "{setting}")']
    lines += [
        f'constraint_value(name = "{value}", constraint_setting = ":{setting}")'
        for value in values.split()
    ]
    lines += [f'alias(name = "{alias}", actual = ":{actual}")']
    return PUBLIC + "\n".join(lines)


def _native(rules: str) -> str:
    return "".join(f"def {rule}(**kw):\n    native.{rule}(**kw)\n" for rule in rules.split())


HOST = f'["@platforms//cpu:{platform.machine()}", "@platforms//os:linux"]'
FILES: dict[str, dict[str, str]] = {
    "apple_support": {},
    "bazel_skylib": {"bzl_library.bzl": "def bzl_library(**kw):\n    pass\n"},
    "buildozer": {},
    "platforms": {
        "cpu/BUILD": _constraints("cpu", CPUS, "arm64", "aarch64"),
        "os/BUILD": _constraints("os", SYSTEMS, "macos", "osx"),
        "host/BUILD": PUBLIC + f'platform(name = "host", constraint_values = {HOST})',
        "host/constraints.bzl": f"HOST_CONSTRAINTS = {HOST}",
    },
    "protobuf": {},
    "rules_cc": {
        "cc/BUILD": "",
        "cc/defs.bzl": _native("cc_library cc_binary cc_toolchain cc_toolchain_suite"),
    },
    "rules_java": {},
    "rules_license": {},
    "rules_proto": {},
    "rules_python": {
        "python/BUILD": "",
        "python/defs.bzl": _native("py_binary py_library py_test"),
    },
    "zlib": {},
}
MODULES = [name for name in FILES if name != "bazel_skylib"]
WORKSPACE_REPOSITORIES = ("bazel_skylib", "rules_cc", "rules_python")


def install() -> Path:
    """Writes the stand-ins, and returns a bazelrc file that makes Bazel use them."""

    def fill(folder: Path) -> None:
        for name, files in FILES.items():
            common = {"MODULE.bazel": f'module(name = "{name}")', "WORKSPACE": "", "BUILD": ""}
            for path, text in (common | files).items():
                (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / name / path).write_text(text + "\n")
        lines = [f"common '--override_module={name}={folder / name}'" for name in MODULES]
        lines += [
            f"common:workspace '--override_repository={name}={folder / name}'"
            for name in WORKSPACE_REPOSITORIES
        ]
        (folder / "bazelrc").write_text("\n".join(lines) + "\n")

    return cache.ensure("modules", [Path(__file__).read_text(), HOST], fill) / "bazelrc"
