"""Every third-party package and its version. Each is fetched when a target first needs it."""

load(":rules.bzl", "files_repository", "pypi_repository", "python_repository")

_NUMPY = "numpy==2.4.6"
_TQDM = "tqdm==4.70.2"
_HUGGINGFACE = ["huggingface_hub==2.8.0", "tokenizers==0.23.3", _TQDM]
_TYPING_EXTENSIONS = "typing_extensions==4.16.0"

_PYPI = {
    "pypi_auditwheel": ["auditwheel==6.8.2"],
    "pypi_huggingface": _HUGGINGFACE,
    "pypi_mypy": ["mypy==2.5.0", "types-PyYAML==6.0.12.20261223", _TYPING_EXTENSIONS],
    "pypi_numpy": [_NUMPY],
    "pypi_paddle": ["paddlepaddle==3.3.1", _NUMPY],
    "pypi_pip": ["pip==26.3.1", "setuptools==84.2.1"],
    "pypi_pytest": ["pytest==9.2.0", "hypothesis==6.177.3", "pluggy==1.7.0"],
    "pypi_safetensors": ["safetensors==0.8.0"],
    "pypi_sklearn": ["scikit-learn==1.9.1", "scipy==1.17.1", _NUMPY],
    "pypi_torch": ["torch==2.13.0", _TYPING_EXTENSIONS],
    "pypi_tqdm": [_TQDM],
    "pypi_transformers": ["transformers==5.27.1", _NUMPY] + _HUGGINGFACE,
    "pypi_yaml": ["PyYAML==6.0.5"],
}
_PYPI_DEPS = {
    "pypi_torch": ["@pypi_numpy"],
    "pypi_transformers": ["@pypi_torch"],
}

_CONDA_HEADERS = ["conda", "headers", "dlpack=1.3", "nlohmann_json=3.12.0", "xsimd=14.2.0"]

_HEADER_LIBRARY = """
cc_library(name = "{name}", hdrs = glob(["include/**"]), includes = ["include"], deps = {deps})
filegroup(name = "license", srcs = glob(["licenses/*"]))
"""

_OPENBLAS = """
exports_files(["libscipy_openblas.so"])
filegroup(name = "license", srcs = glob(["licenses/*"]))
cc_library(name = "headers", hdrs = glob(["include/*.h"]), includes = ["include"])
cc_library(name = "openblas", srcs = ["libscipy_openblas.so"], deps = [":headers"])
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
    for name, requirements in _PYPI.items():
        deps = _PYPI_DEPS.get(name, [])
        pypi_repository(name = name, library = name, requirements = requirements, deps = deps)

    for name, folder in {"dlpack": "dlpack", "nlohmann_json": "nlohmann", "xsimd": "xsimd"}.items():
        links = {"include/" + folder: "include/" + folder, "licenses": "licenses/" + name}
        _header_library(name, _CONDA_HEADERS, links)
    _header_library(
        "pybind11",
        ["pip", "pybind11", "pybind11==3.1.0"],
        {"include": "pybind11/include", "licenses": "pybind11-3.1.0.dist-info/licenses"},
        deps = ["@python//:headers"],
    )
    _header_library(
        "acl_headers",
        ["wheel", "acl", "torch-npu==2.14.0", "torch_npu/include/acl/"],
        {"include/acl": "torch_npu/include/acl"},
    )
    files_repository(
        name = "openblas",
        build = _OPENBLAS,
        install = ["pip", "openblas", "scipy-openblas32==0.3.34.481.6"],
        links = {
            "include": "scipy_openblas32/include",
            "libscipy_openblas.so": "scipy_openblas32/lib/libscipy_openblas.so",
            "licenses": "scipy_openblas32-0.3.34.481.6.dist-info/licenses",
        },
    )
    files_repository(
        name = "googletest",
        build = _GOOGLETEST,
        install = ["conda", "googletest", "gmock=1.17.0", "gtest=1.17.0"],
        links = {"include/gmock": "include/gmock", "include/gtest": "include/gtest"},
    )

    _program("buildifier", ["conda", "buildifier", "buildifier=8.5.1"], "bin/buildifier")
    _program("ruff", ["pip", "ruff", "ruff==0.17.8"], "bin/ruff")
    _program(
        "clang_format",
        ["pip", "clang-format", "clang-format==23.1.5"],
        "clang_format/data/bin/clang-format",
    )

def _third_party_impl(_ctx):
    oarlock_repositories()

third_party = module_extension(implementation = _third_party_impl)
