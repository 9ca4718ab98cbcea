"""Wrong calls. mypy must reject each marked line, and no other."""

import numpy as np

import oarlock
from oarlock import Tensor, jit, nn


@jit.to_static
def converted(x: Tensor, limit: float) -> Tensor:
    return x * limit


@oarlock.no_grad()
def guarded(x: Tensor) -> Tensor:
    return x


x = oarlock.ones([2])
oarlock.exp([1.0])  # rejected
oarlock.sum(x, along=0)  # rejected
oarlock.matmul(x)  # rejected
x.reshape("2")  # rejected
x.no_such_method()  # rejected
y = x + "text"  # rejected
size: int = x.exp()  # rejected
converted(x, "high")  # rejected
converted(x)  # rejected
guarded(1)  # rejected
nn.Linear(2, 2)("text")  # rejected
oarlock.device_guard(0.5)  # rejected
oarlock.npu.set_device([0])  # rejected

floats = np.ones(1, np.float32)
x.reshape(floats)  # rejected
oarlock.zeros(floats)  # rejected
oarlock.zeros([np.float32(2)])  # rejected
x.sum(keepdim=np.float32(1))  # rejected
x.scale(np.complex64(2))  # rejected
x.fill_(np.str_("2"))  # rejected
complexes = np.ones(2, np.complex64)
oarlock.add(x, complexes)  # rejected
x[floats]  # rejected
oarlock.Model(None)  # rejected
oarlock.nn.functional.lp_pool1d(x)  # rejected
oarlock.ones([1]).item().upper()  # rejected
x.norm(dim="rows")  # rejected
oarlock.nn.GroupNorm(1, 2, epsilon=0.1, eps=0.1)  # rejected
x.device = x.place  # rejected
