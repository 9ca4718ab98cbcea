"""`oarlock-gen new`: starts a project, with one op that builds and passes its test."""

import argparse
import tempfile
from pathlib import Path

from . import schema
from .output import write_files
from .project.request import BuildError, check_name

_TEMPLATE = Path(__file__).with_name("template")
_NAME = "LIBRARY"  # What stands for the project's name there, in paths and in text.


def run(args: argparse.Namespace) -> None:
    check_name(args.name)
    project = Path(args.out, args.name)
    files = {"ops.schema.json": schema.text()}
    for file in _TEMPLATE.rglob("*.tmpl"):
        path = str(file.relative_to(_TEMPLATE).with_suffix("")).replace("dot_", ".")
        files[path.replace(_NAME, args.name)] = file.read_text().replace(_NAME, args.name)
    if project.exists():
        raise BuildError(f"{project} exists already; choose another name or output folder")
    try:
        project.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=project.parent) as folder:
            write_files(f"{folder}/project", files)
            Path(folder, "project").rename(project)
    except OSError as error:
        raise BuildError(f"cannot write {project}: {error.strerror}") from error
    print(f"wrote {project}. In it, run:\n  oarlock-gen build\n  python test_{args.name}.py")
