"""What `oarlock-gen build` and `skeleton` do with a user's YAML and C++, without Bazel."""
