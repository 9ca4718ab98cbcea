import json
import os
import sys

import pytest

from oarlock.distributed import launch
from oarlock.distributed._keeper import share_of
from tests.distributed.jobs import RANKS, launcher, run

DESCRIBE = """
import json, os, sys
seen = [sys.argv[1:], sorted(os.sched_getaffinity(0)), os.environ["ASCEND_RT_VISIBLE_DEVICES"]]
print(json.dumps(seen))
sys.stderr.buffer.write(b"half\\rno end \\xff")
"""


def test_each_rank_gets_its_arguments_and_cores_and_a_label(tmp_path):
    (script := tmp_path / "my script.py").write_text(DESCRIBE)
    arguments = ["--timeout", ":", "two words", "", "é"]
    output = run(launcher(2, "--devices", "3,1", "--log_dir", tmp_path, script, *arguments))
    cores = []
    for rank in range(2):
        lines = sorted((tmp_path / f"workerlog.{rank}").read_bytes().splitlines())
        assert lines[1:] == [b"half", b"no end \xff"]
        assert f"[rank {rank}] {lines[0].decode()}\n" in output
        assert f"[rank {rank}] no end \\xff\n" in output
        seen_arguments, own_cores, devices = json.loads(lines[0])
        assert (seen_arguments, devices) == (arguments, "1,3")
        cores.append(set(own_cores))
    assert cores[0].isdisjoint(cores[1]) or len(os.sched_getaffinity(0)) == 1


def test_cores_are_shared_equally():
    assert [share_of([0, 4, 1, 5, 2], place, 2) for place in range(2)] == [[0, 4], [1, 5]]
    assert share_of([0, 1], 2, 3) == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([0, __file__], "at least one rank"),
        ([2, "--devices", "0", __file__], "as many distinct devices"),
        ([2, "--timeout", "-1", __file__], "argument --timeout"),
        ([2, "missing.py"], "there is no script 'missing.py'"),
    ],
)
def test_bad_usage_starts_nothing(arguments, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        launch._main(["--nproc_per_node", *map(str, arguments)])
    assert message in capsys.readouterr().err


def test_spawn(tmp_path):
    run([sys.executable, RANKS / "spawning.py"], TMPDIR=str(tmp_path))


def test_a_launcher_that_this_mpi_cannot_talk_to_is_an_error():
    program = "import oarlock.distributed as d; print(d.get_rank()); d.init_parallel_env()"
    output = run([sys.executable, "-c", program], 1, SLURM_PROCID="1", SLURM_STEP_NUM_TASKS="2")
    assert "1" in output.splitlines()
    assert "made this rank 1 of 2, but to MPICH it is rank 0 of 1" in output


def test_several_ranks_without_mpi4py_are_told_of_the_extra():
    program = "import sys, oarlock; sys.modules['mpi4py'] = None\n"
    program += "oarlock.distributed.init_parallel_env()"
    output = run([sys.executable, "-c", program], 1, PMI_RANK="0", PMI_SIZE="2")
    assert "oarlock[distributed]: pip install mpi4py mpich" in output
