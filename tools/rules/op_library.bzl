"""From operator YAML and kernels to C++ libraries and a typed Python package."""

load("//cc/kernels/cpu/simd:variants.bzl", "simd_variants")
load("//tools/precompiled:precompiled.bzl", "FLAGS", "oarlock_library")
load(":link.bzl", "shared_library")
load(":op_sources.bzl", "op_sources")

_PRIVATE = ["//visibility:private"]
_FAMILY_PREFIXES = ["", "fused_", "sparse_"]

# Part: the stem of its files, whether each family has its own, and whether it is sharded.
_PARTS = {
    "backward_api": ("backward_api", True, True),
    "backward_api_base": ("backward_api_base", True, True),
    "backward_npu_kernels": ("backward_npu_kernels", False, False),
    "dygraph_functions": ("dygraph_functions", False, True),
    "dygraph_grad_functions": ("dygraph_grad_functions", False, True),
    "forward_api": ("api", True, True),
    "forward_table": ("forward_table", False, False),
    "npu_kernels": ("npu_kernels", False, False),
    "recording_table": ("recording_table", False, False),
}

def _shards(library, stem):
    if library.shards == 1:
        return [stem + ".cc"]
    return ["%s_%d.cc" % (stem, index) for index in range(library.shards)]

def _paths(library, files):
    return [library.folder + "/" + file if library.folder else file for file in files]

def _genrule(library, part, yaml, outs):
    op_sources(
        name = library.prefix + part + "_sources",
        parts = [part],
        outs = outs,
        yaml = yaml,
        folder = library.folder,
        options = library.options + ["--shards", str(library.shards)],
        visibility = _PRIVATE,
    )

def _generate(library, part, yaml):
    """Declares the genrule of one part, and returns its headers and sources."""
    stem, by_family, sharded = _PARTS[part]
    stems = [prefix + stem for prefix in _FAMILY_PREFIXES] if by_family else [stem]
    headers = [each + ".h" for each in stems]
    sources = [each + ".cc" for each in stems]
    if sharded:
        sources = _shards(library, stem) + sources[1:]
    _genrule(library, part, yaml, headers + sources)
    return struct(hdrs = _paths(library, headers), srcs = _paths(library, sources))

def _formulas(library, half, yaml, visibility):
    """Declares HALF_loops, the SIMD loops that formulas give, and returns their other sources."""
    stem = "formula_" if half == "forward" else "backward_formula_"
    loops, kernels = _shards(library, stem + "loops"), [stem + "kernels.cc"]
    rules = [] if half == "forward" else [stem + "rules.cc"]
    _genrule(library, half + "_formulas", yaml, loops + kernels + rules)
    name = library.prefix + half + "_loops"
    simd_variants(name = name, srcs = _paths(library, loops), deps = [], visibility = visibility)
    native.cc_library(name = name, visibility = visibility, deps = [name + "_avx2", name + "_baseline"])
    return struct(loops = ":" + name, kernels = _paths(library, kernels), rules = _paths(library, rules))

def _cc(library, part, files, deps, visibility, builtin_deps = [], alwayslink = False):
    """The `cc_library` of a part. A user's library also depends on oarlock's `builtin_deps`."""
    if library.is_builtin:
        declare, options = oarlock_library, {"flags": "glue"}
    else:
        # A user's source may set a macro before it reads the standard headers.
        declare, options = native.cc_library, {"copts": FLAGS["glue"]}
        deps = deps + [Label("//cc/ops:" + name) for name in builtin_deps]
    declare(
        name = library.prefix + part,
        srcs = files.srcs,
        hdrs = files.hdrs,
        linkstatic = True,
        visibility = visibility,
        deps = deps,
        alwayslink = alwayslink,
        **options
    )

def _headers(files):
    return struct(hdrs = files.hdrs, srcs = [])

def _kernel_table(library, part, yaml):
    """A target of its own, so that a program with a table of a few ops does not link it."""
    _genrule(library, part, yaml, [part + ".cc"])
    files = struct(hdrs = [], srcs = _paths(library, [part + ".cc"]))
    _cc(library, part, files, [Label("//cc/core")], _PRIVATE, alwayslink = True)
    return ":" + library.prefix + part

def _forward_libraries(library, yaml, deps, composite_op_srcs, visibility):
    here = ":" + library.prefix
    api = _generate(library, "forward_api", yaml)
    formulas = _formulas(library, "forward", yaml, visibility)
    deps = deps + [formulas.loops]

    # Composite ops call the API and are called by it, so one library holds both.
    api = struct(hdrs = api.hdrs, srcs = api.srcs + formulas.kernels + composite_op_srcs)
    _cc(library, "forward_api", api, deps + [Label("//cc/core")], visibility, ["forward_api"])
    table = _generate(library, "forward_table", yaml)
    table_deps = [here + "forward_api", _kernel_table(library, "kernel_table", yaml)]
    _cc(library, "forward_table", table, table_deps, visibility, alwayslink = True)

def _backward_libraries(library, yaml, deps, composite_srcs, visibility):
    here = ":" + library.prefix
    base = _generate(library, "backward_api_base", yaml)
    formulas = _formulas(library, "backward", yaml, visibility)
    objects = struct(hdrs = base.hdrs, srcs = base.srcs + formulas.kernels)
    deps = deps + [formulas.loops, here + "forward_api"]
    _cc(library, "base_objects", objects, deps, _PRIVATE, ["backward_api"])
    api = _generate(library, "backward_api", yaml)
    _cc(library, "backward_objects", api, [here + "base_objects"], _PRIVATE)

    # The base API calls composite rules, which call the APIs. `alwayslink` spares the linker from
    # finding an order for them. A user's rules may also call the recording functions by name.
    recording = composite_srcs and not library.is_builtin
    rule_deps = [here + "backward_objects"] + ([here + "dygraph_grad_objects"] if recording else [])
    rule_deps.append(Label("//cc/autograd:formula_terms"))
    rules = struct(hdrs = [], srcs = composite_srcs + formulas.rules)
    _cc(library, "composite_rules", rules, rule_deps, _PRIVATE, alwayslink = True)
    _cc(library, "backward_api_base", _headers(base), [here + "composite_rules"], visibility)
    _cc(library, "backward_api", _headers(api), [here + "backward_api_base"], visibility)

    # Recorded ops and recorded gradients call each other too. The lowest target offers both headers.
    ops = _generate(library, "dygraph_functions", yaml)
    grads = _generate(library, "dygraph_grad_functions", yaml)
    _cc(
        library,
        "dygraph_objects",
        struct(hdrs = ops.hdrs + grads.hdrs, srcs = ops.srcs),
        [here + "base_objects", Label("//cc/autograd")],
        _PRIVATE,
        ["dygraph_functions"],
        alwayslink = True,
    )
    _cc(library, "dygraph_grad_objects", grads, [here + "dygraph_objects"], _PRIVATE, alwayslink = True)
    grad_deps = [here + "dygraph_grad_objects", here + "backward_api_base"]
    _cc(library, "dygraph_grad_functions", _headers(grads), grad_deps, visibility)
    _cc(library, "dygraph_functions", _headers(ops), [here + "dygraph_grad_functions"], visibility)
    table = _generate(library, "recording_table", yaml)
    table_deps = [here + "dygraph_functions", _kernel_table(library, "backward_kernel_table", yaml)]
    _cc(library, "recording_table", table, table_deps, visibility, alwayslink = True)

def _npu_kernels(library, part, yaml, srcs, deps, visibility):
    """Generated and written kernels call each other, so one library holds both."""
    files = _generate(library, part, yaml)
    files = struct(hdrs = files.hdrs, srcs = files.srcs + srcs)
    deps = [":" + library.prefix + dep for dep in deps] + [Label("//cc/kernels/npu:support")]
    _cc(library, part, files, deps, visibility, [part], alwayslink = True)

def _python_package(library, yaml, visibility):
    name = library.name
    build_stamp, tape_stamp = Label("//cc/ops:build_stamp.cc"), Label("//cc/ops:needs_tape_stamp.cc")
    for half, deps, below, stamps in [
        ("forward", ["forward_table", "npu_kernels"], [], [build_stamp]),
        ("backward", ["backward_api", "backward_npu_kernels", "recording_table"], [name + "_forward"], [build_stamp, tape_stamp]),
    ]:
        # Each library has copies of its own, for `load_op_library` to check.
        stamp = "%s_%s_stamp" % (name, half)
        native.cc_library(name = stamp, srcs = stamps, visibility = _PRIVATE)
        shared_library(
            name = "%s_%s" % (name, half),
            out = "%s/lib%s_%s.so" % (name, name, half),
            deps = [library.prefix + dep for dep in deps] + [stamp],
            shared = below + [Label("//python:" + half)],
            visibility = visibility,
        )
    op_sources(
        name = name + "_python_sources",
        parts = ["bindings", "package", "stubs"],
        outs = ["__init__.py", "_ops.py", "_ops.pyi", "py.typed"],
        yaml = yaml,
        folder = name,
        options = library.options,
        visibility = _PRIVATE,
    )
    native.py_library(
        name = name,
        srcs = [name + "/__init__.py", name + "/_ops.py"],
        data = [name + "/_ops.pyi", name + "/py.typed", name + "_backward"],
        imports = ["."],
        visibility = visibility,
        deps = [Label("//python:oarlock")],
    )

def op_library(
        name,
        ops = [],
        backward = [],
        fused_ops = [],
        fused_backward = [],
        sparse_ops = [],
        sparse_backward = [],
        forward_deps = [],
        backward_deps = [],
        composite_srcs = [],
        shards = 1,
        visibility = None,
        backward_visibility = None,
        composite_op_srcs = [],
        npu_srcs = [],
        backward_npu_srcs = []):
    """Builds a library of operators.

    It declares these targets:

    - `NAME`, the Python package, and `NAME_forward` and `NAME_backward`, its shared libraries.
    - A `cc_library` for each part: `NAME_forward_api`, `NAME_forward_table`,
      `NAME_backward_api_base`, `NAME_backward_api`, `NAME_dygraph_functions`,
      `NAME_dygraph_grad_functions` and `NAME_recording_table`. Headers are "PACKAGE/NAME/api.h"
      and so on.
    - `NAME_npu_kernels` and `NAME_backward_npu_kernels`, which register the kernels that `npu` keys
      give. The Python package has them, and a C++ program depends on them to use an NPU.

    oarlock's own library, //cc/ops, has no `NAME_` prefix or folder, and //python packages it.

    Args:
      name: the C++ namespace and the Python package.
      ops: forward YAML files.
      backward: backward YAML files. No action that makes forward code reads them.
      fused_ops: like `ops`, for fused operators.
      fused_backward: like `backward`, for fused operators.
      sparse_ops: like `ops`, for sparse operators.
      sparse_backward: like `backward`, for sparse operators.
      forward_deps: C++ libraries with the forward kernels and shape rules.
      backward_deps: C++ libraries with the gradient kernels and shape rules.
      composite_srcs: C++ sources of the gradient rules that backward entries name as `composite`.
      shards: how many files to split each large source into, to compile them in parallel.
      visibility: of the targets.
      backward_visibility: of the C++ targets that hold gradient code. By default, `visibility`.
      composite_op_srcs: C++ sources of the functions that forward entries name as `composite`.
      npu_srcs: C++ sources of the NPU kernels that forward entries mark `npu : kernel`.
      backward_npu_srcs: the same for backward entries.
    """
    is_builtin = native.package_relative_label(name) == Label("//cc/ops:oarlock")
    forward_yaml = {"ops": ops, "fused_ops": fused_ops, "sparse_ops": sparse_ops}
    options = []
    if not is_builtin:
        include_prefix = (native.package_name() + "/" + name).lstrip("/")
        options = ["--library", name, "--include-prefix", include_prefix]
        forward_yaml["builtin_ops"] = [Label("//cc/ops:ops_yaml"), Label("//cc/ops:fused_ops_yaml")]
        forward_yaml["builtin_sparse_ops"] = [Label("//cc/ops:sparse_ops_yaml")]
    yaml = forward_yaml | {
        "backward": backward,
        "fused_backward": fused_backward,
        "sparse_backward": sparse_backward,
    }
    library = struct(
        name = name,
        is_builtin = is_builtin,
        prefix = "" if is_builtin else name + "_",
        folder = "" if is_builtin else name,
        options = options,
        shards = shards,
    )
    _forward_libraries(library, forward_yaml, forward_deps, composite_op_srcs, visibility)
    backward_visibility = backward_visibility or visibility
    _backward_libraries(library, yaml, backward_deps, composite_srcs, backward_visibility)
    _npu_kernels(library, "npu_kernels", forward_yaml, npu_srcs, ["forward_api"], visibility)

    # //cc/kernels/npu gives oarlock's own another name.
    npu_visibility = backward_visibility + ["//cc/kernels/npu:__pkg__"] if is_builtin else backward_visibility
    npu_deps = ["npu_kernels", "backward_api_base"]
    _npu_kernels(library, "backward_npu_kernels", yaml, backward_npu_srcs, npu_deps, npu_visibility)
    if not is_builtin:
        _python_package(library, forward_yaml, visibility)
