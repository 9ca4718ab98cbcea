"""What `item` and `tolist` give depends on the dtype and the rank. mypy must accept each use."""

import oarlock


def mean(x: oarlock.Tensor) -> float:
    return x.mean().item()


def rows(x: oarlock.Tensor) -> list[list[float]]:
    return x.tolist()


x = oarlock.to_tensor([1.0, 3.0])
words = ["low", "high"]
assert words[x.argmax().item()] == "high"
assert x.tolist()[0] + 0.5 == 1.5
best = x.max().item()
best = 0.5
assert mean(x) == 2.0
assert rows(x[None]) == [[1.0, 3.0]]
