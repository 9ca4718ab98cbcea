"""First-use set-up: Bazel and third-party packages, installed into the user's cache folder."""
