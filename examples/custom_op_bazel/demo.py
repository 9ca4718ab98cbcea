"""Run from this folder: ../../tools/bazel run //:demo"""

import lasso_ops

import oarlock

x = oarlock.to_tensor([-2.0, -0.25, 0.25, 2.0], stop_gradient=False)
y = lasso_ops.soft_threshold(x, threshold=0.5)
y.sum().backward()
assert x.grad is not None
print("soft_threshold(x):", y.tolist())
print("its gradient:     ", x.grad.tolist())
