"""Scripts that use oarlock and the libraries beside it."""

USE_OARLOCK = """
import oarlock
x = oarlock.ones([300, 300])
x.stop_gradient = False
(x @ x).sum().backward()
assert x.grad.numpy().min() == 600
"""
USE_THE_OTHERS = """
import numpy, torch, paddle
for library in (numpy, torch, paddle):
    x = library.ones([300, 300])
    assert float((x @ x).min()) == 300
"""


def script_with_neighbours(oarlock_first):
    steps = [USE_OARLOCK, USE_THE_OTHERS] if oarlock_first else [USE_THE_OTHERS, USE_OARLOCK]
    return "".join(steps * 2)
