"""Presents a `py_runtime` as the toolchain that Bazel's built-in Python rules look for."""

def _python_toolchain_impl(ctx):
    runtime = ctx.attr.runtime[PyRuntimeInfo]
    return [platform_common.ToolchainInfo(py2_runtime = None, py3_runtime = runtime)]

python_toolchain = rule(
    implementation = _python_toolchain_impl,
    attrs = {"runtime": attr.label(mandatory = True)},
)
