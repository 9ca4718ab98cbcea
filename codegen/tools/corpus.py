"""Finds Paddle's operator files in a folder, as `oarlock-gen` arguments."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GENERATOR = [sys.executable, "-m", "oarlock_codegen"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": os.pathsep.join([str(ROOT / "codegen"), *sys.path])}

_NAMES = {
    "--ops": ("ops", "dygraph_ops", "legacy_ops"),
    "--backward": ("backward", "dygraph_backward", "legacy_backward"),
    "--fused-ops": ("fused_ops",),
    "--fused-backward": ("fused_backward",),
    "--sparse-ops": ("sparse_ops",),
    "--sparse-backward": ("sparse_backward",),
}


def files_by_flag(folder: Path) -> dict[str, list[Path]]:
    """Paddle's own tree keeps the dygraph files in `inconsistent`."""
    found = {
        flag: [
            path
            for name in names
            for path in (folder / f"{name}.yaml", folder / "inconsistent" / f"{name}.yaml")
            if path.exists()
        ]
        for flag, names in _NAMES.items()
    }
    if not any(found.values()):
        sys.exit(f"{folder} has none of Paddle's operator files, such as ops.yaml")
    return found


def generate_command(folder: Path, out: Path) -> list[str]:
    inputs = [str(each) for flag, paths in files_by_flag(folder).items() for each in (flag, *paths)]
    return [*GENERATOR, "generate", "--out", str(out), *inputs]
