"""Runs pytest as a Bazel test."""

def _is_test(path):
    name = path.rpartition("/")[2]
    return name.startswith("test_") or name.endswith("_test.py")

def pytest_test(name, srcs, deps = [], args = [], data = [], **kwargs):
    """Runs the `test_*.py` and `*_test.py` files among `srcs`.

    Args:
      name: the target's name.
      srcs: test files, their helpers and any conftest.py.
      deps: libraries besides pytest, Hypothesis and NumPy.
      args: more arguments for pytest.
      data: files that the tests read, by their path from the repository's root.
      **kwargs: passed to `py_test`.
    """
    main = Label(":pytest_main.py")
    provided = [Label("@pypi_numpy"), Label("@pypi_pytest")]
    native.py_test(
        name = name,
        srcs = srcs + [main],
        main = main,
        args = ["$(rootpath %s)" % src for src in srcs if _is_test(src)] + args,
        data = data + [Label("//:pyproject.toml")],
        legacy_create_init = False,
        deps = provided + [dep for dep in deps if native.package_relative_label(dep) not in provided],
        **kwargs
    )
