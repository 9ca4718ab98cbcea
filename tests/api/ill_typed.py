"""Wrong calls. mypy must reject each marked line, and no other."""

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
oarlock.sum(x, dim=0)  # rejected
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
