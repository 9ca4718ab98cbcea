"""Adds third-party packages in the cache folder to `sys.path`.

Python imports this module at start-up. Each @pypi_* repository holds only a copy of it and a
`packages.pth`, so a test's runfiles gain two files for NumPy instead of a thousand.
"""

import os
import sys

for entry in list(sys.path):
    pointer = os.path.join(entry, "packages.pth")
    if os.path.isfile(pointer):
        with open(pointer, encoding="utf-8") as file:
            sys.path.append(file.read().strip())
