import inspect
import pydoc
import subprocess
import sys
import tomllib
from pathlib import Path

import oarlock
from tests.api import surface


def test_the_public_names_and_signatures_are_as_recorded():
    recorded = set(Path("tests/api/public_api.txt").read_text().splitlines())
    current = set(surface.surface())
    assert not recorded - current, "these are gone or changed, which may break released programs"
    assert not current - recorded, f"these are new. {surface.__doc__}"


def test_the_version_is_the_project_s():
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    assert oarlock.__version__ == project["version"]


def test_help_and_the_reference_show_the_same_descriptions():
    reference = Path("python/operators.md").read_text().replace("\\", "")
    for name in ("matmul", "cumsum", "concat"):
        function = getattr(oarlock, name)
        opening = " ".join(function.__doc__.split()[:4])
        assert len(opening) > 10
        assert opening in pydoc.render_doc(function)
        assert opening in reference
        assert f"{name}{inspect.signature(function)}" in reference


def test_io_and_metric_are_attributes_that_load_at_first_use():
    script = """if True:
        import sys, oarlock
        assert not {"oarlock.io", "oarlock.metric"} & set(sys.modules)
        assert oarlock.io.DataLoader and oarlock.metric.Accuracy and not hasattr(oarlock, "oi")
    """
    subprocess.run([sys.executable, "-c", script], check=True)
