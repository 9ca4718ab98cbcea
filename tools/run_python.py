"""Becomes the Python interpreter, where the user stands, with this target's dependencies."""

import os
import sys

if __name__ == "__main__":
    os.chdir(os.environ.get("BUILD_WORKING_DIRECTORY", "."))
    os.environ.pop("PYTHONSAFEPATH", None)  # Scripts expect to import their neighbours.
    os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
