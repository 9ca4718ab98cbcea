#!python
"""Becomes the oarlock-run program, which sits in the package, beside the libraries it needs."""

import importlib.util
import os
import signal
import sys

spec = importlib.util.find_spec("oarlock")
if spec is None or spec.origin is None:
    sys.exit(f"oarlock-run: oarlock is not installed for {sys.executable}")
program = os.path.join(os.path.dirname(spec.origin), "bin", "oarlock-run")
signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on.
os.execv(program, ["oarlock-run", *sys.argv[1:]])
