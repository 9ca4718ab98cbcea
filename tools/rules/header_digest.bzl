"""Sums up the headers of C++ libraries, so that code compiled against other ones can be refused."""

def _header_digest_impl(ctx):
    here = Label(":header_digest.bzl").workspace_name
    headers = {
        file.short_path: file
        for library in ctx.attr.libraries
        for file in library[CcInfo].compilation_context.headers.to_list()
        if file.owner.workspace_name == here
    }
    files = [headers[path] for path in sorted(headers)]
    out = ctx.actions.declare_file(ctx.label.name + ".txt")
    ctx.actions.run_shell(
        command = 'cat "$@" | sha256sum | cut -c 1-12 > ' + out.path,
        arguments = [file.path for file in files],
        inputs = files,
        outputs = [out],
        mnemonic = "HeaderDigest",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([out]))]

header_digest = rule(
    doc = "A file with 12 hexadecimal digits, which change when one of oarlock's own headers does.",
    implementation = _header_digest_impl,
    attrs = {
        "libraries": attr.label_list(
            doc = "Their headers count, and so do those of their dependencies.",
            providers = [CcInfo],
        ),
    },
)
