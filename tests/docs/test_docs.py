"""Runs the manual's Python examples, and checks its quotations and links.

A page's `python` blocks run in order as one script. A block after a line `<!-- from: PATH -->` is
not run, but must stand in that file.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path("MODULE.bazel").resolve(strict=True).parent
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- from: (\S+) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def script_of(page):
    blocks = BLOCK.findall(page.read_text())
    return "\n".join(code for source, kind, code in blocks if kind == "python" and not source)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def name_of(page):
    return page.name


@pytest.mark.parametrize("page", list(filter(script_of, PAGES)), ids=name_of)
def test_the_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text(script_of(page))
    command = [sys.executable, "example.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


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
