"""Builds oarlock-run with only the ops that some saved programs use."""

load("//tools/rules:op_sources.bzl", "op_sources")

_YAML = {kind: [Label("//cc/ops:%s_yaml" % kind)] for kind in ["ops", "fused_ops", "sparse_ops"]}

# These passes are weak symbols. Where the programs lack the op, a runner has an empty function in
# the pass's place, and the linker drops its kernels.
_PASS_OF_OP = {
    "conv2d": "fuse_convolutions(Graph&, OpTable)",
    "embedding": "stream_weights(Graph&, const Environment&, bool)",
}

_WRITE_EMPTY_PASSES = "\n".join(
    ["""echo '#include "cc/graph/passes/passes.h"' > $@"""] +
    ["grep -qx %s $< || echo 'void oarlock::graph::%s {}' >> $@" % each for each in _PASS_OF_OP.items()],
)

def oarlock_runner(name, programs, op_libraries = [], npu = False, **kwargs):
    """A program that takes the arguments of oarlock-run, and needs no library of oarlock's.

    Args:
      name: the target's name. `NAME.stripped` has no symbols, and `NAME_ops` is a `cc_library`
        that registers the same ops, for a program of your own.
      programs: JSON files that `jit.save` wrote. Their weights are not needed to build.
      op_libraries: the `NAME_forward_table` of each of your own op libraries that they use.
      npu: whether to link the NPU back end and its kernels.
      **kwargs: passed to `cc_binary`.
    """
    common = {"testonly": kwargs.get("testonly"), "tags": kwargs.get("tags")}
    private = common | {"visibility": ["//visibility:private"]}

    lister = Label("//cc/graph:list_ops")
    definitions = [label for labels in _YAML.values() for label in labels]
    command = ["$(execpath %s)" % lister, "--out", "$@"]
    command += ["$(execpaths %s)" % program for program in programs]
    for kind, labels in _YAML.items():
        command += ["--" + kind.replace("_", "-"), "$(execpaths %s)" % labels[0]]
    native.genrule(
        name = name + "_op_list",
        srcs = programs + definitions,
        outs = [name + "_generated/ops.txt"],
        cmd = " ".join(command + (["--allow-others"] if op_libraries else [])),
        tools = [lister],
        **private
    )

    # Only the table is cut down. The linker then drops every function and kernel that it omits.
    folder = name + "_generated/cc/ops"
    op_sources(
        name = name + "_table",
        parts = ["forward_table"],
        outs = ["forward_table.cc", "forward_table.h"],
        yaml = _YAML | {"only_ops": [":%s_op_list" % name]},
        folder = folder,
        **private
    )
    native.cc_library(
        name = name + "_ops",
        srcs = [folder + "/forward_table.cc", folder + "/forward_table.h"],
        includes = [name + "_generated"],
        visibility = kwargs.get("visibility"),
        deps = [Label("//cc/ops:forward_api")] + op_libraries,
        alwayslink = True,
        **common
    )

    native.genrule(
        name = name + "_passes",
        srcs = [name + "_op_list"],
        outs = [name + "_generated/passes.cc"],
        cmd = _WRITE_EMPTY_PASSES,
        **private
    )
    devices = [Label("//cc/npu"), Label("//cc/kernels/npu:forward")] if npu else []
    native.cc_binary(
        name = name,
        srcs = [name + "_passes"] + kwargs.pop("srcs", []),
        # So that it finds a copy of OpenBLAS that is deployed beside it.
        linkopts = ["-Wl,-rpath,$$ORIGIN"] + kwargs.pop("linkopts", []),
        deps = [name + "_ops", Label("//cc/graph:run_main")] + devices,
        **kwargs
    )
