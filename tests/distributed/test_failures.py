import contextlib
import os
import re
import signal
import sys

import pytest

import oarlock as ol
from oarlock.distributed import _job
from tests.distributed.jobs import EXAMPLE, RANKS, Job, launcher, run

MISBEHAVE = RANKS / "misbehave.py"
WAITED = "DataParallel's reduction of gradients has waited 2 s: rank 1"


def causes_by_rank(output):
    return dict(re.findall(r"oarlock: rank (\d) stops, because (.*)", output))


@pytest.mark.parametrize(
    ("deed", "ranks", "status", "cause", "variables"),
    [
        ("raises", 2, 1, "rank 1 raised KeyError: 'no such sample'", {}),
        ("exits", 2, 1, "rank 1 ended without joining DataParallel's", {}),
        ("SIGKILL", 2, 137, "rank 1 was killed by signal 9", {}),
        ("hangs", 3, 1, f"{WAITED} has not come to it", {"SECONDS_TO_WAIT": "2"}),
        ("SIGSTOP", 2, 1, f"{WAITED} does not answer", {"SECONDS_TO_WAIT": "2"}),
    ],
)
def test_every_rank_ends_and_names_the_one_at_fault(deed, ranks, status, cause, variables):
    output = run(launcher(ranks, MISBEHAVE, deed), status, LEAVES_A_CHILD="1", **variables)
    causes = causes_by_rank(output)
    assert len(causes) == ranks and all(each.startswith(cause) for each in causes.values())
    assert output.splitlines()[-1].startswith(f"oarlock: the job failed, because {cause}")


def test_a_kill_is_the_cause_even_if_its_effects_are_heard_of_first(monkeypatch):
    monkeypatch.setattr(_job, "_mpiexec", lambda: "mpiexec")
    monkeypatch.setattr(_job.time, "monotonic", lambda: 0)
    job = _job.Job([], _job.Layout(ranks_per_host=2))
    job._hear(1, "stopped", "rank 1 raised DeviceFaultError")
    job._hear(0, "ended", -9)
    job._hear(1, "ended", 1)
    assert job._conclude(1).cause.startswith("rank 0 was killed by signal 9")


def test_a_rank_that_never_joins_is_named():
    output = run(launcher(2, MISBEHAVE, "never_joins"), 1, SECONDS_TO_JOIN="0.5")
    assert output.endswith("called init_parallel_env within 0.5 s; rank 1 did not\n")
    output = run(launcher(2, MISBEHAVE, "ends_before_joining"), 1)
    assert output.endswith("rank 1 ended without calling init_parallel_env\n")


def test_a_hang_ends_the_ranks_of_a_plain_mpirun():
    command = ["mpirun", "-n", 2, sys.executable, MISBEHAVE, "hangs"]
    with Job(command, SECONDS_TO_WAIT="2") as job:
        assert job.finish() != 0
    assert causes_by_rank(job.output) == dict.fromkeys("01", f"{WAITED} has not come to it")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_signal_to_the_launcher_ends_every_process(number, status):
    # Only a launcher that is alive can be sure to find a child that has left its rank's session.
    variables = {} if number == signal.SIGKILL else {"LEAVES_A_CHILD": "1"}
    with Job(launcher(2, MISBEHAVE, "train"), **variables) as job:
        job.read_until("[rank 0] training", "[rank 1] training")
        job.process.send_signal(number)
        assert job.finish() == status


def test_a_job_that_is_killed_resumes_to_the_same_weights(tmp_path):
    def training(name):
        return launcher(2, EXAMPLE, tmp_path / name, "--epochs", 8)

    losses = re.findall(r"loss (\S+)", run(training("whole")))
    assert len(losses) == 8 and float(losses[-1]) < float(losses[0]) / 2
    with Job(training("resumed")) as job:
        job.read_until("epoch 2")
        for process in job.processes():
            with contextlib.suppress(ProcessLookupError):  # It ended with one of the others.
                os.kill(process, signal.SIGKILL)
    output = run(training("resumed"))
    assert "epoch 2" not in output
    whole, resumed = (ol.load(tmp_path / name)["model"] for name in ("whole", "resumed"))
    assert {k: v.tolist() for k, v in resumed.items()} == {k: v.tolist() for k, v in whole.items()}
