"""Where the package is, for builds that compile against it."""

from pathlib import Path

PACKAGE = Path(__file__).absolute().parent.parent


def get_include() -> str:
    """The folder of the wheel's headers: `oarlock.h` for C, and `cc/` for C++."""
    return str(PACKAGE / "include")
