"""Tries the manual's examples, and checks its quotations and links.

A page's `python` blocks run in order as one script, and its `cpp` blocks compile as one file
against the wheel's headers. Its `yaml` blocks pass the generator's checks. A block after a line
`<!-- from: PATH -->` must stand in that file instead.
"""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path("MODULE.bazel").resolve(strict=True).parent
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- from: (\S+) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def examples_of(page, language):
    blocks = BLOCK.findall(page.read_text())
    return [code for source, kind, code in blocks if kind == language and not source]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def name_of(page):
    return page.name


def each_page_with(language):
    pages = [page for page in PAGES if examples_of(page, language)]
    return pytest.mark.parametrize("page", pages, ids=name_of)


def run(command, folder):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def headers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = Path("python/wheel/dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder, [name for name in archive.namelist() if name.endswith(".h")])
    return folder / "oarlock/include"


@each_page_with("python")
def test_the_python_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(examples_of(page, "python")))
    run([sys.executable, "example.py"], tmp_path)


@each_page_with("cpp")
def test_the_cpp_examples_compile(page, headers, tmp_path):
    (tmp_path / "example.cc").write_text("\n".join(examples_of(page, "cpp")))
    run(["g++", "-std=c++20", "-fsyntax-only", "-I", headers, "example.cc"], tmp_path)


@each_page_with("yaml")
def test_the_yaml_examples_pass_the_checks(page, tmp_path):
    command = [sys.executable, "-m", "oarlock_codegen", "check", "--strict"]
    for number, example in enumerate(examples_of(page, "yaml")):
        (tmp_path / f"{number}.yaml").write_text(example)
        command += ["--backward" if "- backward_op" in example else "--ops", f"{number}.yaml"]
    run(command, tmp_path)


def test_every_bazel_example_is_quoted_from_a_file_that_is_built():
    assert [page.name for page in PAGES if examples_of(page, "starlark")] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_quotations_and_links_hold(page):
    text = page.read_text()
    for source, _, code in BLOCK.findall(text):
        assert not source or code in (CHECKOUT / source).read_text(), f"{source} has changed"
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", text))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
