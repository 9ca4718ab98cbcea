import re
import subprocess
import sys

from tests.ops.table import OP_NAMES

ROUNDS = 100


def test_no_arguments_crash_any_operator():
    command = [sys.executable, "-m", "tests.ops.fuzz", "0", str(ROUNDS)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    last_line = result.stdout.rstrip().rpartition("\n")[2]
    assert result.returncode == 0, f"{last_line}\n{result.stderr}"
    accepted, total = map(int, re.fullmatch(r"accepted (\d+) of (\d+)", last_line).groups())
    assert total == ROUNDS * len(OP_NAMES)
    # Both the checks and the kernels behind them must be reached.
    assert 0.2 < accepted / total < 0.8
