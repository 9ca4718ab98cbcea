"""Trains for ever, but for rank 1, which does what the argument says."""

import os
import signal
import subprocess
import sys
import time

import oarlock as ol
from oarlock import distributed as dist

deed = sys.argv[1] if dist.get_rank() == 1 else "train"
if deed == "never_joins":
    time.sleep(1000)
if deed == "ends_before_joining":
    sys.exit()
dist.init_parallel_env(timeout=float(os.environ.get("SECONDS_TO_JOIN", 200)))
group = dist.new_group(timeout=float(os.environ.get("SECONDS_TO_WAIT", 200)))
if os.environ.get("LEAVES_A_CHILD"):
    subprocess.Popen(["sleep", "1000"], start_new_session=True)
model = ol.DataParallel(ol.nn.Linear(2, 2), group=group)
for step in range(10**9):
    model(ol.ones([1, 2])).backward()
    time.sleep(0.01)
    if step != 2:
        continue
    print("training")
    dist.barrier()
    if deed == "raises":
        raise KeyError("no such sample")
    if deed == "exits":
        sys.exit(3)
    if deed == "hangs":
        time.sleep(1000)
    if deed.startswith("SIG"):
        os.kill(os.getpid(), signal.Signals[deed])
