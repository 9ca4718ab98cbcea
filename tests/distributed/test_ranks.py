import re

import pytest

from tests.distributed.jobs import RANKS, launcher, run


@pytest.mark.parametrize(
    ("ranks", "checks"),
    [
        (2, ["check_training", "check_half"]),
        (3, ["check_"]),
        (4, ["check_training", "check_groups"]),
    ],
)
def test_collectives_and_training_equal_one_process(ranks, checks):
    output = run(
        launcher(ranks, RANKS / "every_check.py", *checks),
        OARLOCK_NPU_SIMULATOR="4",
        PYTHONWARNINGS="ignore::RuntimeWarning",  # float64 falls back.
    )
    passed = re.findall(r"^\[rank (\d)\] [1-9]\d* checks passed$", output, re.MULTILINE)
    assert sorted(map(int, passed)) == list(range(ranks))


def test_the_simulator_catches_misuse_of_hccl():
    run(launcher(2, RANKS / "raw_hccl.py"), OARLOCK_NPU_SIMULATOR="2")
