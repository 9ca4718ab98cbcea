"""Runs the checks whose names start with an argument, on the CPU and on a simulated NPU."""

import sys

import oarlock as ol
from oarlock import distributed as dist
from oarlock import npu
from tests.distributed.ranks import collectives, training
from tests.npu.simulator import Simulator

dist.init_parallel_env()
assert npu.current_device() == dist.get_rank()
checks = {
    name: each
    for name, each in (vars(collectives) | vars(training)).items()
    if name.startswith(tuple(sys.argv[1:]))
}
for device in ("cpu", "npu"):
    ol.set_device(device)
    for check in checks.values():
        check()
assert Simulator().count("rejections") == 0
print(len(checks), "checks passed")
