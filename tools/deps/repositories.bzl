"""Every third-party package. Each is fetched when a target first needs it.

The versions of those from PyPI are in //tools/bootstrap:pins.txt.
"""

load(":rules.bzl", "files_repository", "gcc_repository", "pypi_repository", "python_headers_repository", "python_repository")

# Each is a `py_library` of these packages and what they need. :add writes a line here.
PYPI = {
    "pypi_auditwheel": ["auditwheel"],
    "pypi_huggingface": ["huggingface_hub", "tokenizers", "tqdm"],
    "pypi_jax": ["jax"],
    "pypi_jsonschema": ["jsonschema"],
    "pypi_mpi": ["mpi4py", "mpich"],
    "pypi_mypy": ["mypy", "types-PyYAML", "typing_extensions"],
    "pypi_numpy": ["numpy"],
    "pypi_onnx": ["onnx"],
    "pypi_onnxruntime": ["onnxruntime"],
    "pypi_onnxscript": ["onnxscript"],
    "pypi_paddle": ["paddlepaddle", "numpy"],
    "pypi_pip": ["pip", "setuptools"],
    "pypi_pytest": ["pytest", "hypothesis", "pluggy"],
    "pypi_safetensors": ["safetensors"],
    "pypi_sklearn": ["scikit-learn", "scipy", "numpy"],
    "pypi_torch": ["torch", "typing_extensions"],
    "pypi_tqdm": ["tqdm"],
    "pypi_transformers": ["transformers", "numpy", "huggingface_hub", "tokenizers", "tqdm"],
    "pypi_yaml": ["PyYAML"],
}
_PYPI_DEPS = {
    "pypi_torch": ["@pypi_numpy"],
    "pypi_transformers": ["@pypi_torch"],
}

_CONDA_HEADERS = ["conda", "headers", "dlpack=1.3", "nlohmann_json=3.12.0", "xsimd=14.2.0"]

# To build the C example as a user would.
_CONDA_BUILD_TOOLS = ["conda", "build-tools", "cmake=4.4.4", "ninja=1.13.2", "pkgconf=2.5.1"]

_HEADER_LIBRARY = """
cc_library(name = "{name}", hdrs = glob(["include/**"]), includes = ["include"], deps = {deps})
filegroup(name = "license", srcs = glob(["licenses/*"]))
"""

_OPENBLAS = """
filegroup(name = "own_license", srcs = glob(["licenses/*"]))
cc_library(name = "own_headers", hdrs = glob(["include/*.h"]), includes = ["include"])
cc_library(name = "own_openblas", srcs = ["libscipy_openblas.so"], deps = [":own_headers"])
[alias(
    name = name,
    actual = select({
        "@platforms//cpu:aarch64": "@openblas_aarch64//:own_" + name,
        "//conditions:default": ":own_" + name,
    }),
) for name in ["headers", "license", "openblas"]]
"""

# conda-forge builds GoogleTest against its own libstdc++, hence the run path.
_GOOGLETEST = """
cc_library(
    name = "gtest",
    testonly = True,
    hdrs = glob(["include/**"]),
    includes = ["include"],
    linkopts = [
        "'%{folder}/lib/libgmock.so'",
        "'%{folder}/lib/libgtest.so'",
        "'-Wl,-rpath,%{folder}/lib'",
        "-pthread",
    ],
)
cc_library(
    name = "gtest_main",
    testonly = True,
    linkopts = ["'%{folder}/lib/libgmock_main.so'"],
    deps = [":gtest"],
)
"""

def _header_library(name, install, links, deps = []):
    build = _HEADER_LIBRARY.format(name = name, deps = deps)
    files_repository(name = name, build = build, install = install, links = links)

def _program(name, install, path):
    build = 'filegroup(name = "%s", srcs = ["program"])' % name
    files_repository(name = name, build = build, install = install, links = {"program": path})

# buildifier: disable=unnamed-macro
def oarlock_repositories():
    """Declares the repositories. MODULE.bazel and WORKSPACE both come here."""
    python_repository(name = "python")
    for cpu in ["aarch64", "x86_64"]:
        gcc_repository(name = "gcc_" + cpu, cpu = cpu)
        python_headers_repository(name = "python_headers_" + cpu, cpu = cpu)
    for name, requirements in PYPI.items():
        deps = _PYPI_DEPS.get(name, [])
        pypi_repository(name = name, library = name, requirements = requirements, deps = deps)

    for name, folder in {"dlpack": "dlpack", "nlohmann_json": "nlohmann", "xsimd": "xsimd"}.items():
        links = {"include/" + folder: "include/" + folder, "licenses": "licenses/" + name}
        _header_library(name, _CONDA_HEADERS, links)
    _header_library(
        "pybind11",
        ["pip", "pybind11", "pybind11"],
        {"include": "pybind11/include", "licenses": "pybind11-*.dist-info/licenses"},
        deps = ["@python//:headers"],
    )
    _header_library(
        "acl_headers",
        ["wheel", "acl", "torch-npu==2.14.0", "torch_npu/include/acl/"],
        {"include/acl": "torch_npu/include/acl"},
    )
    for name, install in {"openblas": ["pip"], "openblas_aarch64": ["pip-for", "aarch64"]}.items():
        files_repository(
            name = name,
            build = _OPENBLAS,
            install = install + [name, "scipy-openblas32"],
            links = {
                "include": "scipy_openblas32/include",
                "libscipy_openblas.so": "scipy_openblas32/lib/libscipy_openblas.so",
                "licenses": "scipy_openblas32-*.dist-info/licenses",
            },
        )
    files_repository(
        name = "googletest",
        build = _GOOGLETEST,
        install = ["conda", "googletest", "gmock=1.17.0", "gtest=1.17.0"],
        links = {"include/gmock": "include/gmock", "include/gtest": "include/gtest"},
    )

    _program("buildifier", ["conda", "buildifier", "buildifier=8.5.1"], "bin/buildifier")
    _program("cmake", _CONDA_BUILD_TOOLS, "bin/cmake")
    _program("ninja", _CONDA_BUILD_TOOLS, "bin/ninja")
    _program("pkg_config", _CONDA_BUILD_TOOLS, "bin/pkgconf")
    _program("ruff", ["pip", "ruff", "ruff"], "bin/ruff")
    _program(
        "clang_format",
        ["pip", "clang-format", "clang-format"],
        "clang_format/data/bin/clang-format",
    )

def _third_party_impl(_ctx):
    oarlock_repositories()

third_party = module_extension(implementation = _third_party_impl)
