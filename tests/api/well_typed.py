"""A user's script. mypy must accept it, and find no Any in it."""

from typing import assert_type

import oarlock
import oarlock.nn.functional as F
from oarlock import Tensor, jit, nn


class Net(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Linear(4, 8)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(8, 2))

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.hidden(x))


@jit.to_static
def shrink(x: Tensor, limit: float = 1.0) -> Tensor:
    return x / x.max() if x.max() > limit else x


@oarlock.no_grad()
@oarlock.device_guard("cpu")
@jit.enable_to_static_guard(False)
def accuracy(logits: Tensor, labels: Tensor) -> float:
    return float((logits.argmax(axis=1) == labels).astype("float32").mean())


net = jit.to_static(Net())
optimizer = oarlock.optimizer.Adam(learning_rate=0.01, parameters=net.parameters())
x = oarlock.to_tensor([[1.0, 2, 3, 4]])
labels = oarlock.zeros([1], dtype=oarlock.int64)
logits = net(shrink(2 * x[:, ::1] - 1, limit=2))
loss = F.cross_entropy(logits, labels)
loss.backward()
optimizer.step()
optimizer.clear_grad()

assert_type(net, Net)
assert_type(logits, Tensor)
assert_type(accuracy(logits, labels), float)
assert_type(x.shape, list[int])
top: tuple[Tensor, Tensor] = oarlock.topk(x, 2)
assert_type(oarlock.topk(x, 2).indices, Tensor)
assert_type(x.split(2, axis=1), list[Tensor])
assert_type(net.hidden.weight.grad, Tensor | None)
assert_type(oarlock.npu.device_count(), int)
assert_type(x.to_sparse_coo(2).to_dense(), Tensor)
assert_type(x.offset, int)

assert_type(x.norm(2, dim=1, keepdim=True), Tensor)
assert_type(oarlock.linalg.vector_norm(x, ord=1, dim=1), Tensor)
nn.Sequential(nn.GroupNorm(1, 4, eps=0.1), nn.GLU(dim=1))
nn.Sequential(nn.CosineSimilarity(dim=0), nn.PairwiseDistance(eps=0.1))
assert_type(oarlock.metric.Accuracy().accumulate(), float)
assert_type(oarlock.metric.Accuracy(topk=(1, 5)).accumulate(), list[float])
