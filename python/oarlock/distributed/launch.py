"""`python -m oarlock.distributed.launch --nproc_per_node N script.py` starts a job's ranks."""

import argparse
import signal
import sys
from pathlib import Path

from oarlock import npu
from oarlock.distributed._groups import seconds
from oarlock.distributed._job import Job, Layout

__all__: list[str] = []


def _names(text: str) -> list[str]:
    if not all(names := text.split(",")):
        raise ValueError(text)
    return names


def _indices(text: str) -> list[int]:
    if not all(map(str.isdecimal, names := _names(text))):
        raise ValueError(text)
    return list(map(int, names))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m oarlock.distributed.launch",
        description="Runs a script as several ranks, and ends them all if one fails.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--nproc_per_node", type=int, metavar="N", help="by default one for each NPU, or else 1")
    add("--hosts", "--ips", type=_names, default=[], metavar="A,B", help="reached through ssh")
    add("--devices", "--npus", type=_indices, default=[], metavar="0,1", help="each host's NPUs")
    add(
        "--timeout", type=seconds, metavar="SECONDS", help="how long a rank may keep others waiting"
    )
    add("--log_dir", type=Path, metavar="DIR", help="also append the output to DIR/workerlog.RANK")
    add("script", type=Path)
    add("arguments", nargs=argparse.REMAINDER, help="the script's own")
    return parser


def _main(arguments: list[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if not options.script.exists():
        parser.error(f"there is no script {str(options.script)!r}")
    ranks = options.nproc_per_node
    if ranks is None:
        ranks = len(options.devices) or npu.device_count() or 1
    command = [sys.executable, "--", str(options.script), *options.arguments]
    try:
        layout = Layout(ranks_per_host=ranks, hosts=options.hosts, devices=options.devices)
        job = Job(command, layout, timeout=options.timeout, log_folder=options.log_dir)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
                signal.signal(number, lambda received, _: job.interrupt(received))
        failure = job.run()
    except (OSError, ValueError) as error:
        parser.error(str(error))
    if failure:
        print(f"oarlock: the job failed, because {failure.cause}", file=sys.stderr)
    return failure.status if failure else 0


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1:]))
