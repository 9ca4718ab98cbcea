"""Two hosts, which are network namespaces of this test's own, with one link between them."""

import subprocess

import numpy as np

import oarlock as ol
from tests.distributed.jobs import EXAMPLE, RANKS, Job, launcher, run

UNSHARE = ["unshare", "--map-root-user", "--net", "--mount"]


def on_two_hosts(folder, ranks_per_host, *arguments):
    job = launcher(ranks_per_host, "--hosts", "10.19.0.1,10.19.0.2", *arguments)
    return [*UNSHARE, "sh", RANKS / "two_hosts.sh", folder, *job]


def test_two_hosts_train_to_the_weights_of_one_process(tmp_path):
    run(launcher(1, EXAMPLE, tmp_path / "one", "--epochs", 1))
    run(on_two_hosts(tmp_path, 2, EXAMPLE, tmp_path / "four", "--epochs", 1))
    one, four = (ol.load(tmp_path / name)["model"] for name in ("one", "four"))
    for name, expected in one.items():
        np.testing.assert_allclose(four[name].numpy(), expected.numpy(), atol=1e-4, err_msg=name)


def test_a_cut_link_ends_both_sides_and_is_reported(tmp_path):
    command = on_two_hosts(tmp_path, 1, RANKS / "misbehave.py", "train")
    with Job(command, SECONDS_TO_WAIT="3") as job:
        job.read_until("[rank 0] training", "[rank 1] training")
        inside = [
            "nsenter",
            f"--target={job.process.pid}",
            "--user",
            "--net",
            "--preserve-credentials",
        ]
        subprocess.run([*inside, "ip", "link", "set", "near", "down"], check=True)
        assert job.finish() == 1
    assert job.output.splitlines()[-1].endswith("rank 1 does not answer")
