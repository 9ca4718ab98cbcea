# Read only under --config=workspace. The default, Bzlmod, reads MODULE.bazel.
workspace(name = "oarlock")

load("//tools/deps:repositories.bzl", "oarlock_repositories")

oarlock_repositories()

register_toolchains("@python//:toolchain")

local_repository(
    name = "custom_op_bazel",
    path = "examples/custom_op_bazel",
)
