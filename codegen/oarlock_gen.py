"""What Bazel runs. A script inside the package would put its modules on the import path."""

import sys

from oarlock_codegen.cli import main

sys.exit(main())
