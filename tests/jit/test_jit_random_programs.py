"""Set OARLOCK_RANDOM_PROGRAMS to try more seeds than the default."""

import os
import runpy

import numpy as np
import pytest
from agreement import const, ints, outcome, var
from programs import Writer

from oarlock import jit


@pytest.mark.parametrize("seed", range(int(os.environ.get("OARLOCK_RANDOM_PROGRAMS", "60"))))
def test_a_random_program_agrees_with_eager(seed, tmp_path):
    path = tmp_path / "program.py"
    path.write_text(source := Writer(seed).function())
    print(source)
    f = runpy.run_path(str(path))["f"]
    converted, values = jit.to_static(f), np.random.default_rng(seed)
    for n in (2, 0, 1, 3, 2, 3):
        x, y, buffer = values.uniform(-1, 1, (3, 2))
        args = var(x), var(y), ints(n), const(buffer), {"last": None}
        assert outcome(converted, args) == outcome(f, args)
    assert converted.trace_count <= 1
