"""Gathers the files of the wheel."""

def _own(files):
    """This repository's files, each with its path in it."""
    here = Label(":wheel.bzl").workspace_name
    skip = len("../%s/" % here) if here else 0
    return [(f.short_path[skip:], f) for f in files if f.owner.workspace_name == here]

def _members(ctx):
    members = {}
    for package in ctx.attr.packages:
        for path, file in _own(package[DefaultInfo].default_runfiles.files.to_list()):
            # //python and //codegen are the folders that Python imports from.
            top, _, name = path.partition("/")
            if top in ("codegen", "python"):
                members[name] = file
    for library in ctx.attr.headers:
        for path, file in _own(library[CcInfo].compilation_context.headers.to_list()):
            members["oarlock/include/" + path] = file
    for library in ctx.attr.bundled_headers:
        for file in library[CcInfo].compilation_context.headers.to_list():
            members["oarlock/share/include/" + file.path.rpartition("/include/")[2]] = file
    for target, name in ctx.attr.files.items():
        for file in target.files.to_list():
            members[name + file.basename if name.endswith("/") else name] = file
    return members

def _wheel_impl(ctx):
    members = _members(ctx)
    manifest = ctx.actions.declare_file(ctx.label.name + ".manifest")
    ctx.actions.write(manifest, "".join(["%s\t%s\n" % (n, f.path) for n, f in members.items()]))

    # The file's name has a tag that is known only once the libraries are linked.
    folder = ctx.actions.declare_directory("dist")
    paths = [ctx.file.pyproject.path, manifest.path, folder.path]
    ctx.actions.run(
        executable = ctx.executable._make_wheel,
        arguments = paths + [ctx.attr.cpu] + ctx.attr.public_headers,
        inputs = members.values() + [manifest, ctx.file.pyproject, ctx.file.readme],
        outputs = [folder],
        mnemonic = "Wheel",
        progress_message = "Packing the wheel",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([folder]), runfiles = ctx.runfiles([folder]))]

wheel = rule(
    doc = "A folder, `dist`, that holds the wheel.",
    implementation = _wheel_impl,
    attrs = {
        "bundled_headers": attr.label_list(
            doc = "Third-party libraries, whose headers generated code needs.",
            providers = [CcInfo],
        ),
        "cpu": attr.string(doc = "What the libraries are for, as `uname -m` says it."),
        "files": attr.label_keyed_string_dict(
            doc = "Other files, each with its path in the wheel, or a folder that ends in `/`.",
            allow_files = True,
        ),
        "headers": attr.label_list(doc = "Libraries to take headers from.", providers = [CcInfo]),
        "packages": attr.label_list(doc = "Targets whose runfiles ship."),
        "public_headers": attr.string_list(doc = "Patterns. These ship, with what they include."),
        "pyproject": attr.label(allow_single_file = True, mandatory = True),
        "readme": attr.label(allow_single_file = True, mandatory = True),
        "_make_wheel": attr.label(default = ":make_wheel", executable = True, cfg = "exec"),
    },
)
