"""Reads the standard headers and xsimd once for each set of flags. They took a third of a build.

GCC does without where the flags do not match, as under a sanitizer for some files.
"""

_CC_TOOLCHAIN = "@bazel_tools//tools/cpp:toolchain_type"

SIMD_FLAGS = [
    # Inlining keeps the variants apart (see vector.h), so even debug builds need it.
    "-O2",
    # Only an explicit fma is fused, so a formula rounds the same wherever it is inlined.
    "-ffp-contract=off",
    "-fno-math-errno",
    # Integer tensors wrap around.
    "-fwrapv",
]

FLAGS = {
    "avx2": SIMD_FLAGS + ["-mavx2", "-mfma", "-DOARLOCK_COMPILING_AVX2"],
    "baseline": SIMD_FLAGS,
    "default": [],
    # For short sequences of calls, which -O2 compiles more slowly for no gain.
    "glue": ["-O1"],
    "simulator": [
        "-O1",
        "-ffp-contract=off",  # The same results on hosts with and without fused multiply-add.
        "-ftls-model=global-dynamic",
    ],
}

def oarlock_library(name, flags = "default", **kwargs):
    """A `cc_library` with one of FLAGS, and the header that was precompiled with them."""
    native.cc_library(
        name = name,
        additional_compiler_inputs = [Label("//tools/precompiled:" + flags)],
        copts = FLAGS[flags] + ["-include", "tools/precompiled/for_%s.h" % flags],
        **kwargs
    )

def _precompiled_header_impl(ctx):
    context = ctx.attr.header[CcInfo].compilation_context
    text = ctx.actions.declare_file("for_%s.h" % ctx.label.name)
    compiled = ctx.actions.declare_file(text.basename + ".gch")
    ctx.actions.write(text, "")

    toolchain = ctx.toolchains[_CC_TOOLCHAIN]
    toolchain = getattr(toolchain, "cc", toolchain)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    action = {"action_name": "c++-compile", "feature_configuration": features}
    options = ctx.fragments.cpp
    variables = cc_common.create_compile_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        source_file = context.direct_public_headers[0].path,
        output_file = compiled.path,
        user_compile_flags = options.copts + options.cxxopts + ctx.attr.copts + ["-xc++-header"],
        quote_include_directories = context.quote_includes,
        system_include_directories = context.system_includes,
        use_pic = True,
    )
    ctx.actions.run(
        executable = cc_common.get_tool_for_action(**action),
        arguments = cc_common.get_memory_inefficient_command_line(variables = variables, **action),
        inputs = depset(transitive = [context.headers, toolchain.all_files]),
        outputs = [compiled],
        mnemonic = "CppPrecompile",
        progress_message = "Precompiling %{output}",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([text, compiled]))]

precompiled_header = rule(
    implementation = _precompiled_header_impl,
    doc = "GCC takes for_NAME.h.gch in place of for_NAME.h, which is empty.",
    attrs = {
        "copts": attr.string_list(),
        "header": attr.label(providers = [CcInfo], doc = "A library of one header."),
    },
    fragments = ["cpp"],
    toolchains = [_CC_TOOLCHAIN],
)
