"""Links shared libraries, programs and Python extensions that hold no code twice.

Each rule here takes every object file under `deps`, leaves out those that a library in `shared`
already holds, and links to that library instead. A process therefore has one copy of each global,
whichever extensions it loads. Outputs are laid out as in the wheel and find each other there.
"""

SharedLibraryInfo = provider(
    doc = "A linked library and all the libraries below it.",
    fields = {
        "files": "depset of the files to link to",
        "owners": "depset of the labels whose code those files hold",
    },
)

_CC_TOOLCHAIN = "@bazel_tools//tools/cpp:toolchain_type"

def _relative_folder(source, target):
    """The way from the folder of one file to that of another."""
    start = source.split("/")[:-1]
    end = target.split("/")[:-1]
    common = 0
    for left, right in zip(start, end):
        if left != right:
            break
        common += 1
    return "/".join([".."] * (len(start) - common) + end[common:])

def _run_paths(out, libraries):
    folders = {"": None}
    for library in libraries:
        # Across repositories there is no fixed way; importing oarlock first loads the libraries.
        if library.owner.workspace_name == out.owner.workspace_name:
            folders[_relative_folder(out.short_path, library.short_path)] = None
    return ["-Wl,-rpath," + ("$ORIGIN/" + folder).rstrip("/") for folder in folders]

def _place_beside(ctx, out, file):
    link = ctx.actions.declare_file(file.basename, sibling = out)
    ctx.actions.symlink(output = link, target_file = file)
    return link

def _link_impl(ctx):
    out = ctx.outputs.out
    below = [target[SharedLibraryInfo] for target in ctx.attr.shared]
    held = {owner: None for info in below for owner in info.owners.to_list()}
    merged = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps])

    owners, objects, prebuilt, flags = [], [], [], []
    for linker_input in merged.linking_context.linker_inputs.to_list():
        if linker_input.owner in held:
            continue
        owners.append(linker_input.owner)
        flags += linker_input.user_link_flags
        for library in linker_input.libraries:
            if library.pic_objects:
                objects += library.pic_objects
            elif library.resolved_symlink_dynamic_library:
                prebuilt.append(_place_beside(ctx, out, library.resolved_symlink_dynamic_library))
            elif library.pic_static_library or library.static_library:
                fail("%s: prebuilt archives cannot be linked here" % linker_input.owner)
    libraries = depset(prebuilt, transitive = [info.files for info in below])

    toolchain = ctx.toolchains[_CC_TOOLCHAIN]
    toolchain = getattr(toolchain, "cc", toolchain)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    is_program = ctx.attr.kind == "program"
    action = "c++-link-executable" if is_program else "c++-link-dynamic-library"
    if not is_program:
        flags += ["-Wl,-soname," + (ctx.attr.soname or out.basename), "-Wl,-Bsymbolic-functions"]
    if ctx.attr.kind == "library":
        # An extension cannot have this: the interpreter supplies Python's symbols.
        flags.append("-Wl,-z,defs")
    variables = cc_common.create_link_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        is_linking_dynamic_library = not is_program,
        output_file = out.path,
        user_link_flags = flags + _run_paths(out, libraries.to_list()) + ctx.fragments.cpp.linkopts,
    )
    arguments = ctx.actions.args()
    arguments.add_all(objects)
    arguments.add_all(libraries)
    arguments.add_all(cc_common.get_memory_inefficient_command_line(
        action_name = action,
        feature_configuration = features,
        variables = variables,
    ))
    ctx.actions.run(
        executable = cc_common.get_tool_for_action(
            action_name = action,
            feature_configuration = features,
        ),
        arguments = [arguments],
        inputs = depset(objects, transitive = [libraries, toolchain.all_files]),
        outputs = [out],
        mnemonic = "CppLink",
        progress_message = "Linking %{output}",
        use_default_shell_env = True,
    )

    beside = [_place_beside(ctx, out, file) for file in ctx.files.beside]
    runfiles = ctx.runfiles([out] + prebuilt + beside)
    runfiles = runfiles.merge_all([lower[DefaultInfo].default_runfiles for lower in ctx.attr.shared])
    return [
        DefaultInfo(files = depset([out]), runfiles = runfiles),
        SharedLibraryInfo(
            files = depset([out], transitive = [libraries]),
            owners = depset(owners, transitive = [info.owners for info in below]),
        ),
    ]

_link = rule(
    implementation = _link_impl,
    attrs = {
        "beside": attr.label_list(allow_files = True, doc = "Libraries to find with dlopen."),
        "deps": attr.label_list(providers = [CcInfo]),
        "kind": attr.string(mandatory = True, values = ["extension", "library", "program"]),
        "out": attr.output(mandatory = True),
        "shared": attr.label_list(providers = [SharedLibraryInfo]),
        "soname": attr.string(doc = "By default, the name of `out`."),
    },
    fragments = ["cpp"],
    toolchains = [_CC_TOOLCHAIN],
)

def shared_library(name, out, deps, **kwargs):
    """A shared library, in which an undefined symbol is an error."""
    _link(name = name, out = out, deps = deps, kind = "library", **kwargs)

def shared_program(name, out, deps, **kwargs):
    """A program that uses the libraries in `shared`."""
    _link(name = name, out = out, deps = deps, kind = "program", **kwargs)

def joined_source(name, srcs):
    """Joins C++ files into `name`, so that the headers they share are compiled once.

    pybind11 takes several seconds in each file that includes it. Names in the files' unnamed
    namespaces must differ.
    """
    native.genrule(
        name = name + ".join",
        srcs = srcs,
        outs = [name],
        cmd = """for file in $(SRCS); do echo "#line 1 \\"$$file\\""; cat $$file; done > $@""",
        visibility = ["//visibility:private"],
    )

def pybind_extension(name, out, srcs = [], cold_srcs = [], deps = [], **kwargs):
    """A Python extension module, to list in the `data` of a `py_library`.

    Args:
      name: the target's name.
      out: the file to make, such as "package/_C.so".
      srcs: C++ sources and headers, which may include pybind11.
      cold_srcs: sources whose speed matters little. With -O1 they compile up to three times faster.
      deps: C++ libraries.
      **kwargs: `shared`, `soname` and the attributes common to all rules.
    """
    headers = [src for src in srcs if src.endswith(".h")]
    parts = {
        name + "_objects": (srcs, []),
        name + "_cold_objects": (cold_srcs + headers, ["-O1"]),
    }
    for part, (files, copts) in parts.items():
        native.cc_library(
            name = part,
            srcs = files,
            # pybind11's types are hidden, and the compiler warns of visible types that hold them.
            copts = ["-Wno-attributes"] + copts,
            linkstatic = True,
            testonly = kwargs.get("testonly"),
            visibility = ["//visibility:private"],
            deps = deps + ([] if "@pybind11" in deps else [Label("@pybind11")]),
        )
    _link(name = name, out = out, deps = parts.keys(), kind = "extension", **kwargs)
