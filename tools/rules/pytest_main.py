"""The entry point of every `pytest_test`."""

import importlib.util
import os
import sys

import hypothesis
import pytest


def main() -> int:
    hypothesis.settings.register_profile("bazel", derandomize=True, deadline=None, database=None)
    hypothesis.settings.load_profile("bazel")
    # Hypothesis is imported too early for pytest to rewrite its assertions.
    options = ["--rootdir=.", "-W", "ignore::pytest.PytestAssertRewriteWarning"]
    # Under WORKSPACE the repository's folder has that name too, but it has no origin.
    if (oarlock := importlib.util.find_spec("oarlock")) and oarlock.origin:
        options += ["-p", "oarlock.testing.plugin"]  # Fails any test that leaks a guard's state.
    if scratch := os.environ.get("TEST_TMPDIR"):
        os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = os.path.join(scratch, "hypothesis")
        options.append(f"--basetemp={os.path.join(scratch, 'pytest')}")
    if report := os.environ.get("XML_OUTPUT_FILE"):
        options.append(f"--junitxml={report}")
    if keyword := os.environ.get("TESTBRIDGE_TEST_ONLY"):
        options += ["-k", keyword]
    return pytest.main([*options, *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
