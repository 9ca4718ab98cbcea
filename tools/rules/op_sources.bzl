"""Runs oarlock-gen in a genrule."""

def op_sources(name, parts, outs, yaml, folder = "", options = [], **kwargs):
    """Generates some of the parts of an op library.

    Args:
      name: the target's name.
      parts: values for `--parts`.
      outs: the files of those parts, relative to `folder`.
      yaml: lists of labels, by the flag that takes them, as in `{"fused_ops": [...]}`. The action
        reads these and no other definitions.
      folder: where the files go, relative to the package.
      options: more arguments for `oarlock-gen generate`.
      **kwargs: passed to `genrule`.
    """
    generator = Label("//codegen:oarlock-gen")
    command = ["$(execpath %s)" % generator, "generate", "--strict", "--parts", ",".join(parts)]
    command += ["--out", "$(RULEDIR)/" + folder] + options
    for flag, labels in yaml.items():
        if labels:
            command.append("--" + flag.replace("_", "-"))
            command += ["$(execpaths %s)" % label for label in labels]
    native.genrule(
        name = name,
        srcs = {label: None for labels in yaml.values() for label in labels}.keys(),
        outs = [folder + "/" + out if folder else out for out in outs],
        cmd = " ".join(command),
        message = "Generating " + ", ".join(parts) + " for",
        tools = [generator],
        **kwargs
    )
