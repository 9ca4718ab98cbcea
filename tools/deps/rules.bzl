"""Repository rules over the packages that //tools/bootstrap:cache.py installs."""

_ENVIRON = ["OARLOCK_CACHE", "OARLOCK_PYTHON", "XDG_CACHE_HOME"]
_PUBLIC = 'package(default_visibility = ["//visibility:public"])\n'

def _run(ctx, arguments):
    python = ctx.os.environ.get("OARLOCK_PYTHON") or ctx.which("python3")
    if not python:
        fail("oarlock needs Python 3.11 or newer: put python3 on PATH, or set OARLOCK_PYTHON")
    result = ctx.execute([python, "-I"] + arguments, timeout = 3600)
    if result.return_code != 0:
        fail(result.stderr)
    return result.stdout.strip()

def _install(ctx, arguments):
    script = ctx.path(Label("//tools/bootstrap:cache.py"))
    ctx.report_progress("Installing " + " ".join(arguments[2:5]))
    folder = _run(ctx, [script] + arguments)

    # Fetch again if the cache folder has been emptied.
    if hasattr(ctx, "watch"):
        ctx.watch(folder + "/.complete")
    return folder

def _python_impl(ctx):
    environment = _install(ctx, ["python"])
    include = _run(ctx, ["-c", "import sysconfig; print(sysconfig.get_path('include'))"])
    if not ctx.path(include + "/Python.h").exists:
        fail("%s/Python.h is missing. On Debian or Ubuntu, install python3-dev." % include)
    ctx.symlink(include, "include")
    ctx.file("BUILD.bazel", """
load("{toolchain_bzl}", "python_toolchain")
{public}
cc_library(name = "headers", hdrs = glob(["include/**/*.h"]), includes = ["include"])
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
    ))

python_repository = repository_rule(
    doc = "The Python toolchain, and `:headers`, from the interpreter that runs the build.",
    implementation = _python_impl,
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

def _files_impl(ctx):
    folder = _install(ctx, ctx.attr.install)
    for name, path in ctx.attr.links.items():
        ctx.symlink(folder + "/" + path, name)
    ctx.file("BUILD.bazel", _PUBLIC + ctx.attr.build.replace("%{folder}", folder))

files_repository = repository_rule(
    doc = "Chosen files of an installed package, under a BUILD file of ours.",
    implementation = _files_impl,
    attrs = {
        "build": attr.string(mandatory = True, doc = "`%{folder}` is the installed folder."),
        "install": attr.string_list(mandatory = True, doc = "Arguments of cache.py."),
        "links": attr.string_dict(doc = "Path in the repository: path in the installed folder."),
    },
    environ = _ENVIRON,
)
