"""Runs pytest as a Bazel test."""

def _is_test(path):
    name = path.rpartition("/")[2]
    return name.startswith("test_") or name.endswith("_test.py")

def _pytest(rule, name, srcs, deps = [], args = [], data = [], **kwargs):
    main = Label(":pytest_main.py")
    provided = [Label("@pypi_numpy"), Label("@pypi_pytest")]
    others = [dep for dep in deps if native.package_relative_label(dep) not in provided]
    rule(
        name = name,
        srcs = srcs + [main],
        main = main,
        args = ["$(rootpath %s)" % src for src in srcs if _is_test(src)] + args,
        data = data + [Label("//:pyproject.toml")],
        legacy_create_init = False,
        deps = provided + others,
        **kwargs
    )

def pytest_test(name, srcs, **kwargs):
    """Runs the `test_*.py` and `*_test.py` files among `srcs`, from the repository's root.

    Args:
      name: the target's name.
      srcs: test files, their helpers and any conftest.py.
      **kwargs: as for `py_test`. pytest, Hypothesis and NumPy are added to `deps`, and `args` go to
        pytest.
    """
    _pytest(native.py_test, name, srcs, **kwargs)

def pytest_binary(name, srcs, **kwargs):
    """The same for `bazel run`, for tests that need the user's own environment."""
    _pytest(native.py_binary, name, srcs, **kwargs)
