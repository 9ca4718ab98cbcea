"""The package's metadata, from pyproject.toml."""

import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Project:
    stem: str  # "oarlock-0.1.0", which starts the name of every distribution.
    version: str
    metadata: str
    entry_points: str

    @property
    def dist_info(self) -> str:
        return f"{self.stem}.dist-info"


def read_project(pyproject: Path) -> Project:
    table = tomllib.loads(pyproject.read_text(encoding="utf-8"))["project"]
    extras = table["optional-dependencies"]
    fields = [
        "Metadata-Version: 2.4",
        f"Name: {table['name']}",
        f"Version: {table['version']}",
        f"Summary: {table['description']}",
        f"License-Expression: {table['license']}",
        f"Requires-Python: {table['requires-python']}",
        *(f"Requires-Dist: {requirement}" for requirement in table["dependencies"]),
        *(f"Provides-Extra: {extra}" for extra in extras),
        *(
            f'Requires-Dist: {requirement}; extra == "{extra}"'
            for extra, requirements in extras.items()
            for requirement in requirements
        ),
        "Description-Content-Type: text/markdown",
    ]
    readme = (pyproject.parent / table["readme"]).read_text(encoding="utf-8")
    groups = {"console_scripts": table["scripts"], **table.get("entry-points", {})}
    entry_points = "\n".join(
        f"[{group}]\n" + "".join(f"{name} = {target}\n" for name, target in entries.items())
        for group, entries in groups.items()
    )
    stem = f"{table['name']}-{table['version']}"
    return Project(stem, table["version"], "\n".join([*fields, "", readme]), entry_points)
