"""Repository rules over the packages that //tools/bootstrap installs."""

_ENVIRON = ["OARLOCK_CACHE", "OARLOCK_PYTHON", "XDG_CACHE_HOME"]
_BOOTSTRAP = ["__main__.py", "cache.py", "pins.txt", "toolchain.py"]
_PUBLIC = 'package(default_visibility = ["//visibility:public"])\n'

def _run(ctx, arguments, **kwargs):
    python = ctx.os.environ.get("OARLOCK_PYTHON") or ctx.which("python3")
    if not python:
        fail("oarlock needs Python 3.11 or newer: put python3 on PATH, or set OARLOCK_PYTHON")
    result = ctx.execute([python, "-E", "-s", "-B"] + arguments, timeout = 3600, **kwargs)
    if result.return_code != 0:
        fail(result.stderr)
    return result.stdout.strip()

def _install(ctx, arguments):
    # Naming the files makes Bazel fetch again when one of them changes.
    files = [ctx.path(Label("//tools/bootstrap:" + name)) for name in _BOOTSTRAP]
    ctx.report_progress("Installing " + " ".join(arguments[2:5]))
    folder = _run(ctx, ["-m", "bootstrap"] + arguments, working_directory = str(files[0].dirname.dirname))

    # Fetch again if the cache folder has been emptied.
    if hasattr(ctx, "watch"):
        ctx.watch(folder + "/.complete")
    return folder

def _python_impl(ctx):
    environment = _install(ctx, ["python"])
    include = _run(ctx, ["-c", "import sysconfig; print(sysconfig.get_path('include'))"])
    if ctx.path(include + "/Python.h").exists:
        ctx.symlink(include, "include")
    else:
        # The pinned compiler does without.
        advice = "%s/Python.h is missing. On Debian or Ubuntu, install python3-dev." % include
        ctx.file("include/Python.h", '#error "%s"\n' % advice)
    ctx.file("BUILD.bazel", """
load("{toolchain_bzl}", "python_toolchain")
{public}
cc_library(name = "own_headers", hdrs = glob(["include/**/*.h"]), includes = ["include"])
alias(
    name = "headers",
    actual = select({{
        "{toolchains}:pinned_aarch64": "@python_headers_aarch64",
        "{toolchains}:pinned_x86_64": "@python_headers_x86_64",
        "//conditions:default": ":own_headers",
    }}),
)
py_runtime(
    name = "runtime",
    interpreter_path = "{python}",
    python_version = "PY3",
    stub_shebang = "#!/usr/bin/env -S '{python}' -S",
)
python_toolchain(name = "runtimes", runtime = ":runtime")
toolchain(
    name = "toolchain",
    toolchain = ":runtimes",
    toolchain_type = "@bazel_tools//tools/python:toolchain_type",
)
""".format(
        public = _PUBLIC,
        python = environment + "/bin/python",
        toolchain_bzl = Label(":toolchain.bzl"),
        toolchains = str(Label("//tools/toolchains:all")).removesuffix(":all"),
    ))

python_repository = repository_rule(
    doc = "The Python toolchain, and `:headers`, from the interpreter that runs the build.",
    implementation = _python_impl,
    environ = _ENVIRON,
)

def _python_headers_impl(ctx):
    prefix = _install(ctx, ["python-headers", ctx.attr.cpu])
    version = _run(ctx, ["-c", "import sysconfig; print(sysconfig.get_python_version())"])
    ctx.symlink("%s/include/python%s" % (prefix, version), "include")
    ctx.file("BUILD.bazel", _PUBLIC + """
cc_library(name = "python_headers_%s", hdrs = glob(["include/**/*.h"]), includes = ["include"])
""" % ctx.attr.cpu)

python_headers_repository = repository_rule(
    doc = "Headers for the pinned compiler, of the same minor version as the build's Python.",
    implementation = _python_headers_impl,
    attrs = {"cpu": attr.string(mandatory = True)},
    environ = _ENVIRON,
)

def _gcc_impl(ctx):
    ctx.symlink(_install(ctx, ["gcc", ctx.attr.cpu]) + "/BUILD", "BUILD.bazel")

gcc_repository = repository_rule(
    doc = "The pinned compiler for a CPU, as the C++ toolchain `:cc`.",
    implementation = _gcc_impl,
    attrs = {"cpu": attr.string(mandatory = True)},
    environ = _ENVIRON,
)

def _pypi_impl(ctx):
    folder = _install(ctx, ["pip", ctx.attr.library.removeprefix("pypi_")] + ctx.attr.requirements)
    ctx.file("packages.pth", folder + "\n")
    ctx.template("sitecustomize.py", Label(":sitecustomize.py"))
    ctx.file("BUILD.bazel", _PUBLIC + """
py_library(
    name = "{name}",
    srcs = ["sitecustomize.py"],
    data = ["packages.pth"],
    imports = ["."],
    deps = {deps},
)
""".format(name = ctx.attr.library, deps = ctx.attr.deps))

pypi_repository = repository_rule(
    doc = "Python packages from PyPI, as one `py_library`.",
    implementation = _pypi_impl,
    attrs = {
        "deps": attr.string_list(),
        "library": attr.string(mandatory = True),
        "requirements": attr.string_list(mandatory = True),
    },
    environ = _ENVIRON,
)

def _find(ctx, folder, path):
    """A `*` in the first part of `path` stands for a version."""
    top, _, rest = path.partition("/")
    if "*" in top:
        start, end = top.split("*")
        names = [entry.basename for entry in ctx.path(folder).readdir()]
        top = [name for name in names if name.startswith(start) and name.endswith(end)][0]
    return ctx.path(folder + "/" + top + "/" + rest)

def _files_impl(ctx):
    folder = _install(ctx, ctx.attr.install)
    for name, path in ctx.attr.links.items():
        ctx.symlink(_find(ctx, folder, path), name)
    ctx.file("BUILD.bazel", _PUBLIC + ctx.attr.build.replace("%{folder}", folder))

files_repository = repository_rule(
    doc = "Chosen files of an installed package, under a BUILD file of ours.",
    implementation = _files_impl,
    attrs = {
        "build": attr.string(mandatory = True, doc = "`%{folder}` is the installed folder."),
        "install": attr.string_list(mandatory = True, doc = "Arguments of //tools/bootstrap."),
        "links": attr.string_dict(doc = "Path in the repository: path in the installed folder."),
    },
    environ = _ENVIRON,
)
