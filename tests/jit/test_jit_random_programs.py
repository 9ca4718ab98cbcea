"""A few seeds of what random_runs.py tries by the thousand."""

import pytest
from programs import deep_program
from random_runs import check


@pytest.mark.parametrize("seed", range(40))
def test_deep_control_flow_is_one_program_that_agrees_with_eager(seed, tmp_path):
    program = deep_program(seed)
    print(program.text())
    report = check(program, tmp_path, saves=seed % 4 == 0)
    assert report.refusal is None
    assert report.traces <= 1
